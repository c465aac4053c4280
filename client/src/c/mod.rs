//! The C API. `include/vkwarm.h` is generated from this folder, whose comments are written for C.
//!
//! Every `unsafe` block here relies on the same promise of the caller: a pointer is null, or is
//! what the header says that it is.
#![allow(unsafe_code, clippy::missing_safety_doc)]

mod layer;
mod session;
mod status;
