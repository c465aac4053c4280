//! The sandbox that this process enters before it loads a driver.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
pub use linux::enter;
#[cfg(windows)]
pub use windows::enter;
