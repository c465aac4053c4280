//! Where an app gets its name: from a launcher's variables, or else from the game in the command line.

pub mod claims;
pub mod command_line;
pub mod of_command;
mod ownership;
pub mod rules;
mod shell_words;
mod wine_path;
