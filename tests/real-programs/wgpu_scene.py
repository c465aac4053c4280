"""Computes and draws with wgpu, and prints a digest of what comes back."""

import hashlib
import struct
import sys
import time

import wgpu

COMPUTE = """
@group(0) @binding(0) var<storage, read_write> values: array<f32>;
@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
    var value = values[id.x];
    for (var step = 0; step < NUMBER + 4; step++) { value = sin(value * NUMBER.5) + sqrt(abs(value)); }
    values[id.x] = value;
}"""
DRAW = """
@vertex fn corner(@builtin(vertex_index) at: u32) -> @builtin(position) vec4f {
    return vec4f(f32(at & 1u) * 3.0 - 1.0, f32(at >> 1u) * 3.0 - 1.0, 0.0, 1.0);
}
@fragment fn colour(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return fract(at * 0.0NUMBER7);
}"""

device = wgpu.gpu.request_adapter_sync().request_device_sync()
digest = hashlib.sha256()
creating = 0.0


def timed(create, **arguments):
    global creating
    start = time.perf_counter()
    pipeline = create(layout="auto", **arguments)
    creating += time.perf_counter() - start
    return pipeline


def module(source, number):
    return device.create_shader_module(code=source.replace("NUMBER", str(number)))


def compute(number):
    usage = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_SRC
    values = device.create_buffer_with_data(data=struct.pack("256f", *range(256)), usage=usage)
    pipeline = timed(device.create_compute_pipeline, compute={"module": module(COMPUTE, number)})
    entries = [{"binding": 0, "resource": {"buffer": values}}]
    encoder = device.create_command_encoder()
    work = encoder.begin_compute_pass()
    work.set_pipeline(pipeline)
    work.set_bind_group(0, device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries))
    work.dispatch_workgroups(4)
    work.end()
    device.queue.submit([encoder.finish()])
    return device.queue.read_buffer(values)


def draw(number):
    usage = wgpu.TextureUsage.RENDER_ATTACHMENT | wgpu.TextureUsage.COPY_SRC
    picture = device.create_texture(size=(64, 64, 1), format="rgba8unorm", usage=usage)
    shaders = module(DRAW, number)
    fragment = {"module": shaders, "targets": [{"format": "rgba8unorm"}]}
    pipeline = timed(device.create_render_pipeline, vertex={"module": shaders}, fragment=fragment)
    encoder = device.create_command_encoder()
    target = {"view": picture.create_view(), "load_op": "clear", "store_op": "store"}
    work = encoder.begin_render_pass(color_attachments=[target])
    work.set_pipeline(pipeline)
    work.draw(3)
    work.end()
    device.queue.submit([encoder.finish()])
    return device.queue.read_texture({"texture": picture}, {"bytes_per_row": 256}, (64, 64, 1))


for number in range(1, 13):
    digest.update(compute(number))
    digest.update(draw(number))
print(digest.hexdigest())
print(f"creating pipelines took {creating * 1000:.1f} ms", file=sys.stderr)
