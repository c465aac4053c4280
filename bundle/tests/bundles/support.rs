//! Made-up caches, and a folder to publish them in.

use std::{
    cell::Cell,
    collections::BTreeMap,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use tempfile::TempDir;
use vkwarm_bundle::{
    Address, Error, Offer, Publication, PullOptions, Pushed, Remote, Result, RetryPolicy,
    SecretKey, Traffic, Watcher, push,
};
use vkwarm_cache_format::{
    Backend, Binary, Compiled, KnownProfile, KnownStamp, KnownVariant, Record, Snapshot, Source,
    Stamp, Usage, Variant, Writer,
};
use vkwarm_recipe::{Hash, Kind, Object, Profile};

pub const PATIENCE: RetryPolicy = RetryPolicy { silence: Duration::from_secs(60), retries: 0 };

pub fn key(number: u8) -> SecretKey {
    format!("vkwarm-secret-{number:064x}").parse().unwrap()
}

pub fn stamp(device: u32) -> KnownStamp {
    let (cache_uuid, backend) = (Hash([7; 16]), Backend::Binary);
    KnownStamp {
        stamp: Stamp {
            vendor: 1,
            device,
            driver_version: 2,
            cache_uuid,
            pointer_width: 64,
            backend,
        },
        device_name: format!("GPU {device}"),
        driver_name: "driver".into(),
        installation: Hash::default(),
        last_use: 0,
    }
}

pub fn variant(device: u32) -> Variant {
    Variant { seen: stamp(device).stamp, global_key: vec![3; 32], settings: BTreeMap::new() }
}

/// A made-up game. Pipeline N has a binary of its own, and one that it shares with nine others.
#[derive(Clone)]
pub struct Build {
    pub pipelines: Vec<u64>,
    pub version: u32,
    pub device: u32,
    /// What the compiler made of pipeline 0 this time.
    pub first_result: u64,
    pub binary_size: usize,
}

impl Build {
    pub fn of(pipelines: impl IntoIterator<Item = u64>) -> Self {
        let pipelines = pipelines.into_iter().collect();
        Self { pipelines, version: 1, device: 1, first_result: 0, binary_size: 1000 }
    }

    fn recipe(number: u64) -> Object {
        Object { kind: Kind::Compute, bytes: noise(number, 40) }
    }

    pub fn identity(number: u64) -> Hash {
        Self::recipe(number).hash()
    }

    fn result(&self, number: u64) -> Compiled {
        let own = if number == 0 { self.first_result << 50 } else { number };
        let binary =
            |seed: u64| Binary { key: noise(!seed, 20), data: noise(seed, self.binary_size) };
        Compiled { binaries: vec![binary(own + (1 << 32)), binary(number / 10 + (2 << 32))] }
    }

    fn write(&self, path: &Path) {
        let (known, variant, mut profile) =
            (stamp(self.device), variant(self.device), Profile::default());
        profile.application.version = self.version;
        let mut writer = Writer::open(path).unwrap();
        let mut put = |record| writer.put(&record).unwrap();
        put(Record::Variant(KnownVariant { variant: variant.clone(), stamp: known.stamp.id() }));
        put(Record::Profile(KnownProfile { profile: profile.clone(), last_use: 5 }));
        for (&number, first_use) in self.pipelines.iter().zip(0..) {
            let usage = Usage {
                kind: Kind::Compute,
                source: Source::Recorded,
                profiles: [profile.id()].into(),
                generations: [].into(),
                uses: self.version.into(),
                first_use,
                last_use: 5,
                foz_names: [].into(),
                name: None,
            };
            let identity = Self::identity(number);
            put(Record::Object(Self::recipe(number)));
            put(Record::Usage { identity, usage });
            put(Record::Result { variant: variant.id(), identity, compiled: self.result(number) });
        }
        writer.commit().unwrap();
    }

    /// Checks that the cache has each pipeline, its profile and its very result.
    #[track_caller]
    pub fn assert_in(&self, cache: &Path) {
        let (snapshot, mut compiled) = (Snapshot::open(cache).unwrap(), Compiled::default());
        let profiles = snapshot.profiles().unwrap();
        for &number in &self.pipelines {
            let identity = Self::identity(number);
            assert_eq!(snapshot.object(identity).unwrap(), Some(Self::recipe(number)));
            let usage = snapshot.usage(identity).unwrap().unwrap();
            assert!(usage.profiles.iter().all(|id| profiles.contains_key(id)));
            assert_eq!((usage.source, usage.last_use), (Source::Seed, 0));
            assert!(snapshot.result(variant(self.device).id(), identity, &mut compiled).unwrap());
            assert!(compiled == self.result(number), "pipeline {number}");
        }
    }
}

/// Bytes that do not compress, and are the same in every release of every library.
fn noise(seed: u64, size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    blake3::Hasher::new().update(&seed.to_le_bytes()).finalize_xof().fill(&mut bytes);
    bytes
}

/// Stops a transfer once it has moved this many bytes.
pub struct Until(pub u64);

impl Watcher for Until {
    fn go_on(&self, traffic: Traffic) -> bool {
        moved(traffic) < self.0
    }

    fn expect(&self, _: u64) {}

    fn retrying(&self, _: &Error) {}
}

fn moved(traffic: Traffic) -> u64 {
    traffic.bytes_sent + traffic.bytes_received
}

pub struct World {
    folder: TempDir,
    pub address: Address,
    pub environment: BTreeMap<OsString, OsString>,
    pub app: &'static str,
    pub key: SecretKey,
    pub until: Until,
    pub allow_older: bool,
    pub repack: bool,
    pub replace_key: bool,
    /// The bytes that the last transfer moved, both ways.
    pub moved: Cell<u64>,
}

impl World {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let address = folder.path().join("store").to_str().unwrap().parse().unwrap();
        let (until, moved) = (Until(u64::MAX), Cell::new(0));
        Self {
            folder,
            address,
            environment: BTreeMap::new(),
            app: "game",
            key: key(1),
            until,
            allow_older: false,
            repack: false,
            replace_key: false,
            moved,
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The files in one of the app's folders, the largest first.
    pub fn files(&self, folder: &str) -> Vec<PathBuf> {
        let list = |path: PathBuf| fs::read_dir(path).unwrap().map(|file| file.unwrap().path());
        let is_ours =
            |path: &PathBuf| path.file_name().unwrap().to_str().unwrap().starts_with(self.app);
        let mut files: Vec<_> =
            list(list(self.path("store")).find(is_ours).unwrap().join(folder)).collect();
        files.sort_by_key(|file| std::cmp::Reverse(file.metadata().unwrap().len()));
        files
    }

    /// Builds from scratch, and pushes.
    pub fn push(&self, build: &Build) -> Result<Pushed> {
        let scratch = TempDir::new().unwrap();
        build.write(&scratch.path().join("cache"));
        let remote =
            Remote::for_writing(&self.address, &self.environment, self.app, PATIENCE, &self.until)?;
        let what = Publication {
            snapshot: &Snapshot::open(scratch.path().join("cache"))?,
            stamp: Some(&stamp(build.device)),
            key: &self.key,
            code: true,
            repack: self.repack,
            replace_key: self.replace_key,
            now: 1000,
        };
        let pushed = push(&remote, &what);
        self.moved.set(moved(remote.traffic()));
        pushed
    }

    /// Pulls for GPU 1, trusting key 1, and says whether there was anything new.
    pub fn pull(&self, cache: &str) -> Result<bool> {
        let remote =
            Remote::for_reading(&self.address, &self.environment, self.app, PATIENCE, &self.until)?;
        let (stamp, trusted) = (&stamp(1).stamp, &[key(1).public()]);
        let options = PullOptions { stamp, trusted, allow_older: self.allow_older, restore: true };
        let offer = Offer::find(&remote, options)?;
        let staged = offer.stage(&remote, &self.path(cache));
        self.moved.set(moved(remote.traffic()));
        let (staged, mut writer) = (staged?, Writer::open(self.path(cache))?);
        staged.records(|record| writer.put(&record).map(drop).map_err(Error::from))?;
        writer.commit()?;
        let is_new = !staged.is_empty();
        staged.clear();
        Ok(is_new)
    }
}
