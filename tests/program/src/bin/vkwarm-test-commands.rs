//! Prints which of some Vulkan commands an instance and its device give an address for.
#![allow(unsafe_code)]

use std::{ffi::CString, fs, path::PathBuf};

use ash::vk;
use clap::Parser;

/// Prints `instance NAME` and `device NAME` for each command that has an address.
#[derive(Parser)]
struct Arguments {
    /// A file with one command's name on each line.
    names: PathBuf,
    /// The minor number of the Vulkan version to ask for. Without it, there is no application info.
    #[arg(long)]
    minor: Option<u32>,
    /// Device extensions to enable where the GPU has them.
    #[arg(long, value_delimiter = ',')]
    extensions: Vec<CString>,
}

fn main() {
    let Arguments { names, minor, mut extensions } = Arguments::parse();
    let version = vk::make_api_version(0, 1, minor.unwrap_or(0), 0);
    let application = vk::ApplicationInfo::default().api_version(version);
    let plain = vk::InstanceCreateInfo::default();
    let info = if minor.is_some() { plain.application_info(&application) } else { plain };
    // SAFETY: each create-info borrows what it points at, and each handle is used while it lives.
    unsafe {
        let entry = ash::Entry::load().expect("the Vulkan loader");
        let instance = entry.create_instance(&info, None).expect("an instance");
        let gpu = instance.enumerate_physical_devices().expect("a GPU")[0];
        let offered = instance.enumerate_device_extension_properties(gpu).expect("its extensions");
        extensions.retain(|name| offered.iter().any(|it| it.extension_name_as_c_str() == Ok(name)));
        let extensions: Vec<_> = extensions.iter().map(|it| it.as_ptr()).collect();
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[0.0])];
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions);
        let device = instance.create_device(gpu, &info, None).expect("a device");
        for name in fs::read_to_string(names).expect("the names").lines() {
            let text = CString::new(name).expect("a name");
            if entry.get_instance_proc_addr(instance.handle(), text.as_ptr()).is_some() {
                println!("instance {name}");
            }
            if instance.get_device_proc_addr(device.handle(), text.as_ptr()).is_some() {
                println!("device {name}");
            }
        }
        device.destroy_device(None);
        instance.destroy_instance(None);
    }
}
