//! A Vulkan driver for tests, which wraps a real one and misbehaves on request.
//!
//! A test names this crate as a dev-dependency, which builds the driver, and gives the variables
//! from [`install`] to whatever starts the workers:
//!
//! ```text
//! let crash_once = Fault::new(Point::Pipeline, Effect::Crash).on_constant(7).schedule("10");
//! let driver = install(folder, "libvulkan_radeon.so", &[crash_once])?;
//! command.envs(driver.variables());
//! ```

mod effects;
mod escape;
mod fault;
mod icd;
mod install;
mod triggers;

pub use escape::Targets;
pub use fault::{Effect, Fault, Point};
pub use install::{Installed, install};
