//! Times and sizes as people write them, in a flag or in a file.

use std::time::Duration;

use bytesize::ByteSize;

/// Reads a number of seconds, which may have a fraction.
pub fn seconds(text: &str) -> Result<Duration, String> {
    const YEAR: f64 = 365.0 * 24.0 * 3600.0;
    let number = text.parse::<f64>().ok().filter(|number| (0.0..=YEAR).contains(number));
    number
        .map(Duration::from_secs_f64)
        .ok_or("expected seconds, such as 90 or 0.5, up to a year".into())
}

/// Reads a number of seconds that is more than 0.
pub fn positive_seconds(text: &str) -> Result<Duration, String> {
    Some(seconds(text)?).filter(|time| !time.is_zero()).ok_or("it must be more than 0".into())
}

/// Reads a number of milliseconds, which may have a fraction.
pub fn milliseconds(text: &str) -> Result<f64, String> {
    let number = text.parse::<f64>().ok().filter(|number| number.is_finite() && *number >= 0.0);
    number.ok_or("expected milliseconds, such as 20 or 16.7".into())
}

/// Reads a size in bytes.
pub fn bytes(text: &str) -> Result<u64, String> {
    match text.parse() {
        Ok(ByteSize(bytes)) => Ok(bytes),
        Err(_) if text == "unlimited" => Ok(u64::MAX),
        Err(_) => Err("expected a size, such as \"750MB\" or \"2GiB\", or \"unlimited\"".into()),
    }
}

/// Reads a size that is more than 0.
pub fn positive_bytes(text: &str) -> Result<u64, String> {
    Some(bytes(text)?).filter(|&bytes| bytes > 0).ok_or("it must be more than 0".into())
}
