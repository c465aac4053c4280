//! The steps of `vkwarm run`. The program starts even if any of vkwarm's own steps fails.

use std::{
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf},
    process::ExitStatus,
    time::Duration,
};

use serde::Serialize;
use vkwarm_cache_format::Snapshot;
use vkwarm_coordinator::targets;
use vkwarm_platform::child;
use vkwarm_programs::{
    app_name::{self, App, Rule},
    command_line::Invocation,
};
use vkwarm_protocol::launch::{AttemptCounter, Counts, Gap, Launch, Settings};
use vkwarm_store::{
    Cache, CacheSelection, Context, Startup,
    history::{self, Frames, History},
    pause::Announcement,
    program_version, repair, time,
};

use super::{
    anti_cheat, ending, experience, explanation, finish,
    layer_setup::{self, Installed},
    program::Program,
    warm_up::{Cancelled, Phase, WarmUpProcess},
};
use crate::{
    daemon_client,
    error::{Error, Result},
    notice::Notice,
    report::felt,
};

/// The `VKD3D_CONFIG` option with which vkd3d-proton passes its shaders' code to Vulkan, in place
/// of the module identifiers in its own cache.
pub(super) const VKD3D_SEND_CODE: &str = "pipeline_library_ignore_spirv";

/// How long a program that ends at once waits for its seeds to be imported.
const FINAL_IMPORT_TIMEOUT: Duration = Duration::from_secs(5);

/// What to launch, and how. The fields are those of `vkwarm run`'s flags.
pub struct Request<'a> {
    /// The program and its arguments. It is not empty.
    pub command: Vec<OsString>,
    pub wait: Option<Duration>,
    pub no_warmup: bool,
    pub no_record: bool,
    pub quick_first: bool,
    pub follow: bool,
    pub finish: bool,
    pub has_seeds: bool,
    pub target: Option<String>,
    pub targets_file: Option<PathBuf>,
    pub app_version: Option<String>,
    pub report_file: Option<PathBuf>,
    /// The arguments that make `vkwarm` do one phase of the warm-up.
    pub warm_up_arguments: &'a dyn Fn(Phase, &WarmUpFiles) -> Vec<OsString>,
}

/// The files that all phases of a launch's warm-up share.
pub struct WarmUpFiles<'a> {
    pub cache: &'a Cache,
    /// The folder in which the layer reports.
    pub launch: &'a Path,
    /// The file that exists while the warm-up is paused, if it has several phases.
    pub pause_file: Option<PathBuf>,
}

/// How a launch ended.
pub enum Launched {
    /// The user pressed Ctrl-C before the program started.
    Cancelled,
    /// The program has ended. There is no report if it could not be started.
    Ended { status: ExitStatus, report: Option<Box<Report>> },
}

/// What became of the program's pipelines.
#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    cache: Cache,
    app_rule: Rule,
    layer_loaded: bool,
    /// False if any count may be short.
    complete: bool,
    #[serde(flatten)]
    counts: Counts,
    served_rate: Option<f64>,
    /// The distinct pipelines that were new to the cache.
    learned: u64,
    /// `None` if the program presented nothing.
    frames: Option<Frames>,
    /// The compile time that the hits saved, as far as this machine has measured it.
    saved_micros: u64,
    explanation: Vec<String>,
}

impl Report {
    /// Writes the report to `path` as JSON. A pipe whose reader has left is no error.
    pub fn write(&self, path: &Path) -> Result<()> {
        let text = serde_json::to_string_pretty(self).expect("reports are plain data") + "\n";
        match fs::write(path, text) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written.map_err(Error::file("write", path)),
        }
    }
}

/// A launch whose app is named and whose layer is set up.
pub struct Prepared {
    cache: Cache,
    app: App,
    invocation: Option<Invocation>,
    layer: Installed,
    /// `None` if the system gives no shared memory.
    attempts: Option<AttemptCounter>,
    /// Whether this is the launch in which vkd3d-proton is asked for its shaders' code.
    requests_shader_code: bool,
}

impl Prepared {
    /// The folder in which the layer reports.
    pub fn launch_folder(&self) -> &Path {
        self.layer.launch()
    }
}

/// Runs the program. Where vkwarm is turned off or cannot be set up, this process becomes the program.
pub fn run(mut request: Request, caches: CacheSelection, context: &Context) -> Launched {
    let mut program = Program::new(&request.command[0], &request.command[1..]);

    // An earlier launch's report must not pass for this one's.
    if let Some(stale) =
        request.report_file.as_ref().filter(|path| path.is_file() && !path.is_symlink())
    {
        let _ = fs::remove_file(stale);
    }
    if Settings::from_variables(|name| context.startup.variable(name)).is_none() {
        return Launched::Ended { status: program.replace_this_process(context), report: None };
    }
    if let Some(game) = anti_cheat::protected_game(&request.command, context) {
        context.notify(Notice::AntiCheatFound(game));
        program.keep_layer_out();
        return Launched::Ended { status: program.replace_this_process(context), report: None };
    }
    let prepared = match prepare(&request, caches, context) {
        Ok(prepared) => prepared,
        Err(error) => {
            context.notify(Notice::RunningWithoutVkwarm(error));
            return Launched::Ended { status: program.replace_this_process(context), report: None };
        }
    };
    if let Some(name) = &request.target
        && let Err(error) = targets::as_written(request.targets_file.as_deref(), name, context)
    {
        context.notify(Notice::NoWarmUp(error.to_string()));
        (request.no_warmup, request.quick_first, request.wait) = (true, false, None);
    }
    let playing = daemon_client::play(&prepared.cache, context);
    program.set(variables(&request, &prepared, &context.startup));
    // This process announces a warm-up of two phases, so that a pause outlasts the first.
    let announcement =
        request.wait.map(|_| Announcement::new([&prepared.cache], &context.with_own_control()));
    let files = WarmUpFiles {
        cache: &prepared.cache,
        launch: prepared.launch_folder(),
        pause_file: announcement.as_ref().and_then(Announcement::pause_file),
    };
    let start = |phase, log: Option<&Path>| {
        let line = (request.warm_up_arguments)(phase, &files);
        let started = WarmUpProcess::start(&context.startup.executable, &line, log);
        started.inspect_err(|error| context.notify(Notice::NoWarmUp(error.to_string()))).ok()
    };
    if let Some(limit) = request.wait.filter(|limit| !limit.is_zero())
        && let Some(Err(Cancelled)) =
            start(Phase::Before, None).map(|it| it.wait_for(limit, context))
    {
        return Launched::Cancelled;
    }
    let log = prepared.launch_folder().join("warm-up.log");
    let phase = if request.no_warmup { Phase::Import } else { Phase::Beside };
    let mut warm_up = None;
    let mut ended = program.run(context, || {
        warm_up = start(phase, Some(&log));
        warm_up.as_ref().map(WarmUpProcess::id)
    });
    if let Some(ended) = ended.as_mut().ok().filter(|_| request.follow) {
        ended.follow(prepared.launch_folder());
    }
    if let Some(importer) = warm_up.as_mut().filter(|_| request.no_warmup && request.has_seeds) {
        importer.let_finish(FINAL_IMPORT_TIMEOUT);
    }
    let mut remarks = warm_up.map(WarmUpProcess::end).unwrap_or_default();
    drop(announcement);
    let ended = match ended {
        Ok(ended) => ended,
        Err(status) => return Launched::Ended { status, report: None },
    };
    remarks.extend(
        child::exit_signal(ended.status)
            .map(|signal| format!("the program died of signal {signal}")),
    );
    let was_game_left =
        !request.follow && ended.descendants.was_game_left(prepared.launch_folder());
    let report = record_launch(&request, &prepared, was_game_left, remarks, context);
    drop(playing);
    let is_set_up =
        context.home.as_ref().is_some_and(|home| home.folders().setup_receipt().exists());
    if report.counts.created > 0 && (request.finish || is_set_up && !request.no_warmup) {
        let line =
            (request.warm_up_arguments)(Phase::After, &WarmUpFiles { pause_file: None, ..files });
        finish::start(&prepared.cache, &line, request.target.is_some(), context);
    }
    Launched::Ended { status: ended.status, report: Some(Box::new(report)) }
}

/// The steps of [`run`] before its program: names the app, repairs its cache and sets the layer up.
pub fn prepare(request: &Request, caches: CacheSelection, context: &Context) -> Result<Prepared> {
    let library = layer_setup::library(&context.startup)
        .map_err(|missing| Error::Usage(missing.to_string()))?;
    let startup = &context.startup;
    let invocation = startup.with_environment(|it| it.invocation(&request.command));
    let (app, cache) = match caches.flagged()? {
        Some(cache) => (App { name: cache.title(), rule: Rule::Flag, remarks: Vec::new() }, cache),
        None => {
            let home = context.home()?;
            let app = startup.with_environment(|it| {
                app_name::of_command(invocation.as_ref(), home.folders(), it)
            });
            let cache = home.cache_of(&app.name);
            (app, cache)
        }
    };
    // The layer does not record a shader that the cache lists, so a damaged one must go first.
    repair::within_launch_timeout(&cache, context);
    let cache = cache.checked()?;
    vkwarm_store::unreadable::warn_of_parts(&cache, context);
    let layer = Installed::new(library, &cache, context)?;
    let attempts = AttemptCounter::create(layer.launch()).ok();
    let history = Snapshot::open_without_salvage(&cache.path).and_then(|it| History::read(&it));
    let requests_shader_code =
        !request.no_record && history.is_ok_and(|history| history.needs_shader_code());
    Ok(Prepared { cache, app, invocation, layer, attempts, requests_shader_code })
}

fn variables(
    request: &Request,
    prepared: &Prepared,
    startup: &Startup,
) -> Vec<(&'static str, OsString)> {
    let settings = Settings {
        cache: Some(prepared.cache.path.clone()),
        launch: Some(prepared.launch_folder().into()),
        no_record: request.no_record,
        quick_first: request.quick_first,
        tag: request.app_version.clone(),
        ..Settings::default()
    };
    let mut variables = prepared.layer.variables(&settings, &request.command, startup);
    if prepared.requests_shader_code {
        let mut config = startup.variable("VKD3D_CONFIG").unwrap_or_default();
        config
            .extend([if config.is_empty() { "" } else { "," }.as_ref(), VKD3D_SEND_CODE.as_ref()]
                as [&std::ffi::OsStr; 2]);
        variables.push(("VKD3D_CONFIG", config));
    }
    variables
}

/// The steps of [`run`] after its program: merges the recordings, adds the launch to the history, and
/// reports on it.
pub fn record_launch(
    request: &Request,
    prepared: &Prepared,
    was_game_left: bool,
    remarks: Vec<String>,
    context: &Context,
) -> Report {
    let Prepared { cache, app, invocation, .. } = prepared;
    let launch = Launch::read(prepared.launch_folder()).unwrap_or_default();
    let attempts = prepared.attempts.as_ref().map(AttemptCounter::read);
    let mut gaps = launch.gaps(attempts);
    gaps.extend(was_game_left.then_some(Gap::StillRunning));
    let ended = time::unix_now();
    let felt = experience::measure_and_store(&launch, ended, cache, context);
    let mut lines = vec![format!("{} (named by {})", cache.title(), app.rule)];
    // What a player has felt comes first. A program with no frames is known by its name.
    lines.splice(if felt.frames.is_some() { 0..0 } else { 1..1 }, felt::headline(&felt));
    lines.extend_from_slice(&app.remarks);
    lines.extend(remember_program(&launch, prepared, context));
    lines.extend(explanation::of_launch(
        &launch,
        &request.command,
        invocation.as_ref(),
        &gaps,
        &context.startup,
    ));
    lines.extend(remarks);
    if prepared.requests_shader_code {
        lines.push(format!(
            "VKD3D_CONFIG={VKD3D_SEND_CODE} was set for this launch, to learn shaders"
        ));
    }
    context.notify(Notice::Summary(lines.clone()));
    let entry =
        history::Entry::new(&launch, &lines, prepared.requests_shader_code).with(ended, felt);
    let counts = launch.counts();
    if ending::store_with_upkeep(&entry, &counts, !request.no_record, cache, context)
        && request.has_seeds
    {
        context.or_warn(check_seeds(request, cache, context));
    }
    Report {
        cache: cache.clone(),
        app_rule: app.rule,
        layer_loaded: launch.loaded || attempts.is_some_and(|attempts| attempts.count > 0),
        complete: gaps.is_empty(),
        served_rate: counts.served_rate(),
        counts,
        learned: launch.learned(),
        frames: felt.frames,
        saved_micros: felt.saved_micros.unwrap_or(0),
        explanation: lines,
    }
}

/// Has the bare launches of the program that created most pipelines share this launch's app.
fn remember_program(launch: &Launch, prepared: &Prepared, context: &Context) -> Option<String> {
    let busiest = history::devices_in_use(launch).max_by_key(|device| device.counts.created)?;
    let home =
        context.home.as_ref().filter(|home| home.cache_of(&prepared.app.name) == prepared.cache)?;
    app_name::remember_launch(busiest.program.as_ref()?, &prepared.app, home.folders())
}

fn check_seeds(request: &Request, cache: &Cache, context: &Context) -> Result<()> {
    let (snapshot, version) = (Snapshot::open(&cache.path)?, request.app_version.as_deref());
    Ok(program_version::warn_of_mismatch(&snapshot, version, context)?)
}
