//! Runs a pipeline on the device, within the limits on memory and time.

mod descriptors;
mod device;
mod job;
mod objects;
mod queue;
mod self_test;

pub use descriptors::Layouts;
pub use device::Device;
pub use job::Job;
pub use queue::Queue;
pub use self_test::open_queue;
