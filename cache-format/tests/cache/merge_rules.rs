//! What a put does to what is stored.

use vkwarm_cache_format::*;
use vkwarm_recipe::{Kind, Object};

use crate::support::*;

#[test]
fn every_kind_of_record_comes_back() {
    assert_holds(&Cache::with(&one_of_each()).snapshot(), &one_of_each());
}

#[test]
fn a_put_that_changes_nothing_writes_nothing() {
    let mut records = one_of_each();
    records.extend((2..100).map(|number| result(1, number)));
    let cache = Cache::with(&records);
    let before = cache.bytes();
    let mut writer = cache.writer();
    for record in records.iter().chain([&note("absent", None)]) {
        assert!(!writer.put(record).unwrap());
    }
    writer.commit().unwrap();
    assert!(cache.bytes() == before);
}

#[test]
fn usages_unite_in_either_order() {
    let other = Usage {
        source: Source::Recorded,
        profiles: [id(11)].into(),
        first_use: 9,
        last_use: 200,
        name: Some("sky".into()),
        ..usage(2)
    };
    let both = Usage { profiles: [id(1), id(11)].into(), uses: 3, first_use: 5, ..other.clone() };
    let other = Record::Usage { identity: id(1), usage: other };
    for records in [[used(1, 3), other.clone()], [other, used(1, 3)]] {
        assert_eq!(Cache::with(&records).snapshot().usage(id(1)).unwrap().unwrap(), both);
    }
}

#[test]
fn a_profile_gathers_needs_and_keeps_the_later_use() {
    let cache = Cache::with(&[profile("a", 9), profile("b", 2)].map(Record::Profile));
    let (_, known) = cache.snapshot().profiles().unwrap().pop_first().unwrap();
    assert_eq!((known.profile.needs, known.last_use), (["a".into(), "b".into()].into(), 9));
}

#[test]
fn another_object_under_a_known_hash_is_refused_and_the_writer_goes_on() {
    let cache = Cache::with(&[Record::Object(shader(1))]);
    let mut writer = cache.writer();
    let error = writer.put(&Record::Object(Object { kind: Kind::Sampler, ..shader(1) }));
    assert!(matches!(error, Err(Error::Collision { .. })));
    writer.put(&used(1, 1)).unwrap();
    writer.commit().unwrap();
    assert_holds(&cache.snapshot(), &[Record::Object(shader(1)), used(1, 1)]);
}

#[test]
fn records_past_a_limit_are_refused() {
    let with = |binaries| Record::Result {
        variant: id(1),
        identity: id(1),
        compiled: Compiled { binaries },
    };
    let huge = || vec![0; limits::MAX_INFLATED + 1];
    let cache = Cache::with(&[]);
    let before = cache.bytes();
    let (mut writer, mut part) = (cache.writer(), cache.folder().create_layer_part().unwrap());
    for record in [
        Record::Object(Object { kind: Kind::Shader, bytes: huge() }),
        with(vec![Binary { key: Vec::new(), data: huge() }]),
        with(vec![Binary { key: vec![0; 33], data: Vec::new() }]),
        with(vec![Binary::default(); limits::MAX_BINARIES + 1]),
        Record::Note { key: String::new(), value: Some(vec![0; limits::MAX_ENTRY + 1]) },
    ] {
        assert!(matches!(writer.put(&record), Err(Error::TooLarge { .. })));
        assert!(matches!(part.put(&record), Err(Error::TooLarge { .. })));
    }
    writer.commit().unwrap();
    assert!(cache.bytes() == before);
}

#[test]
fn notes_are_listed_by_prefix_and_removed() {
    let cache = Cache::with(&["a/1", "a/2", "b/1"].map(|key| note(key, Some("old"))));
    cache.put(&[note("a/1", None), note("a/2", Some("new"))]);
    assert_eq!(cache.snapshot().notes("a/").unwrap(), [("a/2".into(), "new".into())].into());
    assert_eq!(cache.snapshot().note("a/1").unwrap(), None);
}

#[test]
fn each_revision_counter_follows_its_own_records() {
    let cache = Cache::with(&[]);
    let moved = |records: &[Record]| {
        let before = cache.snapshot().revision();
        cache.put(records);
        let after = cache.snapshot().revision();
        (after.recordings != before.recordings, after.outcomes != before.outcomes)
    };
    assert_eq!(moved(&[used(1, 1)]), (true, false));
    assert_eq!(moved(&[Record::Object(shader(1))]), (true, false));
    assert_eq!(moved(&[result(1, 1)]), (false, true));
    assert_eq!(moved(&[gpu(1), vec![note("a", Some("b")), used(1, 1)]].concat()), (false, false));
}

#[test]
fn many_commits_of_many_records_agree_with_a_map() {
    let (cache, mut random) = (Cache::missing(), fastrand::Rng::with_seed(1));
    let mut model = std::collections::BTreeMap::new();
    let mut writer = cache.writer();
    for round in 0..30 {
        for _ in 0..if round == 3 { 7000 } else { random.usize(1..300) } {
            let number = random.u64(..20_000);
            writer.put(&used(number, round)).unwrap();
            writer.put(&Record::Object(shader(number % 100))).unwrap();
            model.insert(id(number), usage(round));
        }
        writer.commit().unwrap();
    }
    let snapshot = cache.snapshot();
    assert!(snapshot.usages().map(Result::unwrap).eq(model.clone()));
    assert_eq!(snapshot.shaders().count(), 100);
    for number in 0..20_000 {
        assert_eq!(snapshot.usage(id(number)).unwrap().as_ref(), model.get(&id(number)));
    }
}
