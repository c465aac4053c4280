//! The names that this crate had in its last release.

use vkwarm_platform::priority;
use vkwarm_protocol::worker::Priority;

/// A timer that makes a thread offer its CPU to others, until it is dropped.
#[deprecated(note = "use `vkwarm_platform::priority::YieldTimer`")]
pub type GivingWay = priority::YieldTimer;

/// Makes this thread offer its CPU to others, if it has idle priority.
#[deprecated(note = "use `vkwarm_platform::priority::yield_often`")]
pub fn give_way() -> Option<priority::YieldTimer> {
    priority::yield_often()
}

/// Sets the CPU and I/O priority of this thread, and of the threads and processes that it starts.
#[deprecated(note = "use `vkwarm_platform::priority::set`")]
pub fn set(priority: Priority) {
    priority::set(match priority {
        Priority::Normal => priority::Priority::Normal,
        Priority::Low => priority::Priority::Low,
        Priority::Idle => priority::Priority::Idle,
    });
}
