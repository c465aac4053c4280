//! Lines for people. Names from captures, drivers and users pass through here, so control
//! characters are shown as escapes and never reach the terminal.

use std::{
    fmt::Display,
    io::{self, Write},
    sync::LazyLock,
};

use indicatif::MultiProgress;

/// The progress bars on standard error, which are hidden while a line is written.
pub static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// `text` with its control characters escaped.
pub fn plain(text: impl Display) -> String {
    let mut plain = String::new();
    for character in text.to_string().chars() {
        match character.is_control() {
            true => plain.extend(character.escape_default()),
            false => plain.push(character),
        }
    }
    plain
}

/// Prints a line of a command's result on standard output. A closed pipe is ignored.
pub fn result(text: impl Display) {
    let _ = writeln!(io::stdout(), "{}", plain(text));
}

/// A command's result as one JSON object, on standard output.
pub fn json(value: &impl serde::Serialize) {
    let text = serde_json::to_string_pretty(value).expect("reports are plain data");
    let _ = writeln!(io::stdout(), "{text}");
}

/// A line on standard error.
pub fn note(text: impl Display) {
    let line = format!("vkwarm: {}\n", plain(text));
    let _ = BARS.suspend(|| io::stderr().write_all(line.as_bytes()));
}

/// An error on standard error.
pub fn error(text: impl Display) {
    note(format_args!("error: {text}"));
}

/// A warning on standard error.
pub fn warning(text: impl Display) {
    note(format_args!("warning: {text}"));
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_cannot_steer_the_terminal() {
        assert_eq!(super::plain("Café\x1b[2J\n\u{9b}'"), "Café\\u{1b}[2J\\n\\u{9b}'");
    }
}
