//! Drives the worker's executable over its protocol, on real drivers.

mod back_ends;
mod captures;
mod equal_keys;
mod faults;
mod harness;
mod libraries;
mod sandbox;
mod shaders;
mod variants;
