//! Where an app gets its name: from a launcher's variables, or else from the game's program.

pub mod claims;
mod existing;
pub mod known_programs;
mod lookup;
mod ownership;
mod rules;
pub mod steam_id;

pub use existing::existing;
pub use lookup::{App, of_command, of_installed, of_process, possible_apps, remember_launch};
pub use rules::{Rule, from_variables};
