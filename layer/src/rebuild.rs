//! Creating a pipeline from its recipe and result, on a thread of the layer. The program's shader
//! modules, layout and render pass may be gone or not made yet, so the pipeline gets its own: Vulkan
//! treats objects that are defined identically as compatible.
#![allow(unsafe_code)]

use std::{
    collections::hash_map::Entry,
    ffi::c_void,
    io::Cursor,
    ptr,
    sync::{Arc, Weak},
};

use ash::vk::{self, Handle};
use bumpalo::Bump;
use foldhash::HashMap;
use vkwarm_cache_format::{Compiled, Snapshot};
use vkwarm_driver::{CreateInfo, Fit, Pipelines};
use vkwarm_recipe::{Hash, Kind, Object, Reference, materialise, vk::pipeline_create as flag};

type Create =
    unsafe extern "system" fn(vk::Device, *const c_void, *const c_void, *mut u64) -> vk::Result;
type Destroy = unsafe extern "system" fn(vk::Device, u64, *const c_void);

/// How to create and destroy objects of one kind.
pub struct ObjectFunctions {
    pub kind: Kind,
    pub create: Create,
    pub destroy: Destroy,
}

/// A device, and the next layer's functions for it.
pub struct DeviceFunctions {
    pub device: vk::Device,
    pub bind: vk::PFN_vkCmdBindPipeline,
    pub destroy_pipeline: Destroy,
    pub object_functions: Vec<ObjectFunctions>,
}

/// An object that the layer created on the program's device. It must be dropped before the device
/// is destroyed.
pub struct OwnedObject {
    device: vk::Device,
    handle: u64,
    destroy: Destroy,
    /// The layouts and render passes that must outlive this object.
    _uses: Vec<Arc<OwnedObject>>,
}

impl Drop for OwnedObject {
    fn drop(&mut self) {
        // SAFETY: it was made with no allocator, and is in use no longer than the program's own.
        unsafe { (self.destroy)(self.device, self.handle, ptr::null()) };
    }
}

impl OwnedObject {
    pub fn device(&self) -> vk::Device {
        self.device
    }

    pub fn raw(&self) -> u64 {
        self.handle
    }
}

/// The recipe, objects and result that a pipeline is made from. They are read beforehand, so
/// that loading reads no file.
pub struct PipelineInputs {
    identity: Hash,
    objects: HashMap<Hash, Object>,
    compiled: Compiled,
}

impl PipelineInputs {
    pub fn read(cache: &Snapshot, variant: Hash, identity: Hash) -> Option<Self> {
        let mut inputs =
            Self { identity, objects: HashMap::default(), compiled: Compiled::default() };
        cache.result(variant, identity, &mut inputs.compiled).ok().filter(|&found| found)?;
        let mut wanted = vec![identity];
        while let Some(hash) = wanted.pop() {
            if let Entry::Vacant(place) = inputs.objects.entry(hash) {
                // The hash shows that this is what the program itself gave the driver, so it is
                // valid.
                let object = cache.object(hash).ok()?.filter(|object| object.hash() == hash)?;
                wanted.extend(object.references().ok()?.iter().map(|it| it.hash));
                place.insert(object);
            }
        }
        Some(inputs)
    }

    pub fn recipe(&self) -> Option<&Object> {
        self.objects.get(&self.identity)
    }

    /// Whether the pipeline refers, at any depth, to another object whose kind is `wanted`.
    pub fn refers_to(&self, wanted: impl Fn(Kind) -> bool) -> bool {
        self.objects.iter().any(|(&hash, object)| hash != self.identity && wanted(object.kind))
    }

    pub fn compiled(&self) -> &Compiled {
        &self.compiled
    }
}

/// Creates the pipelines of one device, and the objects that they refer to.
pub struct Rebuilder {
    functions: DeviceFunctions,
    pipelines: Arc<Pipelines>,
    /// The layouts and render passes that the pipelines share, by hash.
    shared: HashMap<Hash, Weak<OwnedObject>>,
}

impl Rebuilder {
    pub fn new(functions: DeviceFunctions, pipelines: Arc<Pipelines>) -> Self {
        Self { functions, pipelines, shared: HashMap::default() }
    }

    /// Forgets the shared objects that were destroyed with the last pipeline that used them.
    pub fn forget_destroyed(&mut self) {
        self.shared.retain(|_, object| object.strong_count() > 0);
    }

    /// Creates a pipeline from its stored result, without compiling.
    ///
    /// # Safety
    /// The device is live. `inputs` is for its variant, and for a pipeline that the program has
    /// created on such a device.
    pub unsafe fn load(&mut self, inputs: &PipelineInputs) -> Option<OwnedObject> {
        let destroy = self.functions.destroy_pipeline;
        let pipelines = Arc::clone(&self.pipelines);
        // SAFETY: the caller vouches for the inputs, whose result the cache has checked.
        unsafe {
            self.build(inputs, inputs.recipe()?, destroy, |info| {
                let info = CreateInfo::new(info)?;
                pipelines
                    .fit(info, &inputs.compiled)
                    .ok()
                    .filter(|fit| matches!(fit, Fit::Same))?;
                let loaded = pipelines.load(info, &inputs.compiled, ptr::null());
                Some(loaded.ok()?.pipeline.as_raw())
            })
        }
    }

    /// Whether the driver can create the pipeline from its own cache.
    ///
    /// # Safety
    /// As for [`load`](Self::load). The device has `pipelineCreationCacheControl`.
    pub unsafe fn is_in_driver_cache(&mut self, inputs: &PipelineInputs) -> bool {
        let (destroy, pipelines) = (self.functions.destroy_pipeline, Arc::clone(&self.pipelines));
        // SAFETY: the caller vouches for the inputs.
        let ask = |info| unsafe {
            let forbid = flag::FAIL_ON_PIPELINE_COMPILE_REQUIRED;
            let found = pipelines.create(
                CreateInfo::new(info)?,
                vk::PipelineCache::null(),
                forbid,
                ptr::null(),
            );
            Some(found.ok()?.as_raw())
        };
        // SAFETY: as above.
        inputs
            .recipe()
            .and_then(|recipe| unsafe { self.build(inputs, recipe, destroy, ask) })
            .is_some()
    }

    /// Creates an object that a pipeline refers to, or finds it among the shared ones.
    ///
    /// # Safety
    /// As for [`load`](Self::load).
    unsafe fn object(
        &mut self,
        inputs: &PipelineInputs,
        wanted: Reference,
    ) -> Option<Arc<OwnedObject>> {
        if let Some(object) = self.shared.get(&wanted.hash).and_then(Weak::upgrade) {
            return Some(object);
        }
        let (device, object) = (self.functions.device, inputs.objects.get(&wanted.hash)?);
        let of_kind =
            self.functions.object_functions.iter().find(|of_kind| of_kind.kind == object.kind)?;
        let ObjectFunctions { create, destroy, .. } = *of_kind;
        let create = |info: *const c_void| {
            let mut handle = 0;
            // SAFETY: it is a valid create-info of the kind that the function creates.
            unsafe { create(device, info, ptr::null(), &mut handle) }.result().ok().map(|()| handle)
        };
        if object.kind == Kind::Shader {
            let words = ash::util::read_spv(&mut Cursor::new(&object.bytes)).ok()?;
            let info = vk::ShaderModuleCreateInfo::default().code(&words);
            let handle = create((&raw const info).cast())?;
            return Some(Arc::new(OwnedObject { device, handle, destroy, _uses: Vec::new() }));
        }
        // SAFETY: the caller's promise.
        let made = Arc::new(unsafe { self.build(inputs, object, destroy, create) }?);
        self.shared.insert(wanted.hash, Arc::downgrade(&made));
        Some(made)
    }

    /// Makes what `object` refers to, and has `create` turn its create-info into a handle.
    ///
    /// # Safety
    /// As for [`load`](Self::load).
    unsafe fn build(
        &mut self,
        inputs: &PipelineInputs,
        object: &Object,
        destroy: Destroy,
        create: impl FnOnce(*const c_void) -> Option<u64>,
    ) -> Option<OwnedObject> {
        let mut uses = HashMap::default();
        for reference in object.references().ok()? {
            // SAFETY: the caller's promise.
            uses.insert(reference, unsafe { self.object(inputs, reference) }?);
        }
        let arena = Bump::new();
        let info = materialise(object, &arena, |it| Some(uses.get(&it)?.handle)).ok()?;
        let handle = create(info.as_ptr())?;
        uses.retain(|reference, _| reference.kind != Kind::Shader);
        let device = self.functions.device;
        Some(OwnedObject { device, handle, destroy, _uses: uses.into_values().collect() })
    }
}
