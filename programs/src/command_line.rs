//! Finding the game in a command line. Launchers wrap it in other programs, and a cache named
//! after one of those would be shared by every game.

use std::ffi::{OsStr, OsString};

use vkwarm_platform::os_str;

use crate::shell_words;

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
/// The wrappers whose program is a Windows program, whatever its name ends in.
const WINE_WRAPPERS: &[&str] = &["proton", "umu-run", "wine"];
/// The programs of Windows, and the commands of its shell, that run another program.
const WINDOWS_WRAPPERS: &[&str] = &["call", "cmd", "explorer", "start", "wineconsole"];
const WINDOWS_ENDINGS: &[&str] = &[".exe", ".bat", ".cmd", ".lnk", ".msi"];
/// The other endings of programs that need no permission to execute, because a wrapper loads them.
const LOADED_ENDINGS: &[&str] = &[".jar", ".dll", ".py", ".sh"];

/// File names that many games share, so that their folder's name is taken.
pub(crate) const GENERIC: &[&str] = &["AppRun", "launch.sh", "run", "run.sh", "start", "start.sh"];
/// The shell commands that a script may run before its game, other than `cd` and `export`.
const SHELL_BUILTINS: &[&str] = &["echo", "exit", "mkdir", "set", "sleep", "ulimit", "unset"];
const CMD_BUILTINS: &[&str] = &["@echo", "chcp", "echo", "exit", "set", "title"];

/// How a command line starts its game.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Invocation {
    /// The word that names the game's program.
    pub program: OsString,
    /// Whether that is a Windows program.
    pub is_windows: bool,
    /// The folders that the command changes into before it starts the program, in order.
    pub folders: Vec<OsString>,
    /// The `WINEPREFIX` that the command sets.
    pub wine_prefix: Option<OsString>,
}

impl Invocation {
    /// The invocation of the first program in `command` that is not a wrapper, if there is one.
    pub fn find(command: &[OsString], is_executable: impl Fn(&OsStr) -> bool) -> Option<Self> {
        let found = Self { is_windows: cfg!(windows), ..Self::default() };
        let mut search = Search { is_executable: &is_executable, found };
        let program = search.command(command)?;
        let is_windows = search.found.is_windows || has_ending(&program, WINDOWS_ENDINGS);
        Some(Self { program, is_windows, ..search.found })
    }

    /// The program's file name, or its folder's name if the file's is a generic one such as
    /// `run.sh`.
    pub fn name(&self) -> Option<String> {
        let mut parts = components(&self.program).into_iter().rev();
        let (name, folder) = (parts.next()?, parts.next());
        Some(folder.filter(|_| GENERIC.contains(&&*name)).unwrap_or(name))
    }
}

/// A walk through a command's wrappers. Each step gives the word that names the program.
struct Search<'a> {
    is_executable: &'a dyn Fn(&OsStr) -> bool,
    found: Invocation,
}

impl Search<'_> {
    fn command(&mut self, words: &[OsString]) -> Option<OsString> {
        let (first, rest) = words.split_first()?;
        let name = file_name(first);
        if let Some(wrapper) = self.windows_wrapper(first).filter(|_| !rest.is_empty()) {
            self.found.is_windows = true;
            return if wrapper == "cmd" { self.cmd(rest) } else { self.start(rest) };
        }
        if !is_wrapper(first) || rest.is_empty() && GENERIC.contains(&&*name) {
            return Some(first.clone());
        }
        self.found.is_windows |= is_among(&name, WINE_WRAPPERS) || name.starts_with("wine-");
        match rest {
            [flag, script, ..] if flag == "-c" && name.ends_with("sh") => self.shell(script),
            _ => self.wrapped(rest),
        }
    }

    /// Finds the program in `words`, which are a wrapper's own arguments followed by a command.
    fn wrapped(&mut self, words: &[OsString]) -> Option<OsString> {
        let is_program = |word: &OsString| {
            is_wrapper(word)
                || self.windows_wrapper(word).is_some()
                || has_ending(word, WINDOWS_ENDINGS)
                || has_ending(word, LOADED_ENDINGS)
                || (self.is_executable)(word)
        };
        let is_plain = |word: &OsString| {
            let word = word.to_string_lossy();
            !word.starts_with('-') && !word.contains('=') && word.parse::<f64>().is_err()
        };
        let ends_own = |word: &OsString| word == "--" || is_plain(word) && is_program(word);
        let next = match words.iter().position(ends_own) {
            Some(dashes) if words[dashes] == "--" => Some(dashes + 1),
            found => found.or_else(|| words.iter().position(is_plain)),
        };
        self.note_settings(&words[..next.unwrap_or(words.len())]);
        self.command(&words[next?..])
    }

    /// Takes note of the prefix and the folder that `env` or `export` is given.
    fn note_settings(&mut self, words: &[OsString]) {
        for (index, word) in words.iter().enumerate() {
            let next = words.get(index + 1).filter(|_| word == "-C" || word == "--chdir");
            self.found.folders.extend(next.cloned().or_else(|| after(word, "--chdir=")));
            self.found.wine_prefix = after(word, "WINEPREFIX=").or(self.found.wine_prefix.take());
        }
    }

    fn shell(&mut self, script: &OsStr) -> Option<OsString> {
        shell_words::posix(script).iter().find_map(|words| {
            let (first, rest) = words.split_first()?;
            match &*first.to_string_lossy() {
                "cd" => self.found.folders.extend(rest.last().cloned()),
                "export" => self.note_settings(rest),
                builtin if SHELL_BUILTINS.contains(&builtin) => {}
                _ => return self.wrapped(words),
            }
            None
        })
    }

    /// Finds the program in the `arguments` of `cmd.exe`.
    fn cmd(&mut self, arguments: &[OsString]) -> Option<OsString> {
        let runs = |word: &OsString| ["/c", "/k"].iter().any(|it| word.eq_ignore_ascii_case(it));
        let (first, rest) = arguments[arguments.iter().position(runs)? + 1..].split_first()?;
        // The first word is either a whole script, or a path that may have spaces in it.
        let split = shell_words::cmd(first);
        let is_command = |word: &OsString| {
            let name = file_name(word).to_lowercase();
            has_ending(word, WINDOWS_ENDINGS)
                || [WINDOWS_WRAPPERS, CMD_BUILTINS, &["cd", "pushd"]].concat().contains(&&*name)
        };
        let is_script = first.as_encoded_bytes().contains(&b'"')
            || !has_ending(first, WINDOWS_ENDINGS)
            || split.first().is_some_and(is_command);
        let words = [&if is_script { split } else { vec![first.clone()] }, rest].concat();
        words.split(|word| word == "&" || word == "&&").find_map(|words| {
            let (first, rest) = words.split_first()?;
            match &*first.to_string_lossy().to_lowercase() {
                "cd" | "pushd" => {
                    let parts = rest.iter().filter(|word| !word.eq_ignore_ascii_case("/d"));
                    self.found.folders.push(Vec::from_iter(parts.cloned()).join(OsStr::new(" ")));
                }
                drive if matches!(drive.as_bytes(), [_, b':']) => {}
                builtin if CMD_BUILTINS.contains(&builtin) => {}
                _ => return self.command(words),
            }
            None
        })
    }

    /// Finds the program in the `arguments` of `start` or a program like it: options, perhaps a
    /// window's title, and a command.
    fn start(&mut self, arguments: &[OsString]) -> Option<OsString> {
        let (mut operands, mut words) = (Vec::new(), arguments.iter().enumerate());
        let has_value = |word: &str| ["/affinity", "/machine", "/node"].contains(&word);
        while let Some((index, word)) = words.next() {
            let lower = word.to_string_lossy().to_lowercase();
            let is_program =
                has_ending(word, WINDOWS_ENDINGS) || self.windows_wrapper(word).is_some();
            match lower.strip_prefix('/') {
                Some("d") => self.found.folders.extend(words.next().map(|it| it.1.clone())),
                Some(option) if option.starts_with("desktop=") => {}
                Some(_) if has_value(&lower) => drop(words.next()),
                _ if is_program => return self.command(&arguments[index..]),
                Some(option) if !option.contains('/') => {}
                _ => operands.extend((!word.is_empty()).then_some(index)),
            }
        }
        self.command(&arguments[*operands.first()?..])
    }

    /// Which of [`WINDOWS_WRAPPERS`] `word` is. A game's own `Start.exe` in its folder is none.
    fn windows_wrapper(&self, word: &OsStr) -> Option<&'static str> {
        let parts: Vec<_> = components(word).iter().map(|part| part.to_lowercase()).collect();
        let (name, folders) = parts.split_last()?;
        let stem = name.strip_suffix(".exe").or(self.found.is_windows.then_some(name))?;
        let is_bare = folders.is_empty() && !word.as_encoded_bytes().starts_with(b".");
        let is_the_systems = folders.iter().rev().take(2).any(|folder| folder == "windows");
        WINDOWS_WRAPPERS.iter().copied().find(|it| *it == stem && (is_bare || is_the_systems))
    }
}

/// The names in a path of either system.
fn components(path: &OsStr) -> Vec<String> {
    let path = path.to_string_lossy();
    let names = path.split(['/', '\\']).filter(|part| !matches!(*part, "" | "." | ".."));
    names.map(String::from).collect()
}

fn file_name(word: &OsStr) -> String {
    word.to_string_lossy().rsplit(['/', '\\']).next().unwrap_or_default().into()
}

fn after(word: &OsStr, start: &str) -> Option<OsString> {
    Some(os_str::from_vec(word.as_encoded_bytes().strip_prefix(start.as_bytes())?.into()))
}

fn has_ending(word: &OsStr, endings: &[&str]) -> bool {
    let word = word.to_string_lossy().to_lowercase();
    endings.iter().any(|ending| word.ends_with(ending))
}

/// Whether `name` is one of `names`, with or without a version number.
fn is_among(name: &str, names: &[&str]) -> bool {
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    names.contains(&name) || names.contains(&unversioned)
}

fn is_wrapper(word: &OsStr) -> bool {
    let name = file_name(word);
    is_among(&name, WRAPPERS) || name.starts_with("wine-")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(command: &[&str]) -> Invocation {
        let command: Vec<_> = command.iter().map(OsString::from).collect();
        Invocation::find(&command, |_| false).unwrap()
    }

    #[test]
    fn the_wrappers_of_windows_are_looked_past() {
        const GAME: &str = r"C:\My Games (x86)\game.exe";
        let (quoted, in_shell) = (format!("\"{GAME}\" -x"), format!("wine '{GAME}'; echo"));
        let commands: &[&[&str]] = &[
            &["wine", "cmd.exe", "/c", GAME, "-x"],
            &["wine", r"C:\windows\system32\CMD.EXE", "/Q", "/C", &quoted],
            &["wine", "cmd", "/c", "echo", "hi", "&&", "call", GAME],
            &["wine", "cmd", "/k", "start", "", "/wait", GAME],
            &["wine64", "start", "/affinity", "1", "A title", GAME, "other.exe"],
            &["proton", "run", "start.exe", "/unix", GAME],
            &["wine", "explorer.exe", "/desktop=game.exe", GAME],
            &["sh", "-c", &in_shell],
        ];
        let expected = Invocation { program: GAME.into(), is_windows: true, ..Default::default() };
        for command in commands {
            assert_eq!(found(command), expected, "{command:?}");
        }
    }

    #[test]
    #[cfg(unix)]
    fn a_windows_program_is_known_by_its_wrapper_or_its_ending() {
        let cases: &[(&[&str], &str, bool)] = &[
            (&["wine", "cmd", "/c", "game -x"], "game", true),
            (&["wine", "start", "/unix", "/games/a/game"], "/games/a/game", true),
            (&["wine", "/games/a/Start.exe", "b.exe"], "/games/a/Start.exe", true),
            (&["wine", "cmd.exe"], "cmd.exe", true),
            (&["./Game.EXE"], "./Game.EXE", true),
            (&["env", "cmd", "/c", "x"], "cmd", false),
        ];
        for &(command, program, is_windows) in cases {
            let found = found(command);
            assert_eq!((found.program.to_str(), found.is_windows), (Some(program), is_windows));
        }
    }

    #[test]
    fn changes_of_folder_and_of_prefix_are_noted() {
        let commands: &[&[&str]] = &[
            &["env", "-C", "/g", "WINEPREFIX=/p", "wine", "start", "/d", "a b", "game.exe"],
            &["sh", "-c", "export WINEPREFIX=/p; cd /g && cd 'a b' && exec wine game.exe"],
            &["env", "WINEPREFIX=/p", "wine", "cmd", "/c", "cd /d \"/g\"&&cd a b & game.exe -x"],
        ];
        for command in commands {
            let Invocation { program, folders, wine_prefix, .. } = found(command);
            assert_eq!((program, wine_prefix), ("game.exe".into(), Some("/p".into())));
            assert_eq!(folders, ["/g", "a b"], "{command:?}");
        }
    }
}
