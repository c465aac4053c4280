//! Whether a pipeline needs compiling, given what the cache says of it.

use vkwarm_cache_format::{Outcome, Problem};
use vkwarm_recipe::{Hash, Profile};

use crate::totals::tally::Standing;

/// Which earlier problems a run tries again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Retry {
    /// None: a warm-up beside a program spends nothing on them.
    Nothing,
    /// Invalid and failed pipelines, which are harmless to try and may have been mended.
    Harmless,
    /// All, the quarantined and the evicted too.
    Everything,
}

/// Where a pipeline stands without a worker's help, or `None` if it needs one.
///
/// Profiles with different features can share a variant, so `unsupported` stands only for a
/// profile that has been `checked` against these pipelines before.
pub fn triage(outcome: Option<Outcome>, retry: Retry, checked: bool) -> Option<Standing> {
    let (problem, reason) = match outcome? {
        Outcome::Compiled => return Some(Standing::FromStore),
        Outcome::Withdrawn => return None,
        Outcome::Evicted => return (retry < Retry::Everything).then_some(Standing::Evicted),
        Outcome::Problem { problem, reason } => (problem, reason),
    };
    let stands = match problem {
        Problem::Unsupported => checked && retry < Retry::Everything,
        Problem::Invalid | Problem::Failed => retry < Retry::Harmless,
        Problem::Crashed | Problem::Stalled => retry < Retry::Everything,
    };
    stands.then_some(Standing::Problem(problem, reason))
}

/// The note which says that this release has checked a lane's pipelines against its device.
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
