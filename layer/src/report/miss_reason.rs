//! Deciding the reason for a miss, from what the cache knows of the pipeline.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use vkwarm_cache_format::{
    KnownVariant, Outcome, Problem, Revision, Snapshot, Source, Stamp, Variant,
};
use vkwarm_protocol::launch::MissReason;
use vkwarm_recipe::Hash;

/// A miss's reason, and for `ProfileChanged` the names of the settings that changed.
pub type Explanation = (MissReason, Vec<String>);

/// Explains the hits and misses of a device of one variant.
pub struct MissExplainer {
    variant: Hash,
    /// All the cache's variants, and the revision of the cache at which they were listed.
    others: Option<(Revision, BTreeMap<Hash, KnownVariant>)>,
    cache: Option<Arc<Snapshot>>,
}

impl MissExplainer {
    pub fn new(variant: Hash) -> Self {
        Self { variant, others: None, cache: None }
    }

    /// Sets the snapshot that later questions are answered from.
    pub fn use_snapshot(&mut self, cache: Option<Arc<Snapshot>>) -> &mut Self {
        self.cache = cache;
        self
    }

    /// Whether the pipeline's recipe was derived, as opposed to recorded or imported.
    pub fn is_derived(&self, identity: Hash) -> bool {
        let usage = self.cache.as_ref().and_then(|cache| cache.usage(identity).ok()?);
        usage.is_some_and(|usage| usage.source == Source::Derived)
    }

    /// What kept a worker from giving the pipeline a result.
    pub fn problem(&self, identity: Hash) -> Option<Problem> {
        match self.cache.as_ref()?.outcome(self.variant, identity) {
            Ok(Some(Outcome::Problem { problem, .. })) => Some(problem),
            _ => None,
        }
    }

    /// Why the pipeline `identity` had no result for the device's variant, `own`.
    pub fn miss(&mut self, identity: Hash, own: &Variant) -> Explanation {
        let plain = |reason| (reason, Vec::new());
        let Some(cache) = &self.cache else { return plain(MissReason::NeverSeen) };
        match cache.outcome(self.variant, identity) {
            // If the outcome is `Compiled`, a worker finished the pipeline after the miss.
            Ok(Some(Outcome::Compiled | Outcome::Evicted)) => {
                return plain(MissReason::NotCompiledYet);
            }
            Ok(Some(Outcome::Problem { .. })) => return plain(MissReason::Quarantined),
            Ok(Some(Outcome::Withdrawn)) | Err(_) => return plain(MissReason::Rejected),
            Ok(None) => {}
        }
        if !matches!(cache.usage(identity), Ok(Some(_))) {
            return plain(MissReason::NeverSeen);
        }
        let revision = cache.revision();
        self.others.take_if(|(listed, _)| *listed != revision);
        let listing = || (revision, cache.variants().unwrap_or_default());
        let (_, others) = self.others.get_or_insert_with(listing);
        let has_result = |id| matches!(cache.outcome(id, identity), Ok(Some(Outcome::Compiled)));
        nearest(own, others.iter().filter(|(id, _)| has_result(**id)).map(|(_, it)| &it.variant))
    }
}

/// How `own` differs from the most similar of `others`, the variants that have a result.
fn nearest<'a>(own: &Variant, others: impl Iterator<Item = &'a Variant>) -> Explanation {
    let explanations = others.map(|other| difference(own, other));
    explanations.min_by_key(distance).unwrap_or((MissReason::NotCompiledYet, Vec::new()))
}

fn distance((reason, fields): &Explanation) -> (u8, usize) {
    let rank = match reason {
        MissReason::DriverChanged => 2,
        MissReason::Unkeyed => 1,
        _ => 0,
    };
    (rank, fields.len())
}

/// Why a result of the `other` variant does not serve `own`.
fn difference(own: &Variant, other: &Variant) -> Explanation {
    // Settings such as the engine's name can change the cache UUID and the vendor of one driver.
    let driver = |it: &Variant| Stamp { cache_uuid: Hash::default(), vendor: 0, ..it.seen.clone() };
    let names: BTreeSet<_> = own.settings.keys().chain(other.settings.keys()).collect();
    let differs = |name: &str| own.settings.get(name) != other.settings.get(name);
    let fields = names.into_iter().filter(|&name| name != Variant::PROBE_KEY && differs(name));
    let fields: Vec<_> = fields.cloned().collect();
    if driver(own) != driver(other) || fields.is_empty() && own.seen != other.seen {
        (MissReason::DriverChanged, Vec::new())
    } else if other.is_unkeyed() && !own.is_unkeyed() {
        (MissReason::Unkeyed, Vec::new())
    } else if !fields.is_empty() {
        (MissReason::ProfileChanged, fields)
    } else if differs(Variant::PROBE_KEY) {
        (MissReason::KeyChanged, Vec::new())
    } else {
        (MissReason::ProfileChanged, vec!["the driver's global key".into()])
    }
}

#[cfg(test)]
mod tests {
    use vkwarm_cache_format::Backend;

    use super::*;

    fn variant(driver_version: u32, uuid: u8, settings: &[&str]) -> Variant {
        let (cache_uuid, backend) = (Hash([uuid; 16]), Backend::Binary);
        Variant {
            seen: Stamp {
                vendor: 1,
                device: 2,
                driver_version,
                cache_uuid,
                pointer_width: 64,
                backend,
            },
            global_key: Vec::new(),
            settings: settings.iter().map(|name| (name.to_string(), "on".into())).collect(),
        }
    }

    #[test]
    fn the_nearest_variant_with_a_result_gives_the_reason() {
        let own = variant(1, 0, &["a"]);
        let why = |others: &[Variant]| nearest(&own, others.iter());
        assert_eq!(why(&[]).0, MissReason::NotCompiledYet);
        assert_eq!(why(&[variant(2, 1, &["b"])]).0, MissReason::DriverChanged);
        assert_eq!(why(&[variant(1, 1, &["a"])]).0, MissReason::DriverChanged);
        let several =
            [variant(2, 1, &["a"]), variant(1, 0, &["b", "c"]), variant(1, 1, &["a", "d"])];
        assert_eq!(why(&several), (MissReason::ProfileChanged, vec!["d".into()]));
        let other_key = Variant { global_key: vec![1], ..own.clone() };
        assert_eq!(why(&[other_key]).1, ["the driver's global key"]);
    }

    #[test]
    fn another_probe_key_and_a_lack_of_one_have_reasons_of_their_own() {
        let own = variant(1, 0, &[Variant::PROBE_KEY]);
        let mut other = own.clone();
        other.settings.insert(Variant::PROBE_KEY.into(), "other".into());
        let others = [variant(2, 1, &[]), own.unkeyed().unwrap(), other];
        assert_eq!(nearest(&own, others.iter()), (MissReason::KeyChanged, Vec::new()));
        assert_eq!(nearest(&own, others[..2].iter()).0, MissReason::Unkeyed);
        assert_eq!(nearest(&own, others[..1].iter()).0, MissReason::DriverChanged);
    }
}
