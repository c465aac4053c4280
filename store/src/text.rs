//! Numbers and paths as messages and reports show them.

use std::path::Path;

use serde::Serializer;

/// "1 pipeline" or "2 pipelines".
pub fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(number), if number == 1 { "" } else { "s" })
}

/// `text` as the cell of a CSV file, in a form that no spreadsheet takes for a formula.
pub fn spreadsheet_cell(text: &str) -> String {
    let is_formula =
        text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']);
    format!("{}{text}", if is_formula { "'" } else { "" })
}

/// Writes a path in JSON, which has no way to hold one that is not Unicode.
pub fn lossy_path<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}
