//! Pushing and pulling through a folder, with made-up caches. Servers and real drivers are in the
//! end-to-end tests.

mod former_names;
mod golden;
mod refusals;
mod support;
mod updates;
