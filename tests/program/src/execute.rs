//! Running one compute pipeline, which RADV's null device cannot.

use ash::vk::{self, MemoryPropertyFlags as Memory};

use crate::Gpu;

/// The shaders read up to 1024 vectors.
const WORDS: usize = 4096;
/// One workgroup writes no more than these.
const WRITTEN: usize = 256;

/// What one workgroup of `pipeline` makes of fixed input. `commands` has been begun.
pub fn output_of(gpu: &Gpu, commands: vk::CommandBuffer, pipeline: vk::Pipeline) -> Vec<u32> {
    let point = vk::PipelineBindPoint::COMPUTE;
    run(gpu, commands, |commands| unsafe {
        gpu.device.cmd_bind_pipeline(commands, point, pipeline)
    })
}

/// As [`output_of`], for the compute shader that `bind` binds in a new command buffer.
pub fn output_with(gpu: &Gpu, bind: impl FnOnce(vk::CommandBuffer)) -> Vec<u32> {
    let device = &gpu.device;
    unsafe {
        let pool = device.create_command_pool(&Default::default(), None).expect("a pool");
        let info =
            vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        let commands = device.allocate_command_buffers(&info).expect("a command buffer")[0];
        device.begin_command_buffer(commands, &Default::default()).expect("a beginning");
        let output = run(gpu, commands, bind);
        device.destroy_command_pool(pool, None);
        output
    }
}

fn run(gpu: &Gpu, commands: vk::CommandBuffer, bind: impl FnOnce(vk::CommandBuffer)) -> Vec<u32> {
    let device = &gpu.device;
    unsafe {
        let (buffer, memory) = shared_buffer(gpu);
        let mapped = device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default());
        let words = mapped.expect("a mapping").cast::<u32>();
        (0..WORDS).for_each(|at| words.add(at).write((at as f32 / WORDS as f32).to_bits()));
        let (pool, set) = set_with(gpu, buffer);

        let point = vk::PipelineBindPoint::COMPUTE;
        device.cmd_bind_descriptor_sets(commands, point, gpu.layout, 0, &[set], &[]);
        bind(commands);
        device.cmd_dispatch(commands, 1, 1, 1);
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::SHADER_WRITE)
            .dst_access_mask(vk::AccessFlags::HOST_READ);
        let (from, to) = (vk::PipelineStageFlags::COMPUTE_SHADER, vk::PipelineStageFlags::HOST);
        device.cmd_pipeline_barrier(commands, from, to, Default::default(), &[barrier], &[], &[]);
        device.end_command_buffer(commands).expect("an end");
        let (queue, commands) = (device.get_device_queue(0, 0), [commands]);
        let work = [vk::SubmitInfo::default().command_buffers(&commands)];
        device.queue_submit(queue, &work, vk::Fence::null()).expect("a submission");
        device.queue_wait_idle(queue).expect("an idle queue");

        let output = std::slice::from_raw_parts(words, WRITTEN).to_vec();
        device.destroy_descriptor_pool(pool, None);
        device.destroy_buffer(buffer, None);
        device.free_memory(memory, None);
        output
    }
}

fn shared_buffer(gpu: &Gpu) -> (vk::Buffer, vk::DeviceMemory) {
    let info = vk::BufferCreateInfo::default().usage(vk::BufferUsageFlags::STORAGE_BUFFER);
    unsafe {
        let buffer =
            gpu.device.create_buffer(&info.size(4 * WORDS as u64), None).expect("a buffer");
        let needs = gpu.device.get_buffer_memory_requirements(buffer);
        let types = gpu.instance.get_physical_device_memory_properties(gpu.physical).memory_types;
        let fits = |&at: &u32| {
            let flags = types[at as usize].property_flags;
            needs.memory_type_bits >> at & 1 != 0
                && flags.contains(Memory::HOST_VISIBLE | Memory::HOST_COHERENT)
        };
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index((0..u32::BITS).find(fits).expect("memory that the host sees"));
        let memory = gpu.device.allocate_memory(&info, None).expect("memory");
        gpu.device.bind_buffer_memory(buffer, memory, 0).expect("a bound buffer");
        (buffer, memory)
    }
}

fn set_with(gpu: &Gpu, buffer: vk::Buffer) -> (vk::DescriptorPool, vk::DescriptorSet) {
    let (ty, layouts) = (vk::DescriptorType::STORAGE_BUFFER, [gpu.set_layout()]);
    let sizes = [vk::DescriptorPoolSize { ty, descriptor_count: 1 }];
    let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
    let buffers = [vk::DescriptorBufferInfo { buffer, offset: 0, range: vk::WHOLE_SIZE }];
    unsafe {
        let pool = gpu.device.create_descriptor_pool(&info, None).expect("a pool");
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool);
        let set =
            gpu.device.allocate_descriptor_sets(&info.set_layouts(&layouts)).expect("a set")[0];
        let write = vk::WriteDescriptorSet::default().dst_set(set).descriptor_type(ty);
        gpu.device.update_descriptor_sets(&[write.buffer_info(&buffers)], &[]);
        (pool, set)
    }
}
