//! Text in columns.

use console::{Alignment, measure_text_width, pad_str};

use super::print;

/// The lines of a table. The columns whose numbers are in `figures` are aligned to the right.
pub fn lines<const N: usize>(
    heading: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
    figures: &[usize],
) -> Vec<String> {
    let rows = Vec::from_iter(
        [heading.map(String::from)].into_iter().chain(rows).map(|row| row.map(print::plain)),
    );
    let widths: [usize; N] = std::array::from_fn(|at| {
        rows.iter().map(|row| measure_text_width(&row[at])).max().unwrap_or(0)
    });
    let line = |row: &[String; N]| {
        let side = |at| if figures.contains(&at) { Alignment::Right } else { Alignment::Left };
        let cells = (0..N).map(|at| pad_str(&row[at], widths[at], side(at), None));
        Vec::from_iter(cells).join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}
