//! The layer inside a program, with no `vkwarm run` around it.

mod engine;
mod load_ahead;
mod proc_addr;
mod programs;
mod serving;
mod shader_objects;
mod survival;
