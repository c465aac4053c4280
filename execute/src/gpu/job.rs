//! Runs one plan on the device: copies the input in, dispatches a pipeline, and reads everything
//! back.
#![allow(unsafe_code)]

use ash::vk::{self, Handle as _};

use super::{
    descriptors::{Descriptor, Layouts, Sets},
    objects::{self, HostBuffer, Objects},
    queue::Queue,
};
use crate::{
    candidate::OwnedHandle,
    description::{Description, PushConstants},
    error::Error,
    safety::{Contents, Plan, Resource},
};

/// Each region of the input starts at a multiple of this many bytes, which suits every texel size.
const ALIGNMENT: u64 = 16;
const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// The object behind one descriptor, and where its bytes lie in the input and the output.
struct Region<'p> {
    resource: &'p Resource,
    offset: u64,
    backing: Backing,
}

/// The object that holds a region's bytes on the device: a buffer with its size, or an image with
/// its copy region.
enum Backing {
    Buffer(vk::Buffer, u64),
    Image(vk::Image, vk::BufferImageCopy),
}

/// The buffers, images and descriptor sets of one plan. Both pipelines run on the same job.
pub struct Job<'p> {
    queue: &'p Queue<'p>,
    objects: Objects<'p>,
    layout: vk::PipelineLayout,
    push_constants: Option<(&'p PushConstants, &'p [u8])>,
    workgroups: u32,
    sets: Sets<'p>,
    regions: Vec<Region<'p>>,
    input: Vec<u8>,
    source: HostBuffer,
    sink: HostBuffer,
}

impl<'p> Job<'p> {
    pub fn new(
        queue: &'p Queue<'p>,
        description: &'p Description,
        layouts: &Layouts,
        plan: &'p Plan,
    ) -> Result<Self, Error> {
        // Each byte is held three times: in the upload buffer, on the device and in the readback
        // buffer.
        let room =
            |it: &Resource| size(&it.contents).next_multiple_of(ALIGNMENT) * u64::from(it.count);
        if plan.resources.iter().map(room).sum::<u64>() > queue.limits.memory / 3 {
            return Err(Error::MemoryLimit(queue.limits.memory));
        }
        let mut objects = Objects::new(queue);
        let (sampler, mut random) = (objects.sampler()?, fastrand::Rng::with_seed(0));
        let (mut input, mut regions, mut descriptors) = (Vec::new(), Vec::new(), Vec::new());
        for resource in &plan.resources {
            for element in 0..resource.count {
                let offset = input.len() as u64;
                append_initial_bytes(&resource.contents, &mut random, &mut input);
                let image = [vk::DescriptorImageInfo::default().sampler(sampler)];
                let mut descriptor =
                    Descriptor { resource, element, buffer: Default::default(), image };
                let backing = create_backing(&mut objects, &mut descriptor, offset)?;
                regions.extend(backing.map(|backing| Region { resource, offset, backing }));
                descriptors.push(descriptor);
            }
        }
        let pushed =
            description.push_constants.as_ref().filter(|_| !plan.push_constants.is_empty());
        Ok(Self {
            queue,
            layout: layouts.pipeline_layout(),
            push_constants: pushed.map(|it| (it, &plan.push_constants[it.bytes.start as usize..])),
            workgroups: plan.workgroups,
            sets: Sets::new(queue, &mut objects, (description, layouts), descriptors)?,
            source: objects.host_buffer(&input)?,
            sink: objects.host_buffer(&input)?,
            objects,
            regions,
            input,
        })
    }

    /// What every buffer and image holds before a run, end to end.
    pub fn input(&self) -> &[u8] {
        &self.input
    }

    /// The binding to which a byte of the input or the output belongs.
    pub fn name(&self, byte: usize) -> String {
        let region = self.regions.iter().rfind(|region| region.offset <= byte as u64);
        let name =
            |it: &Region| format!("set {}, binding {}", it.resource.set, it.resource.binding);
        region.map(name).unwrap_or_default()
    }

    /// Runs `pipeline`, and returns what every buffer and image then holds, end to end. The
    /// pipeline must have the description's layout.
    pub fn run(&self, pipeline: &dyn OwnedHandle) -> Result<Vec<u8>, Error> {
        let (queue, raw) = (self.queue, &self.queue.raw);
        let pipeline = vk::Pipeline::from_raw(pipeline.raw());
        // SAFETY: the analysis has proven the shader safe on these objects, which are all live, and
        // are kept if the queue becomes unusable. Stored code is trusted as far as a program would
        // trust it.
        unsafe {
            queue.submit(|commands| {
                queue.barrier(
                    commands,
                    &self.regions.iter().filter_map(Region::reset).collect::<Vec<_>>(),
                );
                self.regions.iter().for_each(|it| it.copy_from(raw, commands, self.source.buffer));
                queue.barrier(commands, &[]);
                raw.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
                self.sets.bind(raw, commands, self.layout);
                if let Some((range, bytes)) = self.push_constants {
                    let (stages, start) = (range.stages, range.bytes.start);
                    raw.cmd_push_constants(commands, self.layout, stages, start, bytes);
                }
                raw.cmd_dispatch(commands, self.workgroups, 1, 1);
                queue.barrier(commands, &[]);
                self.regions.iter().for_each(|it| it.copy_to(raw, commands, self.sink.buffer));
            })
        }?;
        Ok(self.objects.read(self.sink))
    }
}

impl Region<'_> {
    /// The barrier that makes the region's image ready to be filled. `None` for a buffer.
    fn reset(&self) -> Option<vk::ImageMemoryBarrier<'static>> {
        let Backing::Image(image, _) = self.backing else { return None };
        let barrier = vk::ImageMemoryBarrier::default().image(image).new_layout(GENERAL);
        let barrier = barrier.src_access_mask(vk::AccessFlags::MEMORY_WRITE);
        let barrier = barrier.dst_access_mask(vk::AccessFlags::TRANSFER_WRITE);
        Some(barrier.subresource_range(objects::WHOLE_IMAGE))
    }

    /// Records a copy of the region's bytes from `source`. `commands` must be recording, and
    /// `source` must be as long as the input.
    unsafe fn copy_from(&self, raw: &ash::Device, commands: vk::CommandBuffer, source: vk::Buffer) {
        // SAFETY: the caller guarantees that `commands` is recording and the buffer is long enough.
        unsafe {
            match self.backing {
                Backing::Buffer(buffer, size) => {
                    let region = vk::BufferCopy { src_offset: self.offset, dst_offset: 0, size };
                    raw.cmd_copy_buffer(commands, source, buffer, &[region]);
                }
                Backing::Image(image, region) => {
                    raw.cmd_copy_buffer_to_image(commands, source, image, GENERAL, &[region]);
                }
            }
        }
    }

    /// Records a copy of the region's bytes to `sink`. `commands` must be recording, and `sink`
    /// must be as long as the input.
    unsafe fn copy_to(&self, raw: &ash::Device, commands: vk::CommandBuffer, sink: vk::Buffer) {
        // SAFETY: the caller guarantees that `commands` is recording and the buffer is long enough.
        unsafe {
            match self.backing {
                Backing::Buffer(buffer, size) => {
                    let region = vk::BufferCopy { src_offset: 0, dst_offset: self.offset, size };
                    raw.cmd_copy_buffer(commands, buffer, sink, &[region]);
                }
                Backing::Image(image, region) => {
                    raw.cmd_copy_image_to_buffer(commands, image, GENERAL, sink, &[region]);
                }
            }
        }
    }
}

/// Creates the buffer or image for `descriptor`, whose bytes lie at `offset` in the input. `None`
/// for a sampler, which has no bytes.
fn create_backing(
    objects: &mut Objects,
    descriptor: &mut Descriptor,
    offset: u64,
) -> Result<Option<Backing>, Error> {
    let resource = descriptor.resource;
    Ok(match resource.contents {
        Contents::Sampler => None,
        Contents::Uniform(_) | Contents::Storage(_) => {
            let range = size(&resource.contents);
            let buffer = objects.buffer(range)?;
            descriptor.buffer = [vk::DescriptorBufferInfo { buffer, offset: 0, range }];
            Some(Backing::Buffer(buffer, range))
        }
        Contents::Image(kind, extent) => {
            let usage = match resource.descriptor {
                vk::DescriptorType::STORAGE_IMAGE => vk::ImageUsageFlags::STORAGE,
                _ => vk::ImageUsageFlags::SAMPLED,
            };
            let (image, view) = objects.image(kind, extent, usage)?;
            descriptor.image = descriptor.image.map(|it| it.image_view(view).image_layout(GENERAL));
            let (extent, layers) = objects::dimensions(kind, extent);
            let all =
                vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR);
            let region = vk::BufferImageCopy::default().buffer_offset(offset).image_extent(extent);
            Some(Backing::Image(image, region.image_subresource(all.layer_count(layers))))
        }
    })
}

fn size(contents: &Contents) -> u64 {
    match contents {
        Contents::Uniform(bytes) => bytes.len() as u64,
        Contents::Storage(size) => *size,
        Contents::Image(kind, extent) => {
            extent.iter().fold(kind.texel_bytes.into(), |size, &side| size * u64::from(side))
        }
        Contents::Sampler => 0,
    }
}

/// Appends one object's initial bytes to `input`. Random bits would mostly give infinities and
/// NaNs, which hide differences. So each word is a number of either sign and near 1, whether it is
/// read as one float or as two half floats.
fn append_initial_bytes(contents: &Contents, random: &mut fastrand::Rng, input: &mut Vec<u8>) {
    let end = input.len() + size(contents).next_multiple_of(ALIGNMENT) as usize;
    if let Contents::Uniform(bytes) = contents {
        input.extend(bytes);
        input.resize(end, 0);
    }
    while input.len() < end {
        input.extend((random.u32(..) & 0x80ff_87ff | 0x3f00_3800).to_le_bytes());
    }
}
