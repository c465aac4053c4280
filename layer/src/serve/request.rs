//! One pipeline that the program asks for: capturing it before it is created, and counting and
//! recording it afterwards.
#![allow(unsafe_code)]

use std::{ffi::c_void, sync::Arc};

use bumpalo::Bump;
use vkwarm_cache_format::Outcome;
use vkwarm_driver::CreateInfo;
use vkwarm_recipe::{Hash, Kind, capture, tree::Node, vk::pipeline_create as flag};

use crate::{
    capture::{Capturer, Recipe},
    clock::Span,
    handle_tracker::Samplers,
    quick_first::rules::{self, Candidate},
    recorder::{Event, QueueBudget, Reservation},
    report::{Creation, CreationStatus, MissExplainer, SkipReason, counting},
    serve_policy::PipelineTraits,
};

/// What quick-first does with a pipeline if it misses.
pub enum QuickFirstPlan {
    /// Quick-first is off, or the pipeline is not looked up.
    Off,
    /// The pipeline may be created unoptimised.
    Possible,
    /// The pipeline is compiled as usual, for this reason.
    Skipped(SkipReason),
    /// The pipeline was created unoptimised. The reservation ensures that its recording is not
    /// dropped.
    Taken(Reservation),
}

pub struct PipelineRequest {
    kind: Kind,
    /// The pipeline's creation flags, from `VkPipelineCreateFlags2CreateInfo` if it has that. Shader
    /// objects have none.
    pub flags: u64,
    /// The captured create-info, or why it cannot be recorded.
    recipe: Result<Recipe, Arc<str>>,
    /// The identity to look up in the cache, or why the pipeline passes through.
    pub lookup: Result<Hash, Arc<str>>,
    pub quick_first: QuickFirstPlan,
    /// Whether creating it would cost compile time. That is assumed of a pipeline with no recipe.
    compiles: bool,
}

impl PipelineRequest {
    /// # Safety
    /// `info` is a valid create-info for `kind`.
    pub unsafe fn of(
        capturer: &Capturer,
        kind: Kind,
        info: *const c_void,
        has_allocator: bool,
    ) -> Self {
        let flags = match kind.is_vk_pipeline() {
            // SAFETY: the caller vouches for `info`.
            true => unsafe { capture::pipeline_flags(info) },
            false => 0,
        };
        let has_cache = capturer.session.cache.is_some();
        let no_cache = || Arc::from("no cache is set");
        // With no cache only libraries matter, since a link may need them once there is one.
        let is_wanted = has_cache || flags & flag::LIBRARY_KHR != 0;
        let recipe = match is_wanted {
            // SAFETY: as above.
            true => unsafe { capturer.recipe(kind, info) },
            false => Err(no_cache()),
        };
        let traits = |&Recipe { has_shaders, has_libraries, samplers, .. }: &Recipe| {
            PipelineTraits { kind, flags, has_shaders, has_libraries, samplers }
        };
        let compiles = recipe.as_ref().map_or(true, |recipe| traits(recipe).compiles());
        let lookup = recipe.as_ref().map_err(Arc::clone).and_then(|recipe| {
            match capturer.device.policy.pass_reason(traits(recipe)) {
                Some(reason) => Err(reason.into()),
                None => has_cache.then_some(recipe.known.hash).ok_or_else(no_cache),
            }
        });
        let quick_first = match (&capturer.device.quick_first, &recipe) {
            (Some(Err(skip)), _) => QuickFirstPlan::Skipped(skip),
            (Some(Ok(_)), &Ok(Recipe { has_libraries, samplers, references_are_queued, .. }))
                if lookup.is_ok() =>
            {
                let has_samplers = samplers != Samplers::None;
                let it = Candidate {
                    kind,
                    flags,
                    has_libraries,
                    has_samplers,
                    has_allocator,
                    references_are_queued,
                };
                rules::of_pipeline(it)
                    .map_or_else(QuickFirstPlan::Skipped, |()| QuickFirstPlan::Possible)
            }
            _ => QuickFirstPlan::Off,
        };
        Self { kind, flags, recipe, lookup, quick_first, compiles }
    }

    /// The create-info rebuilt from the recipe, in `arena`. `decoded` is that recipe, if it has
    /// been decoded already.
    ///
    /// # Safety
    /// The program's own create-info outlives the result.
    pub unsafe fn normalised(&self, decoded: Option<Node>, arena: &Bump) -> Option<CreateInfo> {
        let Recipe { object, bindings, .. } = self.recipe.as_ref().ok()?;
        let recipe = decoded.or_else(|| Node::decode(object).ok())?;
        // The program may yet name it as the base of a derivative.
        let kept_flags = self.flags & flag::ALLOW_DERIVATIVES;
        // SAFETY: the caller's promise. A recipe of a valid create-info is valid.
        unsafe { CreateInfo::new(bindings.create_info(recipe, kept_flags, arena)?) }
    }

    /// The size of its recipe in bytes, or 0 if it has none.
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
    pub fn has_result(&self, capturer: &Capturer) -> bool {
        let (Ok(identity), Some(cache)) = (&self.lookup, capturer.session.snapshot()) else {
            return false;
        };
        matches!(
            cache.outcome(capturer.device.variant_id, *identity),
            Ok(Some(Outcome::Compiled)) | Err(_)
        )
    }

    /// Its status if the driver creates it without a stored result.
    pub fn unserved_status(&self) -> CreationStatus {
        self.lookup.as_ref().map_or_else(
            |reason| CreationStatus::Passed(Arc::clone(reason)),
            |_| CreationStatus::Missed,
        )
    }

    /// Tracks, counts and records the pipeline. `handle` is 0 if its creation failed or is
    /// deferred.
    pub fn finish(self, capturer: &Capturer, handle: u64, status: CreationStatus, span: Span) {
        self.finish_linked(capturer, handle, &[], status, span);
    }

    /// As [`finish`](Self::finish), for a shader object and the `others` of a call that links.
    /// Each is counted, with an equal share of the time, and their recipe is recorded once.
    pub fn finish_linked(
        self,
        capturer: &Capturer,
        handle: u64,
        others: &[u64],
        status: CreationStatus,
        whole: Span,
    ) {
        let Capturer { device, session, .. } = capturer;
        let count = 1 + others.len();
        let (kind, identity, is_library) = (self.kind, self.identity(), self.is_library());
        session.note_attempts(if status == CreationStatus::Failed { 0 } else { count as u64 });
        if is_library && handle != 0 {
            let tracked = self.recipe.as_ref().map(Recipe::tracked).map_err(Arc::clone);
            device.tracker.insert(kind, handle, tracked);
        }
        let is_recorded = device.records && status != CreationStatus::Failed;
        if let Err(reason) = &self.recipe
            && is_recorded
            && session.cache.is_some()
            && status != CreationStatus::CompileRequired
        {
            device.queue.count(|counts| counting::add(&mut counts.drops, reason, 1));
        }
        let bytes = self.recipe.ok().filter(|_| is_recorded).map(|it| it.object.bytes);
        let (quick, reservation) = match self.quick_first {
            QuickFirstPlan::Off => (None, None),
            // The plan is still `Possible` after a miss only if the miss was a rejected result.
            QuickFirstPlan::Possible => (Some(Err("its result was rejected")), None),
            QuickFirstPlan::Skipped(skip) => (Some(Err(skip)), None),
            QuickFirstPlan::Taken(reservation) => (Some(Ok(())), Some(reservation)),
        };
        let (compiles, span) = (self.compiles, whole.share(0, count));
        let creation =
            Creation { kind, identity, is_library, compiles, handle, status, quick, span };
        let others = Vec::from_iter((1..).zip(others).map(|(index, &handle)| Creation {
            handle,
            span: whole.share(index, count),
            ..creation.clone()
        }));
        post(capturer, creation, bytes, reservation);
        others.into_iter().for_each(|other| post(capturer, other, None, None));
    }
}

/// Queues a creation for the recorder thread, with the `bytes` of its recipe if that is to be recorded.
fn post(
    capturer: &Capturer,
    creation: Creation,
    bytes: Option<Vec<u8>>,
    reservation: Option<Reservation>,
) {
    let Capturer { device, session, .. } = capturer;
    match reservation
        .or_else(|| capturer.reserve(QueueBudget::Other, bytes.as_ref().map_or(0, Vec::len)))
    {
        Some(reservation) => device.queue.post(Event::Pipeline(creation, bytes), Some(reservation)),
        // The recorder's queue is full. The creation is counted here, so that the counts still
        // add up.
        None => {
            let mut explainer = MissExplainer::new(device.variant_id);
            let counts = counting::of(
                &creation,
                &device.variant,
                explainer.use_snapshot(session.snapshot()),
            );
            device.queue.count(|sum| sum.add(&counts));
            bytes.inspect(|_| device.queue.count_drop());
        }
    }
}
