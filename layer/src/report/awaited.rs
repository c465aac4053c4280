//! The unoptimised pipelines that a report asks the warm-up to compile first.

use std::collections::VecDeque;

use vkwarm_protocol::launch::MAX_AWAITED;
use vkwarm_recipe::Hash;

/// Pipelines beyond this many are not listed, and wait for the warm-up's next full pass.
const MAX_BACKLOG: usize = 1 << 14;

/// The awaited pipelines that the report has had no room for yet, the oldest first.
#[derive(Default)]
pub struct Backlog(VecDeque<Hash>);

impl Backlog {
    pub fn push(&mut self, identity: Hash) {
        if self.0.len() < MAX_BACKLOG {
            self.0.push_back(identity);
        }
    }

    /// Removes from a report's list the pipelines that are no longer awaited, fills it from the
    /// backlog, and returns whether it changed.
    pub fn refill(&mut self, listed: &mut Vec<Hash>, is_awaited: impl Fn(Hash) -> bool) -> bool {
        let before = listed.len();
        listed.retain(|&identity| is_awaited(identity));
        let kept = listed.len();
        listed.extend(self.0.drain(..self.0.len().min(MAX_AWAITED - kept)));
        kept != before || kept != listed.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_bounded_and_moves_on_as_results_come() {
        let all: Vec<_> = (0..MAX_AWAITED + 2).map(|it| Hash::of(&it.to_le_bytes())).collect();
        let (mut backlog, mut listed) = (Backlog::default(), Vec::new());
        all.iter().for_each(|&identity| backlog.push(identity));
        assert!(backlog.refill(&mut listed, |_| true) && !backlog.refill(&mut listed, |_| true));
        assert!(backlog.refill(&mut listed, |identity| identity != all[0]));
        assert_eq!(listed, all[1..=MAX_AWAITED]);
    }
}
