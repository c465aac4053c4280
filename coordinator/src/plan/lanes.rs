//! Listing a cache's work: which pipelines, for which profiles, in which order.

use std::collections::{BTreeMap, BTreeSet};

use vkwarm_cache_format::{Result, Snapshot, Source, Usage};
use vkwarm_recipe::{Hash, Profile};
use vkwarm_store::history::History;

use super::{focus::Focus, generations::Generations, profiles};

/// Which pipelines a plan covers.
#[derive(Clone, Copy, Debug)]
pub enum Scope<'a> {
    /// The pipelines that are not dormant, for the profiles that are in use.
    Wanted {
        /// What a running launch has reported.
        focus: &'a Focus,
        /// Whether derived pipelines are included.
        derived: bool,
    },
    /// Every pipeline that might have a result, for every profile that might have made that result.
    Everything,
}

/// The work for one profile.
#[derive(Debug)]
pub struct Lane {
    /// The profile from which the lane's workers make their device.
    pub profile: Profile,
    /// Indices into [`Plan::pipelines`], the most urgent first.
    pub items: Vec<u32>,
}

/// A cache's work, whether done or not.
#[derive(Debug, Default)]
pub struct Plan {
    /// The pipelines, in order of identity.
    pub pipelines: Vec<Hash>,
    /// The lanes, the most urgent first.
    pub lanes: Vec<Lane>,
    /// How many pipelines were left out because their generations have retired.
    pub dormant: u64,
    /// How many pipelines were left out because only a program of another pointer width uses them.
    pub other_width: u64,
    /// Whether the cache counts a pipeline that could not be read.
    pub met_damage: bool,
}

/// The sort key of a lane's items: the smallest is compiled first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Urgency {
    generation: u32,
    first_use: u32,
}

/// The usage records of all pipelines, or of `only` some, in order of identity.
fn usages<'a>(
    snapshot: &'a Snapshot,
    only: Option<&'a BTreeSet<Hash>>,
) -> Box<dyn Iterator<Item = Result<(Hash, Usage)>> + 'a> {
    let Some(only) = only else { return Box::new(snapshot.usages()) };
    let of = move |&id: &Hash| Some(snapshot.usage(id).transpose()?.map(|usage| (id, usage)));
    Box::new(only.iter().filter_map(of))
}

impl Plan {
    /// The plan for workers whose pointers have `pointer_width` bits.
    pub fn make(snapshot: &Snapshot, scope: Scope, pointer_width: u8) -> Result<Self> {
        Self::make_while(snapshot, scope, pointer_width, &|| true)
    }

    /// As [`make`](Self::make), but it ends early once `should_continue` returns false. The plan is
    /// then incomplete, and must be discarded.
    pub fn make_while(
        snapshot: &Snapshot,
        scope: Scope,
        pointer_width: u8,
        should_continue: &dyn Fn() -> bool,
    ) -> Result<Self> {
        let mut launches = Focus::of_each_launch(&History::read(snapshot)?);
        if let Scope::Wanted { focus, .. } = scope {
            launches.insert(0, focus.clone());
        }
        let known = snapshot.profiles()?;
        let launched: Vec<_> = launches.iter().map(|launch| launch.profiles.clone()).collect();
        let mut replacements = profiles::replacements(&known, &launched);
        if let Scope::Everything = scope {
            replacements.iter_mut().for_each(|(&id, others)| others.push(id));
        }
        let only = launches.first().map(|launch| &launch.only).filter(|only| !only.is_empty());
        // A pipeline that the program waits for is not dormant, and finding the dormant ones would
        // read the whole cache.
        let launches = &launches[..only.map_or(launches.len(), |_| 1)];
        let generations = Generations::read(snapshot, launches, should_continue)?;
        // A pipeline whose profile was lost to damage is still compiled, with the default profile.
        let plain = Profile::default();
        let (plain_id, profile_of) =
            ([plain.id()], |id| known.get(&id).map_or(&plain, |k| &k.profile));

        let mut plan = Self::default();
        let mut lanes = BTreeMap::<(bool, Hash), Vec<(Urgency, u32)>>::new();
        let mut unread = if only.is_some() { 0 } else { snapshot.sizes()?.pipelines };
        for entry in usages(snapshot, only)
            .take_while(|_| should_continue())
            .inspect(|_| unread = unread.saturating_sub(1))
        {
            let (identity, usage) = entry?;
            if matches!(scope, Scope::Wanted { derived: false, .. })
                && usage.source == Source::Derived
            {
                continue;
            }
            if matches!(scope, Scope::Wanted { .. })
                && generations.is_dormant(snapshot, identity, &usage)?
            {
                plan.dormant += 1;
                continue;
            }
            let mut profiles: BTreeSet<_> =
                usage.profiles.iter().filter_map(|id| replacements.get(id)).flatten().collect();
            profiles.extend(
                plain_id.iter().filter(|_| usage.profiles.iter().all(|id| !known.contains_key(id))),
            );
            profiles.retain(|&&id| [0, pointer_width].contains(&profile_of(id).pointer_width));
            if profiles.is_empty() {
                plan.other_width += 1;
                continue;
            }
            let first_use = u32::try_from(usage.first_use).unwrap_or(u32::MAX);
            let urgency = Urgency { generation: generations.rank(&usage), first_use };
            for &profile in profiles {
                let lane = lanes.entry((usage.source == Source::Derived, profile)).or_default();
                lane.push((urgency, plan.pipelines.len() as u32));
            }
            plan.pipelines.push(identity);
        }

        plan.met_damage = unread > 0;

        let in_use = launched.iter().find(|profiles| !profiles.is_empty());
        let mut lanes: Vec<_> = lanes.into_iter().collect();
        lanes.iter_mut().for_each(|(_, items)| items.sort_unstable());
        lanes.sort_by_key(|&((derived, id), ref items)| {
            (derived, !in_use.is_some_and(|profiles| profiles.contains(&id)), items[0])
        });
        plan.lanes.extend(lanes.into_iter().map(|((_, id), items)| Lane {
            profile: profile_of(id).clone(),
            items: items.into_iter().map(|(_, index)| index).collect(),
        }));
        Ok(plan)
    }

    /// Removes each pipeline whose entry in `kept` is false, and each lane that this leaves empty.
    pub fn retain(&mut self, kept: &[bool]) {
        let mut pipelines = Vec::new();
        let mut keep = |identity| {
            pipelines.push(identity);
            pipelines.len() as u32 - 1
        };
        let indices: Vec<_> =
            self.pipelines.iter().zip(kept).map(|(&it, kept)| kept.then(|| keep(it))).collect();
        self.pipelines = pipelines;
        for lane in &mut self.lanes {
            lane.items = lane.items.iter().filter_map(|&old| indices[old as usize]).collect();
        }
        self.lanes.retain(|lane| !lane.items.is_empty());
    }

    /// Leaves each pipeline only in the most urgent of its lanes.
    pub fn keep_first_lanes(&mut self) {
        let mut is_left = vec![true; self.pipelines.len()];
        for lane in &mut self.lanes {
            lane.items.retain(|&index| std::mem::take(&mut is_left[index as usize]));
        }
        self.lanes.retain(|lane| !lane.items.is_empty());
    }

    /// The index in [`pipelines`](Self::pipelines) of a pipeline, which must be in the plan.
    pub fn index_of(&self, identity: Hash) -> u32 {
        self.pipelines.binary_search(&identity).expect("only planned items are scheduled") as u32
    }
}
