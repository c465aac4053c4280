//! Cuts the power, or fills the disk, at every write and sync of a migration.

use super::{Disk, support::Cache, writer_on};
use crate::Writer;

/// Four launches of ten pipelines, which the first capture rules counted as 22.
fn old() -> Disk {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/golden/capture-rules-1/cache.vkw");
    Disk::holding(std::fs::read(path).unwrap())
}

/// The uses of each pipeline, and how many outcomes there are.
fn contents(writer: &Writer) -> (Vec<u64>, usize) {
    let snapshot = writer.snapshot().unwrap();
    assert!(snapshot.check().unwrap().is_sound());
    (snapshot.usages().map(|it| it.unwrap().1.uses).collect(), snapshot.outcomes().count())
}

#[test]
fn a_migration_that_is_cut_off_counts_each_use_once() {
    let (cache, disk) = (Cache::missing(), old());
    assert_eq!(contents(&writer_on(&disk, &cache.folder()).unwrap()), (vec![4; 10], 10));
    let (moments, mut random) = (disk.state().moments.clone(), fastrand::Rng::with_seed(1));
    assert!(moments.len() >= 5);
    for contents_left in moments.iter().flat_map(|moment| moment.after_power_cut(&mut random)) {
        let writer = writer_on(&Disk::holding(contents_left), &cache.folder()).unwrap();
        assert_eq!(contents(&writer), (vec![4; 10], 10));
    }
}

#[test]
fn a_full_disk_leaves_the_migration_to_the_next_writer() {
    let (cache, disk) = (Cache::missing(), old());
    disk.state().full_from = Some(1);
    assert_eq!(contents(&writer_on(&disk, &cache.folder()).unwrap()).0.len(), 22);
    disk.state().full_from = None;
    assert_eq!(contents(&writer_on(&disk, &cache.folder()).unwrap()), (vec![4; 10], 10));
}
