//! Damage anywhere costs only what it touches, is reported, and is repaired.

use std::{collections::BTreeSet, fs, ops::Range};

use vkwarm_cache_format::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::support::*;

const USAGE: u8 = 1;
const OUTCOME: u8 = 7;
const BLOB: u8 = 8;
const DICTIONARY: u8 = 9;
const PAGE: u8 = 15;

/// The table and place of each record, found as `docs/internals/cache-format.md` says.
fn layout(bytes: &[u8]) -> Vec<(u8, Range<usize>)> {
    let (mut records, mut at) = (Vec::new(), 8192);
    while at < bytes.len() {
        let end =
            at + 42 + u32::from_le_bytes(bytes[at + 26..at + 30].try_into().unwrap()) as usize;
        records.push((bytes[at + 8], at..end));
        at = end;
    }
    records
}

fn places(cache: &Cache, table: u8) -> Vec<Range<usize>> {
    layout(&cache.bytes()).into_iter().filter(|it| it.0 == table).map(|it| it.1).collect()
}

fn spoil(cache: &Cache, range: Range<usize>) {
    let mut bytes = cache.bytes();
    bytes[range].iter_mut().for_each(|byte| *byte ^= 0x55);
    fs::write(&cache.path, bytes).unwrap();
}

fn spoil_end(cache: &Cache, record: &Range<usize>) {
    spoil(cache, record.end - 1..record.end);
}

fn missing(cache: &Cache, records: &[Record]) -> usize {
    let snapshot = cache.snapshot();
    records.iter().filter(|record| !holds(&snapshot, record).unwrap_or(false)).count()
}

#[test]
fn a_changed_byte_anywhere_costs_at_most_one_record_until_it_is_put_again() {
    let records = one_of_each();
    let cache = Cache::with(&records);
    let sound = cache.bytes();
    let in_records =
        layout(&sound).into_iter().flat_map(|(_, it)| [it.start, it.start + 27, it.end - 1]);
    for offset in [0, 8, 20, 35, 4096, 4104].into_iter().chain(in_records) {
        fs::write(&cache.path, &sound).unwrap();
        spoil(&cache, offset..offset + 1);
        let lost = missing(&cache, &records);
        assert!(lost <= 1, "{lost} lost at {offset}");
        assert!(lost == 0 || !cache.snapshot().check().unwrap().is_sound(), "unseen at {offset}");
        cache.put(&records);
        assert_eq!(missing(&cache, &records), 0, "at {offset}");
        assert!(cache.snapshot().check().unwrap().is_sound(), "not repaired at {offset}");
    }
}

#[test]
fn losing_the_whole_header_and_index_costs_nothing() {
    let records = [one_of_each(), (2..300).map(|number| used(number, 1)).collect()].concat();
    let cache = Cache::with(&records);
    cache.put(&[note("gone", Some("x"))]);
    cache.put(&[note("gone", None)]);
    let sizes = cache.snapshot().sizes().unwrap();
    places(&cache, PAGE).into_iter().for_each(|page| spoil(&cache, page));
    assert!(Snapshot::open_without_salvage(&cache.path).unwrap().usage(id(1)).is_err());
    spoil(&cache, 0..8192);
    for repaired in [false, true] {
        let snapshot = cache.snapshot();
        assert_holds(&snapshot, &[&records[..], &[note("gone", None)]].concat());
        assert_eq!(snapshot.sizes().unwrap().stamps, sizes.stamps);
        assert_eq!(snapshot.check().unwrap().is_sound(), repaired);
        cache.writer();
    }
}

#[test]
fn a_blob_just_before_its_result_is_read_without_the_index() {
    let compiled = Compiled { binaries: vec![Binary { key: vec![1], data: noise(1, 2000) }] };
    let [near, far] = [1, 2].map(|it| Record::Result {
        variant: variant(1),
        identity: id(it),
        compiled: compiled.clone(),
    });
    let cache = Cache::with(&[near.clone(), result(1, 3), result(1, 4), far.clone()]);
    spoil_end(&cache, places(&cache, PAGE).last().unwrap());
    let snapshot = Snapshot::open_without_salvage(&cache.path).unwrap();
    assert!(holds(&snapshot, &near).unwrap() && holds(&snapshot, &far).is_err());
}

#[test]
fn a_listing_goes_on_past_a_damaged_page() {
    let cache = Cache::with(&(0..300).map(|number| used(number, 1)).collect::<Vec<_>>());
    spoil_end(&cache, &places(&cache, PAGE)[2]);
    let listed: Vec<_> = cache.snapshot().usages().map(|it| it.unwrap().0).collect();
    assert!(listed.into_iter().eq((0..300).map(id).collect::<BTreeSet<_>>()));
}

#[test]
fn a_cut_off_file_keeps_its_whole_records_and_takes_new_ones() {
    let records: Vec<_> = (0..10).map(|number| Record::Object(shader(number))).collect();
    let cache = Cache::with(&records);
    let (sound, objects) = (cache.bytes(), places(&cache, 0));
    for size in [10, 48, 5000, 8200, objects[3].start + 50, objects[9].end, sound.len() - 1] {
        fs::write(&cache.path, &sound[..size]).unwrap();
        let cut = objects.iter().filter(|object| object.end > size).count();
        assert_eq!(missing(&cache, &records), cut);
        cache.put(&records);
        spoil(&cache, 0..8192);
        assert_eq!(missing(&cache, &records), 0, "cut to {size}");
    }
}

#[test]
fn a_damaged_usage_falls_back_to_the_one_before() {
    let cache = Cache::with(&[used(1, 1), used(1, 2)]);
    spoil_end(&cache, &places(&cache, USAGE)[1]);
    assert_holds(&cache.snapshot(), &[used(1, 1)]);
    assert_eq!(cache.snapshot().check().unwrap().lost_pipelines, [id(1)].into());
    cache.writer().compact(&Policy::default()).unwrap();
    assert_holds(&cache.snapshot(), &[used(1, 1)]);
    assert_eq!(cache.snapshot().check().unwrap().damaged_bytes, 0);
}

#[test]
fn a_check_names_the_lost_results_and_a_repair_withdraws_them() {
    let cache =
        Cache::with(&[gpu(1), vec![used(2, 1), result(1, 1), result(1, 2), result(1, 3)]].concat());
    spoil_end(&cache, &places(&cache, BLOB)[0]);
    spoil_end(&cache, &places(&cache, OUTCOME)[1]);
    assert!(holds(&cache.snapshot(), &result(1, 1)).unwrap_err().is_damage());
    let before = cache.snapshot().revision();

    let report = cache.writer().repair().unwrap();
    assert_eq!(report.damaged.iter().map(|it| it.what).collect::<Vec<_>>(), ["outcome", "binary"]);
    assert_eq!(report.lost_results, [1, 2].map(|number| (variant(1), id(number))).into());
    let snapshot = cache.snapshot();
    assert_holds(&snapshot, &[outcome(1, 1, Outcome::Withdrawn), result(1, 3)]);
    assert_eq!(snapshot.outcome(variant(1), id(2)).unwrap(), None);
    assert!(snapshot.check().unwrap().is_sound() && snapshot.revision().repairs != before.repairs);
}

#[test]
fn a_check_names_the_pipelines_that_need_a_lost_object() {
    let (first, second) = (pipeline(shader(1), 1), pipeline(shader(2), 1));
    let cache = Cache::with(&[recorded(&first), recorded(&second)].concat());
    spoil_end(&cache, &places(&cache, 0)[0]);
    let report = cache.snapshot().check().unwrap();
    assert_eq!(report.lost_objects, [first[0].hash()].into());
    assert_eq!(report.lost_pipelines, [first[2].hash()].into());
}

#[test]
fn either_copy_of_a_dictionary_serves_and_losing_both_costs_only_a_recompile() {
    let records = [gpu(1), (0..80).map(|number| result(1, number)).collect()].concat();
    let cache = Cache::with(&records);
    cache.writer().compact(&Policy::default()).unwrap();
    let (sound, copies) = (cache.bytes(), places(&cache, DICTIONARY));
    assert!(copies[1].start >= copies[0].end + 4096);
    for copy in &copies {
        fs::write(&cache.path, &sound).unwrap();
        spoil_end(&cache, copy);
        assert_holds(&cache.snapshot(), &records);
        assert!(cache.writer().repair().unwrap().lost_results.is_empty());
        assert_eq!(places(&cache, DICTIONARY).len(), 3);
    }
    fs::write(&cache.path, &sound).unwrap();
    copies.iter().for_each(|copy| spoil_end(&cache, copy));
    let lost = missing(&cache, &records);
    assert!(lost > 0 && cache.writer().repair().unwrap().lost_results.len() == lost);
    cache.put(&records);
    assert_holds(&cache.snapshot(), &records);
}

#[test]
fn a_dictionarys_copies_move_apart_as_the_file_grows() {
    let cache = Cache::with(&[gpu(1), (0..PLENTY).map(|it| result(1, it)).collect()].concat());
    let large = Compiled { binaries: vec![Binary { key: Vec::new(), data: noise(1, 1 << 20) }] };
    cache.put(&[Record::Result { variant: variant(1), identity: id(9999), compiled: large }]);
    cache.put(&[result(1, 10_000)]);
    let copies = places(&cache, DICTIONARY);
    assert!(copies.len() == 3 && copies[2].start - copies[0].end > 1 << 20);
}

/// Changes one byte of a record's value, and makes its checksums agree.
fn forge(bytes: &mut [u8], record: &Range<usize>, random: &mut fastrand::Rng) {
    let (head, value) = bytes[record.clone()].split_at_mut(42);
    value[random.usize(..value.len().min(200))] =
        [0, 1, 127, 255, random.u8(..)][random.usize(..5)];
    head[30..38].copy_from_slice(&xxh3_64(value).to_le_bytes());
    let check = xxh3_64_with_seed(&head[..38], record.start as u64) as u32;
    head[38..].copy_from_slice(&check.to_le_bytes());
}

#[test]
fn a_record_that_is_wrong_under_a_right_checksum_causes_no_panic_and_is_repaired() {
    let records = [one_of_each(), (2..70).map(|it| outcome(1, it, crashed())).collect()].concat();
    let cache = Cache::with(&records);
    let (sound, mut random) = (cache.bytes(), fastrand::Rng::with_seed(2));
    let mut targets = layout(&sound);
    targets.dedup_by(|next, first| next.0 == OUTCOME && first.0 == OUTCOME);
    let mut noticed = 0;
    for (_, record) in targets.iter().cycle().take(6 * targets.len()) {
        let mut bytes = sound.clone();
        forge(&mut bytes, record, &mut random);
        fs::write(&cache.path, bytes).unwrap();
        let snapshot = cache.snapshot();
        let _ = (snapshot.sizes(), snapshot.result(variant(1), id(1), &mut Compiled::default()));
        let mut writer = cache.writer();
        noticed += usize::from(!writer.repair().unwrap().is_sound());
        writer.compact(&Policy::default()).unwrap();
        assert!(cache.snapshot().check().unwrap().is_sound(), "at {record:?}");
    }
    assert!(noticed > targets.len());
}
