//! The items of a lane that are not yet in the scheduler's queue.

use std::{cmp::Reverse, collections::HashMap};

use vkwarm_cache_format::Result;
use vkwarm_recipe::Hash;

/// Items in the plan's order, except that a library moves ahead of the first linked pipeline that
/// needs it. Finding libraries means reading each recipe, so it is done a batch at a time, while
/// workers are already busy.
#[derive(Default)]
pub struct Backlog<'a> {
    /// The plan's pipelines, in order of identity.
    pipelines: &'a [Hash],
    /// Indices into `pipelines`.
    items: std::vec::IntoIter<u32>,
    /// For each of `pipelines`, whether it is an item that has not been taken.
    is_left: Vec<bool>,
    left: usize,
}

impl<'a> Backlog<'a> {
    /// A backlog of `items`, in that order. They are distinct indices into `pipelines`, which are
    /// sorted.
    pub fn new(pipelines: &'a [Hash], items: Vec<u32>) -> Self {
        let mut is_left = vec![false; if items.is_empty() { 0 } else { pipelines.len() }];
        items.iter().for_each(|&index| is_left[index as usize] = true);
        Self { pipelines, is_left, left: items.len(), items: items.into_iter() }
    }

    /// Puts the costliest of the last `count` items first among those, so that a run does not end
    /// with one thread in a long compile and the others idle.
    pub fn sort_tail(&mut self, count: usize, mut cost: impl FnMut(Hash) -> usize) {
        let items = self.items.as_mut_slice();
        let start = items.len().saturating_sub(count);
        items[start..].sort_by_cached_key(|&index| Reverse(cost(self.pipelines[index as usize])));
    }

    /// Removes the next `count` items, or all if fewer are left. Their libraries can make it a few
    /// more.
    pub fn take(
        &mut self,
        count: usize,
        mut libraries_of: impl FnMut(Hash) -> Result<Vec<Hash>>,
    ) -> Result<Vec<Hash>> {
        let mut ordered = Vec::new();
        while ordered.len() < count
            && let Some(item) = self.items.next()
        {
            let libraries = libraries_of(self.pipelines[item as usize])?;
            let libraries = libraries.iter().flat_map(|it| self.pipelines.binary_search(it));
            for index in libraries.chain([item as usize]) {
                if std::mem::take(&mut self.is_left[index]) {
                    self.left -= 1;
                    ordered.push(self.pipelines[index]);
                }
            }
        }
        Ok(ordered)
    }

    /// Whether all items have been taken.
    pub fn is_empty(&self) -> bool {
        self.items.as_slice().is_empty() || self.left == 0
    }

    /// The items that have not been taken, in order of identity.
    pub fn into_rest(self) -> impl Iterator<Item = Hash> {
        self.pipelines.iter().zip(self.is_left).filter_map(|(&it, is_left)| is_left.then_some(it))
    }
}

/// Reorders `items` so that the first item of each shader set comes before the second of any, and
/// so on. An item with no shader set counts as a first.
///
/// Pipelines with the same shaders share work in the driver. Threads that compiled them at the same
/// time would all wait for the same shader, or each compile it.
pub fn interleave_shader_sets(
    items: &mut [Hash],
    mut shader_set: impl FnMut(Hash) -> Option<Hash>,
) {
    let mut seen = HashMap::<Hash, u32>::new();
    let mut rank =
        |item| shader_set(item).map(|it| *seen.entry(it).and_modify(|n| *n += 1).or_default());
    let mut ranked: Vec<_> = items.iter().map(|&item| (rank(item).unwrap_or(0), item)).collect();
    ranked.sort_by_key(|&(rank, _)| rank);
    items.iter_mut().zip(ranked).for_each(|(slot, (_, item))| *slot = item);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_goes_before_its_link_unless_it_is_done() {
        let all @ [first, link, library, done] = [1, 2, 3, 4].map(|byte| Hash([byte; 16]));
        let libraries = |item| Ok(if item == link { vec![done, library] } else { vec![] });
        let mut backlog = Backlog::new(&all, vec![0, 1, 2]);
        let taken = [(); 3].map(|()| backlog.take(1, libraries).unwrap());
        assert_eq!(taken, [vec![first], vec![library, link], vec![]]);
    }

    #[test]
    fn shader_sets_take_turns() {
        let items = |names: [u8; 7]| names.map(|name| Hash([name; 16]));
        let mut mixed = items([10, 11, 12, 1, 20, 21, 2]);
        interleave_shader_sets(&mut mixed, |item| {
            (item.0[0] >= 10).then(|| Hash([item.0[0] / 10; 16]))
        });
        assert_eq!(mixed, items([10, 1, 20, 2, 11, 21, 12]));
    }

    #[test]
    fn only_the_tail_is_put_in_order_of_cost() {
        let items = |costs: [u8; 5]| Vec::from(costs.map(|cost| Hash([cost; 16])));
        let all = items([1, 2, 3, 4, 5]);
        let mut backlog = Backlog::new(&all, vec![0, 3, 1, 4, 2]);
        backlog.sort_tail(3, |item| item.0[0].into());
        assert_eq!(backlog.take(5, |_| Ok(vec![])).unwrap(), items([1, 4, 5, 3, 2]));
    }
}
