//! Joining one cache into another.

use std::fs;

use vkwarm_cache_format::*;

use crate::support::*;

fn join(cache: &Cache, other: &Cache) -> Joined {
    let mut writer = cache.writer();
    let joined = writer.merge_cache(&other.snapshot()).unwrap();
    writer.commit().unwrap();
    assert!(cache.snapshot().check().unwrap().is_sound());
    joined
}

fn shard(numbers: std::ops::Range<u64>) -> Vec<Record> {
    [gpu(1), numbers.map(|number| result(1, number)).collect()].concat()
}

#[test]
fn all_but_notes_arrive_and_a_second_join_changes_nothing() {
    let (cache, other) = (Cache::missing(), Cache::with(&one_of_each()));
    assert_eq!(join(&cache, &other).results, 2);
    for record in one_of_each() {
        let is_note = matches!(record, Record::Note { .. });
        assert_eq!(holds(&cache.snapshot(), &record).unwrap(), !is_note);
    }
    assert_eq!(cache.snapshot().sizes().unwrap().stamps, other.snapshot().sizes().unwrap().stamps);
    let before = cache.bytes();
    assert_eq!([join(&cache, &other), join(&cache, &cache)], [(); 2].map(|()| Joined::default()));
    assert!(cache.bytes() == before);
}

#[test]
fn shards_with_their_own_dictionaries_join_and_compact() {
    let [cache, other] = [0..60, 50..120].map(|numbers| Cache::with(&shard(numbers)));
    for it in [&cache, &other] {
        it.writer().compact(&Policy::default()).unwrap();
    }
    assert_eq!(join(&cache, &other).results, 60);
    assert_holds(&cache.snapshot(), &shard(0..120));
    cache.writer().compact(&Policy::default()).unwrap();
    assert_holds(&cache.snapshot(), &shard(0..120));
}

#[test]
fn histories_unite_and_the_better_outcome_wins_in_either_order() {
    let first = [used(1, 9), result(1, 1), outcome(1, 2, Outcome::Evicted), used(2, 1)];
    let second = [used(1, 2), outcome(1, 1, crashed()), outcome(1, 2, crashed()), used(2, 3)];
    for [ours, theirs] in [[&first, &second], [&second, &first]] {
        let cache = Cache::with(ours);
        join(&cache, &Cache::with(theirs));
        let best = [used(1, 9), result(1, 1), outcome(1, 2, crashed()), used(2, 3)];
        assert_holds(&cache.snapshot(), &best);
    }
}

#[test]
fn a_join_sees_what_is_not_committed_yet() {
    let (cache, other) = (Cache::missing(), Cache::with(&[outcome(1, 1, Outcome::Evicted)]));
    let mut writer = cache.writer();
    writer.put(&outcome(1, 1, Outcome::Withdrawn)).unwrap();
    let changed = [(); 2].map(|()| writer.merge_cache(&other.snapshot()).unwrap().changed);
    assert_eq!(changed, [1, 0]);
}

#[test]
fn damage_stays_behind_and_a_sound_cache_makes_up_for_it() {
    let (cache, other) = (Cache::missing(), Cache::with(&shard(0..3)));
    let mut bytes = other.bytes();
    bytes[10_000] ^= 1;
    fs::write(&other.path, bytes).unwrap();
    let joined = join(&cache, &other);
    assert_eq!((joined.results, joined.damaged), (2, 1));
    assert_holds(&cache.snapshot(), &[outcome(1, 0, Outcome::Withdrawn), result(1, 1)]);
    assert_eq!(join(&cache, &Cache::with(&shard(0..3))).results, 1);
    assert_holds(&cache.snapshot(), &shard(0..3));
}
