//! Single key presses from the terminal.

pub use crate::system::terminal::Keyboard;
pub use crate::types::Key;
