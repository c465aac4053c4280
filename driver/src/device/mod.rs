//! Which extensions and features a device is made with.
//!
//! An [`Offer`] is all that a GPU supports. [`plan`] chooses from it for a worker, and [`Request`]
//! turns the choice into a create-info. In the layer, [`Amended`] adds a back end's needs to the
//! program's own create-info by the same rules, and [`gained_commands`] names the commands that the
//! layer must then hide from the program.

mod commands;
mod enabled;
mod instance;
mod offer;
mod plan;
mod promoted;
mod properties;
mod request;
mod rules;

#[cfg(test)]
mod tests;

pub use commands::gained_commands;
pub use enabled::Enabled;
pub use instance::{instance_extensions, instance_version, instance_version_for};
pub use offer::Offer;
pub use plan::{Error, plan};
pub use properties::Properties;
pub use request::{Amended, Request};
