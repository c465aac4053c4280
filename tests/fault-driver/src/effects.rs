//! Carries faults out.
#![allow(unsafe_code)]

use std::{
    cell::Cell,
    hint::black_box,
    io::{self, Write},
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::Duration,
};

use ash::vk;

use crate::{Effect, escape};

pub(crate) static STAMP_CHANGED: AtomicBool = AtomicBool::new(false);
pub(crate) static STANDS_IN: AtomicBool = AtomicBool::new(false);
pub(crate) static DICTIONARY: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// The wrong constant for the pipeline that this thread is creating.
    pub(crate) static WRONG_CONSTANT: Cell<Option<u32>> = const { Cell::new(None) };
}

pub(crate) fn run(effect: &Effect) -> Result<(), vk::Result> {
    match effect {
        Effect::Crash => crash(),
        Effect::Hang => thread::sleep(Duration::MAX),
        Effect::Delay(milliseconds) => thread::sleep(Duration::from_millis(*milliseconds)),
        Effect::Exit(code) => std::process::exit(*code),
        Effect::Error(code) => return Err(vk::Result::from_raw(*code)),
        Effect::ChangeStamp => STAMP_CHANGED.store(true, Ordering::Relaxed),
        Effect::Dictionary => DICTIONARY.store(true, Ordering::Relaxed),
        Effect::StandIn => STANDS_IN.store(true, Ordering::Relaxed),
        Effect::Miscompile(constant) => WRONG_CONSTANT.set(Some(*constant)),
        Effect::Flood(bytes) => flood(*bytes),
        Effect::CloseStreams => close_streams(),
        Effect::Nonsense(bytes) => send_to_sockets(bytes),
        Effect::Leak(bytes) => std::mem::forget(black_box(vec![0xa5_u8; *bytes])),
        Effect::Escape(targets) => escape::report(targets),
    }
    Ok(())
}

fn crash() {
    eprintln!("fault driver: crashing");
    // SAFETY: neither call touches memory. Rust's own handler would swallow a raised signal.
    unsafe {
        libc::signal(libc::SIGSEGV, libc::SIG_DFL);
        libc::raise(libc::SIGSEGV);
    }
}

fn flood(bytes: usize) {
    let lines = b"fault driver: flooding \x1b[31m\xff\xfe\x07\n".repeat(128);
    for start in (0..bytes).step_by(lines.len()) {
        let chunk = &lines[..lines.len().min(bytes - start)];
        let _ = (io::stdout().write_all(chunk), io::stderr().write_all(chunk));
    }
}

fn close_streams() {
    let _ = io::copy(&mut io::stdin(), &mut io::sink());
    for fd in 0..3 {
        // SAFETY: no Rust object owns the standard streams.
        unsafe { libc::close(fd) };
    }
}

/// A worker has one socket, on a low descriptor. `send` fails on everything else.
fn send_to_sockets(bytes: &[u8]) {
    for fd in 3..64 {
        // SAFETY: the pointer and length are those of a slice.
        unsafe { libc::send(fd, bytes.as_ptr().cast(), bytes.len(), libc::MSG_NOSIGNAL) };
    }
}
