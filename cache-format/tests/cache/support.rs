//! Made-up records, and a cache in a temporary folder.

use std::{fs, path::PathBuf};

use tempfile::TempDir;
use vkwarm_cache_format::*;
use vkwarm_recipe::{Hash, Kind, Object, Profile};

pub struct Cache {
    pub path: PathBuf,
    pub home: TempDir,
}

impl Cache {
    pub fn missing() -> Self {
        let home = TempDir::new().unwrap();
        Self { path: home.path().join("game.cache"), home }
    }

    pub fn with(records: &[Record]) -> Self {
        let cache = Self::missing();
        cache.put(records);
        cache
    }

    pub fn put(&self, records: &[Record]) {
        let mut writer = self.writer();
        for record in records {
            writer.put(record).unwrap();
        }
        writer.commit().unwrap();
    }

    pub fn writer(&self) -> Writer {
        Writer::open(&self.path).unwrap()
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot::open(&self.path).unwrap()
    }

    pub fn folder(&self) -> Folder {
        Folder::of(&self.path)
    }

    pub fn bytes(&self) -> Vec<u8> {
        fs::read(&self.path).unwrap()
    }
}

pub fn id(number: u64) -> Hash {
    Hash::of(&number.to_le_bytes())
}

pub fn noise(seed: u64, size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

/// Bytes that, like machine code, have much in common with each other's and with themselves.
pub fn code(seed: u64) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    let phrases: Vec<u64> = (0..60).map(|_| random.u64(..200)).collect();
    (0..128).flat_map(|_| noise(phrases[random.usize(..60)], 64)).collect()
}

/// So many results that their stamp gets a dictionary with no compaction.
pub const PLENTY: u64 = 700;

pub fn shader(number: u64) -> Object {
    Object { kind: Kind::Shader, bytes: noise(number, 40).repeat(3) }
}

pub fn usage(uses: u64) -> Usage {
    Usage {
        kind: Kind::Compute,
        source: Source::Seed,
        profiles: [id(1)].into(),
        generations: [id(2)].into(),
        uses,
        first_use: 5,
        last_use: 100,
        foz_names: [7].into(),
        name: None,
    }
}

pub fn used(number: u64, uses: u64) -> Record {
    Record::Usage { identity: id(number), usage: usage(uses) }
}

pub fn profile(needs: &str, last_use: u64) -> KnownProfile {
    KnownProfile {
        profile: Profile { needs: [needs.into()].into(), ..Profile::default() },
        last_use,
    }
}

pub fn stamp(device: u32) -> Stamp {
    let (cache_uuid, backend) = (id(3), Backend::Binary);
    Stamp { vendor: 0x1002, device, driver_version: 25, cache_uuid, pointer_width: 64, backend }
}

fn variant_of(device: u32) -> Variant {
    Variant { seen: stamp(device), global_key: vec![1, 2], settings: Default::default() }
}

pub fn variant(device: u32) -> Hash {
    variant_of(device).id()
}

/// The stamp and the variant of a GPU.
pub fn gpu(device: u32) -> Vec<Record> {
    let known = KnownStamp {
        stamp: stamp(device),
        device_name: "GPU".into(),
        driver_name: "driver".into(),
        installation: id(4),
        last_use: 9,
    };
    let variant = KnownVariant { variant: variant_of(device), stamp: stamp(device).id() };
    vec![Record::Stamp(known), Record::Variant(variant)]
}

pub fn compiled(number: u64) -> Compiled {
    let own = Binary { key: noise(number, 32), data: code(number) };
    Compiled { binaries: vec![own, Binary { key: Vec::new(), data: b"shared".to_vec() }] }
}

pub fn result(device: u32, number: u64) -> Record {
    Record::Result { variant: variant(device), identity: id(number), compiled: compiled(number) }
}

pub fn outcome(device: u32, number: u64, outcome: Outcome) -> Record {
    Record::Outcome { variant: variant(device), identity: id(number), outcome }
}

pub fn crashed() -> Outcome {
    Outcome::Problem { problem: Problem::Crashed, reason: "SIGSEGV".into() }
}

pub fn note(key: &str, value: Option<&str>) -> Record {
    Record::Note { key: key.into(), value: value.map(Into::into) }
}

/// One record of each kind.
pub fn one_of_each() -> Vec<Record> {
    let launches = ShaderUse { generations: [id(2)].into(), last_use: 8 };
    let mut records = gpu(1);
    records.extend([
        Record::Object(shader(1)),
        used(1, 3),
        Record::ShaderUse { shader: shader(1).hash(), usage: launches },
        Record::Profile(profile("geometry", 4)),
        Record::Generation(Generation { tag: Some("beta".into()), ..Generation::default() }),
        result(1, 1),
        outcome(1, 1001, crashed()),
        outcome(1, 1002, Outcome::Evicted),
        outcome(1, 1003, Outcome::Withdrawn),
        outcome(1, 1004, Outcome::Compiled),
        Record::Verdict { shader: shader(1).hash(), verdict: Verdict::Warning("odd".into()) },
        Record::Identifier { algorithm: id(5), identifier: vec![9; 20], shader: shader(1).hash() },
        note("import/a", Some("x")),
    ]);
    records
}

/// Whether the snapshot gives back exactly this record.
pub fn holds(snapshot: &Snapshot, record: &Record) -> Result<bool> {
    Ok(match record {
        Record::Object(it) => snapshot.object(it.hash())?.as_ref() == Some(it),
        Record::Usage { identity, usage } => snapshot.usage(*identity)?.as_ref() == Some(usage),
        Record::ShaderUse { shader, usage } => {
            snapshot.shader_use(*shader)?.as_ref() == Some(usage)
        }
        Record::Profile(it) => snapshot.profiles()?.get(&it.profile.id()) == Some(it),
        Record::Generation(it) => snapshot.generations()?.get(&it.id()) == Some(it),
        Record::Stamp(it) => snapshot.stamps()?.get(&it.stamp.id()) == Some(it),
        Record::Variant(it) => snapshot.variants()?.get(&it.variant.id()) == Some(it),
        Record::Result { variant, identity, compiled } => {
            let mut found = Compiled::default();
            let has = snapshot.result(*variant, *identity, &mut found)?;
            assert!(!has || found == *compiled, "a result came back changed");
            has
        }
        Record::Outcome { variant, identity, outcome } => {
            snapshot.outcome(*variant, *identity)?.as_ref() == Some(outcome)
        }
        Record::Verdict { shader, verdict } => snapshot.verdict(*shader)?.as_ref() == Some(verdict),
        Record::Identifier { algorithm, identifier, shader } => {
            snapshot.shader_by_identifier(*algorithm, identifier)? == Some(*shader)
        }
        Record::Note { key, value } => snapshot.note(key)? == *value,
    })
}

#[track_caller]
pub fn assert_holds(snapshot: &Snapshot, records: &[Record]) {
    for (at, record) in records.iter().enumerate() {
        assert!(holds(snapshot, record).unwrap(), "record {at} is missing");
    }
}

/// An object with a real head, and a made-up body.
pub fn object(kind: Kind, needs: &[&Object], body: u32) -> Object {
    let mut bytes = vec![1, kind as u8, 0, 0, needs.len() as u8];
    for needed in needs {
        bytes.push(needed.kind as u8);
        bytes.extend(needed.hash().0);
    }
    bytes.extend(body.to_le_bytes());
    Object { kind, bytes }
}

/// A compute pipeline with what it needs, as `[shader, layout, pipeline]`.
pub fn pipeline(shader: Object, layout: u32) -> [Object; 3] {
    let layout = object(Kind::PipelineLayout, &[], layout);
    let pipeline = object(Kind::Compute, &[&shader, &layout], 0);
    [shader, layout, pipeline]
}

/// The objects of a pipeline, and its usage.
pub fn recorded(objects: &[Object; 3]) -> Vec<Record> {
    let usage = Record::Usage { identity: objects[2].hash(), usage: usage(1) };
    objects.iter().cloned().map(Record::Object).chain([usage]).collect()
}

/// The bytes of a checked-in file. With `VKWARM_WRITE_GOLDEN` set, a missing one is made first.
pub fn golden(name: &str, make: impl FnOnce() -> Vec<u8>) -> Vec<u8> {
    let path = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/golden").join(name);
    if std::env::var_os("VKWARM_WRITE_GOLDEN").is_some() && !path.exists() {
        fs::write(&path, make()).unwrap();
    }
    fs::read(path).unwrap()
}
