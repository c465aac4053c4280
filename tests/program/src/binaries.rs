//! A program that keeps its own pipeline binaries. ash predates VK_KHR_pipeline_binary, so the
//! structs are declared here.

use std::{
    ffi::{CStr, c_void},
    ptr::{self, null},
    time::Instant,
};

use ash::vk;

use crate::{
    Gpu,
    shaders::{Module, Number, Shader},
};

/// The extension's name.
pub const NAME: &CStr = c"VK_KHR_pipeline_binary";
const CAPTURE_DATA: vk::PipelineCreateFlags2KHR = vk::PipelineCreateFlags2KHR::from_raw(1 << 31);

/// One of the extension's structs: `OFFSET` is its sType within the extension.
#[repr(C)]
pub(crate) struct Tagged<const OFFSET: i32, Body>(i32, pub *const c_void, Body);

pub(crate) fn tagged<const OFFSET: i32, Body>(body: Body) -> Tagged<OFFSET, Body> {
    Tagged(1_000_483_000 + OFFSET, null(), body)
}

pub(crate) type Features = Tagged<0, vk::Bool32>;
type Key = Tagged<3, KeyBytes>;

#[repr(C)]
struct KeyBytes(u32, [u8; 32]);
#[repr(C)]
struct Data(usize, *const u8);
#[repr(C)]
struct KeysAndData(u32, *const Key, *const Data);
#[repr(C)]
struct Source(*const KeysAndData, vk::Pipeline, *const c_void);
#[repr(C)]
struct Handles(u32, *mut u64);

type Create = unsafe extern "system" fn(
    vk::Device,
    &Tagged<1, Source>,
    *const c_void,
    &mut Tagged<9, Handles>,
) -> vk::Result;
type Read = unsafe extern "system" fn(
    vk::Device,
    &Tagged<6, u64>,
    &mut Key,
    &mut usize,
    *mut u8,
) -> vk::Result;
type Destroy = unsafe extern "system" fn(vk::Device, u64, *const c_void);

/// A compute pipeline has one binary.
struct Binaries<'a> {
    gpu: &'a Gpu,
    create: Create,
    read: Read,
    destroy: Destroy,
}

impl<'a> Binaries<'a> {
    fn new(gpu: &'a Gpu) -> Self {
        unsafe fn function<F>(gpu: &Gpu, name: &CStr) -> F {
            let found =
                unsafe { gpu.instance.get_device_proc_addr(gpu.device.handle(), name.as_ptr()) };
            unsafe { std::mem::transmute_copy(&found.expect("pipeline binaries")) }
        }
        unsafe {
            Self {
                gpu,
                create: function(gpu, c"vkCreatePipelineBinariesKHR"),
                read: function(gpu, c"vkGetPipelineBinaryDataKHR"),
                destroy: function(gpu, c"vkDestroyPipelineBinaryKHR"),
            }
        }
    }

    fn with_binary<T>(&self, source: Source, work: impl FnOnce(u64) -> T) -> T {
        let (device, mut binary) = (self.gpu.device.handle(), 0);
        let mut handles = tagged(Handles(1, &raw mut binary));
        let result = unsafe { (self.create)(device, &tagged(source), null(), &mut handles) };
        result.result().expect("one binary");
        let done = work(binary);
        unsafe { (self.destroy)(device, binary, null()) };
        done
    }

    fn capture(&self, info: vk::ComputePipelineCreateInfo) -> (Key, Vec<u8>) {
        let mut flags = vk::PipelineCreateFlags2CreateInfoKHR::default().flags(CAPTURE_DATA);
        let made = self.gpu.compute(&[{ info }.push_next(&mut flags)]);
        let captured = self.with_binary(Source(null(), made[0], null()), |binary| {
            let (mut key, mut size) = (tagged(KeyBytes(0, [0; 32])), 0);
            let mut read = |size: &mut usize, data| unsafe {
                (self.read)(self.gpu.device.handle(), &tagged(binary), &mut key, size, data)
            };
            read(&mut size, ptr::null_mut()).result().expect("the binary's size");
            let mut data = vec![0; size];
            read(&mut size, data.as_mut_ptr()).result().expect("the binary's data");
            (key, data)
        });
        self.gpu.destroy(made);
        captured
    }

    /// Gives the nanoseconds that it took.
    fn load(&self, mut info: vk::ComputePipelineCreateInfo, key: &Key, data: &[u8]) -> u64 {
        let start = Instant::now();
        let data = Data(data.len(), data.as_ptr());
        let list = KeysAndData(1, key, &data);
        let made = self.with_binary(Source(&list, vk::Pipeline::null(), null()), |mut binary| {
            let binaries = tagged::<2, _>(Handles(1, &raw mut binary));
            info.p_next = ptr::from_ref(&binaries).cast();
            self.gpu.compute(&[info])
        });
        let nanos = start.elapsed().as_nanos() as u64;
        self.gpu.destroy(made);
        nanos
    }
}

/// Captures `count` pipelines on one device, then times loading each from memory on a second.
pub fn reload(first: &Gpu, second: &Gpu, shader: Shader, count: u32) -> Vec<u64> {
    let (binaries, module) = (Binaries::new(first), Module::new(first, shader));
    let capture = |number| binaries.capture(first.compute_info(&module, &Number::new(number)));
    let captured: Vec<_> = (0..count).map(capture).collect();
    let (binaries, module) = (Binaries::new(second), Module::new(second, shader));
    let load = |(number, (key, data)): (u32, &(Key, Vec<u8>))| {
        binaries.load(second.compute_info(&module, &Number::new(number)), key, data)
    };
    (0..).zip(&captured).map(load).collect()
}
