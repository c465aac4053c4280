//! Which pipelines a shard has. That depends only on the recipes, and never on the order in which
//! they came or on what is compiled already.
//!
//! Linked pipelines and their libraries form groups, and each group goes to one shard. A library
//! that nearly every pipeline links would make one group of everything, so a group that is larger
//! than a shard is cut, and each shard takes the libraries of its own pipelines. Only those
//! libraries are in several shards.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, BinaryHeap},
};

use vkwarm_cache_format::{Result, Snapshot};
use vkwarm_recipe::{Hash, Kind};

use super::{shard::Shard, shard_record::Split};
use crate::plan::{Plan, references};

/// A group that is formed only to save work is at most a shard's size divided by this, to keep
/// shards even.
const GROUPS_IN_A_SHARD: u32 = 16;

/// The libraries and shaders that a plan's pipelines share. Pipelines are named by their index in
/// the plan.
#[derive(Default)]
struct Graph {
    size: u32,
    /// Pairs of a linked pipeline and one of its direct libraries, sorted by the linked pipeline.
    links: Vec<(u32, u32)>,
    /// Pairs of a shader's shortened hash and a pipeline that has the shader.
    shaders: Vec<(u64, u32)>,
}

/// Leaves in `plan` only the work of `shard`. The plan must be discarded if `should_continue`
/// returns false.
pub fn restrict(
    plan: &mut Plan,
    snapshot: &Snapshot,
    shard: Shard,
    should_continue: &dyn Fn() -> bool,
) -> Result<Split> {
    let graph = Graph::read(snapshot, &plan.pipelines, should_continue)?;
    let assignment = graph.assign_shards(shard.count);
    let profiles: BTreeSet<_> = plan.lanes.iter().map(|lane| lane.profile.id()).collect();
    let work = Hash::of_value(&(&plan.pipelines, &assignment, profiles));
    plan.retain(&graph.members(&assignment, shard.index));
    if shard.index > 0 {
        (plan.dormant, plan.other_width) = (0, 0);
    }
    Ok(Split { work, count: shard.count })
}

impl Graph {
    fn read(
        snapshot: &Snapshot,
        pipelines: &[Hash],
        should_continue: &dyn Fn() -> bool,
    ) -> Result<Self> {
        let mut graph = Self { size: pipelines.len() as u32, ..Self::default() };
        for (index, &identity) in (0..).zip(pipelines).take_while(|_| should_continue()) {
            for part in references::references(snapshot, identity)? {
                if part.kind == Kind::Shader {
                    graph.shaders.push((u128::from_be_bytes(part.hash.0) as u64, index));
                } else if part.kind.is_pipeline()
                    && let Ok(library) = pipelines.binary_search(&part.hash)
                {
                    graph.links.push((index, library as u32));
                }
            }
        }
        Ok(graph)
    }

    /// Each pipeline's shard: the largest group goes to the emptiest shard, and so on.
    fn assign_shards(&self, count: u32) -> Vec<u32> {
        let groups = self.groups(self.size.div_ceil(count));
        let mut roots: Vec<_> = (0..self.size).filter(|&it| groups.root(it) == it).collect();
        roots.sort_by_key(|&root| Reverse(groups.sizes[root as usize]));
        let mut loads: BinaryHeap<_> = (0..count).map(|shard| Reverse((0, shard))).collect();
        let mut assignment = vec![0; self.size as usize];
        for root in roots {
            let mut emptiest = loads.peek_mut().expect("there is a shard");
            let Reverse((load, shard)) = &mut *emptiest;
            *load += groups.sizes[root as usize];
            assignment[root as usize] = *shard;
        }
        (0..self.size).map(|index| assignment[groups.root(index) as usize]).collect()
    }

    /// Groups of at most `share` pipelines.
    fn groups(&self, share: u32) -> Groups {
        let mut linked = Groups::new(self.size);
        self.links.iter().for_each(|&(link, library)| linked.join(link, library, u32::MAX));
        let mut groups = Groups::new(self.size);
        // Pairs of a shared shader or library and a pipeline that uses it. Users of one save work
        // in one shard.
        let mut shared_uses = self.shaders.clone();
        for &(link, library) in &self.links {
            match linked.size_with(link) <= share {
                true => groups.join(link, library, u32::MAX),
                false => shared_uses.extend([link, library].map(|index| (library.into(), index))),
            }
        }
        shared_uses.sort_unstable();
        shared_uses.dedup();
        // What few pipelines share is grouped first, since what many share ends up in every shard
        // anyway.
        let mut sharers: Vec<_> = shared_uses.chunk_by(|a, b| a.0 == b.0).collect();
        sharers.sort_by_key(|sharers| sharers.len());
        for pair in sharers.into_iter().flat_map(|sharers| sharers.windows(2)) {
            groups.join(pair[0].1, pair[1].1, share / GROUPS_IN_A_SHARD);
        }
        groups
    }

    /// Whether each pipeline is in shard `index`. A library is in every shard that has a pipeline
    /// which links it.
    fn members(&self, assignment: &[u32], index: u32) -> Vec<bool> {
        let mut members: Vec<_> = assignment.iter().map(|&assigned| assigned == index).collect();
        self.links.iter().for_each(|&(_, library)| members[library as usize] = false);
        let mut waiting: Vec<_> = (0..self.size).filter(|&it| members[it as usize]).collect();
        while let Some(link) = waiting.pop() {
            let own = &self.links[self.links.partition_point(|it| it.0 < link)..];
            for &(_, library) in own.iter().take_while(|it| it.0 == link) {
                if !std::mem::replace(&mut members[library as usize], true) {
                    waiting.push(library);
                }
            }
        }
        members
    }
}

/// Disjoint sets of pipeline indices, as a union-find forest.
struct Groups {
    parents: Vec<u32>,
    /// For each root, the size of its group.
    sizes: Vec<u32>,
}

impl Groups {
    fn new(size: u32) -> Self {
        Self { parents: (0..size).collect(), sizes: vec![1; size as usize] }
    }

    fn root(&self, mut index: u32) -> u32 {
        while self.parents[index as usize] != index {
            index = self.parents[index as usize];
        }
        index
    }

    fn size_with(&self, index: u32) -> u32 {
        self.sizes[self.root(index) as usize]
    }

    /// Joins two groups, unless the result would have more than `most` pipelines. The smaller joins
    /// the larger, which keeps the path to a root short.
    fn join(&mut self, one: u32, other: u32, most: u32) {
        let mut roots = [one, other].map(|index| self.root(index) as usize);
        roots.sort_by_key(|&root| self.sizes[root]);
        let [small, large] = roots;
        if small != large && self.sizes[small] + self.sizes[large] <= most {
            self.parents[small] = large as u32;
            self.sizes[large] += self.sizes[small];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each shard's places, checked to cover everything and to hold each link's libraries.
    fn shards(graph: &Graph, count: u32) -> Vec<BTreeSet<u32>> {
        let assignment = graph.assign_shards(count);
        let indices = |members: Vec<bool>| (0..).zip(members).filter(|it| it.1).map(|it| it.0);
        let shards: Vec<BTreeSet<_>> =
            (0..count).map(|index| indices(graph.members(&assignment, index)).collect()).collect();
        assert!((0..graph.size).all(|index| shards.iter().any(|it| it.contains(&index))));
        for (link, library) in &graph.links {
            assert!(shards.iter().all(|it| !it.contains(link) || it.contains(library)));
        }
        shards
    }

    fn sizes(graph: &Graph, count: u32) -> Vec<usize> {
        shards(graph, count).iter().map(BTreeSet::len).collect()
    }

    #[test]
    fn small_groups_are_dealt_out_whole_and_evenly() {
        let links = (0..100).flat_map(|it| [(4 * it, 4 * it + 1), (4 * it + 1, 4 * it + 2)]);
        let graph = Graph { size: 400, links: links.collect(), ..Graph::default() };
        assert_eq!(sizes(&graph, 3), [134, 133, 133]);
        assert_eq!(sizes(&Graph { size: 2, ..Graph::default() }, 3), [1, 1, 0]);
        assert_eq!(sizes(&Graph::default(), 2), [0, 0]);
    }

    #[test]
    fn only_a_library_that_every_link_has_is_in_several_shards() {
        let links = (1..=800).flat_map(|link| [(link, 0), (link, 801 + link % 200)]);
        let sizes = sizes(&Graph { size: 1001, links: links.collect(), ..Graph::default() }, 4);
        assert_eq!(sizes.iter().sum::<usize>(), 1001 + 3);
        assert!(sizes.iter().all(|size| (230..=270).contains(size)), "{sizes:?}");
    }

    #[test]
    fn pipelines_stay_with_a_rare_shader_and_not_with_a_common_one() {
        let shaders = (0..1000).flat_map(|index| [(0, index), (1 + u64::from(index % 97), index)]);
        let graph = Graph { size: 1000, shaders: shaders.collect(), ..Graph::default() };
        for shard in shards(&graph, 4) {
            assert!((230..=270).contains(&shard.len()), "{}", shard.len());
            assert!(shard.iter().all(|index| shard.contains(&(index % 97))));
        }
    }

    #[test]
    fn any_work_is_covered_with_each_links_libraries() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..200 {
            let mut graph = Graph { size: random.u32(1..80), ..Graph::default() };
            for index in 1..graph.size {
                graph.links.extend((0..random.u8(..3)).map(|_| (index, random.u32(..index))));
                graph.shaders.push((random.u64(..20), index));
            }
            shards(&graph, random.u32(1..9));
        }
    }
}
