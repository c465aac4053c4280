//! Binds a job's buffers and images, in sets or by pushing.
#![allow(unsafe_code)]

use std::collections::BTreeMap;

use ash::vk::{self, DescriptorSetLayoutCreateFlags as Flags, DescriptorType as Type, Handle as _};

use super::{objects::Objects, queue::Queue};
use crate::{
    candidate::OwnedHandle,
    description::{Description, Set},
    error::Error,
    safety::Resource,
};

/// The most descriptors in a set, used or not.
const MAX_SET_SIZE: u64 = 1 << 16;

/// A pipeline's live layout, and those of its sets. `None` stands for a null handle.
pub struct Layouts<'a> {
    pub pipeline: Option<Box<dyn OwnedHandle + 'a>>,
    pub sets: Vec<Option<Box<dyn OwnedHandle + 'a>>>,
}

impl Layouts<'_> {
    pub(super) fn pipeline_layout(&self) -> vk::PipelineLayout {
        vk::PipelineLayout::from_raw(self.pipeline.as_ref().map_or(0, |layout| layout.raw()))
    }

    fn set_layout(&self, number: u32) -> vk::DescriptorSetLayout {
        vk::DescriptorSetLayout::from_raw(
            self.sets[number as usize].as_ref().map_or(0, |layout| layout.raw()),
        )
    }
}

/// The buffer, or the image and sampler, of one descriptor. The descriptor's type says which of the
/// two is used.
pub struct Descriptor<'p> {
    pub resource: &'p Resource,
    pub element: u32,
    pub buffer: [vk::DescriptorBufferInfo; 1],
    pub image: [vk::DescriptorImageInfo; 1],
}

impl Descriptor<'_> {
    fn write(&self, set: vk::DescriptorSet) -> vk::WriteDescriptorSet<'_> {
        let write = vk::WriteDescriptorSet::default().dst_set(set);
        let write = write.dst_binding(self.resource.binding).dst_array_element(self.element);
        let write = write.descriptor_type(self.resource.descriptor);
        write.buffer_info(&self.buffer).image_info(&self.image)
    }
}

/// How one descriptor set reaches the command buffer.
enum BindMethod {
    Pushed(vk::PFN_vkCmdPushDescriptorSetKHR),
    /// An allocated set, with the offsets of its dynamic buffers.
    Bound(vk::DescriptorSet, Vec<u32>),
}

/// The sets that a shader uses, by number.
pub struct Sets<'p>(Vec<(u32, BindMethod, Vec<Descriptor<'p>>)>);

impl<'p> Sets<'p> {
    /// Allocates and writes the sets for `descriptors`, each of which the analysis has matched with
    /// a binding of `description`. `layouts` must be that description's layouts.
    pub fn new(
        queue: &Queue,
        objects: &mut Objects,
        (description, layouts): (&Description, &Layouts),
        descriptors: Vec<Descriptor<'p>>,
    ) -> Result<Self, Error> {
        let mut by_set = BTreeMap::<_, Vec<_>>::new();
        descriptors.into_iter().for_each(|it| by_set.entry(it.resource.set).or_default().push(it));
        let mut sets = Vec::new();
        for (number, descriptors) in by_set {
            let set = &description.sets[number as usize];
            let method = if set.flags.contains(Flags::PUSH_DESCRIPTOR_KHR) {
                let push = queue.push_descriptor_command();
                BindMethod::Pushed(push.ok_or(Error::Unsupported("push descriptors".into()))?)
            } else {
                let made = allocate(objects, set, layouts.set_layout(number))?;
                let writes: Vec<_> = descriptors.iter().map(|it| it.write(made)).collect();
                // SAFETY: each write fits the layout, and leads to live objects.
                unsafe { queue.raw.update_descriptor_sets(&writes, &[]) };
                let dynamic = [Type::UNIFORM_BUFFER_DYNAMIC, Type::STORAGE_BUFFER_DYNAMIC];
                let bindings = set.bindings.iter().filter(|it| dynamic.contains(&it.descriptor));
                BindMethod::Bound(made, vec![0; bindings.map(|it| it.count as usize).sum()])
            };
            sets.push((number, method, descriptors));
        }
        Ok(Self(sets))
    }

    /// # Safety
    /// `commands` must be recording, and `layout` that of the description.
    pub unsafe fn bind(
        &self,
        raw: &ash::Device,
        commands: vk::CommandBuffer,
        layout: vk::PipelineLayout,
    ) {
        let point = vk::PipelineBindPoint::COMPUTE;
        for (number, method, descriptors) in &self.0 {
            // SAFETY: `commands` is recording, and each write fits `layout` and names live objects.
            unsafe {
                match method {
                    BindMethod::Bound(set, offsets) => {
                        raw.cmd_bind_descriptor_sets(
                            commands,
                            point,
                            layout,
                            *number,
                            &[*set],
                            offsets,
                        );
                    }
                    BindMethod::Pushed(push) => {
                        let none = vk::DescriptorSet::null();
                        let writes: Vec<_> = descriptors.iter().map(|it| it.write(none)).collect();
                        push(
                            commands,
                            point,
                            layout,
                            *number,
                            writes.len() as u32,
                            writes.as_ptr(),
                        );
                    }
                }
            }
        }
    }
}

fn allocate(
    objects: &mut Objects,
    set: &Set,
    layout: vk::DescriptorSetLayout,
) -> Result<vk::DescriptorSet, Error> {
    let bindings = || set.bindings.iter().filter(|it| it.count > 0);
    let is_plain = bindings().all(|it| it.descriptor <= Type::INPUT_ATTACHMENT);
    if !is_plain || bindings().map(|it| u64::from(it.count)).sum::<u64>() > MAX_SET_SIZE {
        return Err(Error::Unsupported(
            "a very large descriptor set, or one of a special kind".into(),
        ));
    }
    let sizes = bindings()
        .map(|it| vk::DescriptorPoolSize { ty: it.descriptor, descriptor_count: it.count });
    let sizes: Vec<_> = sizes.collect();
    let mut pool = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
    if set.flags.contains(Flags::UPDATE_AFTER_BIND_POOL) {
        pool.flags = vk::DescriptorPoolCreateFlags::UPDATE_AFTER_BIND;
    }
    // SAFETY: the pool has each of the layout's descriptors.
    unsafe { objects.set(&pool, layout) }
}
