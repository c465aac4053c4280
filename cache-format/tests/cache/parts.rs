//! Merging what workers and the layer write.

use std::fs;

use vkwarm_cache_format::*;

use crate::support::*;

fn write(part: &mut PartWriter, records: &[Record]) {
    records.iter().for_each(|record| part.put(record).unwrap());
    part.flush().unwrap();
}

fn worker(cache: &Cache) -> (Part, PartWriter) {
    let (mut part, file) = cache.folder().create_worker_part().unwrap();
    part.assign(variant(1)).unwrap();
    (part, PartWriter::from_file(file).unwrap())
}

fn uses(cache: &Cache) -> u64 {
    cache.snapshot().usage(id(1)).unwrap().unwrap().uses
}

#[test]
fn a_live_part_is_merged_as_it_grows_and_deleted_when_finished() {
    let cache = Cache::with(&gpu(1));
    let (part, mut file) = worker(&cache);
    let snapshot = cache.snapshot();
    for number in 0..3 {
        write(&mut file, &[result(1, number)]);
        let merged = cache.writer().merge_all().unwrap();
        assert_eq!((merged.results, merged.live_parts), (vec![(variant(1), id(number))], 1));
        assert!(snapshot.refresh().unwrap());
        assert_holds(&snapshot, &[result(1, number)]);
    }
    drop(file);
    assert_eq!(cache.writer().merge_all().unwrap(), Merged::default());
    assert!(!part.path().exists());
    assert!(!snapshot.refresh().unwrap());
    assert_eq!(cache.writer().merge_part(&part).unwrap(), Merged::default());
}

#[test]
fn a_part_that_takes_several_threads_is_merged_in_its_order() {
    let cache = Cache::with(&gpu(1));
    let mut records: Vec<_> = (0..PLENTY + 400).map(|number| result(1, number)).collect();
    records.push(Record::Result { variant: variant(1), identity: id(0), compiled: compiled(9) });
    write(&mut worker(&cache).1, &[&records[..], &records[1..5]].concat());
    assert_eq!(cache.writer().merge_all().unwrap().changed, records.len() as u64);
    let snapshot = cache.snapshot();
    assert_holds(&snapshot, &records[1..]);
    assert!(snapshot.check().unwrap().is_sound());
}

#[test]
fn a_layers_uses_are_added_exactly_once() {
    let cache = Cache::with(&[used(1, 10)]);
    write(&mut cache.folder().create_layer_part().unwrap(), &[used(1, 2), used(1, 3)]);
    let part = cache.folder().parts().unwrap().remove(0);
    let bytes = fs::read(part.path()).unwrap();

    cache.writer().merge_part(&part).unwrap();
    assert_eq!(uses(&cache), 10, "it was not committed");
    cache.writer().merge_all().unwrap();
    assert_eq!(uses(&cache), 15);

    // As if the merger had died between its commit and deleting the part.
    fs::write(part.path(), bytes).unwrap();
    cache.writer().merge_all().unwrap();
    assert_eq!((uses(&cache), part.path().exists()), (15, false));
}

#[test]
fn a_part_gives_only_what_its_role_allows() {
    let accepted = |cache: &Cache| {
        cache.writer().merge_all().unwrap();
        let held = one_of_each().into_iter().map(|it| holds(&cache.snapshot(), &it).unwrap());
        held.enumerate().filter_map(|(at, held)| held.then_some(at)).collect::<Vec<_>>()
    };
    let cache = Cache::missing();
    write(&mut worker(&cache).1, &[one_of_each(), vec![result(2, 1)]].concat());
    assert_eq!(accepted(&cache), [7, 12, 13]);
    assert_eq!(cache.snapshot().outcome(variant(2), id(1)).unwrap(), None);

    let cache = Cache::missing();
    write(&mut cache.folder().create_layer_part().unwrap(), &one_of_each());
    assert_eq!(accepted(&cache), [2, 3, 4, 5, 6, 13]);
}

#[test]
fn the_layer_withdraws_a_result_but_not_a_quarantine() {
    let cache = Cache::with(&[result(1, 1), outcome(1, 2, crashed())]);
    let withdrawals = [1, 2].map(|number| outcome(1, number, Outcome::Withdrawn));
    write(&mut cache.folder().create_layer_part().unwrap(), &withdrawals);
    cache.writer().merge_all().unwrap();
    assert_holds(&cache.snapshot(), &[withdrawals[0].clone(), outcome(1, 2, crashed())]);
}

#[test]
fn a_workers_results_wait_for_its_variant() {
    let cache = Cache::with(&gpu(1));
    let (mut part, file) = cache.folder().create_worker_part().unwrap();
    let mut file = PartWriter::from_file(file).unwrap();
    write(&mut file, &[result(1, 1)]);
    assert_eq!(cache.writer().merge_all().unwrap().results, []);
    part.assign(variant(1)).unwrap();
    assert_eq!(cache.writer().merge_all().unwrap().results.len(), 1);
}

#[test]
fn a_half_written_record_is_merged_once_it_is_whole() {
    let cache = Cache::missing();
    let (part, mut file) = worker(&cache);
    write(&mut file, &[result(1, 1)]);
    let bytes = fs::read(part.path()).unwrap();
    fs::write(part.path(), &bytes[..bytes.len() / 2]).unwrap();
    assert_eq!(cache.writer().merge_all().unwrap().changed, 0);
    fs::write(part.path(), &bytes).unwrap();
    assert_eq!(cache.writer().merge_all().unwrap().changed, 1);
}

#[test]
fn damage_in_a_part_costs_one_record() {
    for (offset, kept) in [(3, 3), (14, 3), (22, 2), (50, 2), (10_000, 2)] {
        let cache = Cache::missing();
        let (part, mut file) = worker(&cache);
        write(&mut file, &[1, 2, 3].map(|number| result(1, number)));
        drop(file);
        let mut bytes = fs::read(part.path()).unwrap();
        bytes[offset] ^= 1;
        fs::write(part.path(), bytes).unwrap();
        let merged = cache.writer().merge_all().unwrap();
        assert_eq!((merged.results.len(), merged.damaged_bytes > 0), (kept, kept < 3), "{offset}");
        assert_eq!(cache.snapshot().part_damage().unwrap().records, 3 - kept as u64, "{offset}");
    }
}

#[test]
fn a_part_of_nonsense_or_of_a_vast_hole_is_thrown_away() {
    let cache = Cache::with(&[]);
    let before = cache.snapshot().revision();
    let (_, file) = cache.folder().create_worker_part().unwrap();
    vkwarm_platform::file::write_all_at(&file, &noise(1, 100_000), 0).unwrap();
    let (_, hollow) = cache.folder().create_worker_part().unwrap();
    hollow.set_len(1 << 40).unwrap();
    drop((file, PartWriter::from_file(hollow)));
    assert_eq!(cache.writer().merge_all().unwrap().changed, 0);
    assert!(cache.snapshot().revision() == before && cache.folder().parts().unwrap().is_empty());
    assert_eq!(cache.snapshot().part_damage().unwrap().records, 2);
}

#[test]
fn the_cut_off_end_of_a_workers_part_is_not_counted_as_damage() {
    let cache = Cache::missing();
    let (_, mut file) = worker(&cache);
    write(&mut file, &[1, 2].map(|number| result(1, number)));
    let part = cache.folder().parts().unwrap().pop().unwrap();
    drop(file);
    let bytes = fs::read(part.path()).unwrap();
    fs::write(part.path(), &bytes[..bytes.len() - 1]).unwrap();
    assert_eq!(cache.writer().merge_all().unwrap().results.len(), 1);
    assert_eq!(cache.snapshot().part_damage().unwrap().records, 0);
}

#[test]
fn a_part_with_a_damaged_version_is_merged_and_a_newer_one_is_named() {
    for (offset, is_newer) in [(8, true), (9, false), (11, false)] {
        let (cache, record) = (Cache::missing(), Record::Object(shader(1)));
        let mut part = cache.folder().create_layer_part().unwrap();
        part.put(&record).and_then(|()| part.flush()).unwrap();
        drop(part);
        let path = cache.folder().parts().unwrap()[0].path().to_owned();
        let mut bytes = fs::read(&path).unwrap();
        bytes[offset] ^= 2;
        fs::write(&path, bytes).unwrap();
        cache.writer().merge_all().unwrap();
        assert_eq!(holds(&cache.snapshot(), &record).unwrap(), !is_newer);
        let errors = cache.folder().unreadable_parts();
        assert_eq!(matches!(errors[..], [Error::Newer { version: 3, .. }]), is_newer);
    }
}

#[test]
fn a_layers_part_gives_back_what_the_cache_has_lost_since_it_was_merged() {
    let (cache, records) = (Cache::missing(), [Record::Object(shader(1)), used(1, 3)]);
    let mut part = cache.folder().create_layer_part().unwrap();
    write(&mut part, &records);
    cache.writer().merge_all().unwrap();
    drop(part);
    let mut bytes = cache.bytes();
    let at = bytes.windows(16).position(|it| it == shader(1).hash().0).unwrap();
    bytes[at] ^= 1;
    fs::write(&cache.path, bytes).unwrap();
    cache.writer().merge_all().unwrap();
    assert_holds(&cache.snapshot(), &records);
    assert_eq!(cache.folder().parts().unwrap(), []);
}
