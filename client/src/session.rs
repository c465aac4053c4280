//! A session, which records, compiles and serves one device's pipelines.
#![allow(unsafe_code)]

use std::{
    env,
    ffi::CStr,
    mem::{self, ManuallyDrop},
    num::NonZeroU16,
    path::{Path, PathBuf},
    process,
    time::Duration,
};

use ash::vk;
use vkwarm_protocol::{
    companion::{Request, Round},
    launch::{Launch, Settings, engine},
};

use crate::{Counts, Error, Layer, Progress, Result, Title, companion::Companion, device::Device};

/// How much of the machine compiling takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Pace {
    /// The player waits: all cores, at normal priority.
    Loading = 0,
    /// The player plays: half the cores, and only when they are idle.
    Background = 1,
}

/// A create-info that can be handed over: graphics, compute or ray tracing.
pub trait CreateInfo: Sealed {}

pub trait Sealed {
    const FUNCTION: &CStr;
}

macro_rules! create_infos {
    ($($info:ident => $function:ident),*) => {$(
        impl CreateInfo for vk::$info<'_> {}
        impl Sealed for vk::$info<'_> {
            const FUNCTION: &'static CStr = engine::$function;
        }
    )*};
}

create_infos! {
    GraphicsPipelineCreateInfo => HAND_OVER_GRAPHICS,
    ComputePipelineCreateInfo => HAND_OVER_COMPUTE,
    RayTracingPipelineCreateInfoKHR => HAND_OVER_RAY_TRACING
}

/// Records a device's pipelines for one title at a time, and serves them from its cache.
///
/// Any thread may use it. Dropping it stops the work, keeps what is finished, and waits until
/// its processes are gone.
#[derive(Debug)]
pub struct Session {
    device: Device,
    service: PathBuf,
    /// The settings that the device had from `vkwarm run`, and gets back when the session ends.
    run_settings: Settings,
    /// The id of the process that opened the session. A forked child has a copy of the memory but
    /// not the listening thread, so it must not close the session.
    owner: u32,
    current: ManuallyDrop<OpenTitle>,
}

/// The companion, cache and launch folder of a session's current title.
#[derive(Debug)]
struct OpenTitle {
    companion: Companion,
    cache: PathBuf,
    launch: PathBuf,
}

impl OpenTitle {
    /// Starts a companion for `title`, and points the device at its cache. On an error the device
    /// is unchanged.
    fn start(
        device: &Device,
        service: &Path,
        title: &Title,
        run_settings: &Settings,
    ) -> Result<Self> {
        let (cache, tag) = title.resolve(run_settings)?;
        let (companion, launch) = Companion::start(service, &cache)?;
        let [cache_setting, launch_setting] = [&cache, &launch].map(|path| Some(path.clone()));
        let settings =
            Settings { cache: cache_setting, launch: launch_setting, tag, ..Settings::default() };
        device.configure(&settings);
        Ok(Self { companion, cache, launch })
    }
}

impl Session {
    /// Starts recording and serving for `title`. A device has one session at a time.
    ///
    /// # Safety
    /// `device` stays alive until the session is dropped, and `get_device_proc_addr` is the
    /// loader's function for it.
    pub unsafe fn open(
        layer: &Layer,
        device: vk::Device,
        get_device_proc_addr: vk::PFN_vkGetDeviceProcAddr,
        title: &Title,
    ) -> Result<Self> {
        let run_settings =
            Settings::from_variables(|name| env::var_os(name)).ok_or(Error::Disabled)?;
        // SAFETY: the caller vouches for the device.
        let device = unsafe { Device::claim(device, get_device_proc_addr) }?;
        let service = layer.service();
        let current = ManuallyDrop::new(OpenTitle::start(&device, &service, title, &run_settings)?);
        Ok(Self { device, service, run_settings, owner: process::id(), current })
    }

    /// Changes the title, tag or cache. The old title's work stops, and progress, counts and a
    /// pause start afresh. On an error nothing has changed.
    pub fn switch(&mut self, title: &Title) -> Result<()> {
        let next = OpenTitle::start(&self.device, &self.service, title, &self.run_settings)?;
        drop(mem::replace(&mut *self.current, next));
        Ok(())
    }

    /// The cache file in use.
    pub fn cache(&self) -> &Path {
        &self.current.cache
    }

    /// Records pipelines without compiling them, and returns how many of them it could.
    ///
    /// The create-infos, and the modules, layouts and render passes that they name, may be
    /// destroyed afterwards.
    ///
    /// # Safety
    /// The create-infos are valid for creating pipelines on the device.
    pub unsafe fn hand_over<T: CreateInfo>(&self, infos: &[T]) -> Result<usize> {
        // SAFETY: the caller vouches for them, and their type names the function.
        unsafe { self.device.hand_over(T::FUNCTION, infos) }
    }

    /// Starts compiling what the cache lacks, of all that was handed over or recorded until now.
    ///
    /// It may be called again at any time, to add work or change the pace. `jobs` is a number of
    /// compile threads, in place of the pace's own.
    pub fn compile(&self, pace: Pace, jobs: Option<NonZeroU16>) -> Result<()> {
        self.device.flush();
        let (background, jobs) = (pace == Pace::Background, jobs.map_or(0, NonZeroU16::get));
        self.current.companion.send(|number| Request::Compile(Round { number, background, jobs }))
    }

    /// Holds the work, and any that is asked for later, until [`resume`](Self::resume).
    pub fn pause(&self) -> Result<()> {
        self.current.companion.send(|_| Request::Pause(true))
    }

    /// Resumes the work after a [`pause`](Self::pause).
    pub fn resume(&self) -> Result<()> {
        self.current.companion.send(|_| Request::Pause(false))
    }

    /// Gives up the work, without waiting. The next [`compile`](Self::compile) takes it up again.
    pub fn cancel(&self) -> Result<()> {
        self.current.companion.send(|_| Request::Cancel)
    }

    /// The progress of compiling. It never waits, so it suits a frame loop.
    pub fn progress(&self) -> Result<Progress> {
        self.current.companion.wait(Duration::ZERO)
    }

    /// Waits until the work is done or cancelled, or at most `limit`. A pause does not end the
    /// wait. On return the device is served every finished result.
    pub fn wait(&self, limit: Option<Duration>) -> Result<Progress> {
        let progress = self.current.companion.wait(limit.unwrap_or(Duration::MAX));
        self.device.flush();
        progress
    }

    /// What became of the device's pipelines under this title. It reads a file.
    pub fn counts(&self) -> Result<Counts> {
        self.device.flush();
        let folder = &self.current.launch;
        let mut launch = Launch::read(folder).map_err(Error::system("read", folder))?;
        if let Some(error) = launch.unreadable.pop() {
            return Err(Error::system("read", folder)(std::io::Error::other(error)));
        }
        let counts = launch.counts();
        Ok(Counts {
            created: counts.created,
            hits: counts.hits,
            misses: counts.misses,
            passed_through: counts.passed_through,
            handed_over: counts.handed_over,
            not_recorded: counts.drops.values().sum(),
        })
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if process::id() == self.owner {
            // The layer must finish its report first, so that the companion can store it before it
            // ends.
            self.device.configure(&self.run_settings);
            // SAFETY: nothing uses it after this.
            unsafe { ManuallyDrop::drop(&mut self.current) };
        }
    }
}
