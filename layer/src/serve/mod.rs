//! Creating the pipelines that the program asks for, from stored results where there are any.

mod batch;
mod call;
mod feedback;
mod request;
mod single;
mod unoptimised;

pub use batch::{create, hand_over};
pub use call::{Call, CreateInfos, Function};
