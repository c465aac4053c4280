//! Turning a create-info into canonical bytes, and queueing new objects for the recorder thread.
#![allow(unsafe_code)]

use std::{cell::Cell, ffi::c_void, sync::Arc};

use ash::vk;
use vkwarm_recipe::{
    Binding, Hash, Kind, Known, Object, Reference,
    capture::{Capture, Resolver},
};

use super::bindings::Bindings;
use crate::{
    device::Device,
    handle_tracker::{Samplers, Tracked, TrackedObject},
    recorder::{Event, QueueBudget, Reservation},
    session::Session,
};

thread_local! {
    /// The buffers that this thread reuses from one capture to the next.
    static CAPTURE: Cell<Option<Box<Capture>>> = const { Cell::new(None) };
}

/// A create-info that was captured.
pub struct Recipe {
    pub known: Known,
    pub object: Object,
    pub bindings: Bindings,
    /// Whether it has shader stages of its own.
    pub has_shaders: bool,
    /// Whether it links libraries.
    pub has_libraries: bool,
    pub samplers: Samplers,
    /// Whether every object that it refers to is known to have been queued for the recorder thread.
    pub references_are_queued: bool,
}

impl Recipe {
    pub fn tracked(&self) -> TrackedObject {
        TrackedObject { known: self.known, samplers: self.samplers }
    }
}

/// Captures the create-infos of one Vulkan call, all in the same session.
pub struct Capturer<'a> {
    pub device: &'a Device,
    pub session: Arc<Session>,
    /// Whether to wait when the recorder's queue is full. That is right for pipelines that an
    /// engine hands over; otherwise the recording is dropped.
    pub waits_for_room: bool,
}

impl<'a> Capturer<'a> {
    pub fn new(device: &'a Device) -> Self {
        Self { device, session: device.session(), waits_for_room: false }
    }

    /// Reserves room in the recorder's queue for an event that owns `size` bytes.
    pub fn reserve(&self, budget: QueueBudget, size: usize) -> Option<Reservation> {
        loop {
            let reservation = budget.reserve(size);
            if reservation.is_some() || !self.waits_for_room || self.device.queue.drain().is_none()
            {
                return reservation;
            }
        }
    }

    /// Queues an event for the recorder thread and returns `true`, or counts a drop if there is no
    /// room.
    pub fn queue_if_room(
        &self,
        budget: QueueBudget,
        size: usize,
        event: impl FnOnce() -> Event,
    ) -> bool {
        let reservation = self.reserve(budget, size);
        let admitted = reservation.is_some();
        match reservation {
            Some(reservation) => self.device.queue.post(event(), Some(reservation)),
            None => self.device.queue.count_drop(),
        }
        admitted
    }

    /// Records a shader and returns its hash. The code is copied only if it has not been queued
    /// before and the cache lacks it.
    pub fn shader(&self, code: &[u8]) -> Hash {
        let hash = Hash::of(code);
        if self.device.records && !self.session.queued_objects.contains(hash) {
            let stored = self.session.snapshot().and_then(|it| it.has_object(hash).ok());
            if stored != Some(true) {
                self.queue_object(Reference { kind: Kind::Shader, hash }, code);
            } else if self.queue_if_room(QueueBudget::Other, 0, || Event::StoredShader(hash)) {
                self.session.queued_objects.insert(hash);
            }
        }
        hash
    }

    fn queue_object(&self, Reference { kind, hash }: Reference, bytes: &[u8]) {
        let budget = if kind == Kind::Shader { QueueBudget::Code } else { QueueBudget::Other };
        let event = || Event::Object(hash, Object { kind, bytes: bytes.to_vec() });
        if self.queue_if_room(budget, bytes.len(), event) {
            self.session.queued_objects.insert(hash);
        }
    }

    /// Notes the identifier that the driver gave for a shader.
    pub fn identifier(&self, identifier: &[u8], shader: Hash) {
        let Device { tracker, algorithm, records, .. } = self.device;
        if tracker.identify(identifier, shader) && *records {
            let (algorithm, identifier) = (*algorithm, identifier.to_vec());
            self.queue_if_room(QueueBudget::Other, identifier.len(), || Event::Identifier {
                algorithm,
                identifier,
                shader,
            });
        }
    }

    /// Captures and records an object that pipelines refer to, such as a layout or a render pass.
    ///
    /// # Safety
    /// `info` is a valid create-info for `kind`, which is neither a shader nor a pipeline.
    pub unsafe fn object(&self, kind: Kind, info: *const c_void) -> Tracked {
        // SAFETY: the caller vouches for `info`.
        let mut recipe = unsafe { self.recipe(kind, info) }?;
        if kind == Kind::Sampler {
            // SAFETY: as above.
            recipe.samplers = samplers_of(unsafe { &*info.cast() });
        }
        let hash = recipe.known.hash;
        if self.device.records && !self.session.queued_objects.contains(hash) {
            self.queue_object(Reference { kind, hash }, &recipe.object.bytes);
        }
        Ok(recipe.tracked())
    }

    /// Captures a create-info, or says why it cannot be recorded.
    ///
    /// # Safety
    /// `info` is a valid create-info for `kind`.
    pub unsafe fn recipe(&self, kind: Kind, info: *const c_void) -> Result<Recipe, Arc<str>> {
        // A thread that is ending has lost its thread-local buffers, and gets new ones.
        let mut capture = CAPTURE.try_with(Cell::take).ok().flatten().unwrap_or_default();
        let (samplers, bindings) = (Samplers::None, Bindings::default());
        let mut resolver = HandleResolver { capturer: self, failure: None, samplers, bindings };
        // SAFETY: the caller vouches for `info`.
        let captured = unsafe { capture.run(kind, info, &mut resolver) };
        resolver.bindings.sort();
        let recipe = match captured {
            Ok(captured) => Ok(Recipe {
                known: captured.known,
                object: Object { kind, bytes: captured.bytes.to_vec() },
                bindings: resolver.bindings,
                has_shaders: captured.references.iter().any(|it| it.kind == Kind::Shader),
                has_libraries: captured.references.iter().any(|it| it.kind.is_pipeline()),
                samplers: resolver.samplers,
                references_are_queued: captured
                    .references
                    .iter()
                    .all(|it| self.session.queued_objects.contains(it.hash)),
            }),
            Err(error) => Err(resolver.failure.unwrap_or_else(|| error.to_string().into())),
        };
        let _ = CAPTURE.try_with(|kept| kept.set(Some(capture)));
        recipe
    }
}

fn samplers_of(sampler: &vk::SamplerCreateInfo) -> Samplers {
    let modes = [sampler.address_mode_u, sampler.address_mode_v, sampler.address_mode_w];
    let custom = [vk::BorderColor::FLOAT_CUSTOM_EXT, vk::BorderColor::INT_CUSTOM_EXT];
    let has_border = modes.contains(&vk::SamplerAddressMode::CLAMP_TO_BORDER);
    match has_border && custom.contains(&sampler.border_color) {
        true => Samplers::CustomBorder,
        false => Samplers::Plain,
    }
}

/// Resolves one create-info's handles, code and identifiers to hashes, and notes how each was
/// given.
struct HandleResolver<'a> {
    capturer: &'a Capturer<'a>,
    /// Why an object that the create-info refers to cannot be recorded.
    failure: Option<Arc<str>>,
    samplers: Samplers,
    bindings: Bindings,
}

impl Resolver for HandleResolver<'_> {
    fn handle(&mut self, kind: Kind, handle: u64) -> Option<Known> {
        let tracked = self.capturer.device.tracker.get(kind, handle);
        let tracked = tracked.unwrap_or_else(|| Err("unknown handle".into()));
        let seen = tracked.map_err(|failure| self.failure = Some(failure)).ok()?;
        self.samplers = self.samplers.max(seen.samplers);
        self.bindings.add(seen.known.hash, Binding::Handle(handle));
        Some(seen.known)
    }

    fn code(&mut self, code: &[u8]) -> Hash {
        let shader = self.capturer.shader(code);
        self.bindings.add(shader, Binding::Code(code));
        shader
    }

    fn identifier(&mut self, identifier: &[u8]) -> Option<Hash> {
        let Capturer { device, session, .. } = self.capturer;
        let stored =
            || session.snapshot()?.shader_by_identifier(device.algorithm, identifier).ok()?;
        let stored = || session.find_or_refresh(|| stored().ok_or(())).ok();
        let shader = device.tracker.shader_by_identifier(identifier).or_else(stored);
        if shader.is_none() {
            device.queue.count(|counts| counts.unknown_identifiers += 1);
            self.failure = Some("unknown module identifier".into());
        }
        shader.inspect(|&shader| self.bindings.add(shader, Binding::Identifier(identifier)))
    }
}
