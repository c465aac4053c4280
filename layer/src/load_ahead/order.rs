//! Which pipeline to get ready next.

use std::collections::BinaryHeap;

use foldhash::HashSet;
use vkwarm_cache_format::{Snapshot, Source};
use vkwarm_recipe::Hash;

/// The most pipelines that are put in order, which bounds the memory for that to about 5 MiB.
const MAX_PIPELINES: usize = if usize::BITS == 64 { 1 << 16 } else { 1 << 13 };
/// The most pipelines that are stepped over after one that the driver's cache already had.
const MAX_STRIDE: usize = 64;

/// The cache's pipelines in order of first use, those of `generation` first. `None` as soon as
/// `should_continue` returns false.
pub fn by_first_use(
    cache: &Snapshot,
    generation: Hash,
    mut should_continue: impl FnMut() -> bool,
) -> Option<Vec<Hash>> {
    let mut earliest = BinaryHeap::new();
    for (identity, usage) in cache.usages().map_while(Result::ok) {
        should_continue().then_some(())?;
        if usage.source != Source::Derived {
            let first_use = u32::try_from(usage.first_use).unwrap_or(u32::MAX);
            let place = (!usage.generations.contains(&generation), first_use, identity);
            if earliest.len() < MAX_PIPELINES {
                earliest.push(place);
            } else if let Some(mut latest) = earliest.peek_mut().filter(|latest| place < **latest) {
                *latest = place;
            }
        }
    }
    Some(earliest.into_sorted_vec().into_iter().map(|(.., identity)| identity).collect())
}

/// A walk over pipelines in order, which follows the program and leaves out what is done.
#[derive(Default)]
pub struct Walk {
    order: Vec<Hash>,
    done: HashSet<Hash>,
    /// The pipelines that had no result when they were looked at, since the last restart.
    lacking: HashSet<Hash>,
    /// The place after the pipeline that the program last had to wait for.
    start: usize,
    next: usize,
    /// How many pipelines were stepped over to reach `next`.
    skipped: usize,
    /// No pipeline before this place is stepped over.
    thorough_until: usize,
}

impl Walk {
    /// Walks `order` again from the program's place, since more pipelines may have results now.
    pub fn restart(&mut self, order: Vec<Hash>) {
        self.order = order;
        self.lacking.clear();
        self.go_to(self.start);
    }

    /// Goes on after `identity`, which the program has reached.
    pub fn follow(&mut self, identity: Hash) {
        if let Some(place) = self.order.iter().position(|it| *it == identity) {
            self.go_to(place + 1);
        }
    }

    fn go_to(&mut self, place: usize) {
        (self.start, self.next, self.skipped, self.thorough_until) = (place, place, 0, 0);
    }

    /// The next pipeline that is not done.
    pub fn advance(&mut self) -> Option<Hash> {
        loop {
            let identity = *self.order.get(self.next)?;
            self.next += 1;
            if !self.done.contains(&identity) && !self.lacking.contains(&identity) {
                return Some(identity);
            }
        }
    }

    /// Leaves a pipeline out from now on, and says whether that is news.
    pub fn mark_done(&mut self, identity: Hash) -> bool {
        match self.done.len() < MAX_PIPELINES {
            true => self.done.insert(identity),
            false => !self.done.contains(&identity),
        }
    }

    /// Leaves a pipeline out until the next restart.
    pub fn mark_lacking(&mut self, identity: Hash) {
        self.lacking.insert(identity);
    }

    pub fn mark_undone(&mut self, identity: Hash) {
        self.done.remove(&identity);
    }

    /// Steps over more pipelines each time that the latest one proves to be in the driver's cache,
    /// so that a warm launch asks the driver about only a few.
    pub fn skip_more(&mut self) {
        if self.next > self.thorough_until {
            let left = self.order.len().saturating_sub(self.next + 1);
            self.skipped = (2 * self.skipped + 1).min(MAX_STRIDE).min(left);
            self.next += self.skipped;
        }
    }

    /// Goes back to what was stepped over, because the driver's cache lacked the latest pipeline.
    pub fn stop_skipping(&mut self) {
        if self.skipped > 0 {
            self.thorough_until = self.next;
            self.next -= 1 + std::mem::take(&mut self.skipped);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(number: usize) -> Hash {
        Hash((number as u128).to_le_bytes())
    }

    fn walk_of(count: usize) -> Walk {
        let mut walk = Walk::default();
        walk.restart((0..count).map(name).collect());
        walk
    }

    /// How many pipelines are asked about and how many are loaded, if the driver has the first `warm`.
    fn visits(count: usize, warm: usize) -> (usize, usize) {
        let (mut walk, mut asked, mut loaded) = (walk_of(count), 0, 0);
        while let Some(identity) = walk.advance() {
            walk.mark_done(identity);
            asked += 1;
            if u128::from_le_bytes(identity.0) < warm as u128 {
                walk.skip_more();
            } else {
                loaded += 1;
                walk.stop_skipping();
            }
        }
        (asked, loaded)
    }

    #[test]
    fn a_warm_driver_is_asked_little_and_all_that_it_lacks_is_loaded() {
        assert!(matches!(visits(10_000, 10_000), (..200, 0)));
        for warm in [0, 1, 2, 77, 500, 999] {
            assert_eq!(visits(1000, warm).1, 1000 - warm);
        }
    }

    #[test]
    fn a_pipeline_without_a_result_is_looked_at_again_only_after_a_restart() {
        let mut walk = walk_of(2);
        walk.mark_lacking(name(1));
        walk.follow(name(0));
        assert_eq!(walk.advance(), None);
        walk.restart(vec![name(0), name(1)]);
        assert_eq!(walk.advance(), Some(name(1)));
    }

    #[test]
    fn the_walk_follows_the_program_and_leaves_out_what_is_done() {
        let mut walk = walk_of(10);
        walk.follow(name(6));
        walk.follow(name(99));
        walk.mark_done(name(8));
        assert_eq!([(); 3].map(|()| walk.advance()), [Some(name(7)), Some(name(9)), None]);
        walk.mark_undone(name(8));
        walk.mark_done(name(7));
        walk.restart((0..10).map(name).collect());
        assert_eq!(walk.advance(), Some(name(8)));
    }
}
