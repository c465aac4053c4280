//! Exporting, merging and reading seeds.

use std::{fs, path::PathBuf};

use vkwarm_cache_format::{seed::*, *};
use vkwarm_recipe::{Hash, Kind, Profile};

use crate::support::*;

const ALL: Contents = Contents { code: true, derived: true };

fn program(version: &str) -> Program {
    Program { name: "game".into(), version: Some(version.into()) }
}

fn identity(number: u64) -> Hash {
    pipeline(shader(number), 1)[2].hash()
}

/// The records of pipeline `number`, as a seed gives them back.
fn seeded(number: u64, uses: u64, first_use: u64) -> Vec<Record> {
    let (known, generation) = (profile("geometry", 0), Generation::default());
    let (profiles, generations) = ([known.profile.id()].into(), [generation.id()].into());
    let name = Some("materials/sky".into());
    let usage = Usage { profiles, generations, first_use, last_use: 0, name, ..usage(uses) };
    let mut records = vec![Record::Profile(known), Record::Generation(generation)];
    records.extend(pipeline(shader(number), 1).map(Record::Object));
    records.push(Record::Usage { identity: identity(number), usage });
    records
}

fn with_usage(mut records: Vec<Record>, change: impl FnOnce(&mut Usage)) -> Vec<Record> {
    if let Some(Record::Usage { usage, .. }) = records.last_mut() {
        change(usage);
    }
    records
}

fn export_of(cache: &Cache, contents: Contents) -> PathBuf {
    let path = cache.home.path().join("game.seed");
    let exported = export(&cache.snapshot(), &program("1"), contents, &path).unwrap();
    assert_eq!(exported.summary, Seed::open(&path).unwrap().summary().unwrap());
    path
}

fn records_of(path: &PathBuf) -> Vec<Record> {
    Seed::open(path).unwrap().records().map(Result::unwrap).collect()
}

/// A seed with a right checksum around any blocks, each given with the size that it claims.
fn forged(blocks: &[(&[u8], usize)]) -> Vec<u8> {
    let mut bytes = b"vkwarm\0S\x01\0\0\0".to_vec();
    for (block, claimed) in blocks {
        let stored = zstd::bulk::compress(block, 1).unwrap();
        bytes.extend([stored.len(), *claimed].map(|it| (it as u32).to_le_bytes()).as_flattened());
        bytes.extend(stored);
    }
    bytes.extend(xxhash_rust::xxh3::xxh3_64(&bytes).to_le_bytes());
    bytes
}

fn read(bytes: &[u8]) -> Result<Vec<Record>, SeedError> {
    let file = Cache::missing();
    fs::write(&file.path, bytes).unwrap();
    Seed::open(&file.path)?.records().collect()
}

#[test]
fn recordings_come_back_without_their_times_and_results() {
    let played =
        with_usage(seeded(1, 4, 7), |it| (it.source, it.last_use) = (Source::Recorded, 99));
    let cache = Cache::with(&[played, gpu(1), vec![result(1, 1), used(5, 5)]].concat());
    cache.put(&[Record::Profile(profile("geometry", 99))]);
    assert_eq!(records_of(&export_of(&cache, ALL)), seeded(1, 4, 7));
}

#[test]
fn the_same_recordings_give_the_same_bytes() {
    let mut records: Vec<_> = (0..50).flat_map(|number| seeded(number, 1, number)).collect();
    let first = Cache::with(&records);
    records.reverse();
    let second = Cache::with(&records);
    assert!(
        fs::read(export_of(&first, ALL)).unwrap() == fs::read(export_of(&second, ALL)).unwrap()
    );
}

#[test]
fn code_and_derived_pipelines_can_be_left_out() {
    let derived = |number| with_usage(seeded(number, 0, 0), |it| it.source = Source::Derived);
    let link = object(Kind::Graphics, &[&pipeline(shader(3), 1)[2]], 0);
    let cache = Cache::with(
        &[seeded(1, 1, 0), derived(2), derived(3), vec![Record::Object(link)]].concat(),
    );
    let counts = |contents| {
        let it = Seed::open(export_of(&cache, contents)).unwrap().summary().unwrap();
        [it.pipelines, it.derived, it.shaders, it.missing_shaders]
    };
    assert_eq!(counts(ALL), [3, 2, 3, 0]);
    assert_eq!(counts(Contents { code: false, ..ALL }), [3, 2, 0, 3]);
    // The third recipe stays, without its usage, because the link needs it.
    assert_eq!(counts(Contents { code: false, derived: false }), [1, 0, 0, 2]);
}

#[test]
fn merging_is_a_union_whatever_the_order_and_repeats() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut large = shader(0);
    large.bytes = noise(1, 3 << 20);
    let sets: [Vec<Record>; 3] = [0, 1, 2].map(|set| {
        let some =
            (0..30).flat_map(|_| seeded(random.u64(..40), random.u64(..9), random.u64(..99)));
        let own = Record::Profile(profile(&format!("need {set}"), 0));
        some.chain([own]).chain((set == 1).then(|| Record::Object(large.clone()))).collect()
    });
    let caches = sets.each_ref().map(|records| Cache::with(records));
    let paths = caches.each_ref().map(|cache| export_of(cache, ALL));
    let whole = Cache::with(&sets.concat());
    let expected = fs::read(export_of(&whole, ALL)).unwrap();

    let output = whole.home.path().join("merged");
    let merged = |inputs: &[&PathBuf], code| {
        let seeds: Vec<_> = inputs.iter().map(|path| Seed::open(path).unwrap()).collect();
        merge(&seeds, code, &output).unwrap();
        fs::read(&output).unwrap()
    };
    let [a, b, c] = paths.each_ref();
    assert!(merged(&[a, b, c], true) == expected && merged(&[c, a, b, a], true) == expected);
    assert!(merged(&[b, c], true) != expected && merged(&[a, &output], true) == expected);
    let without_code = fs::read(export_of(&whole, Contents { code: false, ..ALL })).unwrap();
    assert!(merged(&[a, b, c], false) == without_code);
}

#[test]
fn a_merged_seed_names_every_version() {
    let cache = Cache::with(&seeded(1, 1, 0));
    let seeds = ["2", "1"].map(|version| {
        let path = cache.home.path().join(version);
        export(&cache.snapshot(), &program(version), ALL, &path).unwrap();
        Seed::open(path).unwrap()
    });
    let summary = merge(&seeds, true, cache.home.path().join("both")).unwrap();
    assert_eq!(summary.programs, [program("1"), program("2")].into());
}

#[test]
fn paths_and_harmful_options_neither_leave_in_a_seed_nor_arrive_in_one() {
    let options = [("LD_PRELOAD", "/home/me/x.so"), ("RADV_DEBUG", "hang,nongg")];
    let mut private = Profile {
        executable: Some("/home/me/game".into()),
        options: options.map(|(name, value)| (name.into(), value.into())).into(),
        ..Profile::default()
    };
    private.application.name = Some(r"Z:\home\me\game".into());
    let options = [("RADV_DEBUG".into(), "nongg".into())].into();
    let mut clean = Profile { executable: Some("game".into()), options, ..Profile::default() };
    clean.application.name = Some("game".into());
    let known =
        |profile: &Profile| Record::Profile(KnownProfile { profile: profile.clone(), last_use: 0 });
    let exported = |profile: &Profile, name: &str| {
        let change =
            |it: &mut Usage| (it.profiles, it.name) = ([profile.id()].into(), Some(name.into()));
        let cache =
            Cache::with(&[with_usage(seeded(1, 1, 0), change), vec![known(profile)]].concat());
        fs::read(export_of(&cache, ALL)).unwrap()
    };
    assert!(exported(&private, "/home/me/sky.frag") == exported(&clean, "sky.frag"));

    let head = postcard::to_stdvec(&(vec![program("1")], vec![&private], Vec::<Generation>::new()))
        .unwrap();
    assert_eq!(read(&forged(&[(&head, head.len())])).unwrap(), [known(&clean)]);
}

#[test]
fn a_damaged_foreign_or_newer_seed_is_refused() {
    let cache = Cache::with(&seeded(1, 1, 0));
    let sound = fs::read(export_of(&cache, ALL)).unwrap();
    assert!(
        is_seed(export_of(&cache, ALL)) && !is_seed(&cache.path) && !is_seed(cache.home.path())
    );
    for at in 0..sound.len() {
        let mut changed = sound.clone();
        changed[at] ^= 2;
        let error = read(&changed).unwrap_err();
        assert!(error.to_string().contains("game.cache"));
        match at {
            ..8 => assert!(matches!(error, SeedError::Foreign { .. })),
            8..12 => assert!(matches!(error, SeedError::Newer { .. })),
            _ => assert!(matches!(error, SeedError::Damaged { .. })),
        }
        assert!(read(&sound[..at]).is_err());
    }
}

#[test]
fn a_forged_seed_cannot_pass_the_limits_or_cause_a_panic() {
    let head: (&[u8], _) = (&[0, 0, 0], 3);
    let too_large = |blocks: &[_]| matches!(read(&forged(blocks)), Err(SeedError::TooLarge { .. }));
    assert!(too_large(&[(&[0], seed::limits::MAX_HEAD as usize + 1)]));
    assert!(too_large(&[head, (&[0], u32::MAX as usize)]));
    assert!(too_large(&[vec![head], vec![(&[0][..], 64 << 20); 513]].concat()));
    let many_programs = [vec![0x81, 0x20], vec![0; 2 * 4097 + 2]].concat();
    assert!(read(&forged(&[(&many_programs, many_programs.len())])).is_err());
    assert_eq!(read(&forged(&[head, (&[0, 0, 0], 3)])).unwrap().len(), 1);
    assert!(read(&forged(&[head, (&[0; 6], 6)])).is_err(), "the same item twice");

    let mut random = fastrand::Rng::with_seed(1);
    let outcomes = (0..500).map(|_| {
        let block: Vec<u8> =
            (0..random.usize(1..14)).map(|_| [0, 0, 0, 1, 8, 255][random.usize(..6)]).collect();
        read(&forged(&[head, (&block, block.len())])).is_ok()
    });
    assert!((1..500).contains(&outcomes.filter(|accepted| *accepted).count()));
}

#[test]
fn a_failed_merge_leaves_the_output_and_a_cache_is_never_replaced() {
    let cache = Cache::with(&seeded(1, 1, 0));
    let output = export_of(&cache, ALL);
    let (before, bad) = (fs::read(&output).unwrap(), cache.home.path().join("bad"));
    fs::write(&bad, forged(&[(&[0, 0, 0], 3), (&[0; 6], 6)])).unwrap();
    let files = || fs::read_dir(cache.home.path()).unwrap().count();
    let count = files();
    assert!(merge(&[Seed::open(&bad).unwrap()], true, &output).is_err());
    assert!(fs::read(&output).unwrap() == before && files() == count);
    for precious in [&cache.path, cache.home.path()] {
        let refusal = export(&cache.snapshot(), &program("1"), ALL, precious);
        assert!(matches!(refusal, Err(SeedError::Occupied { .. })));
    }
}

#[test]
fn a_version_1_seed_is_read() {
    let bytes = golden("version-1.seed", || {
        fs::read(export_of(&Cache::with(&seeded(1, 4, 7)), ALL)).unwrap()
    });
    assert_eq!(read(&bytes).unwrap(), seeded(1, 4, 7));
}
