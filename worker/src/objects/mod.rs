//! Makes the objects that a pipeline refers to, on demand, and keeps the recent ones.

mod handle;
mod prepared;
mod recent;
mod shaders;
mod trouble;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, RwLock},
};

pub(crate) use handle::Handle;
pub use prepared::Prepared;
use recent::Recent;
pub(crate) use shaders::Shaders;
pub use trouble::Trouble;
use vkwarm_cache_format::Snapshot;
use vkwarm_driver::support::Facts;
use vkwarm_recipe::{Hash, Kind, Object, Reference};

use crate::Device;

/// About how many bytes the kept objects may take, in the driver and here.
const MEMORY_LIMIT: usize = 128 << 20;
/// The weight of a refusal, and the least that an object weighs.
const LEAST_WEIGHT: usize = 4 << 10;
/// How many references may lead from an item to an object. Real ones take about six.
const MAX_DEPTH: usize = 32;

/// A live object.
struct Made<'a> {
    handle: Handle<'a>,
    kind: Kind,
    /// `None` if it was not checked.
    facts: Option<Facts>,
    warning: Option<Arc<str>>,
    /// About how many bytes it takes.
    weight: usize,
    /// What must outlive it. Fields are dropped in order.
    _uses: Vec<Arc<Made<'a>>>,
}

/// Keeps an object alive, with all that it uses.
pub(crate) struct Held<'a>(Arc<Made<'a>>);

impl Held<'_> {
    pub fn raw(&self) -> u64 {
        self.0.handle.raw()
    }
}

type Attempt<'a> = Result<Arc<Made<'a>>, Trouble>;
/// Threads that want the same object wait here for the first of them to make it.
type Slot<'a> = Arc<OnceLock<Attempt<'a>>>;

/// The objects of one cache on one device. Any number of threads can share it.
pub struct Objects<'a> {
    device: &'a Device,
    snapshot: &'a Snapshot,
    shaders: Option<Shaders<'a>>,
    /// Whether an object that the device seems not to support is kept from the driver.
    checks_support: bool,
    recent: Mutex<Recent<Slot<'a>>>,
    /// Shared while a library is compiled for a link, and held alone while one is loaded. NVIDIA's
    /// driver refuses to load a library that another thread is compiling.
    libraries: RwLock<()>,
}

impl<'a> Objects<'a> {
    /// Objects whose shaders are checked against the device, but not validated.
    pub fn new(device: &'a Device, snapshot: &'a Snapshot) -> Self {
        let recent = Mutex::new(Recent::new(MEMORY_LIMIT));
        let libraries = RwLock::default();
        Self { device, snapshot, shaders: None, checks_support: true, recent, libraries }
    }

    /// Objects that go to the driver unchecked, for pipelines that it is known to take.
    pub(crate) fn unchecked(device: &'a Device, snapshot: &'a Snapshot) -> Self {
        Self { checks_support: false, ..Self::new(device, snapshot) }
    }

    pub(crate) fn examining(self, shaders: Option<Shaders<'a>>) -> Self {
        Self { shaders, ..self }
    }

    /// Checks a pipeline against the device, and makes all that it refers to. Libraries among
    /// those are compiled, never loaded: only then can a link optimise across them.
    pub fn prepare(&self, identity: Hash) -> Result<Prepared<'_, 'a>, Trouble> {
        match self.read(identity)? {
            Some(object) if object.kind.is_pipeline() => self.check(identity, object, 0),
            _ => Err(Trouble::invalid("its recipe is missing")),
        }
    }

    /// Makes an object that a pipeline refers to, or finds it made.
    pub(crate) fn hold(&self, reference: Reference) -> Result<Held<'a>, Trouble> {
        self.get(reference, 0).map(Held)
    }

    /// The object may have reached the cache after this worker started.
    pub(crate) fn read(&self, hash: Hash) -> Result<Option<Object>, Trouble> {
        if let Some(object) = self.snapshot.object(hash)? {
            return Ok(Some(object));
        }
        self.snapshot.refresh()?;
        Ok(self.snapshot.object(hash)?)
    }

    fn check(&self, hash: Hash, object: Object, depth: usize) -> Result<Prepared<'_, 'a>, Trouble> {
        let uses = self.make_all(object.references().map_err(Trouble::invalid)?, depth + 1)?;
        let warning = match &self.shaders {
            Some(shaders) if object.kind == Kind::Shader => {
                shaders.admit(hash, &object.bytes)?.map(Arc::from)
            }
            _ => uses.values().find_map(|used| used.warning.clone()),
        };
        let facts_of = |reference| uses.get(&reference)?.facts.clone();
        let check = || self.device.support.check(&object, &facts_of);
        let facts = self.checks_support.then(check).transpose()?;
        Ok(Prepared { objects: self, hash, object, uses, facts, warning })
    }

    /// Goes on past a missing shader, so as to name all of them.
    fn make_all(
        &self,
        references: Vec<Reference>,
        depth: usize,
    ) -> Result<BTreeMap<Reference, Arc<Made<'a>>>, Trouble> {
        let (mut made, mut missing) = (BTreeMap::new(), BTreeSet::new());
        for reference in references {
            match self.get(reference, depth) {
                Ok(object) if object.kind == reference.kind => drop(made.insert(reference, object)),
                Ok(_) => return Err(absent(reference)),
                Err(Trouble::MissingShaders(shaders)) => missing.extend(shaders),
                Err(trouble) => return Err(trouble),
            }
        }
        if missing.is_empty() { Ok(made) } else { Err(Trouble::MissingShaders(missing)) }
    }

    fn get(&self, reference: Reference, depth: usize) -> Attempt<'a> {
        if depth > MAX_DEPTH {
            return Err(Trouble::invalid(format!("its libraries nest over {MAX_DEPTH} deep")));
        }
        let slot = self.recent().get_or(reference.hash, Slot::default);
        let mut is_new = false;
        let attempt = slot.get_or_init(|| {
            is_new = true;
            self.make(reference, depth)
        });
        if is_new {
            self.keep(reference.hash, attempt.clone());
        }
        attempt.clone()
    }

    fn make(&self, reference: Reference, depth: usize) -> Attempt<'a> {
        let hash = reference.hash;
        let object = self.read(hash)?.ok_or_else(|| match reference.kind {
            Kind::Shader => Trouble::MissingShaders([hash].into()),
            _ => absent(reference),
        })?;
        let made = self.check(hash, object, depth)?.create()?;
        if let Some(shaders) = &self.shaders {
            shaders.identify(hash, &made.handle)?;
        }
        Ok(Arc::new(made))
    }

    fn keep(&self, hash: Hash, attempt: Attempt<'a>) {
        let weight = match &attempt {
            Ok(made) => made.weight,
            Err(trouble) if trouble.is_lasting() => LEAST_WEIGHT,
            Err(_) => return drop(self.recent().remove(hash)),
        };
        let let_go = self.recent().put(hash, Arc::new(attempt.into()), weight);
        drop(let_go);
    }

    fn recent(&self) -> MutexGuard<'_, Recent<Slot<'a>>> {
        self.recent.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn absent(Reference { kind, hash }: Reference) -> Trouble {
    Trouble::invalid(format!("a part of it is missing: {kind:?} {hash}"))
}
