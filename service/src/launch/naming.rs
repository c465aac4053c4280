//! Which app a command line is. Launchers wrap the game in other programs, and a cache named
//! after one of those would be shared by every game.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::steam;

/// Programs that run another program, without their version numbers.
const WRAPPERS: &[&str] = &[
    "_v2-entry-point",
    "bash",
    "box",
    "bwrap",
    "chrt",
    "dash",
    "dotnet",
    "env",
    "exec",
    "firejail",
    "flatpak",
    "gamemoderun",
    "gamescope",
    "ionice",
    "java",
    "mangohud",
    "mono",
    "nice",
    "nohup",
    "nvidia-offload",
    "obs-gamecapture",
    "optirun",
    "pressure-vessel-wrap",
    "prime-run",
    "primusrun",
    "proton",
    "python",
    "reaper",
    "run",
    "scout-on-soldier-entry-point-v",
    "setsid",
    "sh",
    "start",
    "start.exe",
    "stdbuf",
    "steam-launch-wrapper",
    "steam-run",
    "strace",
    "strangle",
    "switcherooctl",
    "systemd-inhibit",
    "systemd-run",
    "taskset",
    "time",
    "timeout",
    "umu-run",
    "waitforexitandrun",
    "wine",
    "with-driver",
    "xvfb-run",
    "zsh",
];
/// Endings of programs that need no permission to execute, because a wrapper loads them.
const LOADED: &[&str] = &[".exe", ".bat", ".lnk", ".msi", ".jar", ".dll", ".py", ".sh"];

/// File names that many games share, so that their folder's name is taken.
const GENERIC: &[&str] = &["AppRun", "launch.sh", "run", "run.sh", "start", "start.sh"];
/// What a shell script does around starting the game.
const CHORES: &[&str] =
    &["cd", "echo", "exit", "export", "mkdir", "set", "sleep", "ulimit", "unset"];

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
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Flag => "the command line's flag",
            Self::Variable => "VKWARM_APP",
            Self::Heroic => "HEROIC_APP_NAME",
            Self::Steam => "its Steam id",
            Self::Command => "the command",
        })
    }
}

/// The name of the app that `command` starts, when no flag gives one.
pub fn name(
    command: &[String],
    variable: impl Fn(&str) -> Option<String>,
    is_executable: impl Fn(&str) -> bool,
) -> (String, Rule) {
    let set = |name| variable(name).filter(|value| !value.is_empty());
    let steam_ids = ["SteamAppId", "STEAM_COMPAT_APP_ID", "SteamGameId"];
    let steam_app = || steam_ids.into_iter().filter_map(set).find_map(|id| steam::app_name(&id));
    (set("VKWARM_APP").map(|name| (name, Rule::Variable)))
        .or_else(|| Some((set("HEROIC_APP_NAME")?, Rule::Heroic)))
        .or_else(|| Some((steam_app()?, Rule::Steam)))
        .unwrap_or_else(|| {
            let words: Vec<_> = command.iter().map(String::as_str).collect();
            (program(&words, &is_executable).unwrap_or("unnamed".into()), Rule::Command)
        })
}

/// The name of the first program in `words` that is no wrapper.
fn program(words: &[&str], is_executable: &dyn Fn(&str) -> bool) -> Option<String> {
    let (&first, rest) = words.split_first()?;
    let own_name = || {
        let mut parts = first.rsplit(['/', '\\']).filter(|part| !matches!(*part, "" | "." | ".."));
        let (name, folder) = (parts.next()?, parts.next());
        Some(folder.filter(|_| GENERIC.contains(&name)).unwrap_or(name).to_owned())
    };
    if !is_wrapper(first) || rest.is_empty() && GENERIC.contains(&file_name(first)) {
        return own_name();
    }
    if let ["-c", script, ..] = rest
        && file_name(first).ends_with("sh")
    {
        let mut commands = script.split([';', '&', '|', '\n', '(', ')']).filter_map(shlex::split);
        return commands.find_map(|words| {
            words.first().filter(|word| !CHORES.contains(&word.as_str()))?;
            let words = ["env"].into_iter().chain(words.iter().map(String::as_str));
            program(&words.collect::<Vec<_>>(), is_executable)
        });
    }
    let is_loaded = |word: &str| LOADED.iter().any(|end| word.to_lowercase().ends_with(end));
    let is_program = |word: &&str| is_wrapper(word) || is_loaded(word) || is_executable(word);
    let is_plain =
        |word: &&str| !word.starts_with('-') && !word.contains('=') && word.parse::<f64>().is_err();
    let next =
        match rest.iter().position(|word| *word == "--" || is_plain(word) && is_program(word)) {
            Some(dashes) if rest[dashes] == "--" => dashes + 1,
            Some(found) => found,
            None => rest.iter().position(is_plain)?,
        };
    program(&rest[next..], is_executable)
}

fn file_name(word: &str) -> &str {
    word.rsplit(['/', '\\']).next().unwrap_or(word)
}

fn is_wrapper(word: &str) -> bool {
    let name = file_name(word);
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    WRAPPERS.contains(&name) || WRAPPERS.contains(&unversioned) || name.starts_with("wine-")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(command: &[&str], variables: &[(&str, &str)]) -> (String, Rule) {
        let command: Vec<_> = command.iter().map(|&word| word.into()).collect();
        let variable = |name: &str| Some(variables.iter().find(|v| v.0 == name)?.1.into());
        name(&command, variable, |word| word.ends_with("quake"))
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
        assert_eq!(named(&["x"], &unset), ("x".into(), Rule::Command));
    }
}
