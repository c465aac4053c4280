//! A worker from start to exit: it greets the coordinator, enters the sandbox, creates its device,
//! and works on items.
#![allow(unsafe_code)]

use std::{
    fs::File,
    io::BufReader,
    panic,
    process::{self, ExitCode},
    sync::{
        Mutex, PoisonError,
        mpsc::{self, Receiver, Sender},
    },
    thread,
};

use vkwarm_cache_format::{Backend, Snapshot};
use vkwarm_platform::{
    child::{self, Inherited},
    library, priority,
    socket::Stream,
    this_process::exit_now,
};
use vkwarm_protocol::{
    frame,
    worker::{
        CACHE_FD, DEBUGGED_VARIABLE, FromWorker, LAZY_VALIDATION_VARIABLE, PART_FD, Priority,
        Ready, Refusal, SELF_TEST_VARIABLE, Start, Task, ToWorker, VERSION,
    },
};
use vkwarm_recipe::Hash;

use crate::{
    describe::{self, Describer},
    environment::Environment,
    execution,
    gpu::Device,
    items::ItemRunner,
    part::PartFile,
    sandbox,
};

/// The exit code after a [`Refusal`], or when the coordinator has gone.
const EXIT_FAILURE: u8 = 1;
/// The exit code when whoever started the process is no coordinator.
const EXIT_USAGE: u8 = 2;

/// The stack of a compile thread. Compilers recurse deeply on large shaders, and only the part that
/// is used takes memory.
const STACK_SIZE: usize = 32 << 20;

/// The worker's entry: reads the environment, and does what the coordinator on standard input asks.
///
/// # Safety
/// Call it once, before the process opens a file or starts a thread.
pub unsafe fn serve() -> ExitCode {
    let environment = Environment::read();

    // SAFETY: the caller guarantees that the process has opened no file, and calls this only once.
    let inherited = unsafe { child::take_inherited([CACHE_FD, PART_FD]) };
    let Ok(Inherited { socket, files: [cache, part] }) = inherited else {
        eprintln!("vkwarm-worker is started by vkwarm. Try `vkwarm --help`.");
        return EXIT_USAGE.into();
    };
    abort_on_panic();
    let socket: &Stream = Box::leak(Box::new(socket));
    let coordinator = Coordinator(Mutex::new(socket));
    coordinator.send(&FromWorker::Hello(VERSION));
    let mut incoming = BufReader::new(socket);
    let Ok(Some(ToWorker::Start(mut start))) = frame::read(&mut incoming) else {
        return EXIT_FAILURE.into();
    };

    set_priority(start.priority);
    let sandbox_gaps = sandbox::enter(&environment, &start.writable);
    if start.require_sandbox && !sandbox_gaps.is_empty() {
        coordinator.refuse(Refusal::NoSandbox(sandbox_gaps.join("; ")));
    }
    let (sender, queue) = mpsc::channel();
    thread::spawn(move || receive_items(incoming, sender));

    let (snapshot, part) = open_files(start.task, cache, part)
        .unwrap_or_else(|cause| coordinator.refuse(Refusal::Storage(cause)));
    let detail = if let Task::Describe(detail) = start.task { Some(detail) } else { None };
    detail.into_iter().for_each(|detail| describe::add_features(&mut start.profile, detail));
    // SAFETY: the only other thread listens, and does not use the environment.
    let device = unsafe {
        Device::create(&environment, &start.profile, start.device.as_deref(), start.backend)
    }
    .unwrap_or_else(|refusal| coordinator.refuse(refusal));
    if environment.get(SELF_TEST_VARIABLE).is_some() {
        device.self_test().unwrap_or_else(|refusal| coordinator.refuse(refusal));
    }
    let executor = match start.task {
        Task::Execute(limits) => execution::executor(&device, limits).map(Some),
        _ => Ok(None),
    };
    let executor = executor.unwrap_or_else(|refusal| coordinator.refuse(refusal));
    let describer = detail
        .map(|detail| Describer::new(&device, detail, environment.get(DEBUGGED_VARIABLE).is_some()))
        .transpose();
    let describer = describer.unwrap_or_else(|refusal| coordinator.refuse(refusal));
    coordinator.send(&FromWorker::Ready(Box::new(ready_message(&start, &device, sandbox_gaps))));
    match &snapshot {
        Some(snapshot) => {
            let is_lazy = environment.get(LAZY_VALIDATION_VARIABLE).is_some() && !start.strict;
            let items = ItemRunner::new(&device, snapshot, part.as_ref(), start.strict, is_lazy);
            let items = items.with_executor(executor).with_describer(describer);
            run_compile_threads(&start, &items, queue, &coordinator);
            // Only on `driver-cache` has the driver anything to save when its device is destroyed.
            if device.stamp.backend != Backend::DriverCache {
                exit_now(0);
            }
        }
        None => queue.iter().for_each(drop),
    }
    ExitCode::SUCCESS
}

/// Gives this thread, and so the threads that it starts, the priority that the coordinator asked for.
fn set_priority(wanted: Priority) {
    priority::set(match wanted {
        Priority::Normal => priority::Priority::Normal,
        Priority::Low => priority::Priority::Low,
        Priority::Idle => priority::Priority::Idle,
    });
}

/// Makes a panic end the process. A thread that unwound would leave its item unanswered, and the
/// coordinator would take that for a stall.
fn abort_on_panic() {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        report(info);
        process::abort();
    }));
}

/// Reads the coordinator's items into `queue`. This thread never calls the driver, so it can end
/// the process when the coordinator goes, even if the other threads are stuck.
fn receive_items(mut incoming: BufReader<&Stream>, queue: Sender<Hash>) {
    loop {
        match frame::read(&mut incoming) {
            Ok(Some(ToWorker::Item(identity))) => drop(queue.send(identity)),
            Ok(Some(ToWorker::Finish)) => break,
            _ => exit_now(EXIT_FAILURE),
        }
    }
    drop(queue);
    incoming.get_ref().wait_for_hang_up();
    exit_now(EXIT_FAILURE);
}

fn open_files(
    task: Task,
    cache: Option<File>,
    part: Option<File>,
) -> Result<(Option<Snapshot>, Option<PartFile>), String> {
    let snapshot = || Snapshot::from_file(cache.ok_or("no cache was given")?).map_err(text);
    let part = || PartFile::new(part.ok_or("no part file was given")?).map_err(text);
    Ok(match task {
        Task::Probe => (None, None),
        Task::Verify | Task::Execute(_) | Task::Describe(_) => (Some(snapshot()?), None),
        Task::Compile => (Some(snapshot()?), Some(part()?)),
    })
}

fn text(error: impl ToString) -> String {
    error.to_string()
}

fn ready_message(start: &Start, device: &Device, sandbox_gaps: Vec<String>) -> Ready {
    // A driver maps files of its disk cache too, and those say nothing of which driver it is.
    let written = Vec::from_iter(start.writable.iter().flat_map(|folder| folder.canonicalize()));
    let mut mapped = library::mapped_files();
    mapped.retain(|file| !written.iter().any(|folder| file.starts_with(folder)));
    Ready {
        gpus: device.gpus.clone(),
        chosen: device.chosen as u32,
        library: device.library(),
        mapped,
        stamp: device.stamp.clone(),
        variant: device.variant.clone(),
        sandbox_gaps,
    }
}

fn run_compile_threads(
    start: &Start,
    items: &ItemRunner,
    queue: Receiver<Hash>,
    coordinator: &Coordinator,
) {
    let queue = Mutex::new(queue);
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).recv().ok();
    let run = || {
        while let Some(identity) = next() {
            coordinator.send(&FromWorker::Started(identity));
            let _yield_timer = priority::yield_often();
            match items.run_item(identity) {
                Ok((done, description)) => {
                    let pieces = description.iter().flat_map(|it| it.pieces(identity));
                    pieces.for_each(|piece| coordinator.send(&FromWorker::Description(piece)));
                    coordinator.send(&FromWorker::Done(done));
                }
                Err(cause) => coordinator.refuse(Refusal::Storage(cause)),
            }
            if items.is_device_unusable() {
                exit_now(EXIT_FAILURE);
            }
        }
    };
    thread::scope(|scope| {
        for _ in 0..start.threads.max(1) {
            let thread = thread::Builder::new().name("compile".into()).stack_size(STACK_SIZE);
            thread.spawn_scoped(scope, run).expect("a compile thread can be started");
        }
    });
}

/// The sending half of the connection.
struct Coordinator(Mutex<&'static Stream>);

impl Coordinator {
    fn send(&self, message: &FromWorker) {
        let mut socket = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if frame::write(&mut *socket, message).is_err() {
            exit_now(EXIT_FAILURE);
        }
    }

    fn refuse(&self, refusal: Refusal) -> ! {
        self.send(&FromWorker::Refused(refusal));
        exit_now(EXIT_FAILURE)
    }
}
