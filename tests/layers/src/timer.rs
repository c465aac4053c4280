//! A layer that times each call that creates graphics or compute pipelines. Above vkwarm's layer it
//! sees what the program waits for, and it measures a program without vkwarm in the same way.

use std::{
    env,
    ffi::{CStr, c_void},
    fs::{self, File},
    io::{self, Write},
    path::Path,
    sync::LazyLock,
    time::{Duration, Instant},
};

use ash::vk;

use crate::{
    chain::{Layer, Next, export},
    manifest,
};

/// The name by which the layer is enabled. It must come first.
pub const NAME: &str = "VK_LAYER_VKWARM_timer";

/// The variable that names the file to which the layer adds a line for each call.
pub const LOG: &str = "TIMER_LAYER_LOG";

/// Puts the layer's manifest in `folder`.
pub fn install(folder: &Path) -> io::Result<()> {
    manifest::install(folder, "timer", NAME, "times the creation of pipelines")
}

/// One call that created pipelines, or was refused.
#[derive(Clone, Copy, Debug)]
pub struct TimedCall {
    /// When it began, from the beginning of the first call.
    pub start: Duration,
    /// How long it took.
    pub time: Duration,
    /// Whether it returned `VK_SUCCESS`.
    pub succeeded: bool,
}

/// The calls in the file at `log`, in the order in which they ended.
pub fn read(log: &Path) -> io::Result<Vec<TimedCall>> {
    let call = |line: &str| {
        let (start, time, succeeded) = serde_json::from_str(line)?;
        let [start, time] = [start, time].map(Duration::from_nanos);
        Ok(TimedCall { start, time, succeeded })
    };
    fs::read_to_string(log)?.lines().map(call).collect()
}

struct Timer;
export!(Timer, timer_for_instance, timer_for_device);

const COMMANDS: [&CStr; 2] = [c"vkCreateGraphicsPipelines", c"vkCreateComputePipelines"];

impl Layer for Timer {
    fn next() -> &'static Next {
        static NEXT: Next = Next::new();
        &NEXT
    }

    fn hook(name: &CStr) -> Option<*const ()> {
        let hooks: [Create; 2] = [create::<0>, create::<1>];
        Some(hooks[COMMANDS.iter().position(|it| *it == name)?] as _)
    }
}

/// Either of [`COMMANDS`], which differ only in what their create-infos point at.
type Create = unsafe extern "system" fn(
    vk::Device,
    vk::PipelineCache,
    u32,
    *const c_void,
    *const c_void,
    *mut vk::Pipeline,
) -> vk::Result;

unsafe extern "system" fn create<const COMMAND: usize>(
    device: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const c_void,
    allocator: *const c_void,
    out: *mut vk::Pipeline,
) -> vk::Result {
    static FIRST_CALL: LazyLock<(File, Instant)> = LazyLock::new(|| {
        let path = env::var_os(LOG).expect("the log's variable is set");
        let log = File::options().create(true).append(true).open(path);
        (log.expect("the log opens"), Instant::now())
    });
    let (log, first_start) = &*FIRST_CALL;
    // SAFETY: the device is the program's, and has this command.
    let next: Create = unsafe { Timer::next().function(device, COMMANDS[COMMAND]) };
    let start = Instant::now();
    // SAFETY: the program's arguments go to the function that they were meant for.
    let result = unsafe { next(device, cache, count, infos, allocator, out) };
    let [time, start] = [start.elapsed(), start - *first_start].map(|it| it.as_nanos());
    let line = format!("[{start},{time},{}]\n", result == vk::Result::SUCCESS);
    (&*log).write_all(line.as_bytes()).expect("the log has room");
    result
}
