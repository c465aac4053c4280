//! The rules, as `programs.toml` has them and as they are built in.

use serde::{Deserialize, Serialize};
use vkwarm_protocol::{
    home::Home,
    user_file::{self, ConfigError},
};
use wildmatch::WildMatch;

use super::{built_in, subject::Subject};

/// Which programs are left alone. All others are covered.
///
/// A pattern ignores letter case, and may have `*` and `?`. One with a `/` is for a whole path.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    /// The programs and apps that are covered whatever the other rules say.
    pub cover: Vec<String>,
    /// The reasons to leave a program alone.
    pub leave_alone: Vec<LeaveAlone>,
}

/// One reason to leave a program alone. It applies if each list that is not empty has a match.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LeaveAlone {
    /// What such a program is, for messages.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub why: String,
    /// Patterns for the program's name, path or app.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub programs: Vec<String>,
    /// Patterns for the engine's name that it gives Vulkan.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub engines: Vec<String>,
    /// Patterns for a file or folder beside the program, or up to three folders above it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
}

impl Rules {
    /// The user's rules, followed by those that are built in.
    pub fn load(home: &Home) -> Result<Self, ConfigError> {
        let path = home.program_rules();
        let text = user_file::read_or_empty(&path)?;
        let own =
            if text.is_empty() { Self::default() } else { user_file::parse_toml(&text, &path)? };
        Ok(own.with_built_in())
    }

    /// The rules of a user who has written none.
    pub fn built_in() -> Self {
        Self::default().with_built_in()
    }

    fn with_built_in(mut self) -> Self {
        let owned =
            |list: &str| list.split(", ").filter(|it| !it.is_empty()).map(String::from).collect();
        self.leave_alone.extend(built_in::RULES.iter().map(|rule| LeaveAlone {
            why: rule.why.into(),
            programs: owned(rule.programs),
            engines: owned(rule.engines),
            files: owned(rule.files),
        }));
        self
    }

    /// Whether the user has added any.
    pub fn has_own(&self) -> bool {
        !self.cover.is_empty() || self.leave_alone.len() > built_in::RULES.len()
    }

    /// Why `subject` is left alone. `None` if it is covered.
    pub fn why_left_alone(&self, subject: &Subject) -> Option<&str> {
        if matches_program(&self.cover, subject) {
            return None;
        }
        let rule = self.leave_alone.iter().find(|rule| rule.applies_to(subject))?;
        Some(if rule.why.is_empty() { "named in programs.toml" } else { &rule.why })
    }

    /// Whether `subject` has anti-cheat files, and the user has not asked to cover it.
    pub fn has_anti_cheat(&self, subject: &Subject) -> bool {
        let mut rules = self.leave_alone.iter().filter(|rule| rule.why == built_in::ANTI_CHEAT);
        !matches_program(&self.cover, subject) && rules.any(|rule| rule.applies_to(subject))
    }
}

impl LeaveAlone {
    fn applies_to(&self, subject: &Subject) -> bool {
        let Self { programs, engines, files, why: _ } = self;
        [programs, engines, files].iter().any(|list| !list.is_empty())
            && (programs.is_empty() || matches_program(programs, subject))
            && (engines.is_empty() || matches_any(engines, subject.engine.as_slice()))
            && (files.is_empty() || matches_any(files, subject.nearby_files()))
    }
}

fn matches_program(patterns: &[String], subject: &Subject) -> bool {
    let path = [subject.path.to_string_lossy().replace('\\', "/")];
    patterns.iter().any(|pattern| match pattern.contains(['/', '\\']) {
        true => matches_any(&[pattern.replace('\\', "/")], &path),
        false => matches_any(std::slice::from_ref(pattern), &subject.names),
    })
}

fn matches_any(patterns: &[String], texts: &[String]) -> bool {
    patterns.iter().any(|pattern| {
        let pattern = WildMatch::new_case_insensitive(pattern);
        texts.iter().any(|text| pattern.matches(text))
    })
}

#[cfg(test)]
mod tests {
    use std::{fs, path::Path};

    use super::*;

    fn why(own: &str, path: impl AsRef<Path>, engine: &str) -> Option<String> {
        let mut subject =
            Subject::new(path.as_ref().into(), vec!["steam-7".into()], "/home/a".into());
        subject.engine = Some(engine.into());
        let rules = toml::from_str::<Rules>(own).unwrap().with_built_in();
        rules.why_left_alone(&subject).map(String::from)
    }

    #[test]
    fn the_desktop_is_left_alone_and_games_and_emulators_are_covered() {
        let cases = [
            ("/usr/bin/kwin_wayland", "", Some("a compositor")),
            ("/opt/new/compositor", "wlroots", Some("a compositor")),
            ("/usr/lib/firefox/firefox-bin", "", Some("a browser")),
            ("/opt/Chat/chat", "ANGLE", Some("a browser")),
            ("/usr/bin/nautilus", "GTK", Some("a desktop program")),
            ("/usr/bin/kate", "mesa zink", Some("a desktop program")),
            ("/c/windows/system32/Explorer.EXE", "", Some("a part of Steam or Wine")),
            ("/usr/lib/vkwarm/vkwarm-worker", "", Some("a tool")),
            ("/usr/bin/river", "", Some("a compositor")),
            ("/games/River/River", "Unity", None),
            ("/games/Bravely_Default_II-Win64-Shipping.exe", "DXVK", None),
            ("/games/ElectronicSuperJoy.x86_64", "Unity", None),
            ("/games/Cosmic-Frontier.x86_64", "Unity", None),
            ("/usr/bin/godot", "Godot Engine", None),
            ("/usr/bin/dolphin-emu", "Dolphin Emulator", None),
            ("/usr/games/supertux", "mesa zink", None),
            ("/home/a/Games/x/game.exe", "DXVK", None),
        ];
        for (path, engine, expected) in cases {
            assert_eq!(why("", path, engine).as_deref(), expected, "{path}");
        }
    }

    #[test]
    fn anti_cheat_files_are_found_up_to_the_games_top_folder_and_the_user_can_opt_in() {
        let root = tempfile::tempdir().unwrap();
        let common = root.path().join("common");
        fs::create_dir_all(common.join("Shooter/EasyAntiCheat")).unwrap();
        fs::create_dir(common.join("BattlEye Runtime")).unwrap();
        let shooter = common.join("Shooter/Game/Binaries/Win64/shooter.exe");
        assert_eq!(why("", &shooter, "DXVK").as_deref(), Some("a game with anti-cheat files"));
        assert_eq!(why("", common.join("Puzzle/puzzle.exe"), "DXVK"), None);
        for opt_in in ["SHOOTER.exe", "steam-7", "*/common/Shooter/*"] {
            assert_eq!(why(&format!("cover = ['{opt_in}']"), &shooter, "DXVK"), None, "{opt_in}");
        }
    }

    #[test]
    fn a_users_rule_needs_all_of_its_lists_and_an_empty_one_matches_nothing() {
        let both = "[[leave_alone]]\nprograms = ['edit*']\nengines = ['Godot*']";
        assert_eq!(
            why(both, "/g/editor", "Godot Engine").as_deref(),
            Some("named in programs.toml")
        );
        assert_eq!(why(both, "/g/editor", "Unity"), None);
        assert_eq!(why("[[leave_alone]]\nprograms = []", "/g/editor", "Unity"), None);
    }
}
