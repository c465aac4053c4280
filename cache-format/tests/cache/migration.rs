//! A cache whose recipes were captured under the first rules.

use std::{collections::BTreeSet, fs};

use vkwarm_cache_format::*;
use vkwarm_recipe::{
    Hash, Kind, Object, Reference, schema,
    tree::{Canonicaliser, Node},
};

use crate::support::*;

/// Removes the note, as if a vkwarm with earlier rules had written all that is in the cache.
fn unmark(cache: &Cache) {
    cache.put(&[note("capture-rules", None)]);
    assert!(!cache.snapshot().follows_current_rules().unwrap());
}

/// A sampler with `leftover` in the comparison operator that it does not use.
fn sampler(leftover: u8) -> Object {
    let tree = Node::new(&schema::SAMPLER_CREATE_INFO);
    let mut object = Canonicaliser::default().run(&tree, |_| None).unwrap().0;
    object.bytes[5 + schema::SAMPLER_CREATE_INFO.index_of("compareOp").unwrap()] = leftover;
    object
}

/// The object for `tree`, whose references are taken as they are.
fn capture(tree: Node) -> Object {
    let known = |Reference { kind, hash }| {
        Some(vkwarm_recipe::Known { kind, hash, facts: Default::default() })
    };
    Canonicaliser::default().run(&tree, known).unwrap().0
}

fn reference(object: &Object) -> Reference {
    Reference { kind: object.kind, hash: object.hash() }
}

/// A sampler, its layouts, a library on those, and `links` libraries that each link the last.
fn family(leftover: u8, links: usize) -> Vec<Object> {
    let sampler = sampler(leftover);
    let binding = Node::new(&schema::DESCRIPTOR_SET_LAYOUT_BINDING)
        .with("pImmutableSamplers", vec![reference(&sampler)]);
    let set =
        Node::new(&schema::DESCRIPTOR_SET_LAYOUT_CREATE_INFO).with("pBindings", vec![binding]);
    let set = capture(set);
    let layout = Node::new(&schema::PIPELINE_LAYOUT_CREATE_INFO);
    let layout = capture(layout.with("pSetLayouts", vec![reference(&set)]));
    let rays = || Node::new(&schema::RAY_TRACING_PIPELINE_CREATE_INFO_KHR);
    let library = capture(rays().with("layout", reference(&layout)));
    let mut objects = vec![sampler, set, layout, library];
    for _ in 0..links {
        let libraries = vec![reference(objects.last().unwrap())];
        let linked = Node::new(&schema::PIPELINE_LIBRARY_CREATE_INFO_KHR);
        objects.push(capture(rays().with("pLibraryInfo", linked.with("pLibraries", libraries))));
    }
    objects
}

fn identity(leftover: u8) -> Hash {
    family(leftover, 0)[3].hash()
}

/// One pipeline and what it needs, with `uses` and a `.foz` name that is its leftover.
fn recording(leftover: u8, uses: u64) -> Vec<Record> {
    let usage = Usage { foz_names: [leftover.into()].into(), ..usage(uses) };
    let usage = Record::Usage { identity: identity(leftover), usage };
    family(leftover, 0).into_iter().map(Record::Object).chain([usage]).collect()
}

fn names(snapshot: &Snapshot) -> BTreeSet<Hash> {
    snapshot.objects().map(|it| it.unwrap().1).collect()
}

fn migrated(records: &[Record]) -> Cache {
    let cache = Cache::with(records);
    unmark(&cache);
    drop(cache.writer());
    assert!(cache.snapshot().follows_current_rules().unwrap());
    assert!(cache.snapshot().check().unwrap().is_sound());
    cache
}

#[test]
fn duplicates_become_one_pipeline_with_all_their_uses_and_names() {
    let cache = migrated(&[recording(0, 1), recording(1, 10), recording(2, 100)].concat());
    let (bytes, snapshot) = (cache.bytes(), cache.snapshot());
    let united = Usage { foz_names: [0, 1, 2].into(), ..usage(111) };
    assert_eq!(Vec::from_iter(snapshot.usages().map(Result::unwrap)), [(identity(0), united)]);
    assert_eq!(names(&snapshot), family(0, 0).iter().map(Object::hash).collect());
    assert_eq!(snapshot.sizes().unwrap().pipelines, 1);
    drop(cache.writer());
    assert!(cache.bytes() == bytes, "a migrated cache was written to again");

    cache.writer().compact(&Policy::default()).unwrap();
    assert!(cache.snapshot().follows_current_rules().unwrap());
    assert_eq!(cache.snapshot().current_name(identity(2)).unwrap(), identity(0));
    cache.writer().compact(&Policy { forget: [identity(0)].into(), ..Policy::default() }).unwrap();
    assert_eq!(cache.snapshot().former_names().count(), 0);
}

#[test]
fn a_new_name_reaches_through_any_depth_of_libraries() {
    let old: Vec<_> = family(1, 5000).into_iter().map(Record::Object).collect();
    let new = family(0, 5000).iter().map(Object::hash).collect();
    assert_eq!(names(&migrated(&old).snapshot()), new);
}

#[test]
fn the_best_outcome_moves_and_a_judgement_of_the_old_bytes_does_not() {
    let problem = |problem| Outcome::Problem { problem, reason: "why".into() };
    let of = |device, leftover, outcome| Record::Outcome {
        variant: variant(device),
        identity: identity(leftover),
        outcome,
    };
    let result = |leftover| Record::Result {
        variant: variant(1),
        identity: identity(leftover),
        compiled: compiled(7),
    };
    let outcomes = vec![
        result(1),
        of(1, 2, crashed()),
        of(2, 1, crashed()),
        of(2, 0, Outcome::Withdrawn),
        of(3, 1, problem(Problem::Unsupported)),
        of(3, 2, problem(Problem::Invalid)),
    ];
    let snapshot =
        migrated(&[gpu(1), recording(1, 1), recording(2, 1), outcomes].concat()).snapshot();
    assert_holds(&snapshot, &[result(0), of(2, 0, crashed())]);
    assert_eq!(snapshot.outcomes().count(), 2);
}

#[test]
fn uses_that_were_added_once_are_not_added_again() {
    let cache = migrated(&[recording(1, 10), recording(2, 100)].concat());
    // As an earlier vkwarm does that imports its seed again, and then records a new leftover.
    cache.put(&[recording(1, 10), recording(3, 1000)].concat());
    unmark(&cache);
    let snapshot = cache.writer().snapshot().unwrap();
    assert_eq!(snapshot.usage(identity(0)).unwrap().unwrap().uses, 1110);
    assert_eq!(snapshot.sizes().unwrap().pipelines, 1);
}

#[test]
fn what_cannot_be_captured_again_stays() {
    let broken = recorded(&pipeline(shader(1), 1));
    let cache = migrated(&[broken.clone(), recording(1, 1)].concat());
    assert_holds(&cache.snapshot(), &broken);
}

#[test]
fn the_parts_of_an_earlier_layer_and_worker_use_the_present_names() {
    let cache = Cache::with(&gpu(1));
    let mut layer = cache.folder().create_layer_part().unwrap();
    // Each record is merged by itself, as those of a running program can be.
    for record in [recording(1, 2), recording(2, 3)].concat() {
        layer.put(&record).and_then(|()| layer.flush()).unwrap();
        cache.writer().merge_all().unwrap();
    }
    assert_eq!(names(&cache.snapshot()), family(0, 0).iter().map(Object::hash).collect());
    assert_eq!(cache.snapshot().usage(identity(0)).unwrap().unwrap().uses, 5);

    let (variant, old) = (variant(1), identity(1));
    let (mut part, file) = cache.folder().create_worker_part().unwrap();
    part.assign(variant).unwrap();
    let mut worker = PartWriter::from_file(file).unwrap();
    let withdrawal = Record::Outcome { variant, identity: old, outcome: Outcome::Withdrawn };
    for (part, record, outcome) in [
        (
            &mut worker,
            Record::Result { variant, identity: old, compiled: compiled(1) },
            Outcome::Compiled,
        ),
        (&mut layer, withdrawal, Outcome::Withdrawn),
    ] {
        part.put(&record).and_then(|()| part.flush()).unwrap();
        cache.writer().merge_all().unwrap();
        let outcomes = Vec::from_iter(cache.snapshot().outcomes().map(Result::unwrap));
        assert_eq!(outcomes, [(variant, identity(0), outcome)]);
    }
}

#[test]
fn a_seed_gives_its_stored_recipes_until_it_is_recaptured() {
    let cache =
        Cache::with(&[recording(1, 2), recording(2, 3), vec![Record::Object(shader(1))]].concat());
    let (path, contents) =
        (cache.home.path().join("seed"), seed::Contents { code: true, derived: false });
    seed::export(&cache.snapshot(), &seed::Program::default(), contents, &path).unwrap();
    let (bytes, mut seed) = (fs::read(&path).unwrap(), seed::Seed::open(&path).unwrap());
    assert_eq!(seed.summary().unwrap().pipelines, 2);
    seed.recapture().unwrap();
    let taken = Cache::with(&Vec::from_iter(seed.records().map(Result::unwrap))).snapshot();
    assert_eq!(taken.usage(identity(0)).unwrap().unwrap().uses, 5);
    assert_eq!(taken.objects().filter(|it| it.as_ref().unwrap().0 != Kind::Shader).count(), 4);
    assert!(taken.has_object(shader(1).hash()).unwrap());
    assert!(seed.former_names().any(|it| it.unwrap() == (identity(2), identity(0))));
    assert!(fs::read(&path).unwrap() == bytes);
}
