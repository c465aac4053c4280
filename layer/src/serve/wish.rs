//! One pipeline that the program wants: what it is beforehand, and what became of it after.
#![allow(unsafe_code)]

use std::{ffi::c_void, sync::Arc};

use bumpalo::Bump;
use vkwarm_cache_format::Outcome;
use vkwarm_driver::CreateInfo;
use vkwarm_recipe::{Hash, Kind, capture, vk::pipeline_create as flag};

use super::{haste::Haste, policy::Shape};
use crate::{
    quick::rules::{self, Candidate},
    scribe::{Creation, Event, Explainer, Fate, Pool, tally},
    watch::{Recipe, Samplers, Watcher},
};

pub struct Wish {
    kind: Kind,
    /// The flags in force.
    pub flags: u64,
    recipe: Result<Recipe, Arc<str>>,
    /// The identity to look up, or why there is none.
    pub lookup: Result<Hash, Arc<str>>,
    pub haste: Haste,
    /// Whether creating it would cost compile time. One with no recipe is taken to.
    compiles: bool,
}

impl Wish {
    /// # Safety
    /// `info` is a valid create-info for `kind`.
    pub unsafe fn of(
        watcher: &Watcher,
        kind: Kind,
        info: *const c_void,
        has_allocator: bool,
    ) -> Self {
        // SAFETY: the caller vouches for `info`.
        let flags = unsafe { capture::pipeline_flags(info) };
        let has_cache = watcher.session.cache.is_some();
        let no_cache = || Arc::from("no cache is set");
        // With no cache only libraries matter, since a link may need them once there is one.
        let is_wanted = has_cache || flags & flag::LIBRARY_KHR != 0;
        let recipe = match is_wanted {
            // SAFETY: as above.
            true => unsafe { watcher.recipe(kind, info) },
            false => Err(no_cache()),
        };
        let shape = |&Recipe { has_shaders, has_libraries, samplers, .. }: &Recipe| Shape {
            kind,
            flags,
            has_shaders,
            has_libraries,
            samplers,
        };
        let compiles = recipe.as_ref().map_or(true, |recipe| shape(recipe).compiles());
        let lookup = recipe.as_ref().map_err(Arc::clone).and_then(|recipe| {
            match watcher.device.policy.pass_reason(shape(recipe)) {
                Some(reason) => Err(reason.into()),
                None => has_cache.then_some(recipe.known.hash).ok_or_else(no_cache),
            }
        });
        let haste = match (&watcher.device.quick_first, &recipe) {
            (Some(Err(skip)), _) => Haste::Skipped(skip),
            (Some(Ok(_)), &Ok(Recipe { has_libraries, samplers, is_whole, .. }))
                if lookup.is_ok() =>
            {
                let has_samplers = samplers != Samplers::None;
                let it =
                    Candidate { kind, flags, has_libraries, has_samplers, has_allocator, is_whole };
                rules::of_pipeline(it).map_or_else(Haste::Skipped, |()| Haste::Possible)
            }
            _ => Haste::Off,
        };
        Self { kind, flags, recipe, lookup, haste, compiles }
    }

    /// Its create-info as its recipe has it, built in `arena`.
    ///
    /// # Safety
    /// The program's own create-info outlives the result.
    pub unsafe fn normalised(&self, arena: &Bump) -> Option<CreateInfo> {
        let Recipe { object, bindings, .. } = self.recipe.as_ref().ok()?;
        // The program may yet name it as the base of a derivative.
        let kept_flags = self.flags & flag::ALLOW_DERIVATIVES;
        // SAFETY: the caller's promise. A recipe of a valid create-info is valid.
        unsafe { CreateInfo::new(bindings.create_info(object, kept_flags, arena)?) }
    }

    /// The bytes of its recording.
    pub fn size(&self) -> usize {
        self.recipe.as_ref().map_or(0, |recipe| recipe.object.bytes.len())
    }

    pub fn identity(&self) -> Option<Hash> {
        self.recipe.as_ref().ok().map(|recipe| recipe.known.hash)
    }

    pub fn is_library(&self) -> bool {
        self.flags & flag::LIBRARY_KHR != 0
    }

    /// Whether the cache lists a result for it. A damaged one counts, so that it is withdrawn.
    pub fn has_result(&self, watcher: &Watcher) -> bool {
        let (Ok(identity), Some(cache)) = (&self.lookup, watcher.session.snapshot()) else {
            return false;
        };
        matches!(
            cache.outcome(watcher.device.variant, *identity),
            Ok(Some(Outcome::Compiled)) | Err(_)
        )
    }

    /// Its fate if the driver creates it with no help.
    pub fn unserved(&self) -> Fate {
        self.lookup
            .as_ref()
            .map_or_else(|reason| Fate::Passed(Arc::clone(reason)), |_| Fate::Missed)
    }

    /// Tracks, counts and records it. `handle` is 0 where the program has none.
    pub fn settle(self, watcher: &Watcher, handle: u64, fate: Fate, nanos: u64) {
        let Watcher { device, session, .. } = watcher;
        let (kind, identity, is_library) = (self.kind, self.identity(), self.is_library());
        if is_library && handle != 0 {
            let tracked = self.recipe.as_ref().map(Recipe::seen).map_err(Arc::clone);
            device.tracker.insert(kind, handle, tracked);
        }
        let is_recorded = device.records && fate != Fate::Failed;
        if let Err(reason) = &self.recipe
            && is_recorded
            && session.cache.is_some()
            && fate != Fate::CompileRequired
        {
            device.inbox.count(|counts| tally::add(&mut counts.drops, reason, 1));
        }
        let bytes = self.recipe.ok().filter(|_| is_recorded).map(|it| it.object.bytes);
        let (quick, charge) = match self.haste {
            Haste::Off => (None, None),
            // Only a miss of this sort is never tried.
            Haste::Possible => (Some(Err("its result was rejected")), None),
            Haste::Skipped(skip) => (Some(Err(skip)), None),
            Haste::Taken(charge) => (Some(Ok(())), Some(charge)),
        };
        let compiles = self.compiles;
        let creation =
            Creation { kind, identity, is_library, compiles, handle, fate, quick, nanos };
        match charge.or_else(|| watcher.reserve(Pool::Other, bytes.as_ref().map_or(0, Vec::len))) {
            Some(charge) => device.inbox.post(Event::Pipeline(creation, bytes), Some(charge)),
            // The scribe is behind, and the counts must still add up.
            None => {
                let mut explainer = Explainer::new(device.variant);
                let counts =
                    tally::of(&creation, &device.described, explainer.look_at(session.snapshot()));
                device.inbox.count(|sum| sum.add(&counts));
                bytes.inspect(|_| device.inbox.count_drop());
            }
        }
    }
}
