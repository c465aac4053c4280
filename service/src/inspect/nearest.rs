//! The known pipeline that is most like another, and how the two differ.

use std::collections::{BTreeSet, HashSet};

use serde::Serialize;
use vkwarm_cache_format::Snapshot;
use vkwarm_coordinator::plan::references;
use vkwarm_protocol::launch::{
    MissReason,
    timeline::{Source, Timeline},
};
use vkwarm_recipe::{
    Hash, Kind,
    readable::{self, Difference, Field},
    tree::Node,
};
use vkwarm_store::{Cache, history::History, timelines::StoredLaunch};

use crate::error::Result;

#[derive(Serialize)]
pub struct Nearest {
    pub identity: Hash,
    pub name: Option<String>,
    /// Whether the cache had it when the inspected pipeline missed. False if no such miss is known.
    pub was_known_before: bool,
    pub differences: Vec<Difference>,
}

/// The launch in which a pipeline missed because it was never seen before.
pub struct FirstMiss {
    /// When the launch ended, in Unix seconds.
    pub ended: u64,
    /// The pipelines that were new in that launch or a later one, and those that were not looked up
    /// and so may have been.
    new_since: HashSet<Hash>,
}

impl FirstMiss {
    /// Looks for `identity` in the launches whose timelines are kept.
    pub fn of(cache: &Cache, snapshot: &Snapshot, identity: Hash) -> Result<Option<Self>> {
        let mut new_since = HashSet::new();
        for past in History::read(snapshot)?.launches {
            let stored =
                past.felt.timeline.and_then(|number| StoredLaunch::read(&cache.path, number).ok());
            let timelines = stored.iter().flat_map(|it| &it.timelines);
            let mut has_missed = false;
            for creation in timelines.flat_map(|bytes| Timeline::decode(bytes).creations) {
                let is_new = creation.source == Source::Missed(MissReason::NeverSeen);
                has_missed |= is_new && creation.identity == Some(identity);
                new_since.extend(
                    creation
                        .identity
                        .filter(|_| is_new || creation.source == Source::PassedThrough),
                );
            }
            if has_missed {
                return Ok(Some(Self { ended: past.ended, new_since }));
            }
        }
        Ok(None)
    }
}

/// The fields of a pipeline. There are none if its recipe cannot be read.
pub fn fields(snapshot: &Snapshot, identity: Hash) -> Vec<Field> {
    let source = |hash| snapshot.object(hash).ok().flatten();
    let node = source(identity).and_then(|object| Node::decode(&object).ok());
    node.map_or(Vec::new(), |node| readable::fields(&node, &source))
}

/// The other pipeline of this `kind` with the fewest other shaders, and then the fewest other fields.
/// Those that the cache had before the `miss` come first.
pub fn nearest(
    snapshot: &Snapshot,
    identity: Hash,
    kind: Kind,
    miss: Option<&FirstMiss>,
) -> Result<Option<Nearest>> {
    let shaders_of = |it| -> Result<BTreeSet<_>> {
        Ok(references::all_stages(snapshot, it)?.iter().map(|it| it.shader).collect())
    };
    let (shaders, mut candidates) = (shaders_of(identity)?, Vec::new());
    for entry in snapshot.usages() {
        let (other, usage) = entry?;
        if other != identity && usage.kind == kind {
            let is_new = miss.is_none_or(|miss| miss.new_since.contains(&other));
            candidates
                .push(((is_new, shaders.symmetric_difference(&shaders_of(other)?).count()), other));
        }
    }
    let Some(&(best, _)) = candidates.iter().min() else { return Ok(None) };
    let own = fields(snapshot, identity);
    let compared = candidates
        .iter()
        .filter(|it| it.0 == best)
        .map(|it| (it.1, readable::differences(&own, &fields(snapshot, it.1))));
    let Some((identity, differences)) = compared.min_by_key(|it| it.1.len()) else {
        return Ok(None);
    };
    let name = snapshot.usage(identity)?.and_then(|usage| usage.name);
    Ok(Some(Nearest { identity, name, was_known_before: !best.0, differences }))
}
