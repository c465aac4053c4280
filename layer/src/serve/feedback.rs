//! Creation feedback for a served pipeline. A load does not pass the program's request down, so
//! without this the program would read whatever its memory held.
#![allow(unsafe_code)]

use std::{ffi::c_void, time::Instant};

use ash::vk::{self, PipelineCreationFeedbackFlags as Flags};

/// The program's `VkPipelineCreationFeedback` for a pipeline that is being loaded.
pub struct Feedback {
    whole: *mut vk::PipelineCreationFeedback,
    start: Instant,
}

impl Feedback {
    /// Marks the feedback of a create-info as not given, if it asks for any.
    ///
    /// # Safety
    /// `info` is a valid create-info of a pipeline, and stays so while the result lives.
    pub unsafe fn clear(info: *const c_void) -> Option<Self> {
        let mut next = info.cast::<vk::BaseInStructure>();
        // SAFETY: the chain is valid, and the feedback in it is there to be written.
        unsafe {
            while next.as_ref()?.s_type != vk::StructureType::PIPELINE_CREATION_FEEDBACK_CREATE_INFO
            {
                next = (*next).p_next;
            }
            let request = &*next.cast::<vk::PipelineCreationFeedbackCreateInfo>();
            for stage in 0..request.pipeline_stage_creation_feedback_count as usize {
                request.p_pipeline_stage_creation_feedbacks.add(stage).write(Default::default());
            }
            let whole = Some(request.p_pipeline_creation_feedback).filter(|it| !it.is_null())?;
            whole.write(Default::default());
            Some(Self { whole, start: Instant::now() })
        }
    }

    /// Fills in the feedback for the whole pipeline. That for its stages stays marked as not given.
    pub fn complete(self) {
        // SAFETY: `clear` has initialised it, and was promised that it lives.
        let whole = unsafe { &mut *self.whole };
        (whole.flags, whole.duration) = (Flags::VALID, self.start.elapsed().as_nanos() as u64);
    }
}
