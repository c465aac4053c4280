//! Compiles a program's Vulkan pipelines ahead of time.
