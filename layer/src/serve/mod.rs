//! Creating the pipelines and shader objects that the program asks for, from stored results where there are any.

mod batch;
mod call;
mod feedback;
mod request;
pub mod shader_objects;
mod single;
mod stored;
mod unoptimised;

pub use batch::{create, hand_over};
pub use call::{Call, CreateInfos, Function};
