//! The Vulkan layer that records pipelines and serves compiled ones.
