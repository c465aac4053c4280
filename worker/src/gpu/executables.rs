//! Asks the driver about the programs that it made of a pipeline.
#![allow(unsafe_code)]

use std::{ffi::CStr, ptr};

use ash::vk::{self, PipelineExecutableStatisticFormatKHR as Format};
use vkwarm_driver::{DriverError, check};
use vkwarm_protocol::description::{Executable, Statistic};

use super::Device;

/// The feature that the queries need.
pub const FEATURE: &str = "pipelineExecutableInfo";

/// The functions of `VK_KHR_pipeline_executable_properties` on one device.
pub struct ExecutableQueries<'a> {
    device: &'a Device,
    properties: vk::PFN_vkGetPipelineExecutablePropertiesKHR,
    statistics: vk::PFN_vkGetPipelineExecutableStatisticsKHR,
    representations: vk::PFN_vkGetPipelineExecutableInternalRepresentationsKHR,
}

impl<'a> ExecutableQueries<'a> {
    /// `None` if `device` was made without the extension.
    pub fn of(device: &'a Device) -> Option<Self> {
        // SAFETY: each field has the type of the function that is named for it.
        unsafe {
            Some(Self {
                device,
                properties: device.function(&[c"vkGetPipelineExecutablePropertiesKHR"])?,
                statistics: device.function(&[c"vkGetPipelineExecutableStatisticsKHR"])?,
                representations: device
                    .function(&[c"vkGetPipelineExecutableInternalRepresentationsKHR"])?,
            })
        }
    }

    /// The executables of `pipeline`, with their statistics.
    ///
    /// # Safety
    /// `pipeline` must be the device's, and made with the flags that capture what is asked for.
    pub unsafe fn executables(
        &self,
        pipeline: vk::Pipeline,
        with_representations: bool,
    ) -> Result<Vec<Executable>, DriverError> {
        let (device, info) =
            (self.device.handle(), vk::PipelineInfoKHR::default().pipeline(pipeline));
        // SAFETY: the caller vouches for the pipeline, and `list` for the array.
        let all = list("vkGetPipelineExecutablePropertiesKHR", |count, out| unsafe {
            (self.properties)(device, &info, count, out)
        })?;
        let describe = |(index, properties): (u32, vk::PipelineExecutablePropertiesKHR)| {
            let info =
                vk::PipelineExecutableInfoKHR::default().pipeline(pipeline).executable_index(index);
            // SAFETY: the pipeline has this executable and has captured its statistics.
            let statistics = list("vkGetPipelineExecutableStatisticsKHR", |count, out| unsafe {
                (self.statistics)(device, &info, count, out)
            })?;
            // SAFETY: the pipeline has this executable and has captured its representations.
            let representations =
                with_representations.then(|| unsafe { self.representations(&info) });
            Ok(Executable {
                name: text(properties.name_as_c_str()),
                stages: properties.stages.as_raw(),
                subgroup_size: properties.subgroup_size,
                statistics: statistics
                    .iter()
                    .map(|it| (text(it.name_as_c_str()), value(it)))
                    .collect(),
                representations: representations.transpose()?.unwrap_or_default(),
            })
        };
        (0..).zip(all).map(describe).collect()
    }

    /// `info` must name an executable of a pipeline that has captured its representations.
    unsafe fn representations(
        &self,
        info: &vk::PipelineExecutableInfoKHR,
    ) -> Result<Vec<(String, String)>, DriverError> {
        const CALL: &str = "vkGetPipelineExecutableInternalRepresentationsKHR";
        // SAFETY: the caller vouches for `info`, and each use below passes an array of `count`.
        let get = |count: &mut u32, out| unsafe {
            (self.representations)(self.device.handle(), info, count, out)
        };
        let mut all = list(CALL, get)?;
        let mut buffers = Vec::from_iter(all.iter().map(|it| vec![0_u8; it.data_size]));
        all.iter_mut()
            .zip(&mut buffers)
            .for_each(|(it, buffer)| it.p_data = buffer.as_mut_ptr().cast());
        check(CALL, get(&mut (all.len() as u32), all.as_mut_ptr()))?;
        let named = |(it, bytes): (&vk::PipelineExecutableInternalRepresentationKHR, Vec<u8>)| {
            let shown = match it.is_text {
                vk::FALSE => format!("({} bytes that are not text)", bytes.len()),
                _ => String::from_utf8_lossy(&bytes).trim_end_matches('\0').into(),
            };
            (text(it.name_as_c_str()), shown)
        };
        Ok(all.iter().zip(buffers).map(named).collect())
    }
}

/// Calls `get` for the count, and again with an array of that many.
fn list<T: Clone + Default>(
    call: &'static str,
    get: impl Fn(&mut u32, *mut T) -> vk::Result,
) -> Result<Vec<T>, DriverError> {
    let mut count = 0;
    check(call, get(&mut count, ptr::null_mut()))?;
    let mut items = vec![T::default(); count as usize];
    if count > 0 {
        check(call, get(&mut count, items.as_mut_ptr()))?;
    }
    items.truncate(count as usize);
    Ok(items)
}

fn text<E>(name: Result<&CStr, E>) -> String {
    name.unwrap_or_default().to_string_lossy().into()
}

fn value(statistic: &vk::PipelineExecutableStatisticKHR) -> Statistic {
    // SAFETY: the union was zeroed, and any bits are a value of each of its members.
    unsafe {
        match statistic.format {
            Format::BOOL32 => Statistic::Bool(statistic.value.b32 != vk::FALSE),
            Format::INT64 => Statistic::Signed(statistic.value.i64),
            Format::FLOAT64 => Statistic::Float(statistic.value.f64),
            _ => Statistic::Unsigned(statistic.value.u64),
        }
    }
}
