//! The sandboxed process that compiles pipelines.
