//! Compiling what a launch has learned, once its game has gone and `vkwarm run` with it.
//!
//! Steam and Lutris adopt every process that a game leaves behind, and show the game as running until
//! the last has ended. So under them the work must be started by a process that is not ours.

use std::{
    ffi::{OsStr, OsString},
    io, iter,
    process::{Command, Stdio},
};

use vkwarm_coordinator::workers::environment;
use vkwarm_platform::{child, os_str, process};
use vkwarm_programs::bare_launch::{Description, Membership};
use vkwarm_store::{Cache, Context, Startup};

use crate::{
    daemon_client::{self, Presence},
    notice::Notice,
};

/// The processes of launchers that wait for all of their descendants. The kernel cuts a name to 15 bytes.
const WAITING_ANCESTORS: [&str; 6] =
    ["reaper", "gamescopereaper", "lutris-wrapper", "pv-adverb", "pressure-vessel", "umu-run"];
/// The variables of such launchers.
const WAITING_VARIABLES: [&str; 3] = ["LUTRIS_GAME_UUID", "SteamAppId", "SteamGameId"];
/// The variables with which a launch has chosen a driver that the daemon may not have.
const DRIVER_CHOICES: [&str; 3] = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES", "VK_ADD_DRIVER_FILES"];
/// What a warm-up needs of this environment, beside what workers inherit.
const OWN_VARIABLES: [&str; 3] = ["VKWARM_HOME", "VKWARM_TARGETS", "XDG_STATE_HOME"];

/// Who starts the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Starter {
    Daemon,
    Systemd,
    ThisProcess,
}

/// Has `vkwarm` run with `arguments`, or the daemon do the same for `cache`. It does not wait.
pub fn start(cache: &Cache, arguments: &[OsString], has_target: bool, context: &Context) {
    let startup = &context.startup;
    let has = |name: &&str| startup.non_empty_variable(name).is_some();
    let has_own_driver = has_target || DRIVER_CHOICES.iter().any(has);
    let ancestors =
        iter::successors(process::parent(std::process::id()), |&it| process::parent(it));
    let is_waiting = |name: String| WAITING_ANCESTORS.iter().any(|it| name.starts_with(it));
    let is_waited_for =
        WAITING_VARIABLES.iter().any(has) || ancestors.map(process::name).any(is_waiting);
    let has_started =
        starters(has_own_driver, is_waited_for).into_iter().any(|starter| match starter {
            Starter::Daemon => leave_to_daemon(cache, context).is_some(),
            Starter::Systemd => {
                through_systemd(arguments, startup).is_ok_and(|has_worked| has_worked)
            }
            Starter::ThisProcess => {
                let mut command = Command::new(&startup.executable);
                command.args(arguments).env_remove("LD_PRELOAD");
                child::spawn_detached(command).is_ok()
            }
        });
    if !has_started {
        context.notify(Notice::NotFinished);
    }
}

/// The starters to try, the best first. The daemon has its own environment, and so perhaps another driver.
fn starters(has_own_driver: bool, is_waited_for: bool) -> Vec<Starter> {
    let mut all = vec![Starter::Systemd];
    all.extend((!is_waited_for).then_some(Starter::ThisProcess));
    all.insert(if has_own_driver { all.len() } else { 0 }, Starter::Daemon);
    all
}

fn leave_to_daemon(cache: &Cache, context: &Context) -> Option<()> {
    matches!(daemon_client::describe(context), Presence::Running(_)).then_some(())?;
    // For a cache outside the home, the daemon's own job follows once the launch has settled.
    let Some(app) = cache.app.clone().filter(|_| cache.is_in_home) else { return Some(()) };
    Membership::new(context.home.as_ref()?.folders(), &Description { app, rule: None })
        .ok()
        .map(drop)
}

fn through_systemd(arguments: &[OsString], startup: &Startup) -> io::Result<bool> {
    let mut variables = environment::inherited(startup);
    variables.extend(
        OWN_VARIABLES.iter().filter_map(|&name| Some((name.into(), startup.variable(name)?))),
    );
    let mut command = Command::new("systemd-run");
    command.args(["--user", "--quiet", "--collect", "--same-dir", "--slice=background.slice"]);
    for (name, value) in variables {
        command.arg([format!("--setenv={name}").into(), value].join(OsStr::new("=")));
    }
    command
        .arg("--")
        .arg(&startup.executable)
        .args(arguments.iter().map(|it| without_expansion(it)));
    // A launcher's libraries are for its game, and can keep the system's programs from starting.
    command.env_remove("LD_PRELOAD").env_remove("LD_LIBRARY_PATH");
    Ok(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status()?.success())
}

/// `word` with each dollar sign doubled, since systemd would put a variable's value in its place.
fn without_expansion(word: &OsStr) -> OsString {
    os_str::from_vec(
        Vec::from_iter(word.as_encoded_bytes().split(|&byte| byte == b'$')).join(&b"$$"[..]),
    )
}

#[cfg(test)]
mod tests {
    use super::{Starter::*, *};

    #[test]
    fn a_launcher_that_waits_never_gets_a_process_of_ours() {
        assert_eq!(starters(false, true), [Daemon, Systemd]);
        assert_eq!(starters(true, true), [Systemd, Daemon]);
        assert_eq!(starters(false, false), [Daemon, Systemd, ThisProcess]);
        assert_eq!(starters(true, false), [Systemd, ThisProcess, Daemon]);
        assert_eq!(without_expansion("--app=${HOME}$".as_ref()), "--app=$${HOME}$$");
    }
}
