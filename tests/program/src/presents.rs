//! Presenting frames with no window, some of which stutter for a known cause.

use std::{
    ffi::CStr,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::Relaxed},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use ash::{ext, khr, vk};

use crate::{
    Gpu,
    shaders::{HEAVY, Module, Number},
};

/// The work of a smooth frame.
const FRAME_TIME: Duration = Duration::from_millis(6);
const SMOOTH_FRAMES: u32 = 25;
/// The least that a stutter adds to its frame. They grow in steps, up to three times this.
const STUTTER_TIME: Duration = Duration::from_millis(80);
/// The causes, which take turns.
const CAUSES: [&str; 3] = ["presenting thread", "other thread", "sleep"];

/// Presents `count` stutters among smooth frames, while `background` threads compile without a pause.
/// Returns each one's cause, and its frame's number: frame 0 ends with the second present.
pub fn stutter(gpu: &Gpu, count: u32, background: u32, name: &CStr) -> Vec<(u32, &'static str)> {
    let (module, numbers) = (Module::new(gpu, HEAVY), AtomicU32::new(0));
    let compile_for = |time: Duration, name: &CStr| {
        let start = Instant::now();
        while start.elapsed() < time {
            let made = gpu
                .compute(&[gpu.compute_info(&module, &Number::new(numbers.fetch_add(1, Relaxed)))]);
            gpu.name(made[0], name);
            gpu.destroy(made);
        }
    };
    let mut window = Window::new(gpu);
    thread::scope(|scope| {
        // The background threads end when this is dropped, also by a panic.
        let is_presenting = Arc::new(());
        for _ in 0..background {
            let presenter = Arc::downgrade(&is_presenting);
            scope.spawn(move || {
                while presenter.strong_count() > 0 {
                    compile_for(FRAME_TIME, c"background");
                }
            });
        }
        let ((order, orders), (answer, answers)) = (mpsc::channel(), mpsc::channel());
        scope.spawn(move || {
            orders.iter().try_for_each(|time| {
                compile_for(time, name);
                answer.send(())
            })
        });

        let mut causes = Vec::new();
        for number in 0..=count {
            for _ in 0..SMOOTH_FRAMES {
                thread::sleep(FRAME_TIME);
                window.present();
            }
            let (cause, time) =
                (CAUSES[number as usize % 3], STUTTER_TIME * (2 + number / 3 % 5) / 2);
            match cause {
                _ if number == count => break,
                "presenting thread" => compile_for(time, name),
                "other thread" => drop(order.send(time).map(|()| answers.recv())),
                _ => thread::sleep(time),
            }
            thread::sleep(FRAME_TIME / 2);
            window.present();
            causes.push((window.presents - 2, cause));
        }
        causes
    })
}

/// The nanoseconds of one present, in each of several batches.
pub fn time_empty(gpu: &Gpu) -> Vec<f64> {
    const PRESENTS: u32 = 10_000;
    let present = khr::swapchain::Device::new(&gpu.instance, &gpu.device).fp().queue_present_khr;
    let (queue, info) =
        (unsafe { gpu.device.get_device_queue(0, 0) }, vk::PresentInfoKHR::default());
    let batch = |_| {
        // The pause keeps the rate within what a game reaches.
        thread::sleep(Duration::from_millis(300));
        let start = Instant::now();
        (0..PRESENTS)
            .for_each(|_| assert_eq!(unsafe { present(queue, &info) }, vk::Result::SUCCESS));
        start.elapsed().as_nanos() as f64 / f64::from(PRESENTS)
    };
    (0..5).map(batch).collect()
}

/// A swapchain on a headless surface. Nothing is drawn in its images.
struct Window<'a> {
    gpu: &'a Gpu,
    functions: khr::swapchain::Device,
    surface: vk::SurfaceKHR,
    swapchain: vk::SwapchainKHR,
    acquired: vk::Fence,
    presents: u32,
}

impl<'a> Window<'a> {
    fn new(gpu: &'a Gpu) -> Self {
        let (surfaces, functions) = (
            ext::headless_surface::Instance::new(&gpu.entry, &gpu.instance),
            khr::swapchain::Device::new(&gpu.instance, &gpu.device),
        );
        let surface = unsafe { surfaces.create_headless_surface(&Default::default(), None) }
            .expect("a surface");
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface)
            .min_image_count(4)
            .image_format(vk::Format::B8G8R8A8_UNORM)
            .image_extent(vk::Extent2D { width: 16, height: 16 })
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::COLOR_ATTACHMENT)
            .pre_transform(vk::SurfaceTransformFlagsKHR::IDENTITY)
            .composite_alpha(vk::CompositeAlphaFlagsKHR::OPAQUE)
            .present_mode(vk::PresentModeKHR::FIFO);
        let swapchain = unsafe { functions.create_swapchain(&info, None) }.expect("a swapchain");
        let acquired =
            unsafe { gpu.device.create_fence(&Default::default(), None) }.expect("a fence");
        Self { gpu, functions, surface, swapchain, acquired, presents: 0 }
    }

    fn present(&mut self) {
        let (device, swapchains) = (&self.gpu.device, [self.swapchain]);
        unsafe {
            let next = self.functions.acquire_next_image(
                self.swapchain,
                u64::MAX,
                vk::Semaphore::null(),
                self.acquired,
            );
            let images = [next.expect("an image").0];
            device.wait_for_fences(&[self.acquired], true, u64::MAX).expect("the image is free");
            device.reset_fences(&[self.acquired]).expect("a fence");
            let info = vk::PresentInfoKHR::default().swapchains(&swapchains).image_indices(&images);
            self.functions.queue_present(device.get_device_queue(0, 0), &info).expect("a present");
        }
        self.presents += 1;
    }
}

impl Drop for Window<'_> {
    fn drop(&mut self) {
        unsafe {
            self.gpu.device.device_wait_idle().expect("an idle device");
            self.gpu.device.destroy_fence(self.acquired, None);
            self.functions.destroy_swapchain(self.swapchain, None);
            khr::surface::Instance::new(&self.gpu.entry, &self.gpu.instance)
                .destroy_surface(self.surface, None);
        }
    }
}
