//! What compaction keeps and drops, and what the sizes say of it.

use vkwarm_cache_format::*;

use crate::support::*;

fn results(device: u32, count: u64) -> Vec<Record> {
    [gpu(device), (0..count).map(|number| result(device, number)).collect()].concat()
}

/// Compacts, and checks that a dry run predicted what was done.
fn compact(cache: &Cache, policy: &Policy) -> Compaction {
    let before = cache.bytes();
    let planned = cache.snapshot().plan_compaction(policy).unwrap();
    assert!(cache.bytes() == before);
    let done = cache.writer().compact(policy).unwrap();
    assert_eq!(done, Compaction { size_after: done.size_after, ..planned });
    assert_eq!(
        (done.size_before, done.size_after),
        (before.len() as u64, cache.bytes().len() as u64)
    );
    assert!(cache.snapshot().check().unwrap().is_sound());
    done
}

#[test]
fn by_default_only_garbage_goes_and_the_estimate_is_close() {
    let cache = Cache::with(&one_of_each());
    (1..20).for_each(|uses| cache.put(&(2..50).map(|it| used(it, uses)).collect::<Vec<_>>()));
    let (reader, estimate) = (cache.snapshot(), cache.snapshot().sizes().unwrap().garbage);
    let done = compact(&cache, &Policy::default());
    let saved = done.size_before - done.size_after;
    assert!(saved > 100_000 && saved.abs_diff(estimate) < saved / 50, "{saved} {estimate}");
    assert_holds(&reader, &one_of_each());
    assert_holds(&cache.snapshot(), &[one_of_each(), vec![used(2, 19)]].concat());
    assert_eq!(cache.snapshot().revision(), reader.revision());
}

#[test]
fn a_dropped_stamp_takes_only_its_own() {
    let cache = Cache::with(&[results(1, 10), results(2, 10), vec![used(1, 1)]].concat());
    let policy = Policy { drop_stamps: [stamp(2).id()].into(), ..Policy::default() };
    let estimate = cache.snapshot().sizes().unwrap().savings(&policy.drop_stamps);
    let done = compact(&cache, &policy);
    assert_eq!((done.dropped_stamps, done.dropped_outcomes, done.dropped_blobs), (1, 10, 11));
    assert!((done.size_before - done.size_after).abs_diff(estimate) < 1000);
    let snapshot = cache.snapshot();
    assert_holds(&snapshot, &[results(1, 10), vec![used(1, 1)]].concat());
    assert_eq!((snapshot.stamps().unwrap().len(), snapshot.outcomes().count()), (1, 10));
}

#[test]
fn an_evicted_result_frees_only_the_blobs_that_it_does_not_share() {
    let cache = Cache::with(&[results(1, 2), vec![outcome(1, 5, crashed())]].concat());
    let (before, evict) = (cache.snapshot(), [0, 5].map(|it| (variant(1), id(it))).into());
    let done = compact(&cache, &Policy { evict, ..Policy::default() });
    assert_eq!((done.evicted, done.dropped_blobs), (1, 1));
    let size = before.result_size(variant(1), id(0)).unwrap().unwrap();
    assert!((done.size_before - done.size_after).abs_diff(size) < 300);
    let after = cache.snapshot();
    assert_holds(
        &after,
        &[outcome(1, 0, Outcome::Evicted), result(1, 1), outcome(1, 5, crashed())],
    );
    assert_ne!(after.revision().outcomes, before.revision().outcomes);
}

#[test]
fn forgetting_drops_what_only_that_pipeline_needs_and_shaders_only_on_request() {
    let all = [pipeline(shader(1), 1), pipeline(shader(2), 1), pipeline(shader(3), 2)];
    let cache = Cache::with(&all.iter().flat_map(recorded).collect::<Vec<_>>());
    let present = || {
        all.each_ref()
            .map(|it| it.each_ref().map(|it| cache.snapshot().has_object(it.hash()).unwrap()))
    };
    let forget = [all[1][2].hash(), all[2][2].hash()].into();
    assert_eq!(compact(&cache, &Policy { forget, ..Policy::default() }).forgotten, 2);
    assert_eq!(present(), [[true; 3], [true, true, false], [true, false, false]]);
    compact(&cache, &Policy { drop_unused_shaders: true, ..Policy::default() });
    assert_eq!(present(), [[true; 3], [false, true, false], [false; 3]]);
    assert_eq!(cache.snapshot().usages().count(), 1);
}

#[test]
fn early_blobs_are_compressed_again_with_the_dictionary() {
    let cache = Cache::with(&results(1, PLENTY));
    let size = |number| cache.snapshot().result_size(variant(1), id(number)).unwrap().unwrap();
    let (early, late) = (size(0), size(PLENTY - 1));
    assert!(late < early / 2);
    compact(&cache, &Policy::default());
    assert!(size(0) < early / 2 && size(PLENTY - 1) == late);
    assert_holds(&cache.snapshot(), &results(1, PLENTY));
}

#[test]
fn a_small_stamp_gets_its_dictionary_from_a_compaction_which_the_sizes_ask_for_once() {
    let cache = Cache::with(&results(1, 80));
    let sizes = || cache.snapshot().sizes().unwrap();
    let before = sizes();
    compact(&cache, &Policy::default());
    assert!(before.garbage > before.file / 3 && sizes().file < before.file / 2);
    assert!(sizes().garbage < 2000, "{:?}", sizes());
    cache.put(&[result(1, 80)]);
    assert!(cache.snapshot().result_size(variant(1), id(80)).unwrap() < Some(2000));
    assert_holds(&cache.snapshot(), &results(1, 81));
}

#[test]
fn a_live_part_is_not_merged_again_after_a_compaction() {
    let cache = Cache::missing();
    let mut part = cache.folder().create_layer_part().unwrap();
    part.put(&used(1, 2)).and_then(|()| part.flush()).unwrap();
    let mut writer = cache.writer();
    writer.merge_all().unwrap();
    writer.compact(&Policy::default()).unwrap();
    part.put(&used(1, 1)).and_then(|()| part.flush()).unwrap();
    writer.merge_all().unwrap();
    assert_holds(&cache.snapshot(), &[used(1, 3)]);
}

#[test]
fn counts_follow_outcomes_as_they_replace_each_other() {
    let cache = Cache::with(&one_of_each());
    cache.put(&[result(1, 1003), outcome(1, 1004, crashed())]);
    let sizes = cache.snapshot().sizes().unwrap();
    let problems = [(Problem::Crashed, 2)].into();
    let counts = Counts { compiled: 2, withdrawn: 0, evicted: 1, problems };
    assert_eq!(sizes.stamps[&stamp(1).id()].variants, [(variant(1), counts)].into());
    assert_eq!((sizes.pipelines, sizes.shaders), (1, 1));
}
