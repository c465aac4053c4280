//! Pushing and pulling through a folder, with made-up caches. Real servers and drivers are in the
//! end-to-end tests.

mod credentials;
mod former_names;
mod golden;
mod newer_seed;
mod refusals;
mod support;
mod updates;
