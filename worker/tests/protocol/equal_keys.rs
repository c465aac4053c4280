//! Pipelines to which a driver gives equal keys, and which a worker therefore compiles once.

use std::collections::BTreeSet;

use vkwarm_cache_format::{Compiled, Record, seed::Seed};
use vkwarm_protocol::worker::Task;
use vkwarm_recipe::Hash;
use vkwarm_tests::{Driver, recordings};

use crate::harness::Fixture;

/// A fixture with the pipelines of vkd3d-proton's tests, many of which differ only in state that
/// changes no code.
fn recorded(driver: Driver) -> (Fixture, Vec<Hash>) {
    let (mut fixture, mut items) = (Fixture::new(driver), Vec::new());
    let seed = Seed::open(recordings().join("vkd3d-tests.seed")).unwrap();
    let records = Vec::from_iter(seed.records().map(Result::unwrap));
    for record in &records {
        match record {
            Record::Usage { identity, .. } => items.push(*identity),
            Record::Profile(known)
                if known.profile.features.len() > fixture.start.profile.features.len() =>
            {
                fixture.start.profile = known.profile.clone();
            }
            _ => {}
        }
    }
    fixture.put(records);
    (fixture, items)
}

/// Of the pipelines that share a result, a worker compiles the first. So the two orders give equal
/// results only if the first and the last of them compile to the same binaries.
fn assert_sharing_changes_no_result(driver: Driver) {
    let [forwards, backwards] = [false, true].map(|is_reversed| {
        let (mut fixture, items) = recorded(driver);
        // The driver must not share work itself.
        fixture.machine.set("RADV_DEBUG", "nocache");
        fixture.machine.set("VK_ENABLE_PIPELINE_CACHE", "0");
        let mut order = items.clone();
        if is_reversed {
            order.reverse();
        }
        fixture.run(Task::Compile, &order);
        let (cache, variant) = (fixture.merged(), fixture.probe().variant.id());
        let result = |item| {
            let mut compiled = Compiled::default();
            cache.result(variant, item, &mut compiled).unwrap();
            (item, compiled)
        };
        let is_binaries =
            |(_, it): &(Hash, Compiled)| it.code().first().is_some_and(|it| !it.key.is_empty());
        Vec::from_iter(items.into_iter().map(result).filter(is_binaries))
    });
    assert_eq!(forwards.len(), backwards.len());
    let (mut shared, mut alone, mut sharing) = (BTreeSet::new(), BTreeSet::new(), 0);
    for ((_, one), (_, other)) in forwards.iter().zip(&backwards) {
        let has_key = |(_, it): &&(Hash, Compiled)| it.pipeline_key() == one.pipeline_key();
        let is_shared = forwards.iter().filter(has_key).count() > 1;
        sharing += usize::from(is_shared);
        if is_shared { &mut shared } else { &mut alone }.extend(differing_offsets(one, other));
    }
    assert!(sharing > 0, "{driver:?} gave no two pipelines one key");
    // On RADV 26 one word of a binary's header differs between two compiles of the same pipeline.
    assert!(alone.len() <= 4 && shared.is_subset(&alone), "{driver:?}: {shared:?} and {alone:?}");
}

/// The offsets at which two results' binaries differ. Their keys and sizes must be equal.
fn differing_offsets(one: &Compiled, other: &Compiled) -> Vec<usize> {
    let shape = |it: &Compiled| {
        Vec::from_iter(it.binaries.iter().map(|it| (it.key.clone(), it.data.len())))
    };
    assert_eq!(shape(one), shape(other));
    let pairs = one.binaries.iter().zip(&other.binaries);
    pairs.flat_map(|(a, b)| (0..a.data.len()).filter(|&at| a.data[at] != b.data[at])).collect()
}

#[test]
#[ignore = "needs real clients' recordings in VKWARM_RECORDINGS"]
fn with_recordings_equal_keys_mean_equal_binaries() {
    [Driver::Radv25, Driver::LabRadv, Driver::LabNvk]
        .into_iter()
        .for_each(assert_sharing_changes_no_result);
}
