//! The game: its pipelines as a real layer and worker wrote them, its seed and its bundle.

use std::{collections::BTreeSet, ops::Range, process};

use vkwarm_cache_format::{Compiled, Generation, KnownStamp, KnownVariant, Snapshot, Usage};
use vkwarm_recipe::{Hash, Object, Profile};
use vkwarm_tests::{Driver, Machine, Run, built};

use crate::copies::Piece;

/// The pipelines of the game's version 1, which share a shader.
pub const OLD: Range<usize> = 0..3;
/// The pipelines of its version 2, which each have a shader of their own.
pub const NEW: Range<usize> = 3..8;
pub const IN_BUNDLE: Range<usize> = 6..8;
pub const IN_SEED: Range<usize> = 5..8;

pub struct Pipeline {
    pub identity: Hash,
    /// Each object comes after those that it refers to, so the pipeline's own is the last.
    pub objects: Vec<Object>,
    pub usage: Usage,
    pub generation: Generation,
    pub compiled: Compiled,
    /// The records without which the recording is not whole.
    pub pieces: BTreeSet<Piece>,
}

/// A machine whose folder has the game's `game.seed`, and its bundle in `site`.
pub struct Studio {
    pub machine: Machine,
    pub public_key: String,
    pub pipelines: Vec<Pipeline>,
    pub profile: Profile,
    pub stamp: KnownStamp,
    pub variant: KnownVariant,
}

/// Adds to a `vkwarm run` the game's version, and the program that creates these pipelines.
pub fn add_program(run: &mut process::Command, numbers: Range<usize>) {
    let is_old = OLD.contains(&numbers.start);
    run.args(["--app-version", if is_old { "1" } else { "2" }, "--"]);
    run.arg(built("vkwarm-test-program")).args(["compute", &numbers.len().to_string()]);
    run.args(["--first", &numbers.start.to_string()]);
    run.args((!is_old).then_some("--distinct-shaders"));
}

impl Studio {
    pub fn new() -> Self {
        let machine = Machine::new(Driver::Radv25);
        let public_key = machine.vkwarm("key generate secret.key").exits(0).stdout.trim().into();
        let launch = |numbers| {
            let mut run = machine.vkwarm("run --app game --no-warmup");
            add_program(&mut run, numbers);
            run.exits(0);
        };
        let mut identities = Vec::new();
        let mut record = |numbers: Range<usize>| {
            launch(numbers);
            let usages = Snapshot::open(machine.cache("game")).unwrap().usages();
            let mut new = Vec::from_iter(usages.map(Result::unwrap));
            new.retain(|(identity, _)| !identities.contains(identity));
            new.sort_by_key(|(_, usage)| usage.first_use);
            identities.splice(..0, new.into_iter().map(|(identity, _)| identity));
        };
        record(IN_BUNDLE);
        machine.vkwarm("precompile").exits(0);
        machine.vkwarm("push site --key secret.key").exits(0);
        record(IN_SEED.start..IN_BUNDLE.start);
        machine.vkwarm("seed export --output game.seed").exits(0);
        record(NEW.start..IN_SEED.start);
        record(OLD);
        machine.vkwarm("precompile").exits(0);
        assert_eq!(identities.len(), NEW.end);

        let snapshot = Snapshot::open(machine.cache("game")).unwrap();
        let (id, variant) = snapshot.variants().unwrap().pop_first().unwrap();
        Self {
            pipelines: identities.into_iter().map(|it| Pipeline::read(&snapshot, id, it)).collect(),
            profile: snapshot.profiles().unwrap().pop_first().unwrap().1.profile,
            stamp: snapshot.stamps().unwrap().pop_first().unwrap().1,
            variant,
            public_key,
            machine,
        }
    }

    /// Whether the cache gives the very result that the driver made for `pipeline`.
    pub fn is_served(&self, pipeline: &Pipeline, snapshot: &Snapshot) -> bool {
        let mut found = Compiled::default();
        let result = snapshot.result(self.variant.variant.id(), pipeline.identity, &mut found);
        result.unwrap_or(false) && found == pipeline.compiled
    }
}

impl Pipeline {
    fn read(snapshot: &Snapshot, variant: Hash, identity: Hash) -> Self {
        let (mut objects, mut wanted) = (Vec::new(), vec![identity]);
        while let Some(hash) = wanted.pop() {
            let object = snapshot.object(hash).unwrap().unwrap();
            if object.kind != vkwarm_recipe::Kind::Shader {
                wanted.extend(object.references().unwrap().iter().map(|it| it.hash));
            }
            objects.insert(0, object);
        }
        let (usage, mut compiled) =
            (snapshot.usage(identity).unwrap().unwrap(), Compiled::default());
        assert!(snapshot.result(variant, identity, &mut compiled).unwrap());
        let generation = snapshot.generations().unwrap().remove(usage.generations.first().unwrap());
        let mut pieces = BTreeSet::from([Piece::Usage(identity)]);
        pieces.extend(objects.iter().map(|object| Piece::Object(object.hash())));
        pieces.extend(usage.profiles.iter().copied().map(Piece::Profile));
        Self { identity, objects, usage, generation: generation.unwrap(), compiled, pieces }
    }

    /// Whether the product's own reader finds the whole recording in a cache.
    pub fn is_in(&self, snapshot: &Snapshot) -> bool {
        self.pieces.iter().all(|piece| match *piece {
            Piece::Object(hash) => matches!(snapshot.object(hash), Ok(Some(_))),
            Piece::Usage(identity) => matches!(snapshot.usage(identity), Ok(Some(_))),
            Piece::Profile(id) => snapshot.profiles().is_ok_and(|all| all.contains_key(&id)),
            Piece::Generation(id) => snapshot.generations().is_ok_and(|all| all.contains_key(&id)),
        })
    }
}
