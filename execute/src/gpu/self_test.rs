//! Opens a device's queue, and finds out whether the device really runs commands.
#![allow(unsafe_code)]

use std::time::Duration;

use vkwarm_protocol::worker::Limits;

use super::{
    device::Device,
    objects::Objects,
    queue::{BLOCK_BYTES, Queue},
};
use crate::error::Error;

/// The limits for the self-test. The user's limits apply only to pipelines.
const SELF_TEST_LIMITS: Limits = Limits { memory: BLOCK_BYTES, time: Duration::from_secs(30) };

/// A queue that holds pipelines to `limits`. Fails unless the device really runs commands.
pub fn open_queue(device: Device<'_>, limits: Limits) -> Result<Queue<'_>, Error> {
    let mut queue = Queue::new(device, SELF_TEST_LIMITS)?;
    if let Err(error) = queue.create_command_objects().and_then(|()| fill_a_buffer(&queue)) {
        // The device may still be running the commands, so their objects must not be destroyed.
        std::mem::forget(queue);
        return Err(error);
    }
    queue.limits = limits;
    Ok(queue)
}

/// Has the device fill a buffer, and checks the bytes. A driver that runs over a stand-in for the
/// kernel, such as Mesa's drm-shim, accepts commands and never runs them.
fn fill_a_buffer(queue: &Queue) -> Result<(), Error> {
    let mut objects = Objects::new(queue);
    let host = objects.host_buffer(&[0; 4])?;
    // SAFETY: the buffer has four bytes, and outlives the commands.
    unsafe { queue.submit(|commands| queue.raw.cmd_fill_buffer(commands, host.buffer, 0, 4, !0)) }?;
    match objects.read(host)[..] {
        [0xff, 0xff, 0xff, 0xff] => Ok(()),
        _ => Err(Error::Unusable("it takes commands, but does not carry them out")),
    }
}
