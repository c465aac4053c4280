//! Seeded records come back unchanged from a cache, a part and a seed.

use std::collections::BTreeSet;

use fastrand::Rng;
use vkwarm_cache_format::{seed::*, *};
use vkwarm_recipe::{Hash, Kind, Object};

use crate::support::*;

struct Maker(Rng);

impl Maker {
    /// A random number of any length in bits, so that every size of varint occurs.
    fn number(&mut self) -> u64 {
        self.0.u64(..) >> self.0.u32(..64)
    }

    fn hash(&mut self) -> Hash {
        id(self.0.u64(..))
    }

    /// Random text, without the separators that make a seed take it for a path.
    fn text(&mut self) -> String {
        let text: String = (0..self.0.usize(..12)).map(|_| self.0.char(..)).collect();
        text.replace(['/', '\\'], "")
    }

    /// Random bytes, which may be empty and may be compressible.
    fn bytes(&mut self) -> Vec<u8> {
        let size = self.0.usize(..2000) >> self.0.u32(..12);
        noise(self.0.u64(..), size).repeat(self.0.usize(1..4))
    }

    fn several<T, C: FromIterator<T>>(&mut self, make: impl Fn(&mut Self) -> T) -> C {
        (0..self.0.usize(..4)).map(|_| make(self)).collect()
    }

    /// One pipeline, with only what a seed keeps of it.
    fn recording(&mut self) -> Vec<Record> {
        let mut known = profile(&self.text(), 0);
        known.profile.features = self.several(Self::text);
        known.profile.application.name = Some(self.hash().to_string() + &self.text());
        let generation = Generation {
            engine_version: self.0.u32(..),
            application_version: self.number() as u32,
            tag: self.0.bool().then(|| self.text()),
        };
        let code =
            Object { kind: Kind::Shader, bytes: [&self.hash().0, &self.bytes()[..]].concat() };
        let objects = pipeline(code, self.0.u32(..));
        let usage = Usage {
            profiles: [known.profile.id()].into(),
            generations: [generation.id()].into(),
            first_use: self.number(),
            last_use: 0,
            foz_names: self.several(Self::number),
            name: self.0.bool().then(|| self.text()),
            ..usage(self.number())
        };
        let mut records = vec![Record::Profile(known), Record::Generation(generation)];
        records.push(Record::Usage { identity: objects[2].hash(), usage });
        records.extend(objects.map(Record::Object));
        records
    }

    /// What a worker writes.
    fn work(&mut self) -> Vec<Record> {
        let binary =
            |it: &mut Self| Binary { key: noise(it.number(), it.0.usize(..=32)), data: it.bytes() };
        let compiled = Compiled { binaries: self.several(binary) };
        let identifier = noise(self.number(), self.0.usize(..=32));
        vec![
            Record::Result { variant: variant(1), identity: self.hash(), compiled },
            Record::Verdict { shader: self.hash(), verdict: Verdict::Warning(self.text()) },
            Record::Identifier { algorithm: self.hash(), identifier, shader: self.hash() },
        ]
    }

    fn others(&mut self) -> Vec<Record> {
        let usage = ShaderUse { generations: self.several(Self::hash), last_use: self.number() };
        let problem = Outcome::Problem { problem: Problem::Failed, reason: self.text() };
        vec![
            Record::ShaderUse { shader: self.hash(), usage },
            outcome(1, self.0.u64(..), problem),
            Record::Note { key: self.hash().to_string() + &self.text(), value: Some(self.bytes()) },
        ]
    }

    fn many(&mut self, make: fn(&mut Self) -> Vec<Record>) -> Vec<Record> {
        (0..self.0.usize(1..30)).flat_map(|_| make(self)).collect()
    }
}

fn makers() -> impl Iterator<Item = Maker> {
    let count = if std::env::var_os("VKWARM_LONG_TESTS").is_some() { 200 } else { 4 };
    (0..count).map(|seed| Maker(Rng::with_seed(seed)))
}

#[test]
fn a_cache_gives_back_any_records_before_and_after_compaction() {
    for mut maker in makers() {
        let mut records =
            [Maker::recording, Maker::work, Maker::others].map(|it| maker.many(it)).concat();
        maker.0.shuffle(&mut records);
        let cache = Cache::with(&gpu(1));
        records.chunks(maker.0.usize(20..100)).for_each(|commit| cache.put(commit));
        assert_holds(&cache.snapshot(), &records);
        cache.writer().compact(&Policy::default()).unwrap();
        assert_holds(&cache.snapshot(), &records);
    }
}

#[test]
fn parts_carry_any_records_of_their_roles() {
    for mut maker in makers() {
        let cache = Cache::with(&gpu(1));
        let (mut part, file) = cache.folder().create_worker_part().unwrap();
        part.assign(variant(1)).unwrap();
        let writers = [cache.folder().create_layer_part(), PartWriter::from_file(file)];
        let records = [maker.many(Maker::recording), maker.many(Maker::work)];
        for (mut writer, records) in writers.map(Result::unwrap).into_iter().zip(&records) {
            records.iter().try_for_each(|it| writer.put(it)).and_then(|()| writer.flush()).unwrap();
        }
        assert_eq!(cache.writer().merge_all().unwrap().refused, 0);
        assert_holds(&cache.snapshot(), &records.concat());
    }
}

#[test]
fn a_seed_gives_back_any_recordings_and_no_others() {
    for mut maker in makers() {
        let records = maker.many(Maker::recording);
        let cache = Cache::with(&[&records[..], &maker.work()].concat());
        let (path, contents) =
            (cache.home.path().join("seed"), Contents { code: true, derived: true });
        export(&cache.snapshot(), &Program::default(), contents, &path).unwrap();
        let read: Vec<_> = Seed::open(path).unwrap().records().map(Result::unwrap).collect();
        let hashes = |all: &[Record]| all.iter().map(Hash::of_value).collect::<BTreeSet<_>>();
        assert_eq!(hashes(&read), hashes(&records));
    }
}
