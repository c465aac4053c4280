//! Creating a replacement from its recipe and result. The program may have destroyed the shader
//! modules, layout and render pass long ago, so the replacement gets its own: Vulkan treats objects
//! that are defined identically as compatible.
#![allow(unsafe_code)]

use std::{
    collections::hash_map::Entry,
    ffi::{CString, c_void},
    io::Cursor,
    ptr,
    sync::{Arc, Weak},
};

use ash::vk::{self, Handle};
use bumpalo::Bump;
use foldhash::HashMap;
use vkwarm_cache_format::{Compiled, Snapshot};
use vkwarm_driver::{CreateInfo, Fit, Pipelines};
use vkwarm_recipe::{Hash, Kind, Object, Reference, materialise};

use super::replacements::Replacement;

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

/// A debug name, with the next layer's function that sets it.
pub struct DebugName {
    pub name: CString,
    pub set: vk::PFN_vkSetDebugUtilsObjectNameEXT,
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

impl Replacement<DebugName> for OwnedObject {
    fn handle(&self) -> u64 {
        self.handle
    }

    fn set_name(&self, debug_name: &DebugName) {
        let info = vk::DebugUtilsObjectNameInfoEXT::default().object_name(&debug_name.name);
        let info = info.object_handle(vk::Pipeline::from_raw(self.handle));
        // SAFETY: the program has called this function on this device, and the pipeline is live.
        let _ = unsafe { (debug_name.set)(self.device, &info) };
    }
}

/// The recipe, objects and result that a replacement is made from. They are read beforehand, so
/// that loading reads no file.
pub struct ReplacementInputs {
    identity: Hash,
    objects: HashMap<Hash, Object>,
    compiled: Compiled,
}

impl ReplacementInputs {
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
}

/// Creates the replacements of one device, and the objects that they refer to.
pub struct Rebuilder {
    functions: DeviceFunctions,
    pipelines: Arc<Pipelines>,
    /// The layouts and render passes that replacements share, by hash.
    shared: HashMap<Hash, Weak<OwnedObject>>,
}

impl Rebuilder {
    pub fn new(functions: DeviceFunctions, pipelines: Arc<Pipelines>) -> Self {
        Self { functions, pipelines, shared: HashMap::default() }
    }

    /// Forgets the shared objects that were destroyed with the last replacement that used them.
    pub fn forget_destroyed(&mut self) {
        self.shared.retain(|_, object| object.strong_count() > 0);
    }

    /// Creates a replacement from its stored result, without compiling.
    ///
    /// # Safety
    /// The device is live. `inputs` is for its variant, and for a pipeline that it has created.
    pub unsafe fn load(&mut self, inputs: &ReplacementInputs) -> Option<OwnedObject> {
        let destroy = self.functions.destroy_pipeline;
        let pipelines = Arc::clone(&self.pipelines);
        // SAFETY: the caller vouches for the inputs, whose result the cache has checked.
        unsafe {
            self.build(inputs, inputs.objects.get(&inputs.identity)?, destroy, |info| {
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

    /// Creates an object that a replacement refers to, or finds it among the shared ones.
    ///
    /// # Safety
    /// As for [`load`](Self::load).
    unsafe fn object(
        &mut self,
        inputs: &ReplacementInputs,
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
        inputs: &ReplacementInputs,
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
