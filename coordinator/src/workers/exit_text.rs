//! Writing a worker's exit status and last output as a pipeline's stored reason, and reading them
//! back.

use std::process::ExitStatus;

use serde::Serialize;

const STATUS_PREFIX: &str = "the worker ended with ";
const OUTPUT_PREFIX: &str = "; its last output: ";
const FINDING_PREFIX: &str = "; the validator faults ";

/// The signal and last output of a worker that died, as read from a stored reason.
#[derive(Debug, Default, PartialEq, Eq, Serialize)]
pub struct WorkerExit {
    /// The signal that ended the worker, such as `11 (SIGSEGV)`.
    pub signal: Option<String>,
    /// The end of what the worker wrote to its standard output and standard error.
    pub last_output: Option<String>,
}

impl WorkerExit {
    /// The reason for a worker that ended with `status` after writing `output`.
    pub fn reason(status: ExitStatus, output: &str) -> String {
        format!(
            "{STATUS_PREFIX}{status}{}{output}",
            if output.is_empty() { "" } else { OUTPUT_PREFIX }
        )
    }

    /// Parses a stored reason. Both fields are `None` if the reason is not about a worker's exit.
    pub fn from_reason(reason: &str) -> Self {
        let status = Self::without_output(reason).strip_prefix(STATUS_PREFIX);
        let status = status.and_then(|status| status.split(FINDING_PREFIX).next());
        Self {
            signal: status.and_then(|status| status.strip_prefix("signal: ")).map(Into::into),
            last_output: reason.split_once(OUTPUT_PREFIX).map(|(_, output)| output.into()),
        }
    }

    /// `reason`, with the validator's `finding` about one of the pipeline's shaders.
    pub fn with_finding(reason: &str, finding: &str) -> String {
        let (start, output) = reason.split_at(Self::without_output(reason).len());
        format!("{start}{FINDING_PREFIX}{finding}{output}")
    }

    /// A reason, up to where the worker's output starts.
    pub fn without_output(reason: &str) -> &str {
        reason.split_once(OUTPUT_PREFIX).map_or(reason, |(start, _)| start)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    #[test]
    fn a_reason_gives_back_the_signal_and_the_output() {
        let output = format!("one\n{OUTPUT_PREFIX}two");
        let death = WorkerExit::from_reason(&WorkerExit::reason(ExitStatus::from_raw(11), &output));
        assert_eq!((death.signal, death.last_output), (Some("11 (SIGSEGV)".into()), Some(output)));
        let exited = WorkerExit::reason(ExitStatus::from_raw(7 << 8), "");
        assert_eq!(WorkerExit::from_reason(&exited), WorkerExit::default());
    }

    #[test]
    fn a_finding_changes_neither_the_signal_nor_the_output() {
        let reason = WorkerExit::reason(ExitStatus::from_raw(11), "last words");
        let longer = WorkerExit::with_finding(&reason, "shader 1: a rule");
        assert!(longer.contains("faults shader 1: a rule; its last output"), "{longer}");
        assert_eq!(WorkerExit::from_reason(&longer), WorkerExit::from_reason(&reason));
    }
}
