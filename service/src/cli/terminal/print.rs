//! Lines for people. Names from captures, drivers and users pass through here, so control
//! characters are shown as escapes and never reach the terminal.

use std::{
    fmt::Display,
    io::{self, Write},
    sync::{LazyLock, Mutex, PoisonError},
};

use indicatif::MultiProgress;
use vkwarm::{Error, Result};

/// The progress bars on standard error, which are hidden while a line is written.
pub static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// The error that has ended standard output. Nothing is written after it.
static OUTPUT_ERROR: Mutex<Option<io::Error>> = Mutex::new(None);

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

/// Prints a line of a command's result on standard output.
pub fn result(text: impl Display) {
    output(|| writeln!(io::stdout(), "{}", plain(text)));
}

/// A command's result as one JSON object, on standard output.
pub fn json(value: &impl serde::Serialize) {
    let text = serde_json::to_string_pretty(value).expect("reports are plain data");
    output(|| writeln!(io::stdout(), "{text}"));
}

/// Calls `write`, which writes to standard output. Its error is kept for [`finish_output`].
pub fn output(write: impl FnOnce() -> io::Result<()>) {
    let mut error = OUTPUT_ERROR.lock().unwrap_or_else(PoisonError::into_inner);
    if error.is_none() {
        *error = write().and_then(|()| io::stdout().flush()).err();
    }
}

/// Fails if some of standard output could not be written, unless its reader had left.
pub fn finish_output() -> Result<()> {
    match OUTPUT_ERROR.lock().unwrap_or_else(PoisonError::into_inner).take() {
        Some(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::file("write", "standard output")(error))
        }
        _ => Ok(()),
    }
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
