//! Quick-first: a pipeline that misses is created unoptimised. Once a worker has compiled it, an
//! optimised *replacement* is loaded, and is bound whenever the program binds the original.
//!
//! The program keeps the unoptimised pipeline's handle. Both pipelines live until it destroys that
//! handle, since a command buffer may hold either.

mod bind_slot;
mod bind_table;
mod debug_name;
mod replacements;
pub mod rules;
mod state;
mod swap_thread;

pub use bind_slot::{BindSlot, SLOTS};
pub use state::QuickFirst;
pub use swap_thread::start;
