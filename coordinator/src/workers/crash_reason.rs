//! How a worker died, in the words that are stored as a pipeline's reason.

use std::process::ExitStatus;

use serde::Serialize;

const ENDED: &str = "the worker ended with ";
const OUTPUT: &str = "; its last output: ";

/// What a stored reason says of a worker's end.
#[derive(Debug, Default, PartialEq, Eq, Serialize)]
pub struct Death {
    /// The signal that ended it, such as `11 (SIGSEGV)`.
    pub signal: Option<String>,
    /// The last that it wrote.
    pub last_output: Option<String>,
}

impl Death {
    /// The reason for a worker that ended with `status` after writing `output`.
    pub fn reason(status: ExitStatus, output: &str) -> String {
        format!("{ENDED}{status}{}{output}", if output.is_empty() { "" } else { OUTPUT })
    }

    /// Reads any reason. One that is not about a worker's end says nothing.
    pub fn told_by(reason: &str) -> Self {
        let status = Self::without_output(reason).strip_prefix(ENDED);
        Self {
            signal: status.and_then(|status| status.strip_prefix("signal: ")).map(Into::into),
            last_output: reason.split_once(OUTPUT).map(|(_, output)| output.into()),
        }
    }

    /// A reason, up to where the worker's output starts.
    pub fn without_output(reason: &str) -> &str {
        reason.split_once(OUTPUT).map_or(reason, |(start, _)| start)
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    #[test]
    fn a_reason_gives_back_the_signal_and_the_output() {
        let output = format!("one\n{OUTPUT}two");
        let death = Death::told_by(&Death::reason(ExitStatus::from_raw(11), &output));
        assert_eq!((death.signal, death.last_output), (Some("11 (SIGSEGV)".into()), Some(output)));
        let exited = Death::reason(ExitStatus::from_raw(7 << 8), "");
        assert_eq!(Death::told_by(&exited), Death::default());
    }
}
