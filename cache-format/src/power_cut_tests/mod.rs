//! Cuts the power, or fills the disk, at every write and sync of creation, appending, merging,
//! indexing, repair and compaction.

mod disk;
mod migration;
#[allow(dead_code)]
#[path = "../../tests/cache/support.rs"]
mod support;

use std::{env, fs};

use crate::{
    Error, Folder, Policy, Record, Result, Snapshot, Writer,
    file::{CacheLocation, Log},
};
use disk::Disk;
use support::*;

const STEPS: usize = 6;
/// The uses of one pipeline that a layer's part reports.
const LAUNCH: u64 = 9000;

/// What each step of the work saves.
fn records(step: usize) -> Vec<Record> {
    match step {
        0 => [one_of_each(), gpu(2), vec![result(2, 1)]].concat(),
        // More than a writer holds in memory in these tests, so segments are written and merged.
        1 => (100..1200).map(|number| used(number, 1)).collect(),
        2 => (2..8).map(|number| result(1, number)).collect(),
        5 => vec![Record::Object(shader(2)), used(LAUNCH + 1, 1)],
        _ => Vec::new(),
    }
}

fn writer_on(disk: &Disk, folder: &Folder) -> Result<Writer> {
    Writer::on(Box::new(disk.clone()), folder.clone(), None)
}

fn run_step(writer: &mut Writer, step: usize) -> Result<()> {
    records(step).iter().try_for_each(|record| writer.put(record).map(drop))?;
    match step {
        2 => writer.merge_all().map(drop),
        3 => writer.store.rebuild().and_then(|()| writer.commit()),
        4 => writer.compact(&Policy::default()).map(drop),
        _ => writer.commit(),
    }
}

struct Fixture {
    cache: Cache,
    part: (std::path::PathBuf, Vec<u8>),
}

impl Fixture {
    fn new() -> Self {
        let cache = Cache::missing();
        let mut part = cache.folder().create_layer_part().unwrap();
        [2, 3].into_iter().for_each(|uses| part.put(&used(LAUNCH, uses)).unwrap());
        part.flush().unwrap();
        let path = cache.folder().parts().unwrap()[0].path().to_owned();
        Self { cache, part: (path.clone(), fs::read(path).unwrap()) }
    }

    fn restore_part(&self) {
        fs::write(&self.part.0, &self.part.1).unwrap();
    }

    /// Checks that a reader and then a writer find all of the first `saved` steps.
    fn assert_recovers(&self, disk: &Disk, saved: usize) {
        // Every seventh record still touches every index page.
        let sampled = |step| records(step).into_iter().step_by(if step == 1 { 7 } else { 1 });
        let expected: Vec<Record> = (0..saved).flat_map(sampled).collect();
        if let Some(storage) = disk.open().unwrap() {
            let snapshot = Snapshot::of_log(Log::new(storage, &self.cache.path)).unwrap();
            assert_holds(&snapshot, &expected);
        }
        // Its deletion is not synced before the compaction.
        if saved < 4 {
            self.restore_part();
        }
        let mut writer = writer_on(disk, &self.cache.folder()).unwrap();
        writer.merge_all().unwrap();
        let snapshot = writer.snapshot().unwrap();
        assert_holds(&snapshot, &[expected, vec![used(LAUNCH, 5)]].concat());
        let report = snapshot.check().unwrap();
        assert!(report.is_sound(), "{report:?}");
    }
}

#[test]
fn a_power_cut_loses_nothing_that_was_reported_saved() {
    let rounds = if env::var_os("VKWARM_LONG_TESTS").is_some() { 20 } else { 1 };
    let (fixture, disk) = (Fixture::new(), Disk::default());
    let mut writer = writer_on(&disk, &fixture.cache.folder()).unwrap();
    let mut moments = Vec::new();
    for step in 0..STEPS {
        run_step(&mut writer, step).unwrap();
        let during = std::mem::take(&mut disk.state().moments);
        let after = during.last().cloned().map(|moment| (step + 1, moment));
        moments.extend(during.into_iter().map(|moment| (step, moment)).chain(after));
    }
    let (mut random, mut cuts) = (fastrand::Rng::with_seed(1), 0);
    for (saved, moment) in moments.iter().cycle().take(rounds * moments.len()) {
        for contents_left in moment.after_power_cut(&mut random) {
            fixture.assert_recovers(&Disk::holding(contents_left), *saved);
            cuts += 1;
        }
    }
    println!("{cuts} power cuts at {} moments", moments.len());
    assert!(moments.len() > 5 * STEPS);
}

#[test]
fn a_full_disk_gives_an_error_and_loses_nothing() {
    for full_from in 1.. {
        let (fixture, disk) = (Fixture::new(), Disk::default());
        disk.state().full_from = Some(full_from);
        let mut writer = writer_on(&disk, &fixture.cache.folder());
        let failure = match &mut writer {
            Ok(writer) => (0..STEPS).find_map(|step| Some((step, run_step(writer, step).err()?))),
            Err(_) => Some((0, Error::Missing { path: fixture.cache.path.clone() })),
        };
        let Some((saved, error)) = failure else {
            return assert!(full_from > 5 * STEPS);
        };
        disk.state().full_from = None;
        if let Ok(writer) = &mut writer {
            assert!(error.to_string().contains("no storage space"), "{error}");
            assert!(matches!(writer.commit(), Err(Error::Abandoned { .. })));
        }
        fixture.assert_recovers(&disk, saved);
    }
}
