//! Making the pipelines that the program asks for, from stored results where there are any.

mod batch;
mod call;
mod feedback;
mod haste;
mod policy;
mod single;
mod wish;

pub use batch::{create, hand_over};
pub use call::{Call, Function, Infos};
pub use policy::Policy;
