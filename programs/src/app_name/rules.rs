//! The rules that name a launch's app, when no flag does.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::steam_id;
use crate::Environment;

/// The rule that named an app.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    /// `--app` or `--cache`.
    Flag,
    /// `VKWARM_APP`.
    Variable,
    /// `HEROIC_APP_NAME`.
    Heroic,
    /// Steam's app id.
    Steam,
    /// The program's file name.
    Command,
    /// The program of a bare launch, or the app that an earlier launch of that program had.
    Program,
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Flag => "the command line's flag",
            Self::Variable => "VKWARM_APP",
            Self::Heroic => "HEROIC_APP_NAME",
            Self::Steam => "its Steam id",
            Self::Command => "the command",
            Self::Program => "its program",
        })
    }
}

/// The app that the user's or a launcher's variables name, and the rule that gave it.
pub fn from_variables(environment: Environment) -> Option<(String, Rule)> {
    let set = |name| environment.text(name);
    let steam_ids = ["SteamAppId", "STEAM_COMPAT_APP_ID", "SteamGameId"];
    let steam_app = || steam_ids.into_iter().filter_map(set).find_map(|id| steam_id::app_name(&id));
    (set("VKWARM_APP").map(|name| (name, Rule::Variable)))
        .or_else(|| Some((set("HEROIC_APP_NAME")?, Rule::Heroic)))
        .or_else(|| Some((steam_app()?, Rule::Steam)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::command_line::Invocation;

    fn named(command: &[&str], variables: &[(&str, &str)]) -> (String, Rule) {
        let command: Vec<_> = command.iter().map(|&word| word.into()).collect();
        let variable = |name: &str| Some(variables.iter().find(|v| v.0 == name)?.1.into());
        let invocation =
            Invocation::find(&command, |word| word.to_string_lossy().ends_with("quake"));
        let name = invocation.and_then(|it| it.name()).unwrap_or("unnamed".into());
        from_variables(Environment { variable: &variable, working_folder: "/".as_ref() })
            .unwrap_or((name, Rule::Command))
    }

    #[test]
    fn wrappers_never_name_the_app() {
        let cases: &[(&[&str], &str)] = &[
            (&["./quake", "other.exe"], "quake"),
            (&["wine64", r"C:\Games\Doom.EXE", "-x"], "Doom.EXE"),
            (&["gamescope", "-W", "1280", "--backend", "sdl", "--", "mangohud", "/g/x"], "x"),
            (&["env", "A=b/quake", "gamemoderun", "nice", "-n", "5", "quake"], "quake"),
            (&["bwrap", "--bind", "/", "/", "--tmpfs", "/tmp", "/g/quake", "--", "x"], "quake"),
            (&["/p/proton", "waitforexitandrun", "/g/a b.exe"], "a b.exe"),
            (&["reaper", "SteamLaunch", "AppId=0", "--", "/r/run", "--", "wine", "g.exe"], "g.exe"),
            (&["flatpak", "run", "--branch=stable", "org.example.Game"], "org.example.Game"),
            (&["python3.11", "-u", "infer.py"], "infer.py"),
            (&["sh", "-c", "cd /g && exec './quake' -x"], "quake"),
            (&["bash", "-c", "'/My Game/x y' 2>&1 | tee log; echo done"], "x y"),
            (&["/gog/Quake/start.sh"], "Quake"),
            (&["/games/Doom/run"], "Doom"),
            (&["wine"], "unnamed"),
        ];
        for (command, expected) in cases {
            assert_eq!(named(command, &[]), ((*expected).into(), Rule::Command), "{command:?}");
        }
    }

    #[test]
    fn launchers_name_the_app_in_order_and_a_zero_id_does_not() {
        let all = [("VKWARM_APP", "mine"), ("HEROIC_APP_NAME", "Fort"), ("SteamAppId", "570")];
        assert_eq!(named(&["x"], &all), ("mine".into(), Rule::Variable));
        assert_eq!(named(&["x"], &all[1..]), ("Fort".into(), Rule::Heroic));
        assert_eq!(named(&["x"], &all[2..]), ("steam-570".into(), Rule::Steam));
        let unset = [("VKWARM_APP", ""), ("SteamAppId", "0"), ("SteamGameId", "default")];
        let shortcut = [("SteamAppId", "0"), ("SteamGameId", "15040202329267634176")];
        assert_eq!(named(&["x"], &shortcut), ("steam-3501819989".into(), Rule::Steam));
        assert_eq!(named(&["x"], &unset), ("x".into(), Rule::Command));
    }
}
