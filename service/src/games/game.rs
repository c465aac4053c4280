//! One installed game.

use std::{fmt, path::PathBuf};

use serde::Serialize;

/// A program that installs and starts games.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Launcher {
    Steam,
    Heroic,
    Lutris,
}

impl fmt::Display for Launcher {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self, formatter)
    }
}

/// A game, as its launcher describes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Game {
    pub title: String,
    pub launcher: Launcher,
    /// The app that its launches have. `None` if only a launch can tell.
    pub app: Option<String>,
    /// The folder of its files.
    pub folder: Option<PathBuf>,
    /// When its launcher last started it, in Unix seconds.
    pub last_played: Option<u64>,
    /// The folder in which Steam keeps its pipelines, if there is one.
    pub archives: Option<PathBuf>,
    /// Whether its launcher is a Flatpak.
    pub is_in_flatpak: bool,
}

impl Game {
    /// A game of which only this much is known. One with no title goes by its app.
    pub(super) fn new(title: Option<&str>, launcher: Launcher, app: Option<String>) -> Self {
        let title = title.map(str::trim).filter(|title| !title.is_empty()).or(app.as_deref());
        let title = title.unwrap_or("(no title)").into();
        Self {
            title,
            launcher,
            app,
            folder: None,
            last_played: None,
            archives: None,
            is_in_flatpak: false,
        }
    }
}
