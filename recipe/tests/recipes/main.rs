//! Capture, the tree and materialise, through the crate's public interface.

mod archived;
mod device;
mod drivers;
mod golden;
mod hostile;
mod identity;
mod ignored;
mod leftovers;
mod random;
mod raw;
mod referents;
mod round_trip;
mod samples;
