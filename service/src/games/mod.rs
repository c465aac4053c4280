//! The games that Steam, Heroic and Lutris have installed. Their files are only read.

mod game;
mod heroic;
mod library;
mod list;
mod lutris;
mod places;
mod steam;
mod titles;

pub use game::{Game, Launcher};
pub use library::{installed, steam_archives};
pub use list::{LastLaunch, Listed, Report, list, why_left_alone};
pub use places::installed_flatpaks;
pub use titles::{app_of, is_installed, title_of};
