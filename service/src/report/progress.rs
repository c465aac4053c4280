//! Progress on standard error: a bar on a terminal, lines in a log, or JSON for a launcher.

use std::{
    io::{self, IsTerminal, Write},
    time::{Duration, Instant},
};

use indicatif::{HumanDuration, ProgressBar, ProgressState, ProgressStyle};

use super::say;

const LINE_EVERY: Duration = Duration::from_secs(5);
const JSON_EVERY: Duration = Duration::from_millis(200);

/// How progress is shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Style {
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
pub struct Progress {
    task: &'static str,
    style: Style,
    /// Hidden unless it is on a terminal. It does the arithmetic either way.
    bar: ProgressBar,
    last_line: Instant,
}

impl Progress {
    /// Progress through `total` things. `task` is a word such as "compiling".
    pub fn new(style: Style, task: &'static str, total: u64) -> Self {
        Self::counting(
            style,
            task,
            Some(total),
            "{wide_bar} {human_pos}/{human_len}, {rate}/s, {eta} left",
        )
    }

    /// Progress through `total` bytes.
    pub fn of_bytes(style: Style, task: &'static str, total: u64) -> Self {
        Self::counting(
            style,
            task,
            Some(total),
            "{wide_bar} {bytes}/{total_bytes}, {bytes_per_sec}, {eta} left",
        )
    }

    /// Progress through things whose number is not known before the end.
    pub fn open_ended(style: Style, task: &'static str) -> Self {
        Self::counting(style, task, None, "{human_pos}, {rate}/s")
    }

    fn counting(style: Style, task: &'static str, total: Option<u64>, figures: &str) -> Self {
        let mut bar = ProgressBar::hidden();
        if style == Style::Auto && io::stderr().is_terminal() {
            bar = say::BARS.add(bar);
        }
        let template = ["{prefix} ", figures, " {msg}"].concat();
        let rate = |state: &ProgressState, text: &mut dyn std::fmt::Write| {
            let _ = write!(text, "{:.0}", state.per_sec());
        };
        let look = ProgressStyle::with_template(&template).expect("the template is constant");
        bar.set_style(look.with_key("rate", rate));
        total.into_iter().for_each(|total| bar.set_length(total));
        bar.set_prefix(task);
        let progress = Self { task, style, bar, last_line: Instant::now() };
        progress.json_line();
        progress
    }

    /// Counts things that took work.
    pub fn advance(&self, by: u64) {
        self.bar.inc(by);
    }

    /// Counts things that took no work, and so say nothing about the time left.
    pub fn skip(&self, by: u64) {
        if by > 0 {
            self.bar.inc(by);
            self.bar.reset_eta();
        }
    }

    /// Shows a word or two after the bar.
    pub fn remark(&self, text: &'static str) {
        self.bar.set_message(text);
    }

    /// Redraws, or writes a line if one is due.
    pub fn tick(&mut self) {
        let since = self.last_line.elapsed();
        match self.style {
            Style::Auto if !self.bar.is_hidden() => return self.bar.tick(),
            Style::Auto if since >= LINE_EVERY => {
                let (task, done, rate) = (self.task, self.bar.position(), self.bar.per_sec());
                let left = HumanDuration(self.bar.eta());
                say::note(match self.bar.length() {
                    Some(total) if rate > 0.0 => {
                        format!("{task} {done}/{total}, {rate:.0}/s, {left} left")
                    }
                    Some(total) => format!("{task} {done}/{total}"),
                    None => format!("{task} {done}, {rate:.0}/s"),
                });
            }
            Style::Json if since >= JSON_EVERY => self.json_line(),
            _ => return,
        }
        self.last_line = Instant::now();
    }

    fn json_line(&self) {
        if self.style == Style::Json {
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

impl Drop for Progress {
    fn drop(&mut self) {
        self.json_line();
        self.bar.finish_and_clear();
        say::BARS.remove(&self.bar);
    }
}
