//! Opening what is not a sound cache, and reading one that changes.

use std::{fs, thread};

use vkwarm_cache_format::*;

use crate::support::*;

fn refusal_of(bytes: &[u8]) -> Error {
    let cache = Cache::missing();
    fs::write(&cache.path, bytes).unwrap();
    let (read, written) = (Snapshot::open(&cache.path), Writer::open(&cache.path));
    let (read, written) = (read.err().unwrap(), written.err().unwrap());
    assert_eq!(read.to_string(), written.to_string());
    assert!(written.to_string().contains("game.cache"));
    assert!(cache.bytes() == bytes);
    assert_eq!(fs::read_dir(cache.home.path()).unwrap().count(), 1, "a folder was left");
    written
}

#[test]
fn a_foreign_file_is_refused_untouched() {
    let cache = Cache::with(&one_of_each());
    let mut part = cache.folder().create_layer_part().unwrap();
    part.put(&used(1, 1)).and_then(|()| part.flush()).unwrap();
    let part = fs::read(cache.folder().parts().unwrap()[0].path()).unwrap();
    let archive = [vec![7; 512], cache.bytes()].concat();
    for bytes in [b"x".to_vec(), vec![0; 20_000], noise(1, 20_000), archive, part] {
        assert!(matches!(refusal_of(&bytes), Error::Foreign { .. }));
    }
    assert!(matches!(Writer::open(cache.home.path()), Err(Error::Foreign { .. })));
}

#[test]
fn a_newer_file_is_refused_untouched() {
    let mut bytes = Cache::with(&one_of_each()).bytes();
    (bytes[8], bytes[4096 + 8]) = (2, 2);
    assert!(matches!(refusal_of(&bytes), Error::Newer { version: 2, .. }));
}

#[test]
fn a_missing_file_is_an_error_to_read_and_an_empty_one_is_new() {
    let cache = Cache::missing();
    assert!(matches!(Snapshot::open(&cache.path), Err(Error::Missing { .. })));
    fs::write(&cache.path, "").unwrap();
    let snapshot = cache.snapshot();
    assert_eq!((snapshot.usages().count(), snapshot.sizes().unwrap()), (0, Sizes::default()));
    cache.put(&[used(1, 1)]);
    assert!(snapshot.refresh().unwrap());
    assert_holds(&snapshot, &[used(1, 1)]);
}

#[test]
#[cfg(unix)]
fn a_link_to_a_cache_shares_its_lock_and_outlives_compaction() {
    let cache = Cache::with(&[used(1, 1)]);
    let link = cache.home.path().join("link");
    std::os::unix::fs::symlink(&cache.path, &link).unwrap();
    let mut writer = Writer::open(&link).unwrap();
    assert!(Writer::try_open(&cache.path).unwrap().is_none());
    writer.compact(&Policy::default()).unwrap();
    assert!(link.is_symlink());
}

#[test]
fn a_reader_outlives_whatever_happens_to_its_file() {
    let (cache, other) = (Cache::with(&one_of_each()), Cache::with(&[used(2, 2)]));
    let snapshot = Snapshot::open_without_salvage(&cache.path).unwrap();
    let finds = |record: &Record| holds(&snapshot, record).unwrap_or(false);

    fs::File::options().write(true).open(&cache.path).unwrap().set_len(9000).unwrap();
    assert!(!finds(&result(1, 1)));
    fs::write(&cache.path, noise(1, 50_000)).unwrap();
    assert!(snapshot.refresh().is_err() && !finds(&result(1, 1)));
    fs::write(&cache.path, other.bytes()).unwrap();
    assert!(snapshot.refresh().unwrap() && finds(&used(2, 2)));
    vkwarm_platform::file::remove(&cache.path).unwrap();
    assert!(!snapshot.refresh().unwrap() && finds(&used(2, 2)));
    cache.put(&[used(3, 3)]);
    assert!(snapshot.refresh().unwrap() && finds(&used(3, 3)) && !finds(&used(2, 2)));
}

#[test]
fn after_a_preload_a_lookup_of_an_outcome_needs_no_page_from_the_file() {
    let cache = Cache::with(&(0..5000).map(|it| outcome(1, it, crashed())).collect::<Vec<_>>());
    let [cold, preloaded] = [(); 2].map(|()| Snapshot::open_without_salvage(&cache.path).unwrap());
    preloaded.preload();
    fs::write(&cache.path, "").unwrap();
    assert!(cold.outcome(variant(1), id(5000)).is_err());
    assert_eq!(preloaded.outcome(variant(1), id(5000)).unwrap(), None);
}

#[test]
fn writers_compactions_and_readers_at_once_end_correct() {
    let cache = Cache::with(&gpu(1));
    let snapshot = cache.snapshot();
    thread::scope(|scope| {
        for thread in 0..8 {
            let (cache, snapshot) = (&cache, &snapshot);
            scope.spawn(move || {
                for number in thread * 5..thread * 5 + 5 {
                    let mut part = cache.folder().create_layer_part().unwrap();
                    part.put(&used(0, 1)).and_then(|()| part.flush()).unwrap();
                    cache.put(&[result(1, number)]);
                    cache.writer().merge_all().unwrap();
                    if number % 7 == 0 {
                        cache.writer().compact(&Policy::default()).unwrap();
                    }
                    snapshot.refresh().unwrap();
                    assert_holds(snapshot, &[result(1, number)]);
                }
            });
        }
    });
    assert_holds(&cache.snapshot(), &[used(0, 40)]);
    assert!(cache.snapshot().check().unwrap().is_sound());
}
