//! Starting the daemon at login, and now: by Windows' registry, a systemd user unit, or else XDG
//! autostart.

use std::{
    ffi::OsString,
    io,
    path::PathBuf,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use vkwarm_platform::{
    child, registry,
    signal::{self, Signal},
};
use vkwarm_store::{Context, Startup, control::POLL_INTERVAL};

use super::receipt::{Content, HEADER};
use crate::{
    daemon_client::{self, Presence},
    error::{Error, Result},
};

const UNIT: &str = "vkwarm.service";
const UNIT_TEMPLATE: &str = include_str!("../../../packaging/vkwarm.service");
/// The variables that say where vkwarm's files are. A session may have others than this shell.
const FOLDER_VARIABLES: [&str; 5] =
    ["VKWARM_HOME", "VKWARM_TARGETS", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"];
/// The longest command line that Windows starts at login.
const MAX_LOGIN_LINE: usize = 260;
/// How long the daemon may take to start or to end.
const TIMEOUT: Duration = Duration::from_secs(10);

/// Whether this user has a running systemd.
pub fn has_systemd() -> bool {
    systemctl(&["show-environment"]).is_ok()
}

/// The files or registry values that start `vkwarm daemon` with `flags` at login.
pub fn files(
    uses_systemd: bool,
    flags: &[OsString],
    startup: &Startup,
) -> Result<Vec<(PathBuf, Content)>> {
    // The console that Windows opens for the command closes once it has detached the daemon.
    let detaching = [startup.executable.clone().into(), "daemon".into(), "--detach".into()];
    if let Some((path, line)) = registry::login_entry("vkwarm", &[&detaching, flags].concat()) {
        return match line.encode_utf16().count() <= MAX_LOGIN_LINE {
            true => Ok(vec![(path, Content::Text(line))]),
            false => Err(Error::Usage(format!(
                "Windows cannot start {line} at login; move vkwarm to a shorter path"
            ))),
        };
    }
    let (words, config) = (command_line(flags, startup)?, startup.config_home());
    if !uses_systemd {
        return Ok(vec![(
            config.join("autostart/vkwarm.desktop"),
            Content::Text(desktop_entry(&words)),
        )]);
    }
    let folder = config.join("systemd/user");
    Ok(vec![
        (folder.join(UNIT), Content::Text(unit(&words))),
        (folder.join("default.target.wants").join(UNIT), Content::Link(folder.join(UNIT))),
    ])
}

/// Starts the daemon, and waits until it answers. Under systemd a running one is restarted.
pub fn start(uses_systemd: bool, flags: &[OsString], context: &Context) -> Result<()> {
    let executable = &context.startup.executable;
    let started = if uses_systemd {
        systemctl(&["daemon-reload"]).and_then(|()| systemctl(&["restart", UNIT]))
    } else {
        let mut command = Command::new(executable);
        command.arg("daemon").args(flags).current_dir("/");
        child::spawn_detached(command).map(drop)
    };
    let silent = || io::Error::other("it does not answer; `vkwarm daemon` shows why");
    let answers =
        |()| wait_until(context, |it| matches!(it, Presence::Running(_))).ok_or_else(silent);
    started.and_then(answers).map_err(Error::file("start the daemon of", executable))
}

/// Ends the daemon, and waits until it has gone.
pub fn stop(uses_systemd: bool, context: &Context) {
    if uses_systemd {
        let _ = systemctl(&["stop", UNIT]);
    }
    if let Presence::Running(overview) = daemon_client::describe(context) {
        signal::send(overview.pid, Signal::Terminate);
        wait_until(context, |it| matches!(it, Presence::Absent));
    }
}

/// Has systemd read its units again.
pub fn reload_units() {
    let _ = systemctl(&["daemon-reload"]);
}

fn wait_until(context: &Context, is_reached: impl Fn(Presence) -> bool) -> Option<()> {
    let began = Instant::now();
    while !is_reached(daemon_client::describe(context)) {
        (began.elapsed() < TIMEOUT).then(|| thread::sleep(POLL_INTERVAL))?;
    }
    Some(())
}

fn systemctl(arguments: &[&str]) -> io::Result<()> {
    let output =
        Command::new("systemctl").arg("--user").args(arguments).stdin(Stdio::null()).output()?;
    let complaint = || {
        io::Error::other(format!("systemctl: {}", String::from_utf8_lossy(&output.stderr).trim()))
    };
    output.status.success().then_some(()).ok_or_else(complaint)
}

fn command_line(flags: &[OsString], startup: &Startup) -> Result<Vec<String>> {
    let setting = |name: &&str| {
        let path = startup.working_folder.join(startup.non_empty_variable(name)?);
        Some([name.into(), path.into_os_string()].join("=".as_ref() as &std::ffi::OsStr))
    };
    let mut words = Vec::from_iter(FOLDER_VARIABLES.iter().filter_map(setting));
    if !words.is_empty() {
        words.insert(0, "env".into());
    }
    let executable = &startup.executable;
    words.push(
        startup
            .link_folders
            .for_manifest(executable)
            .map_err(Error::file("link to", executable))?
            .into(),
    );
    words.push("daemon".into());
    let as_text = |word: &OsString| {
        word.to_str().filter(|text| !text.contains(char::is_control)).map(String::from).ok_or_else(|| {
            Error::Usage(format!("{word:?} cannot be written in a file that starts the daemon; give it a plain name"))
        })
    };
    words.iter().chain(flags).map(as_text).collect()
}

/// The packaged unit, for this command line.
fn unit(words: &[String]) -> String {
    let quote = |word: &String| {
        format!("\"{}\"", word.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%"))
    };
    // The colon keeps systemd from replacing variables.
    let start = format!("ExecStart=\":{}", &Vec::from_iter(words.iter().map(quote)).join(" ")[1..]);
    let settings = UNIT_TEMPLATE.lines().filter(|line| !line.starts_with('#'));
    let lines = settings.map(|line| if line.starts_with("ExecStart=") { &start } else { line });
    format!("{HEADER}{}\n", Vec::from_iter(lines).join("\n"))
}

fn desktop_entry(words: &[String]) -> String {
    // A backslash is escaped once for the argument's quotes, and again for the value as a whole.
    let quote = |word: &String| {
        let escaped = word.chars().map(|character| match character {
            '\\' => r"\\\\".into(),
            '"' | '`' | '$' => format!(r"\\{character}"),
            '%' => "%%".into(),
            other => other.to_string(),
        });
        format!("\"{}\"", String::from_iter(escaped))
    };
    let command = Vec::from_iter(words.iter().map(quote)).join(" ");
    format!(
        "{HEADER}\n[Desktop Entry]\nType=Application\nName=vkwarm\n\
         Comment=Compiles games' shaders ahead of time\nExec={command}\nNoDisplay=true\n"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_odd_path_stays_one_word_in_both_files() {
        let words = [r#"/a b/$c%d"e\f"#.to_owned(), "daemon".into()];
        let (unit, entry) = (unit(&words), desktop_entry(&words));
        assert!(
            unit.lines().any(|line| line == r#"ExecStart=":/a b/$c%%d\"e\\f" "daemon""#),
            "{unit}"
        );
        assert!(unit.contains("\n[Unit]\n") && unit.contains("WantedBy=default.target"), "{unit}");
        assert!(
            entry.lines().any(|line| line == r#"Exec="/a b/\\$c%%d\\"e\\\\f" "daemon""#),
            "{entry}"
        );
    }
}
