//! The exit codes, and the one place that says which error has which.

use vkwarm::Error;
use vkwarm_store::control::INTERRUPTED_EXIT_CODE;

/// How a command ends. Programs rely on the numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// The command succeeded.
    Done = 0,
    /// The command finished, but a pipeline had a problem or a check did not hold.
    Problems = 1,
    /// The usage was wrong or an input cannot be read, and nothing was changed.
    BadInput = 2,
    /// There is no driver that workers can rely on.
    NoDriver = 3,
    /// The place where bundles are kept is unavailable. Trying later may help.
    Outage = 4,
    /// A signal ended it early. Finished work is kept.
    Interrupted = INTERRUPTED_EXIT_CODE as isize,
}

impl Status {
    /// `Done` if the command's result is `sound`, else `Problems`.
    pub fn of(sound: bool) -> Self {
        if sound { Self::Done } else { Self::Problems }
    }

    /// The code for a command that `error` has ended.
    pub fn of_error(error: &Error) -> Self {
        use vkwarm_bundle::Error as Bundle;
        use vkwarm_coordinator::Error as Run;
        use vkwarm_store::Error as Store;

        match error {
            Error::Store(error) | Error::Run(Run::Store(error)) => match error {
                Store::Usage(_)
                | Store::Home(_)
                | Store::Config(_)
                | Store::Archive(_)
                | Store::NotAnInput(_)
                | Store::Seed(_)
                | Store::Scan(_)
                | Store::Output { .. }
                | Store::BadCache(_) => Self::BadInput,
                Store::Cache(_) | Store::File { .. } | Store::NoRoom(_) | Store::Locked { .. } => {
                    Self::Problems
                }
                Store::Interrupted => Self::Interrupted,
            },
            Error::Usage(_) | Error::Run(Run::Usage(_)) | Error::Bundle(Bundle::Settings(_)) => {
                Self::BadInput
            }
            Error::Interrupted | Error::Run(Run::Interrupted) | Error::Bundle(Bundle::Stopped) => {
                Self::Interrupted
            }
            Error::Bundle(Bundle::Outage { .. }) => Self::Outage,
            Error::Bundle(_)
            | Error::Incomplete(_)
            | Error::Shortfall(_)
            | Error::Run(Run::WorkerStorage(_)) => Self::Problems,
            Error::OtherDriver(_)
            | Error::Run(
                Run::Probe(_)
                | Run::Bits32(_)
                | Run::WorkersFail(_)
                | Run::StampChanged(_)
                | Run::NotTheTarget(..)
                | Run::TargetWithoutDriver(_),
            ) => Self::NoDriver,
        }
    }
}
