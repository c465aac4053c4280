//! Catching the console's events and requests to end, as signals: as a flag, in a queue, or on the
//! event loop.
#![allow(unsafe_code)]

use std::{
    io,
    os::windows::io::AsHandle,
    process::Child,
    ptr,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering::SeqCst},
        mpsc,
    },
    thread,
    time::Duration,
};

use windows_sys::Win32::System::{
    Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler},
    Threading::CreateEventW,
};

use super::{
    handle::{self, check},
    signal::terminate_event_name,
    this_process::exit_now,
};
use crate::types::{Caught, Signal};

/// How long the process has to save its work once its console is closed. Windows ends it when the
/// handler returns, or after five seconds.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(4);

type Handler = Box<dyn Fn(Caught) + Send>;

/// The handlers, in the order in which they run.
static HANDLERS: Mutex<Vec<(Signal, Handler)>> = Mutex::new(Vec::new());

fn register(signal: Signal, handler: impl Fn(Caught) + Send + 'static) -> io::Result<()> {
    let mut handlers = HANDLERS.lock().unwrap_or_else(PoisonError::into_inner);
    if handlers.is_empty() {
        // SAFETY: the function may run on any thread at any time.
        check(unsafe { SetConsoleCtrlHandler(Some(on_console_event), 1) })?;
    }
    if signal == Signal::Terminate && !handlers.iter().any(|(known, _)| *known == signal) {
        listen_for_terminate()?;
    }
    handlers.push((signal, Box::new(handler)));
    Ok(())
}

/// Runs the handlers of `signal`, and returns whether it has any.
fn deliver(signal: Signal, from_keyboard: bool) -> bool {
    let handlers = HANDLERS.lock().unwrap_or_else(PoisonError::into_inner);
    let wanted = Vec::from_iter(handlers.iter().filter(|(known, _)| *known == signal));
    wanted.iter().for_each(|(_, handler)| handler(Caught { signal, from_keyboard, sender: None }));
    !wanted.is_empty()
}

/// Every process of the console gets its events, as if from the keyboard.
extern "system" fn on_console_event(event: u32) -> i32 {
    let is_handled = match event {
        CTRL_C_EVENT => deliver(Signal::Interrupt, true),
        CTRL_BREAK_EVENT => deliver(Signal::Quit, true) || deliver(Signal::Interrupt, true),
        _ => deliver(Signal::Terminate, true).then(|| thread::sleep(CLOSE_TIMEOUT)).is_some(),
    };
    is_handled.into()
}

fn listen_for_terminate() -> io::Result<()> {
    let name = terminate_event_name(std::process::id());
    // SAFETY: the name ends with a zero, and the handle is new.
    let event = unsafe { handle::owned(CreateEventW(ptr::null(), 0, 0, name.as_ptr())) }?;
    let listen = move || {
        while handle::wait(&event, None) {
            deliver(Signal::Terminate, false);
        }
    };
    thread::Builder::new().spawn(listen).map(drop)
}

/// From now on, `signal` sets `flag` in place of its default action.
pub fn set_flag_on(signal: Signal, flag: Arc<AtomicBool>) -> io::Result<()> {
    register(signal, move |_| flag.store(true, SeqCst))
}

/// From now on, `signal` ends the process with `code` if `flag` is set. Call this before
/// [`set_flag_on`] with the same flag, and the second such signal ends the process.
pub fn exit_if_flag_is_set(signal: Signal, code: u8, flag: Arc<AtomicBool>) -> io::Result<()> {
    register(signal, move |_| {
        if flag.load(SeqCst) {
            exit_now(code);
        }
    })
}

/// A queue of the signals that this process has received.
pub struct Catcher {
    sender: mpsc::Sender<Caught>,
    queue: mpsc::Receiver<Caught>,
}

impl Catcher {
    /// Starts to queue `signals`, in place of their default actions.
    pub fn new(signals: impl IntoIterator<Item = Signal>) -> io::Result<Self> {
        let (sender, queue) = mpsc::channel();
        for signal in signals {
            let sender = sender.clone();
            register(signal, move |caught| _ = sender.send(caught))?;
        }
        Ok(Self { sender, queue })
    }

    /// Makes sure that [`Signal::Child`] is queued when `child` ends.
    pub fn watch(&self, child: &Child) -> io::Result<()> {
        let (child, sender) = (child.as_handle().try_clone_to_owned()?, self.sender.clone());
        let watch = move || {
            handle::wait(&child, None);
            _ = sender.send(Caught { signal: Signal::Child, from_keyboard: false, sender: None });
        };
        thread::Builder::new().spawn(watch).map(drop)
    }

    /// Waits for a signal, and takes all that are queued. It may also return with none.
    pub fn wait(&mut self) -> Vec<Caught> {
        self.queue.recv().into_iter().chain(self.queue.try_iter()).collect()
    }

    /// Takes the signals that are queued, without waiting.
    pub fn pending(&mut self) -> Vec<Caught> {
        self.queue.try_iter().collect()
    }
}

/// One kind of signal, caught on the event loop.
pub struct AsyncSignal(Arc<tokio::sync::Notify>);

impl AsyncSignal {
    /// Starts to catch `signal`, in place of its default action. Call it on the event loop.
    pub fn new(signal: Signal) -> io::Result<Self> {
        let arrival = Arc::new(tokio::sync::Notify::new());
        let shared = arrival.clone();
        register(signal, move |_| shared.notify_one()).map(|()| Self(arrival))
    }

    /// Waits until the signal has come. Cancelling the wait loses no signal.
    pub async fn recv(&mut self) {
        self.0.notified().await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_to_end_and_ctrl_c_are_queued_in_place_of_ending_the_process() {
        let mut catcher = Catcher::new([Signal::Terminate, Signal::Interrupt]).unwrap();
        let mut next = || catcher.wait().pop().map(|it| (it.signal, it.from_keyboard));
        crate::signal::send(std::process::id(), Signal::Terminate);
        assert_eq!(next(), Some((Signal::Terminate, false)));
        assert_eq!(on_console_event(CTRL_C_EVENT), 1);
        assert_eq!(next(), Some((Signal::Interrupt, true)));
    }
}
