//! `device`: the least that it takes to learn anything from a driver. It prints the microseconds
//! from loading the loader to having a device, which leaves out the start and end of a process.
#![allow(unsafe_code)]

use std::time::Instant;

use anyhow::Context;
use ash::vk;

pub fn run() -> anyhow::Result<()> {
    let start = Instant::now();
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[0.0])];
    let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
    // SAFETY: nothing is asked for but one queue of family 0, which every GPU has.
    unsafe {
        let entry = ash::Entry::load()?;
        let instance = entry.create_instance(&Default::default(), None)?;
        let gpu = *instance.enumerate_physical_devices()?.first().context("there is no GPU")?;
        let device = instance.create_device(gpu, &info, None)?;
        println!("{}", start.elapsed().as_micros());
        device.destroy_device(None);
        instance.destroy_instance(None);
    }
    Ok(())
}
