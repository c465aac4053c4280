//! Whether a pipeline needs compiling, given what the cache says of it.

use vkwarm_cache_format::{Outcome, Problem};
use vkwarm_recipe::{Hash, Profile};

use crate::totals::tally::ItemStatus;

/// Which earlier problems a run tries again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Retry {
    /// No problem is tried again, so that a warm-up beside a program spends no time on them.
    Nothing,
    /// Invalid and failed pipelines, which are harmless to try and may have been mended.
    Harmless,
    /// Every problem is tried again, and so are quarantined and evicted pipelines.
    Everything,
}

/// The status that a pipeline's stored `outcome` gives it, or `None` if a worker must compile it.
///
/// Profiles with different features can share a variant, so `unsupported` is trusted only for a
/// profile that has been `checked` against these pipelines before.
pub fn triage(outcome: Option<Outcome>, retry: Retry, checked: bool) -> Option<ItemStatus> {
    let (problem, reason) = match outcome? {
        Outcome::Compiled => return Some(ItemStatus::FromStore),
        Outcome::Withdrawn => return None,
        Outcome::Evicted => return (retry < Retry::Everything).then_some(ItemStatus::Evicted),
        Outcome::Problem { problem, reason } => (problem, reason),
    };
    let still_applies = match problem {
        Problem::Unsupported => checked && retry < Retry::Everything,
        Problem::Invalid | Problem::Failed => retry < Retry::Harmless,
        Problem::Crashed | Problem::Stalled => retry < Retry::Everything,
    };
    still_applies.then_some(ItemStatus::Problem(problem, reason))
}

/// The key of the note which says that this release has checked a lane's pipelines against its
/// device.
pub fn checked_note(variant: Hash, profile: &Profile) -> String {
    format!("checked/{}", Hash::of_value(&(variant, profile, env!("CARGO_PKG_VERSION"))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tried(problem: Problem, checked: bool) -> [bool; 3] {
        let outcome = Outcome::Problem { problem, reason: String::new() };
        [Retry::Nothing, Retry::Harmless, Retry::Everything]
            .map(|retry| triage(Some(outcome.clone()), retry, checked).is_none())
    }

    #[test]
    fn quarantine_holds_until_everything_is_retried() {
        assert_eq!(tried(Problem::Crashed, false), [false, false, true]);
        assert_eq!(tried(Problem::Stalled, true), [false, false, true]);
        assert_eq!(tried(Problem::Failed, true), [false, true, true]);
    }

    #[test]
    fn a_new_profile_looks_again_at_what_was_unsupported() {
        assert_eq!(tried(Problem::Unsupported, true), [false, false, true]);
        assert_eq!(tried(Problem::Unsupported, false), [true; 3]);
    }
}
