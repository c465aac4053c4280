//! Creates the objects that a pipeline refers to, on demand, from their recipes in the cache.

mod error;
mod handle;
mod pool;
mod prepared;
mod recent;
mod shader_objects;
mod shaders;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

pub use error::ObjectError;
use pool::{Attempt, LiveObject, Pool, SharedObject};
pub use prepared::Prepared;
pub(crate) use recent::RecentMap;
pub(crate) use shaders::ShaderInspector;
use vkwarm_cache_format::Snapshot;
use vkwarm_recipe::{Hash, Kind, Object, Reference};

use crate::gpu::Device;

/// The longest chain of references from a pipeline to an object. Real chains have about six.
const MAX_DEPTH: usize = 32;

/// What is done with the libraries that a pipeline links.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Libraries {
    Compiled,
    /// They are checked against the device, and get null handles.
    OnlyChecked,
}

/// A pipeline that has passed the support checks.
pub(crate) enum Checked<'o, 'a> {
    Prepared(Prepared<'o, 'a>),
    /// It is a fast link or a library with no shaders. The layer never looks such a pipeline up.
    CompilesNothing {
        /// The validator's first warning about the shaders of its libraries.
        warning: Option<Arc<str>>,
    },
}

/// The objects of one cache on one device. Any number of threads can share it.
pub struct Objects<'a> {
    pool: Pool<'a>,
    snapshot: &'a Snapshot,
    shaders: Option<ShaderInspector<'a>>,
    /// Whether an object that the device seems not to support is kept from the driver.
    checks_support: bool,
}

impl<'a> Objects<'a> {
    /// Objects whose shaders are checked against the device, but not validated.
    pub fn new(device: &'a Device, snapshot: &'a Snapshot) -> Self {
        Self { pool: Pool::new(device), snapshot, shaders: None, checks_support: true }
    }

    /// Objects that go to the driver unchecked, for pipelines that it is known to take.
    pub(crate) fn unchecked(device: &'a Device, snapshot: &'a Snapshot) -> Self {
        Self { checks_support: false, ..Self::new(device, snapshot) }
    }

    pub(crate) fn with_shader_inspector(self, shaders: Option<ShaderInspector<'a>>) -> Self {
        Self { shaders, ..self }
    }

    /// Has every pipeline and library created with `flags` too.
    pub(crate) fn add_pipeline_flags(&mut self, flags: u64) {
        self.pool.pipeline_flags |= flags;
    }

    /// Checks a pipeline against the device, and creates all the objects that it refers to.
    /// Libraries among those are compiled and never loaded, because only then can a link optimise
    /// across them.
    pub fn prepare(&self, identity: Hash) -> Result<Prepared<'_, 'a>, ObjectError> {
        self.check(identity, self.read_pipeline(identity)?, Libraries::Compiled, 0)
    }

    /// As [`prepare`](Self::prepare), but a pipeline that compiles no code is only checked, and
    /// neither it nor its libraries are given to the driver.
    pub(crate) fn prepare_if_it_compiles(
        &self,
        identity: Hash,
    ) -> Result<Checked<'_, 'a>, ObjectError> {
        let object = self.read_pipeline(identity)?;
        if compiles_code(&object) {
            return self.check(identity, object, Libraries::Compiled, 0).map(Checked::Prepared);
        }
        let Prepared { warning, .. } = self.check(identity, object, Libraries::OnlyChecked, 0)?;
        Ok(Checked::CompilesNothing { warning })
    }

    fn read_pipeline(&self, identity: Hash) -> Result<Object, ObjectError> {
        let pipeline = self.read(identity)?.filter(|object| object.kind.is_pipeline());
        pipeline.ok_or_else(|| ObjectError::invalid("its recipe is missing"))
    }

    /// The validator's first warning about the shaders of a pipeline and of its libraries, whether
    /// or not they were validated when they were created.
    pub(crate) fn first_warning(&self, identity: Hash) -> Result<Option<String>, ObjectError> {
        let Some(lazy) = self.shaders else { return Ok(None) };
        let inspector = ShaderInspector { is_lazy: false, strict: false, ..lazy };
        for (hash, code) in self.shaders_under(identity)? {
            if let Some(warning) = inspector.validate(hash, &code)? {
                return Ok(Some(warning));
            }
        }
        Ok(None)
    }

    /// The shaders of a pipeline and of its libraries, as far as the cache has their code.
    pub(crate) fn shaders_under(
        &self,
        identity: Hash,
    ) -> Result<Vec<(Hash, Vec<u8>)>, ObjectError> {
        let (mut waiting, mut seen, mut shaders) = (vec![identity], BTreeSet::new(), Vec::new());
        while let Some(hash) = waiting.pop() {
            match self.read(hash)? {
                Some(object) if object.kind == Kind::Shader => shaders.push((hash, object.bytes)),
                Some(object) => {
                    let references = object.references().unwrap_or_default().into_iter();
                    waiting.extend(references.map(|it| it.hash).filter(|&it| seen.insert(it)));
                }
                None => {}
            }
        }
        Ok(shaders)
    }

    /// Creates an object that a pipeline refers to, or finds it in the pool.
    pub(crate) fn get_shared(&self, reference: Reference) -> Result<SharedObject<'a>, ObjectError> {
        self.get(reference, Libraries::Compiled, 0).map(SharedObject)
    }

    /// Reads an object from the cache. If it is absent, the snapshot is refreshed, since the object
    /// may have been added after this worker started.
    pub(crate) fn read(&self, hash: Hash) -> Result<Option<Object>, ObjectError> {
        if let Some(object) = self.snapshot.object(hash)? {
            return Ok(Some(object));
        }
        self.snapshot.refresh()?;
        Ok(self.snapshot.object(hash)?)
    }

    fn check(
        &self,
        hash: Hash,
        object: Object,
        libraries: Libraries,
        depth: usize,
    ) -> Result<Prepared<'_, 'a>, ObjectError> {
        let uses = self.make_all(
            object.references().map_err(ObjectError::invalid)?,
            libraries,
            depth + 1,
        )?;
        let warning = match &self.shaders {
            Some(shaders) if object.kind == Kind::Shader => {
                shaders.validate(hash, &object.bytes)?.map(Arc::from)
            }
            _ => uses.values().find_map(|used| used.warning.clone()),
        };
        let facts_of = |reference| uses.get(&reference)?.facts.clone();
        let check = || self.pool.device.support.check(&object, &facts_of);
        let facts = self.checks_support.then(check).transpose()?;
        Ok(Prepared {
            pool: &self.pool,
            snapshot: self.snapshot,
            hash,
            object,
            uses,
            facts,
            warning,
        })
    }

    /// Creates every object in `references`. It goes on past a missing shader, so that the error
    /// can name all the missing ones.
    fn make_all(
        &self,
        references: Vec<Reference>,
        libraries: Libraries,
        depth: usize,
    ) -> Result<BTreeMap<Reference, Arc<LiveObject<'a>>>, ObjectError> {
        let (mut made, mut missing) = (BTreeMap::new(), BTreeSet::new());
        for reference in references {
            match self.get(reference, libraries, depth) {
                Ok(object) if object.kind == reference.kind => drop(made.insert(reference, object)),
                Ok(_) => return Err(missing_object_error(reference)),
                Err(ObjectError::MissingShaders(shaders)) => missing.extend(shaders),
                Err(error) => return Err(error),
            }
        }
        if missing.is_empty() { Ok(made) } else { Err(ObjectError::MissingShaders(missing)) }
    }

    fn get(&self, reference: Reference, libraries: Libraries, depth: usize) -> Attempt<'a> {
        if depth > MAX_DEPTH {
            return Err(ObjectError::invalid(format!("its libraries nest over {MAX_DEPTH} deep")));
        }
        let libraries = if reference.kind.is_pipeline() { libraries } else { Libraries::Compiled };
        let key = match libraries {
            Libraries::Compiled => reference.hash,
            Libraries::OnlyChecked => Hash::of_value(&("only checked", reference.hash)),
        };
        self.pool.get_or_create(key, || self.make(reference, libraries, depth))
    }

    fn make(&self, reference: Reference, libraries: Libraries, depth: usize) -> Attempt<'a> {
        let hash = reference.hash;
        let object = self.read(hash)?.ok_or_else(|| match reference.kind {
            Kind::Shader => ObjectError::MissingShaders([hash].into()),
            _ => missing_object_error(reference),
        })?;
        let prepared = self.check(hash, object, libraries, depth)?;
        if libraries == Libraries::OnlyChecked {
            return Ok(Arc::new(prepared.without_creating()));
        }
        let made = prepared.create()?;
        if let Some(shaders) = &self.shaders {
            shaders.record_identifier(hash, &made.handle)?;
        }
        Ok(Arc::new(made))
    }
}

/// Whether creating the pipeline compiles any code. That is assumed of an unreadable recipe.
fn compiles_code(pipeline: &Object) -> bool {
    let (Ok(references), Ok(flags)) = (pipeline.references(), pipeline.flags()) else {
        return true;
    };
    let has_shaders = references.iter().any(|it| it.kind == Kind::Shader);
    let has_libraries = references.iter().any(|it| it.kind.is_pipeline());
    vkwarm_driver::compiles_code(pipeline.kind, flags, has_shaders, has_libraries)
}

fn missing_object_error(Reference { kind, hash }: Reference) -> ObjectError {
    ObjectError::invalid(format!("a part of it is missing: {kind:?} {hash}"))
}
