//! Submits commands to the device's queue, and waits for them no longer than the time limit.
#![allow(unsafe_code)]

use std::cell::{Cell, RefCell};

use ash::vk;
use gpu_allocator::{
    AllocationSizes,
    vulkan::{Allocator, AllocatorCreateDesc},
};
use vkwarm_protocol::worker::Limits;

use super::device::Device;
use crate::{
    error::{Error, failed},
    safety::DeviceProperties,
};

/// The smallest block that the allocator takes from the driver.
pub(super) const BLOCK_BYTES: u64 = 4 << 20;

/// The device's queue, with one command buffer and the memory allocator.
pub struct Queue<'a> {
    pub(super) device: Device<'a>,
    pub(super) raw: ash::Device,
    pub(super) allocator: RefCell<Allocator>,
    pub(super) limits: Limits,
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    fence: vk::Fence,
    is_unusable: Cell<bool>,
}

impl<'a> Queue<'a> {
    /// A queue that cannot take commands until [`create_command_objects`](Self::create_command_objects) has succeeded.
    pub(super) fn new(device: Device<'a>, limits: Limits) -> Result<Self, Error> {
        // A null device may crash when it is asked for memory, so it is not even tried.
        if device.is_null {
            return Err(Error::Unusable("it is a null device, which only compiles"));
        }
        let (instance, gpu) = (device.instance, device.physical);
        // SAFETY: the GPU and the device are the instance's.
        let (families, raw) = unsafe {
            let families = instance.get_physical_device_queue_family_properties(gpu);
            (families, ash::Device::load(instance.fp_v1_0(), device.handle))
        };
        if !families.first().is_some_and(|it| it.queue_flags.contains(vk::QueueFlags::COMPUTE)) {
            return Err(Error::Unusable("its first queue is not for compute"));
        }
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.clone(),
            device: raw.clone(),
            physical_device: gpu,
            debug_settings: Default::default(),
            buffer_device_address: false,
            allocation_sizes: AllocationSizes::new(BLOCK_BYTES, BLOCK_BYTES),
        })?;
        Ok(Self {
            device,
            raw,
            allocator: allocator.into(),
            limits,
            pool: vk::CommandPool::null(),
            commands: vk::CommandBuffer::null(),
            fence: vk::Fence::null(),
            is_unusable: false.into(),
        })
    }

    /// Creates the command pool, the command buffer and the fence.
    pub(super) fn create_command_objects(&mut self) -> Result<(), Error> {
        let raw = &self.raw;
        // SAFETY: the device has a queue of family 0, which is the default.
        unsafe {
            let pool = raw.create_command_pool(&Default::default(), None);
            self.pool = pool.map_err(failed("vkCreateCommandPool"))?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(self.pool);
            let commands = raw.allocate_command_buffers(&info.command_buffer_count(1));
            self.commands = commands.map_err(failed("vkAllocateCommandBuffers"))?[0];
            let fence = raw.create_fence(&Default::default(), None);
            self.fence = fence.map_err(failed("vkCreateFence"))?;
        }
        Ok(())
    }

    /// What the safety analysis must know of the device.
    pub fn properties(&self) -> DeviceProperties {
        let (instance, gpu) = (self.device.instance, self.device.physical);
        // SAFETY: the GPU is the instance's.
        let limits = unsafe { instance.get_physical_device_properties(gpu) }.limits;
        let subgroup_sizes = self.device.subgroup_sizes.clone();
        DeviceProperties { subgroup_sizes, uniform_bytes: limits.max_uniform_buffer_range }
    }

    /// `vkCmdPushDescriptorSet`, under whichever of its names the device has.
    pub(super) fn push_descriptor_command(&self) -> Option<vk::PFN_vkCmdPushDescriptorSetKHR> {
        let Device { instance, handle, .. } = self.device;
        [c"vkCmdPushDescriptorSetKHR", c"vkCmdPushDescriptorSet"].into_iter().find_map(|name| {
            // SAFETY: the device is live, and the commands of both names have this type.
            unsafe {
                let command = instance.get_device_proc_addr(handle, name.as_ptr())?;
                Some(std::mem::transmute_copy(&command))
            }
        })
    }

    /// Whether a submission was not seen to end, because the device hangs or is lost.
    pub fn is_unusable(&self) -> bool {
        self.is_unusable.get()
    }

    /// Runs the commands that `record` gives, and lets the host see what they wrote.
    ///
    /// # Safety
    /// The commands must be valid, and the objects that they use must be kept if the queue is
    /// unusable afterwards.
    pub(super) unsafe fn submit(
        &self,
        record: impl FnOnce(vk::CommandBuffer),
    ) -> Result<(), Error> {
        let (raw, commands, time) = (&self.raw, [self.commands], self.limits.time);
        // SAFETY: the caller vouches for the commands. The previous submission has ended, since an
        // unusable queue is given no more.
        unsafe {
            raw.reset_fences(&[self.fence]).map_err(failed("vkResetFences"))?;
            raw.reset_command_pool(self.pool, Default::default())
                .map_err(failed("vkResetCommandPool"))?;
            raw.begin_command_buffer(self.commands, &Default::default())
                .map_err(failed("vkBeginCommandBuffer"))?;
            record(self.commands);
            self.barrier(self.commands, &[]);
            raw.end_command_buffer(self.commands).map_err(failed("vkEndCommandBuffer"))?;
            self.is_unusable.set(true);
            let batch = vk::SubmitInfo::default().command_buffers(&commands);
            raw.queue_submit(raw.get_device_queue(0, 0), &[batch], self.fence)
                .map_err(failed("vkQueueSubmit"))?;
            let nanos = u64::try_from(time.as_nanos()).unwrap_or(u64::MAX);
            raw.wait_for_fences(&[self.fence], true, nanos).map_err(|result| match result {
                vk::Result::TIMEOUT => Error::TimeLimit(time),
                _ => Error::Call("vkWaitForFences", result),
            })?;
        }
        self.is_unusable.set(false);
        Ok(())
    }

    /// Records a barrier that orders all later commands, and the host's reads, after all earlier
    /// commands.
    ///
    /// # Safety
    /// `commands` must be recording, and `images` valid.
    pub(super) unsafe fn barrier(
        &self,
        commands: vk::CommandBuffer,
        images: &[vk::ImageMemoryBarrier],
    ) {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
        let memory = vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE | Access::HOST_READ);
        let (before, after) = (Stage::ALL_COMMANDS, Stage::ALL_COMMANDS | Stage::HOST);
        let flags = vk::DependencyFlags::empty();
        // SAFETY: the caller guarantees that `commands` is recording and that `images` are valid.
        unsafe {
            self.raw.cmd_pipeline_barrier(commands, before, after, flags, &[memory], &[], images)
        }
    }
}

impl Drop for Queue<'_> {
    fn drop(&mut self) {
        // SAFETY: an unusable queue is never dropped, so the fence and the pool are idle.
        unsafe {
            self.raw.destroy_fence(self.fence, None);
            self.raw.destroy_command_pool(self.pool, None);
        }
    }
}
