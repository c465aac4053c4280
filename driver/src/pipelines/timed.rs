//! Creates a pipeline, and asks the driver how long it and each of its stages took.

use std::{
    ptr,
    time::{Duration, Instant},
};

use ash::vk::{self, PipelineCreationFeedbackFlags as Reported};
use vkwarm_recipe::vk::{PipelineCreationFeedback, PipelineCreationFeedbackCreateInfo};

use super::{
    create_info::{CreateInfo, EditedCreateInfo},
    creator::Creator,
};
use crate::DriverError;

/// How long the creation of a pipeline took.
#[derive(Clone, Debug, Default)]
pub struct CreationTimes {
    /// The time of the call.
    pub wall: Duration,
    /// The nanoseconds that the driver reported for the whole pipeline, or 0.
    pub driver_nanos: u64,
    /// The flag of each of its own stages, with the nanoseconds that the driver reported, or 0.
    pub stage_nanos: Vec<(u32, u64)>,
}

/// `info` must have no request for feedback in its chain, as no recipe has.
pub(super) fn create(
    creator: &Creator,
    info: CreateInfo,
    more_flags: u64,
) -> Result<(vk::Pipeline, CreationTimes), DriverError> {
    let (mut edited, stages) = (EditedCreateInfo::new(info, more_flags, 0)?, info.stages());
    let mut whole = PipelineCreationFeedback::default();
    let mut of_stages = vec![whole; stages.len()];
    if creator.has_feedback {
        edited.chain(PipelineCreationFeedbackCreateInfo {
            p_pipeline_creation_feedback: &raw mut whole,
            pipeline_stage_creation_feedback_count: stages.len() as u32,
            p_pipeline_stage_creation_feedbacks: of_stages.as_mut_ptr(),
            ..Default::default()
        });
    }
    let start = Instant::now();
    let pipeline = creator.create_edited(&edited, vk::PipelineCache::null(), ptr::null())?;
    let wall = start.elapsed();
    let nanos = |it: &PipelineCreationFeedback| match Reported::from_raw(it.flags)
        .contains(Reported::VALID)
    {
        true => it.duration,
        false => 0,
    };
    let stage_nanos = stages.into_iter().zip(of_stages.iter().map(nanos)).collect();
    Ok((pipeline, CreationTimes { wall, driver_nanos: nanos(&whole), stage_nanos }))
}
