//! The parts that pipelines are taken apart into, each reduced to what decides where it fits.

mod key;
mod layout;
mod settings;
mod shader;
mod state;

pub use layout::Layout;
pub use settings::Settings;
pub use shader::{Modes, Primitive, Shader};
pub use state::State;
