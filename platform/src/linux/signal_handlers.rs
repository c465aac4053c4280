//! Catching signals: as a flag, in a queue, or on the event loop.

use std::{
    io,
    sync::{Arc, atomic::AtomicBool},
};

use signal_hook::{
    flag,
    iterator::{SignalsInfo, exfiltrator::WithOrigin},
    low_level::siginfo::{Cause, Origin},
};
use tokio::signal::unix;

use super::signal::number;
use crate::types::{Caught, Signal};

/// From now on, `signal` sets `flag` in place of its default action.
pub fn set_flag_on(signal: Signal, flag: Arc<AtomicBool>) -> io::Result<()> {
    flag::register(number(signal), flag).map(drop)
}

/// From now on, `signal` ends the process with `code` if `flag` is set. Call this before
/// [`set_flag_on`] with the same flag, and the second such signal ends the process.
pub fn exit_if_flag_is_set(signal: Signal, code: u8, flag: Arc<AtomicBool>) -> io::Result<()> {
    flag::register_conditional_shutdown(number(signal), code.into(), flag).map(drop)
}

/// A queue of the signals that this process has received.
pub struct Catcher {
    wanted: Vec<Signal>,
    queue: SignalsInfo<WithOrigin>,
}

impl Catcher {
    /// Starts to queue `signals`, in place of their default actions.
    pub fn new(signals: impl IntoIterator<Item = Signal>) -> io::Result<Self> {
        let wanted: Vec<_> = signals.into_iter().collect();
        let queue = SignalsInfo::new(wanted.iter().copied().map(number))?;
        Ok(Self { wanted, queue })
    }

    /// Makes sure that [`Signal::Child`] is queued when `child` ends. Linux sends it unasked.
    pub fn watch(&self, _child: &std::process::Child) -> io::Result<()> {
        Ok(())
    }

    /// Waits for a signal, and takes all that are queued. It may also return with none.
    pub fn wait(&mut self) -> Vec<Caught> {
        self.queue.wait().filter_map(|origin| caught(&self.wanted, &origin)).collect()
    }

    /// Takes the signals that are queued, without waiting.
    pub fn pending(&mut self) -> Vec<Caught> {
        self.queue.pending().filter_map(|origin| caught(&self.wanted, &origin)).collect()
    }
}

fn caught(wanted: &[Signal], origin: &Origin) -> Option<Caught> {
    let signal = *wanted.iter().find(|&&signal| number(signal) == origin.signal)?;
    let has_key = matches!(signal, Signal::Interrupt | Signal::Quit);
    Some(Caught {
        signal,
        from_keyboard: has_key && origin.cause == Cause::Kernel,
        sender: origin.process.map(|sender| sender.pid as u32),
    })
}

/// One kind of signal, caught on the event loop.
pub struct AsyncSignal(unix::Signal);

impl AsyncSignal {
    /// Starts to catch `signal`, in place of its default action. Call it on the event loop.
    pub fn new(signal: Signal) -> io::Result<Self> {
        unix::signal(unix::SignalKind::from_raw(number(signal))).map(Self)
    }

    /// Waits until the signal has come. Cancelling the wait loses no signal.
    pub async fn recv(&mut self) {
        self.0.recv().await;
    }
}
