//! How vkwarm's processes keep out of a running program's way.
//!
//! Idle priority is not enough. Linux still owes an idle thread 0.3% of a busy CPU, and pays that
//! in whole timer ticks of up to 10 ms, each of which makes a frame late. A thread that
//! [gives way](give_way) offers its CPU back so often that no frame loses more than a sliver.
//!
//! A kernel that refuses any of this leaves the work correct, so failures are ignored.
#![allow(unsafe_code)]

use std::{mem, ptr, sync::Once};

use vkwarm_protocol::worker::Priority;

/// The longest that a thread which gives way keeps a CPU that another wants.
const SLIVER_NANOSECONDS: libc::c_long = 150_000;
/// Nothing else of ours uses it, and by default it is ignored.
const SIGNAL: libc::c_int = libc::SIGURG;

/// Sets the CPU and I/O priority of this thread, and so of the threads and processes that it starts.
pub fn set(priority: Priority) {
    const THIS_THREAD: [libc::c_int; 2] = [1, 0];
    const LOWEST_BEST_EFFORT: libc::c_int = 2 << 13 | 7;
    const IDLE: libc::c_int = 3 << 13;
    let (policy, io_priority) = match priority {
        Priority::Normal => return,
        Priority::Low => (libc::SCHED_BATCH, LOWEST_BEST_EFFORT),
        Priority::Idle => (libc::SCHED_IDLE, IDLE),
    };
    // SAFETY: the parameters outlive the call, and zero is the only valid value for these policies.
    unsafe {
        libc::setpriority(libc::PRIO_PROCESS, 0, 19);
        libc::sched_setscheduler(0, policy, &mem::zeroed());
        libc::syscall(libc::SYS_ioprio_set, THIS_THREAD[0], THIS_THREAD[1], io_priority);
    }
}

/// A thread's promise to give way, until this is dropped.
#[must_use]
pub struct GivingWay(libc::timer_t);

/// If this thread has idle priority, has a timer interrupt it to offer its CPU to others. The
/// timer also wakes it from every wait, so hold the result only while there is computing to do.
pub fn give_way() -> Option<GivingWay> {
    static HANDLER: Once = Once::new();
    // SAFETY: it takes no pointers.
    if unsafe { libc::sched_getscheduler(0) } != libc::SCHED_IDLE {
        return None;
    }
    HANDLER.call_once(install_handler);
    // SAFETY: all zeros is a valid value of these structs, which outlive the calls.
    unsafe {
        let mut event: libc::sigevent = mem::zeroed();
        (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_THREAD_ID, SIGNAL);
        event.sigev_notify_thread_id = libc::gettid();
        let mut timer = ptr::null_mut();
        if libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut timer) != 0 {
            return None;
        }
        let mut times: libc::itimerspec = mem::zeroed();
        times.it_value.tv_nsec = SLIVER_NANOSECONDS;
        times.it_interval = times.it_value;
        libc::timer_settime(timer, 0, &times, ptr::null_mut());
        Some(GivingWay(timer))
    }
}

fn install_handler() {
    extern "C" fn offer_cpu(_signal: libc::c_int) {
        // SAFETY: it is a bare system call that cannot fail, so even `errno` stays as it was.
        unsafe { libc::sched_yield() };
    }
    // SAFETY: all zeros is a valid `sigaction`, and the handler is safe at any moment.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = offer_cpu as *const () as usize;
        action.sa_flags = libc::SA_RESTART;
        libc::sigaction(SIGNAL, &action, ptr::null_mut());
    }
}

impl Drop for GivingWay {
    fn drop(&mut self) {
        // SAFETY: the timer is live, and is not used again.
        unsafe { libc::timer_delete(self.0) };
    }
}

#[cfg(test)]
mod tests {
    use std::{io::ErrorKind, thread};

    use super::*;

    fn is_woken_within(milliseconds: libc::c_int) -> bool {
        // SAFETY: there are no descriptors to point at.
        let result = unsafe { libc::poll(ptr::null_mut(), 0, milliseconds) };
        result < 0 && std::io::Error::last_os_error().kind() == ErrorKind::Interrupted
    }

    #[test]
    fn only_an_idle_thread_is_interrupted_and_only_while_it_gives_way() {
        let test = || {
            set(Priority::Low);
            assert!(give_way().is_none());
            set(Priority::Idle);
            let promise = give_way();
            assert!(is_woken_within(60_000) && is_woken_within(60_000));
            drop(promise);
            assert!(!is_woken_within(20));
        };
        thread::spawn(test).join().unwrap();
    }
}
