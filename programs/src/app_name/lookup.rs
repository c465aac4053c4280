//! The app of a launch that no flag names: [the rules](super::rules), applied to this machine's apps.

use std::{
    collections::BTreeSet,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    time::Duration,
};

use memchr::memmem;
use vkwarm_protocol::{home::Home, launch::Program};

use super::{
    claims,
    existing::existing,
    known_programs::KnownProgram,
    rules::{self, Rule},
    steam_id,
};
use crate::{
    Environment, Process,
    command_line::{GENERIC, Invocation},
};

/// How long `vkwarm run` waits for another launch's claim. A launch that was suspended while it held
/// the lock must not delay a game for longer.
const COMMAND_LOCK_TIMEOUT: Duration = Duration::from_secs(5);
/// The same for the layer, which runs on a thread of the game.
const PROCESS_LOCK_TIMEOUT: Duration = Duration::from_millis(20);
/// How much of a script is searched for the name of a game.
const MAX_SCRIPT_BYTES: u64 = 64 << 10;
/// How many folders a game's program may lie below its start script.
const MAX_DEPTH_BELOW_SCRIPT: usize = 4;

/// The app of a launch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct App {
    /// The app's name.
    pub name: String,
    /// The rule that gave the name.
    pub rule: Rule,
    /// Lines for the user about the name, such as that another game has taken it.
    pub remarks: Vec<String>,
}

impl App {
    fn new(name: String, rule: Rule) -> Self {
        Self { name, rule, remarks: Vec::new() }
    }
}

/// The app of a command that starts its game by `invocation`.
pub fn of_command(invocation: Option<&Invocation>, home: &Home, environment: Environment) -> App {
    if let Some(app) = from_variables(home, environment) {
        return app;
    }
    let Some((invocation, name)) = invocation.and_then(|it| Some((it, it.name()?))) else {
        return App::new("unnamed".into(), Rule::Command);
    };
    let program = Program { path: environment.file_of(invocation), name };
    let known = KnownProgram::read(home, &program).filter(|known| known.is_from_bare_launch);
    if let Some(known) = known.filter(|known| known.app != program.name) {
        return App::new(known.app, Rule::Program);
    }
    match invocation.is_windows {
        true => claim(program, Rule::Command, home, COMMAND_LOCK_TIMEOUT),
        false => of_native(&program, home, environment),
    }
}

/// The app that a launch by `invocation` has had or would get, where no variable names it. Unlike a
/// launch, this writes nothing.
pub fn of_installed(
    invocation: &Invocation,
    home: &Home,
    environment: Environment,
) -> Option<String> {
    let program = Program { path: environment.file_of(invocation), name: invocation.name()? };
    Some(match KnownProgram::read(home, &program) {
        Some(known) => known.app,
        None if invocation.is_windows => {
            claims::foresee(home, &program.name, program.path, &existing(home))
        }
        None => of_native(&program, home, environment).name,
    })
}

fn of_native(program: &Program, home: &Home, environment: Environment) -> App {
    let apps = existing(home);
    // `./start.sh` and `bin/start.sh` do not say which game they start, and their place does.
    let is_vague = GENERIC.contains(&&*program.name) || program.name == "bin";
    let name = Some(&program.path)
        .filter(|_| is_vague && !apps.contains(&program.name))
        .and_then(|script| game_folder(script)?.file_name())
        .map_or(program.name.clone(), |folder| folder.to_string_lossy().into_owned());
    let played_bare = (!apps.contains(&name)).then(|| started_by(&program.path, home, environment));
    match played_bare.flatten() {
        Some(app) => App::new(app, Rule::Program),
        None => App::new(name, Rule::Command),
    }
}

/// The app of a process that `vkwarm run` did not start.
pub fn of_process(process: &Process, home: &Home, environment: Environment) -> App {
    if let Some(app) = from_variables(home, environment) {
        return app;
    }
    let program = process.program.clone();
    if let Some(known) = KnownProgram::read(home, &program) {
        return App::new(known.app, Rule::Program);
    }
    let apps = existing(home);
    let app = match app_of_start_script(&program.path, |name| apps.contains(name)) {
        Some(name) => App::new(name, Rule::Program),
        None if process.is_windows => {
            claim(program.clone(), Rule::Program, home, PROCESS_LOCK_TIMEOUT)
        }
        None => App::new(program.name.clone(), Rule::Program),
    };
    // The next launch comes to the same name without this, unless a script of another name starts it.
    let _ = KnownProgram { program, app: app.name.clone(), is_from_bare_launch: true }.write(home);
    app
}

/// The apps by which `vkwarm games` may know a process that no variable names, whether or not it has
/// been played. This writes nothing.
pub fn possible_apps(process: &Process, home: &Home) -> Vec<String> {
    let Process { program, is_windows } = process;
    let known = KnownProgram::read(home, program).map(|known| known.app);
    let foreseen = || claims::foresee(home, &program.name, program.path.clone(), &existing(home));
    let app = known.or_else(|| is_windows.then(foreseen));
    app.into_iter().chain(app_of_start_script(&program.path, |_| true)).collect()
}

/// Notes that `vkwarm run` has played `program` as `app`, so that its bare launches share that app.
/// Returns a remark if they have another already, which they keep.
pub fn remember_launch(program: &Program, app: &App, home: &Home) -> Option<String> {
    // An emulator that Steam or Heroic starts is another game each time, and their variables name a
    // bare launch too.
    if matches!(app.rule, Rule::Steam | Rule::Heroic) {
        return None;
    }
    match KnownProgram::read(home, program).filter(|known| known.is_from_bare_launch) {
        Some(known) => (known.app != app.name && app.rule == Rule::Command).then(|| {
            format!(
                "without `vkwarm run` this game is the app {0}; --app {0} shares its cache",
                known.app
            )
        }),
        None => {
            let known = KnownProgram {
                program: program.clone(),
                app: app.name.clone(),
                is_from_bare_launch: false,
            };
            let _ = known.write(home);
            None
        }
    }
}

fn from_variables(home: &Home, environment: Environment) -> Option<App> {
    Some(match rules::from_variables(environment)? {
        (name, Rule::Steam) => {
            App::new(steam_id::existing_name(name, &existing(home)), Rule::Steam)
        }
        (name, rule) => App::new(name, rule),
    })
}

fn claim(Program { path, name }: Program, rule: Rule, home: &Home, timeout: Duration) -> App {
    let claims::Claimed { app, namesake, saved } =
        claims::claim(home, &name, path, &existing(home), timeout);
    let taken = namesake.map(|other| {
        let other = other.display();
        format!("the name {name} is taken by {other}; --app gives this game one of your choice")
    });
    let unsaved =
        saved.err().map(|error| format!("cannot note which program {app} belongs to: {error}"));
    App { name: app, rule, remarks: taken.into_iter().chain(unsaved).collect() }
}

/// The top folder of the game whose start script is `script`.
fn game_folder(script: &Path) -> Option<&Path> {
    script.ancestors().skip(1).find(|folder| !folder.ends_with("bin"))
}

/// The app that `vkwarm run` names after the start script in a folder above `program`, if that `exists`.
fn app_of_start_script(program: &Path, exists: impl Fn(&str) -> bool) -> Option<String> {
    program.ancestors().skip(1).take(MAX_DEPTH_BELOW_SCRIPT).find_map(|folder| {
        let name = folder.file_name()?.to_str().filter(|&name| name != "bin" && exists(name))?;
        GENERIC.iter().any(|script| folder.join(script).is_file()).then(|| name.into())
    })
}

/// The app of the game that `script` starts, if exactly one that was played bare fits: the script
/// names its program, or else is the start script of the folder that the program lies in.
fn started_by(script: &Path, home: &Home, environment: Environment) -> Option<String> {
    let mut text = Vec::new();
    // Opening a pipe would wait for its writer.
    let file = script.is_file().then(|| File::open(script))?.ok()?;
    file.take(MAX_SCRIPT_BYTES).read_to_end(&mut text).ok().filter(|_| text.starts_with(b"#!"))?;

    let users_home = (environment.variable)("HOME").map(PathBuf::from).unwrap_or_default();
    let folder = game_folder(script).filter(|folder| !users_home.starts_with(folder));
    let is_generic = script.file_name().is_some_and(|name| GENERIC.iter().any(|it| name == *it));
    let is_inside = |it: &Program| folder.is_some_and(|folder| it.path.starts_with(folder));
    let is_named = |it: &Program| has_word(&text, &it.name);

    let known = KnownProgram::all(home);
    let apps_where = |fits: &dyn Fn(&Program) -> bool| {
        let fitting = known.iter().filter(|it| it.is_from_bare_launch && fits(&it.program));
        BTreeSet::from_iter(fitting.map(|it| it.app.clone()))
    };
    let by_evidence = [
        apps_where(&|it| is_named(it) && is_inside(it)),
        apps_where(&|it| is_generic && is_inside(it)),
        apps_where(&|it| memmem::find(&text, it.path.as_os_str().as_encoded_bytes()).is_some()),
    ];
    let mut apps = by_evidence.into_iter().find(|apps| !apps.is_empty())?;
    apps.pop_first().filter(|_| apps.is_empty())
}

/// Whether `text` has `word`, and not as a part of a longer name.
fn has_word(text: &[u8], word: &str) -> bool {
    let is_in_name = |byte: Option<&u8>| {
        byte.is_some_and(|it| it.is_ascii_alphanumeric() || b"._-".contains(it))
    };
    memmem::find_iter(text, word)
        .any(|at| !is_in_name(text[..at].last()) && !is_in_name(text.get(at + word.len())))
}

#[cfg(all(test, unix))]
mod tests {
    use std::{ffi::OsString, fs};

    use super::*;

    struct Disk {
        _folder: tempfile::TempDir,
        root: PathBuf,
        home: Home,
    }

    impl Disk {
        fn with(files: &[(&str, &str)]) -> Self {
            let folder = tempfile::tempdir().unwrap();
            let root = folder.path().canonicalize().unwrap();
            let own = root.join("vkwarm");
            let home = Home { data: own.clone(), state: own.clone(), config: own };
            let disk = Self { _folder: folder, root, home };
            files.iter().for_each(|(path, text)| disk.write(&disk.root.join(path), text));
            disk
        }

        fn write(&self, path: &Path, text: &str) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text.replace("ROOT", self.root.to_str().unwrap())).unwrap();
        }

        fn program(&self, path: &str) -> Program {
            Program { path: self.root.join(path), name: path.rsplit('/').next().unwrap().into() }
        }

        fn played(&self, app: App) -> String {
            self.write(&self.home.cache(&app.name), "");
            app.name
        }

        fn bare(&self, path: &str) -> String {
            let process = Process { program: self.program(path), is_windows: false };
            let environment = Environment { variable: &|_| None, working_folder: &self.root };
            self.played(of_process(&process, &self.home, environment))
        }

        /// Runs `word` in `folder`, which leads to the program `game`.
        fn run(&self, folder: &str, word: &str, game: &str) -> String {
            let working_folder = &self.root.join(folder);
            let environment = Environment { variable: &|_| None, working_folder };
            let invocation = Invocation { program: OsString::from(word), ..Invocation::default() };
            let app = of_command(Some(&invocation), &self.home, environment);
            assert_eq!(remember_launch(&self.program(game), &app, &self.home), None);
            self.played(app)
        }
    }

    #[test]
    fn a_game_has_one_app_whether_its_script_or_its_program_is_launched_first() {
        let scripts = [
            ("Quake/start.sh", "#!/bin/sh\nexec ./bin/\"$GAME\".x86_64"),
            ("Quake/play", "#!/bin/sh\ncd bin && ./quake.x86_64 -x"),
            ("Quake/bin/start.sh", "#!/bin/sh\n./$GAME"),
            ("shortcuts/quake", "#!/bin/sh\nexec ROOT/Quake/bin/quake.x86_64"),
        ];
        let game = "Quake/bin/quake.x86_64";
        for (script, _) in scripts {
            let disk = Disk::with(&scripts);
            assert_eq!(disk.run("", script, game), disk.bare(game), "{script}");
            let disk = Disk::with(&scripts);
            disk.bare("Doom/doom");
            assert_eq!(disk.bare(game), disk.run("", script, game), "{script}");
            assert_eq!(disk.bare(game), "quake.x86_64");
        }
    }

    #[test]
    fn start_scripts_of_two_games_get_two_apps_unless_an_earlier_release_gave_them_one() {
        let disk = Disk::with(&[("One/start.sh", "#!"), ("Two/bin/start.sh", "#!")]);
        assert_eq!(disk.run("One", "./start.sh", "One/a"), "One");
        assert_eq!(disk.run("Two", "bin/start.sh", "Two/b"), "Two");
        disk.write(&disk.home.cache("start.sh"), "");
        assert_eq!(disk.run("One", "./start.sh", "One/a"), "start.sh");
    }

    #[test]
    fn a_bare_launch_finds_the_app_that_an_earlier_release_named_after_its_folder() {
        let disk = Disk::with(&[("Quake/start.sh", "#!")]);
        disk.write(&disk.home.cache("Quake"), "");
        assert_eq!(disk.bare("Quake/game/bin/quake"), "Quake");
    }

    #[test]
    fn two_scripts_for_one_emulator_stay_two_apps() {
        let disk = Disk::with(&[("a.sh", "#!\nROOT/emulator a"), ("b.sh", "#!\nROOT/emulator b")]);
        assert_eq!(disk.run("", "./a.sh", "emulator"), "a.sh");
        assert_eq!(disk.run("", "./b.sh", "emulator"), "b.sh");
    }
}
