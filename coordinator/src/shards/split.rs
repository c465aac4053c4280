//! Which pipelines a shard has. That depends only on the recipes, and never on the order in which
//! they came or on what is compiled already.
//!
//! Links and their libraries form groups, which are dealt out whole. A library that nearly every
//! link has would make one group of everything, so a group that is larger than a shard is cut, and
//! each shard takes the libraries of its own links. Only those libraries are in several shards.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, BinaryHeap},
};

use vkwarm_cache_format::{Result, Snapshot};
use vkwarm_recipe::{Hash, Kind};

use super::{shard::Shard, shard_record::Split};
use crate::plan::{Plan, references};

/// A group that is formed only to save work is at most this part of a shard, to keep shards even.
const GROUPS_IN_A_SHARD: u32 = 16;

/// What the pipelines of a plan, known by their places, have in common.
#[derive(Default)]
struct Graph {
    size: u32,
    /// Each link with each of its own libraries, in order of link.
    links: Vec<(u32, u32)>,
    /// A number for each shader, with each pipeline that has it.
    shaders: Vec<(u64, u32)>,
}

/// Leaves in `plan` only the work of `shard`. It is worthless once `go_on` says no.
pub fn restrict(
    plan: &mut Plan,
    snapshot: &Snapshot,
    shard: Shard,
    go_on: &dyn Fn() -> bool,
) -> Result<Split> {
    let graph = Graph::read(snapshot, &plan.pipelines, go_on)?;
    let homes = graph.deal(shard.count);
    let profiles: BTreeSet<_> = plan.lanes.iter().map(|lane| lane.profile.id()).collect();
    let work = Hash::of_value(&(&plan.pipelines, &homes, profiles));
    plan.retain(&graph.members(&homes, shard.index));
    if shard.index > 0 {
        (plan.dormant, plan.other_width) = (0, 0);
    }
    Ok(Split { work, count: shard.count })
}

impl Graph {
    fn read(snapshot: &Snapshot, pipelines: &[Hash], go_on: &dyn Fn() -> bool) -> Result<Self> {
        let mut graph = Self { size: pipelines.len() as u32, ..Self::default() };
        for (place, &identity) in (0..).zip(pipelines).take_while(|_| go_on()) {
            for part in references::references(snapshot, identity)? {
                if part.kind == Kind::Shader {
                    graph.shaders.push((u128::from_be_bytes(part.hash.0) as u64, place));
                } else if part.kind.is_pipeline()
                    && let Ok(library) = pipelines.binary_search(&part.hash)
                {
                    graph.links.push((place, library as u32));
                }
            }
        }
        Ok(graph)
    }

    /// Each pipeline's shard: the largest group goes to the emptiest shard, and so on.
    fn deal(&self, count: u32) -> Vec<u32> {
        let groups = self.groups(self.size.div_ceil(count));
        let mut leaders: Vec<_> = (0..self.size).filter(|&it| groups.leader(it) == it).collect();
        leaders.sort_by_key(|&leader| Reverse(groups.sizes[leader as usize]));
        let mut loads: BinaryHeap<_> = (0..count).map(|shard| Reverse((0, shard))).collect();
        let mut homes = vec![0; self.size as usize];
        for leader in leaders {
            let mut emptiest = loads.peek_mut().expect("there is a shard");
            let Reverse((load, shard)) = &mut *emptiest;
            *load += groups.sizes[leader as usize];
            homes[leader as usize] = *shard;
        }
        (0..self.size).map(|place| homes[groups.leader(place) as usize]).collect()
    }

    /// Groups of at most `share` pipelines.
    fn groups(&self, share: u32) -> Groups {
        let mut linked = Groups::new(self.size);
        self.links.iter().for_each(|&(link, library)| linked.join(link, library, u32::MAX));
        let mut groups = Groups::new(self.size);
        // Something that is shared, with each pipeline that would be better off beside the others.
        let mut wishes = self.shaders.clone();
        for &(link, library) in &self.links {
            match linked.size_with(link) <= share {
                true => groups.join(link, library, u32::MAX),
                false => wishes.extend([link, library].map(|place| (library.into(), place))),
            }
        }
        wishes.sort_unstable();
        wishes.dedup();
        // What few pipelines share goes first: what many do is in every shard whatever is done.
        let mut sharers: Vec<_> = wishes.chunk_by(|a, b| a.0 == b.0).collect();
        sharers.sort_by_key(|sharers| sharers.len());
        for pair in sharers.into_iter().flat_map(|sharers| sharers.windows(2)) {
            groups.join(pair[0].1, pair[1].1, share / GROUPS_IN_A_SHARD);
        }
        groups
    }

    /// Whether each pipeline is in shard `index`. A library is where its links are.
    fn members(&self, homes: &[u32], index: u32) -> Vec<bool> {
        let mut members: Vec<_> = homes.iter().map(|&home| home == index).collect();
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

/// Disjoint sets of places.
struct Groups {
    parents: Vec<u32>,
    /// For a leader, the size of its group.
    sizes: Vec<u32>,
}

impl Groups {
    fn new(size: u32) -> Self {
        Self { parents: (0..size).collect(), sizes: vec![1; size as usize] }
    }

    fn leader(&self, mut place: u32) -> u32 {
        while self.parents[place as usize] != place {
            place = self.parents[place as usize];
        }
        place
    }

    fn size_with(&self, place: u32) -> u32 {
        self.sizes[self.leader(place) as usize]
    }

    /// Makes one group of two, unless it would have more than `most` places. The smaller joins the
    /// larger, which keeps the way to a leader short.
    fn join(&mut self, one: u32, other: u32, most: u32) {
        let mut leaders = [one, other].map(|place| self.leader(place) as usize);
        leaders.sort_by_key(|&leader| self.sizes[leader]);
        let [small, large] = leaders;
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
        let homes = graph.deal(count);
        let places = |members: Vec<bool>| (0..).zip(members).filter(|it| it.1).map(|it| it.0);
        let shards: Vec<BTreeSet<_>> =
            (0..count).map(|index| places(graph.members(&homes, index)).collect()).collect();
        assert!((0..graph.size).all(|place| shards.iter().any(|it| it.contains(&place))));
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
        let shaders = (0..1000).flat_map(|place| [(0, place), (1 + u64::from(place % 97), place)]);
        let graph = Graph { size: 1000, shaders: shaders.collect(), ..Graph::default() };
        for shard in shards(&graph, 4) {
            assert!((230..=270).contains(&shard.len()), "{}", shard.len());
            assert!(shard.iter().all(|place| shard.contains(&(place % 97))));
        }
    }

    #[test]
    fn any_work_is_covered_with_each_links_libraries() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..200 {
            let mut graph = Graph { size: random.u32(1..80), ..Graph::default() };
            for place in 1..graph.size {
                graph.links.extend((0..random.u8(..3)).map(|_| (place, random.u32(..place))));
                graph.shaders.push((random.u64(..20), place));
            }
            shards(&graph, random.u32(1..9));
        }
    }
}
