//! The buffers, images and other objects of one job, within the memory budget.
#![allow(unsafe_code)]

use ash::vk;
use gpu_allocator::{
    MemoryLocation,
    vulkan::{Allocation, AllocationCreateDesc, AllocationScheme},
};

use super::queue::Queue;
use crate::{
    error::{Error, failed},
    safety::ImageKind,
};

/// Every level and layer of an image.
pub const WHOLE_IMAGE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: vk::REMAINING_ARRAY_LAYERS,
};

/// A buffer that the host can read.
#[derive(Clone, Copy)]
pub struct HostBuffer {
    pub buffer: vk::Buffer,
    allocation: usize,
    size: usize,
}

enum OwnedObject {
    Buffer(vk::Buffer),
    Image(vk::Image),
    View(vk::ImageView),
    Sampler(vk::Sampler),
    Pool(vk::DescriptorPool),
}

/// Creates a job's Vulkan objects, and destroys them all when dropped, unless the device may still
/// be using them.
pub struct Objects<'q> {
    queue: &'q Queue<'q>,
    made: Vec<OwnedObject>,
    allocations: Vec<Allocation>,
    bytes: u64,
}

/// An image's extent and its number of layers.
pub fn dimensions(kind: ImageKind, [width, height, third]: [u32; 3]) -> (vk::Extent3D, u32) {
    match kind.view {
        vk::ImageViewType::TYPE_3D => (vk::Extent3D { width, height, depth: third }, 1),
        _ => (vk::Extent3D { width, height, depth: 1 }, third),
    }
}

impl<'q> Objects<'q> {
    pub fn new(queue: &'q Queue<'q>) -> Self {
        Self { queue, made: Vec::new(), allocations: Vec::new(), bytes: 0 }
    }

    /// A buffer in the device's own memory.
    pub fn buffer(&mut self, size: u64) -> Result<vk::Buffer, Error> {
        self.buffer_in(size, MemoryLocation::GpuOnly)
    }

    pub fn host_buffer(&mut self, contents: &[u8]) -> Result<HostBuffer, Error> {
        let (allocation, size) = (self.allocations.len(), contents.len());
        let buffer = self.buffer_in(size.max(4) as u64, MemoryLocation::GpuToCpu)?;
        let mapped = self.allocations[allocation].mapped_slice_mut();
        mapped.ok_or(Error::Unusable("its memory cannot be mapped"))?[..size]
            .copy_from_slice(contents);
        Ok(HostBuffer { buffer, allocation, size })
    }

    pub fn read(&self, host: HostBuffer) -> Vec<u8> {
        let mapped = self.allocations[host.allocation].mapped_slice();
        mapped.expect("it was mapped when it was filled")[..host.size].to_vec()
    }

    fn buffer_in(&mut self, size: u64, location: MemoryLocation) -> Result<vk::Buffer, Error> {
        use vk::BufferUsageFlags as Usage;
        let raw = &self.queue.raw;
        let usage = Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST
            | Usage::UNIFORM_BUFFER
            | Usage::STORAGE_BUFFER;
        let info = vk::BufferCreateInfo::default().size(size).usage(usage);
        // SAFETY: sizes are above zero, and the memory meets the buffer's requirements.
        unsafe {
            let buffer = raw.create_buffer(&info, None).map_err(failed("vkCreateBuffer"))?;
            self.made.push(OwnedObject::Buffer(buffer));
            let got = self.allocate(raw.get_buffer_memory_requirements(buffer), location, true)?;
            raw.bind_buffer_memory(buffer, got.memory(), got.offset())
                .map_err(failed("vkBindBufferMemory"))?;
            Ok(buffer)
        }
    }

    pub fn image(
        &mut self,
        kind: ImageKind,
        extent: [u32; 3],
        usage: vk::ImageUsageFlags,
    ) -> Result<(vk::Image, vk::ImageView), Error> {
        let (raw, instance, gpu) =
            (&self.queue.raw, self.queue.device.instance, self.queue.device.physical);
        let (format, (extent, layers)) = (kind.format, dimensions(kind, extent));
        let is_3d = kind.view == vk::ImageViewType::TYPE_3D;
        let image_type = if is_3d { vk::ImageType::TYPE_3D } else { vk::ImageType::TYPE_2D };
        let usage = usage | vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST;
        let info =
            vk::ImageCreateInfo::default().image_type(image_type).format(format).usage(usage);
        let info = info.extent(extent).array_layers(layers).mip_levels(1);
        let info = info.samples(vk::SampleCountFlags::TYPE_1);
        // SAFETY: the device has the format, and the analysis keeps to extents that all allow.
        unsafe {
            let (tiling, flags) = (info.tiling, info.flags);
            let offered = instance.get_physical_device_image_format_properties(
                gpu, format, image_type, tiling, usage, flags,
            );
            if offered.is_err() {
                return Err(Error::Unsupported(format!(
                    "images of {format:?}, which the device lacks"
                )));
            }
            let image = raw.create_image(&info, None).map_err(failed("vkCreateImage"))?;
            self.made.push(OwnedObject::Image(image));
            let requirements = raw.get_image_memory_requirements(image);
            let got = self.allocate(requirements, MemoryLocation::GpuOnly, false)?;
            raw.bind_image_memory(image, got.memory(), got.offset())
                .map_err(failed("vkBindImageMemory"))?;
            let info = vk::ImageViewCreateInfo::default().image(image).view_type(kind.view);
            let view =
                raw.create_image_view(&info.format(format).subresource_range(WHOLE_IMAGE), None);
            let view = view.map_err(failed("vkCreateImageView"))?;
            self.made.push(OwnedObject::View(view));
            Ok((image, view))
        }
    }

    /// A sampler that takes the nearest texel, and clamps to the edge.
    pub fn sampler(&mut self) -> Result<vk::Sampler, Error> {
        let edge = vk::SamplerAddressMode::CLAMP_TO_EDGE;
        let info = vk::SamplerCreateInfo::default();
        let info = info.address_mode_u(edge).address_mode_v(edge).address_mode_w(edge);
        // SAFETY: every device has such a sampler.
        let sampler = unsafe { self.queue.raw.create_sampler(&info, None) };
        sampler
            .inspect(|&it| self.made.push(OwnedObject::Sampler(it)))
            .map_err(failed("vkCreateSampler"))
    }

    /// Allocates a descriptor set from a new pool of its own.
    ///
    /// # Safety
    /// `pool` must be valid, and have what `layout` needs.
    pub unsafe fn set(
        &mut self,
        pool: &vk::DescriptorPoolCreateInfo,
        layout: vk::DescriptorSetLayout,
    ) -> Result<vk::DescriptorSet, Error> {
        let (raw, layouts) = (&self.queue.raw, [layout]);
        // SAFETY: the caller guarantees that the pool is valid and has what the layout needs.
        unsafe {
            let pool = raw.create_descriptor_pool(pool, None);
            let pool = pool.map_err(failed("vkCreateDescriptorPool"))?;
            self.made.push(OwnedObject::Pool(pool));
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool);
            let sets = raw.allocate_descriptor_sets(&info.set_layouts(&layouts));
            Ok(sets.map_err(failed("vkAllocateDescriptorSets"))?[0])
        }
    }

    fn allocate(
        &mut self,
        requirements: vk::MemoryRequirements,
        location: MemoryLocation,
        linear: bool,
    ) -> Result<&Allocation, Error> {
        self.bytes = self.bytes.saturating_add(requirements.size);
        if self.bytes > self.queue.limits.memory {
            return Err(Error::MemoryLimit(self.queue.limits.memory));
        }
        let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
        let request =
            AllocationCreateDesc { name: "", requirements, location, linear, allocation_scheme };
        let allocation = self.queue.allocator.borrow_mut().allocate(&request)?;
        Ok(self.allocations.push_mut(allocation))
    }
}

impl Drop for Objects<'_> {
    fn drop(&mut self) {
        if self.queue.is_unusable() {
            return;
        }
        let raw = &self.queue.raw;
        for made in self.made.drain(..).rev() {
            // SAFETY: all submitted work has ended.
            unsafe {
                match made {
                    OwnedObject::Buffer(it) => raw.destroy_buffer(it, None),
                    OwnedObject::Image(it) => raw.destroy_image(it, None),
                    OwnedObject::View(it) => raw.destroy_image_view(it, None),
                    OwnedObject::Sampler(it) => raw.destroy_sampler(it, None),
                    OwnedObject::Pool(it) => raw.destroy_descriptor_pool(it, None),
                }
            }
        }
        let mut allocator = self.queue.allocator.borrow_mut();
        self.allocations.drain(..).for_each(|allocation| drop(allocator.free(allocation)));
    }
}
