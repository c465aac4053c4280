//! Files of each released format version still read. `VKWARM_WRITE_GOLDEN=1` writes the files of
//! a new version, and never replaces one.

use std::fs;

use vkwarm_cache_format::*;

use crate::support::*;

#[test]
fn a_version_1_cache_is_read_and_written() {
    let records = [one_of_each(), (2..52).map(|number| result(1, number)).collect()].concat();
    let bytes = golden("version-1.cache", || {
        let cache = Cache::with(&records);
        cache.writer().compact(&Policy::default()).unwrap();
        cache.put(&[used(2, 2)]);
        cache.bytes()
    });
    let cache = Cache::missing();
    fs::write(&cache.path, &bytes).unwrap();
    assert_holds(&Snapshot::open_without_salvage(&cache.path).unwrap(), &records);
    assert!(cache.snapshot().check().unwrap().is_sound());
    cache.put(&records);
    assert!(cache.bytes() == bytes, "the same records now have other bytes");
}

#[test]
fn a_version_1_part_is_merged() {
    let records = [used(1, 3), Record::Object(shader(1)), result(1, 1)];
    let bytes = golden("version-1.part", || {
        let cache = Cache::missing();
        let mut part = cache.folder().create_layer_part().unwrap();
        records.iter().try_for_each(|it| part.put(it)).and_then(|()| part.flush()).unwrap();
        fs::read(cache.folder().parts().unwrap()[0].path()).unwrap()
    });
    let cache = Cache::with(&[]);
    for name in [format!("{}.layer", id(1)), format!("{}.worker-{}", id(2), variant(1))] {
        fs::write(cache.folder().path().join("parts").join(name), &bytes).unwrap();
    }
    cache.writer().merge_all().unwrap();
    assert_holds(&cache.snapshot(), &records);
}
