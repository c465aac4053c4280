//! The samples of all repeats, as a table of medians and ranges.

use std::fmt;

use bytesize::ByteSize;

use super::Sample;

#[derive(Default)]
pub struct Results(Vec<(&'static str, Vec<Sample>)>);

impl Results {
    pub fn add(&mut self, contender: &'static str, sample: Sample) {
        match self.0.iter_mut().find(|it| it.0 == contender) {
            Some((_, samples)) => samples.push(sample),
            None => self.0.push((contender, vec![sample])),
        }
    }

    /// A row for each contender, then one for each of `ratios` whose two contenders ran.
    pub fn table(&self, ratios: &[(&str, &str)]) -> String {
        let row = |[name, time, cpu, peak, count]: [&str; 5]| {
            format!("{name:<42} {time:<26} {cpu:>7} {peak:>11} {count:>10}").trim_end().to_owned()
                + "\n"
        };
        let mut table = row(["", "seconds: median (range)", "CPU", "own peak", "pipelines"]);
        for (name, samples) in &self.0 {
            let time = Spread::of(samples.iter().map(|it| it.seconds)).to_string();
            let cpu = format!("{:.2}", Spread::of(samples.iter().map(|it| it.cpu_seconds)).median);
            let peak = samples.iter().map(|it| it.peak_bytes).max().filter(|&bytes| bytes > 0);
            let peak = peak.map_or("-".to_owned(), |bytes| ByteSize(bytes).to_string());
            let count = samples.iter().filter_map(|it| it.pipelines).min();
            table += &row([
                name,
                &time,
                &cpu,
                &peak,
                &count.map_or("-".to_owned(), |it| it.to_string()),
            ]);
        }
        for &(ours, baseline) in ratios {
            if let Some(ratio) = self.ratio(ours, baseline) {
                table += &row([&format!("{ours} / {baseline}"), &ratio.to_string(), "", "", ""]);
            }
        }
        table
    }

    /// The time of `ours` over that of `baseline`. Each ratio is taken within one repeat, so that a
    /// machine whose speed drifts slows both sides.
    fn ratio(&self, ours: &str, baseline: &str) -> Option<Spread> {
        let samples = |name| Some(&self.0.iter().find(|it| it.0 == name)?.1);
        let pairs = samples(ours)?.iter().zip(samples(baseline)?);
        Some(Spread::of(pairs.map(|(ours, baseline)| ours.seconds / baseline.seconds)))
    }
}

/// The named figures of one repeat.
pub type Figures = Vec<(&'static str, f64)>;

/// Calls `take` for each of `repeats`, and prints each figure's median and range.
pub fn print_figures(
    title: &str,
    repeats: u16,
    mut take: impl FnMut() -> anyhow::Result<Figures>,
) -> anyhow::Result<()> {
    let repeats: Vec<_> = (0..repeats).map(|_| take()).collect::<Result<_, _>>()?;
    println!("{title:<62} median (range)");
    for (row, (name, _)) in repeats[0].iter().enumerate() {
        println!("{name:<62} {}", Spread::of(repeats.iter().map(|figures| figures[row].1)));
    }
    Ok(())
}

/// The median and the range of some values.
pub struct Spread {
    pub median: f64,
    least: f64,
    most: f64,
}

impl Spread {
    /// The spread of `values`, which must not be empty.
    pub fn of(values: impl Iterator<Item = f64>) -> Self {
        let mut values: Vec<_> = values.collect();
        values.sort_by(f64::total_cmp);
        let last = values.len() - 1;
        let median = values[last / 2].midpoint(values[last.div_ceil(2)]);
        Self { median, least: values[0], most: values[last] }
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:.3} ({:.3} to {:.3})", self.median, self.least, self.most)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ratio_pairs_the_samples_of_one_repeat() {
        let mut results = Results::default();
        for (ours, theirs) in [(1.0, 2.0), (9.0, 3.0), (4.0, 4.0), (16.0, 8.0)] {
            results.add("ours", Sample { seconds: ours, ..Sample::default() });
            results.add("theirs", Sample { seconds: theirs, ..Sample::default() });
        }
        assert_eq!(results.ratio("ours", "theirs").unwrap().to_string(), "1.500 (0.500 to 3.000)");
        assert!(results.ratio("ours", "absent").is_none());
    }
}
