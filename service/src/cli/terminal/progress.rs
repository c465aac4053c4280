//! Progress on standard error: a bar on a terminal, lines in a log, or JSON for a launcher.

use std::{
    io::{self, IsTerminal, Write},
    time::{Duration, Instant},
};

use indicatif::{HumanDuration, ProgressBar, ProgressState};
use vkwarm_store::events::{Progress, Total};

use super::print;

const LINE_INTERVAL: Duration = Duration::from_secs(5);
const JSON_INTERVAL: Duration = Duration::from_millis(200);
/// In items a second.
const MIN_RATE_FOR_ESTIMATE: f64 = 0.05;

/// How progress is shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum ProgressStyle {
    /// A bar on a terminal, else a plain line now and then
    #[default]
    Auto,
    /// One JSON object a line
    Json,
    /// Nothing
    None,
}

/// The progress of one task, whose total never changes.
#[derive(Debug)]
pub struct ProgressDisplay {
    task: &'static str,
    style: ProgressStyle,
    /// The bar is drawn only on a terminal, but computes the rate and the time left for every
    /// style.
    bar: ProgressBar,
    last_line: Instant,
}

impl ProgressDisplay {
    pub fn new(style: ProgressStyle, task: &'static str, total: Total) -> Self {
        let (total, figures) = match total {
            Total::Items(items) => {
                (Some(items), "{wide_bar} {human_pos}/{human_len}, {rate}/s, {eta} left")
            }
            Total::Bytes(bytes) => {
                (Some(bytes), "{wide_bar} {bytes}/{total_bytes}, {bytes_per_sec}, {eta} left")
            }
            Total::Unknown => (None, "{human_pos}, {rate}/s"),
        };
        let mut bar = ProgressBar::hidden();
        if style == ProgressStyle::Auto && io::stderr().is_terminal() {
            bar = print::BARS.add(bar);
        }
        let template = ["{prefix} ", figures, " {msg}"].concat();
        let rate = |state: &ProgressState, text: &mut dyn std::fmt::Write| {
            let _ = write!(text, "{:.0}", state.per_sec());
        };
        let look =
            indicatif::ProgressStyle::with_template(&template).expect("the template is constant");
        bar.set_style(look.with_key("rate", rate));
        total.into_iter().for_each(|total| bar.set_length(total));
        bar.set_prefix(task);
        let progress = Self { task, style, bar, last_line: Instant::now() };
        progress.json_line();
        progress
    }

    fn json_line(&self) {
        if self.style == ProgressStyle::Json {
            let line = serde_json::json!({
                "task": self.task,
                "done": self.bar.position(),
                "total": self.bar.length(),
                "per_second": self.bar.per_sec(),
                "seconds_left": self.bar.eta().as_secs(),
            });
            let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
        }
    }
}

impl Progress for ProgressDisplay {
    fn advance(&self, by: u64) {
        self.bar.inc(by);
    }

    fn skip(&self, by: u64) {
        if by > 0 {
            self.bar.inc(by);
            self.bar.reset_eta();
        }
    }

    fn tick(&mut self) {
        let since = self.last_line.elapsed();
        match self.style {
            ProgressStyle::Auto if !self.bar.is_hidden() => return self.bar.tick(),
            ProgressStyle::Auto if since >= LINE_INTERVAL => {
                let (task, done, rate) = (self.task, self.bar.position(), self.bar.per_sec());
                let left = HumanDuration(self.bar.eta());
                print::note(match self.bar.length() {
                    // While a pipeline stalls, the rate tends to zero and the estimate to centuries.
                    Some(total) if rate >= MIN_RATE_FOR_ESTIMATE => {
                        format!("{task} {done}/{total}, {rate:.0}/s, {left} left")
                    }
                    Some(total) => format!("{task} {done}/{total}"),
                    None => format!("{task} {done}, {rate:.0}/s"),
                });
            }
            ProgressStyle::Json if since >= JSON_INTERVAL => self.json_line(),
            _ => return,
        }
        self.last_line = Instant::now();
    }

    fn set_paused(&self, paused: bool) {
        self.bar.set_message(if paused { "(paused)" } else { "" });
    }
}

impl Drop for ProgressDisplay {
    fn drop(&mut self) {
        self.json_line();
        self.bar.finish_and_clear();
        print::BARS.remove(&self.bar);
    }
}
