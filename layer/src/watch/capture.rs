//! Turning a create-info into canonical bytes, and telling the scribe of what it has not had.
#![allow(unsafe_code)]

use std::{cell::Cell, ffi::c_void, sync::Arc};

use ash::vk;
use vkwarm_recipe::{
    Binding, Hash, Kind, Known, Object, Reference,
    capture::{Capture, Resolver},
};

use super::tracker::{Seen, Tracked};
use super::{Samplers, bindings::Bindings};
use crate::{
    device::Device,
    scribe::{Charge, Event, Pool},
    session::Session,
};

thread_local! {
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
    /// Whether the scribe is known to have had all that it refers to.
    pub is_whole: bool,
}

impl Recipe {
    pub fn seen(&self) -> Seen {
        Seen { known: self.known, samplers: self.samplers }
    }
}

/// Looks at create-infos for one call of the program's.
pub struct Watcher<'a> {
    pub device: &'a Device,
    pub session: Arc<Session>,
    /// Whether to wait for room in the queue, as an engine that hands work over wants.
    pub patient: bool,
}

impl<'a> Watcher<'a> {
    pub fn new(device: &'a Device) -> Self {
        Self { device, session: device.session(), patient: false }
    }

    /// Room in the scribe's queue for `size` more bytes.
    pub fn reserve(&self, pool: Pool, size: usize) -> Option<Charge> {
        loop {
            let charge = pool.reserve(size);
            if charge.is_some() || !self.patient || self.device.inbox.drain().is_none() {
                return charge;
            }
        }
    }

    /// Sends the scribe something that it can do without, if there is room for it.
    pub fn offer(&self, pool: Pool, size: usize, event: impl FnOnce() -> Event) -> bool {
        let charge = self.reserve(pool, size);
        let admitted = charge.is_some();
        match charge {
            Some(charge) => self.device.inbox.post(event(), Some(charge)),
            None => self.device.inbox.count_drop(),
        }
        admitted
    }

    /// The hash of a shader. Its code is copied only if neither the scribe nor the cache has it.
    pub fn shader(&self, code: &[u8]) -> Hash {
        let hash = Hash::of(code);
        if self.device.records && !self.session.told.contains(hash) {
            let stored = self.session.snapshot().and_then(|it| it.has_object(hash).ok());
            if stored != Some(true) {
                self.tell(Reference { kind: Kind::Shader, hash }, code);
            } else if self.offer(Pool::Other, 0, || Event::StoredShader(hash)) {
                self.session.told.insert(hash);
            }
        }
        hash
    }

    fn tell(&self, Reference { kind, hash }: Reference, bytes: &[u8]) {
        let pool = if kind == Kind::Shader { Pool::Code } else { Pool::Other };
        let event = || Event::Object(hash, Object { kind, bytes: bytes.to_vec() });
        if self.offer(pool, bytes.len(), event) {
            self.session.told.insert(hash);
        }
    }

    /// Notes the identifier that the driver gave for a shader.
    pub fn identifier(&self, identifier: &[u8], shader: Hash) {
        let Device { tracker, algorithm, records, .. } = self.device;
        if tracker.identify(identifier, shader) && *records {
            let (algorithm, identifier) = (*algorithm, identifier.to_vec());
            self.offer(Pool::Other, identifier.len(), || Event::Identifier {
                algorithm,
                identifier,
                shader,
            });
        }
    }

    /// Captures something that pipelines refer to.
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
        if self.device.records && !self.session.told.contains(hash) {
            self.tell(Reference { kind, hash }, &recipe.object.bytes);
        }
        Ok(recipe.seen())
    }

    /// Captures a create-info, or says why it cannot be recorded.
    ///
    /// # Safety
    /// `info` is a valid create-info for `kind`.
    pub unsafe fn recipe(&self, kind: Kind, info: *const c_void) -> Result<Recipe, Arc<str>> {
        // A thread that is ending has no buffer of its own any more.
        let mut capture = CAPTURE.try_with(Cell::take).ok().flatten().unwrap_or_default();
        let (samplers, bindings) = (Samplers::None, Bindings::default());
        let mut names = Names { watcher: self, trouble: None, samplers, bindings };
        // SAFETY: the caller vouches for `info`.
        let captured = unsafe { capture.run(kind, info, &mut names) };
        names.bindings.sort();
        let recipe = match captured {
            Ok(captured) => Ok(Recipe {
                known: captured.known,
                object: Object { kind, bytes: captured.bytes.to_vec() },
                bindings: names.bindings,
                has_shaders: captured.references.iter().any(|it| it.kind == Kind::Shader),
                has_libraries: captured.references.iter().any(|it| it.kind.is_pipeline()),
                samplers: names.samplers,
                is_whole: captured.references.iter().all(|it| self.session.told.contains(it.hash)),
            }),
            Err(error) => Err(names.trouble.unwrap_or_else(|| error.to_string().into())),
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

/// Resolves one create-info's handles, and notes what it meets.
struct Names<'a> {
    watcher: &'a Watcher<'a>,
    /// Why something that it refers to cannot be recorded.
    trouble: Option<Arc<str>>,
    samplers: Samplers,
    bindings: Bindings,
}

impl Resolver for Names<'_> {
    fn handle(&mut self, kind: Kind, handle: u64) -> Option<Known> {
        let tracked = self.watcher.device.tracker.get(kind, handle);
        let tracked = tracked.unwrap_or_else(|| Err("unknown handle".into()));
        let seen = tracked.map_err(|trouble| self.trouble = Some(trouble)).ok()?;
        self.samplers = self.samplers.max(seen.samplers);
        self.bindings.add(seen.known.hash, Binding::Handle(handle));
        Some(seen.known)
    }

    fn code(&mut self, code: &[u8]) -> Hash {
        let shader = self.watcher.shader(code);
        self.bindings.add(shader, Binding::Code(code));
        shader
    }

    fn identifier(&mut self, identifier: &[u8]) -> Option<Hash> {
        let Watcher { device, session, .. } = self.watcher;
        let stored =
            || session.snapshot()?.shader_by_identifier(device.algorithm, identifier).ok()?;
        let stored = || session.insist(|| stored().ok_or(())).ok();
        let shader = device.tracker.shader_by_identifier(identifier).or_else(stored);
        if shader.is_none() {
            device.inbox.count(|counts| counts.unknown_identifiers += 1);
            self.trouble = Some("unknown module identifier".into());
        }
        shader.inspect(|&shader| self.bindings.add(shader, Binding::Identifier(identifier)))
    }
}
