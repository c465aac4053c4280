//! Scheduling policies, I/O priorities, and a timer that makes an idle thread yield.
//!
//! Idle priority is not enough. Linux still owes an idle thread 0.3% of a busy CPU, and pays that
//! in whole timer ticks of up to 10 ms, each of which makes a game's frame late. A thread that
//! [yields often](yield_often) offers its CPU back before a frame has lost much time.
#![allow(unsafe_code)]

use std::{mem, ptr, sync::Once};

use crate::types::Priority;

/// The longest that a thread with a [`YieldTimer`] keeps a CPU that another thread wants.
const YIELD_INTERVAL_NANOSECONDS: libc::c_long = 150_000;
/// The timer's signal. Nothing else in this crate uses it, and by default it is ignored.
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

/// A timer that makes a thread offer its CPU to others, until this is dropped.
#[must_use]
pub struct YieldTimer(libc::timer_t);

/// If this thread has idle priority, has a timer interrupt it to offer its CPU to others. The
/// timer also wakes it from every wait, so hold the result only while there is computing to do.
pub fn yield_often() -> Option<YieldTimer> {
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
        times.it_value.tv_nsec = YIELD_INTERVAL_NANOSECONDS;
        times.it_interval = times.it_value;
        libc::timer_settime(timer, 0, &times, ptr::null_mut());
        Some(YieldTimer(timer))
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

impl Drop for YieldTimer {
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
            assert!(yield_often().is_none());
            set(Priority::Idle);
            let timer = yield_often();
            assert!(is_woken_within(60_000) && is_woken_within(60_000));
            drop(timer);
            assert!(!is_woken_within(20));
        };
        thread::spawn(test).join().unwrap();
    }
}
