//! `vkwarm run`. Whatever of ours fails here, the program still starts.

use std::{
    env,
    ffi::OsString,
    fs,
    os::unix::process::ExitStatusExt,
    path::{Path, PathBuf},
    time::Duration,
};

use clap::ValueEnum;
use serde::Serialize;
use vkwarm_cache_format::Snapshot;
use vkwarm_protocol::launch::{Counts, Launch, Settings};

use crate::{
    cli::{Common, JobFlags},
    daemon,
    error::{Error, Result, Status},
    home::{Cache, Home},
    import::Extras,
    launch::{
        app::{self, App},
        command_line::Invocation,
        explain,
        history::{self, History},
        layer::{self, Installed},
        naming::Rule,
        narrow,
        no_device::{self, Facts},
        program::{self, Program},
        sidekick::{CalledOff, Sidekick},
    },
    lock,
    report::say,
    seeds::{self, versions},
    targets, units,
};

/// With this, a warm vkd3d-proton sends its shaders' code in place of their identifiers.
const VKD3D_SEND_CODE: &str = "pipeline_library_ignore_spirv";

/// A seed of more bytes of recordings than this would hold up the exit, and is left to the next
/// launch's warm-up.
const QUICK_SEED: u64 = 8 << 20;

/// How long a program that ends at once waits for its seeds to be imported.
const LAST_IMPORT: Duration = Duration::from_secs(5);

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A seed, a .foz archive or a folder of them to import first
    #[arg(long = "seed", value_name = "INPUT")]
    seeds: Vec<PathBuf>,
    /// Warm up for this long on all cores before the program starts
    #[arg(long, value_name = "SECONDS", value_parser = units::seconds, conflicts_with = "no_warmup")]
    wait: Option<Duration>,
    /// Compile nothing beside the program
    #[arg(long)]
    no_warmup: bool,
    /// Serve, but record nothing
    #[arg(long)]
    no_record: bool,
    /// Create a missed pipeline unoptimised, and bind the optimised one once the warm-up has it
    #[arg(long, conflicts_with_all = ["no_warmup", "no_record"])]
    quick_first: bool,
    /// If the command is a launcher that exits, stay and warm up until its game has gone
    #[arg(long)]
    follow: bool,
    /// Warm up with this driver and GPU of the targets file. The program keeps its own
    #[arg(long, value_name = "NAME")]
    target: Option<String>,
    /// The targets file [env: VKWARM_TARGETS] [default: targets.toml, here or beside config.toml]
    #[arg(long, value_name = "FILE", requires = "target")]
    targets: Option<PathBuf>,
    /// Write what became of the program's pipelines to this file, as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    extras: Extras,
    #[command(flatten)]
    jobs: JobFlags,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    cache: &'a Cache,
    app_rule: Rule,
    layer_loaded: bool,
    #[serde(flatten)]
    counts: Counts,
    served_rate: Option<f64>,
    /// The distinct pipelines that were new to the cache.
    learned: u64,
    explanation: &'a [String],
}

/// How long the cache's lock is waited for at the end, while a launcher shows the program as running.
const LAST_WRITE: Duration = Duration::from_secs(2);

/// A launch that is set up.
struct Prepared {
    cache: Cache,
    rule: Rule,
    /// What the user should know of the app's name.
    name_remarks: Vec<String>,
    invocation: Option<Invocation>,
    layer: Installed,
    /// Whether this is the launch in which vkd3d-proton is asked for its shaders' code.
    teaches: bool,
}

pub fn run(mut arguments: Arguments, common: &Common) -> Result<Status> {
    let mut program = Program::new(&arguments.command[0], &arguments.command[1..]);
    // An earlier launch's report must not pass for this one's.
    if let Some(stale) =
        arguments.report.as_ref().filter(|path| path.is_file() && !path.is_symlink())
    {
        let _ = fs::remove_file(stale);
    }
    if Settings::from_variables(|name| env::var_os(name)).is_none() {
        program.become_it();
    }
    let prepared = match prepare(&arguments, common) {
        Ok(prepared) => prepared,
        Err(error) => {
            say::warning(format_args!("{error}; running the program without vkwarm"));
            program.become_it();
        }
    };
    if let Some(name) = &arguments.target
        && let Err(error) = targets::as_written(arguments.targets.as_deref(), name)
    {
        say::warning(format_args!("no warm-up: {error}"));
        (arguments.no_warmup, arguments.quick_first, arguments.wait) = (true, false, None);
    }
    daemon::client::play(&prepared.cache);
    program.set(variables(&arguments, &prepared));
    let start = |phase: &str, log: Option<&Path>| {
        let started = Sidekick::start(&warm_up_line(phase, &arguments, common, &prepared), log);
        started.inspect_err(|error| say::warning(format_args!("no warm-up: {error}"))).ok()
    };
    if let Some(limit) = arguments.wait.filter(|limit| !limit.is_zero())
        && let Some(Err(CalledOff)) = start("before", None).map(|it| it.wait_for(limit))
    {
        return Ok(Status::Interrupted);
    }
    let log = prepared.layer.launch().join("warm-up.log");
    let phase = if arguments.no_warmup { "import" } else { "beside" };
    let mut sidekick = None;
    let mut ended = program.run(|| {
        sidekick = start(phase, Some(&log));
        sidekick.as_ref().map(Sidekick::id)
    });
    if let Some(ended) = ended.as_mut().ok().filter(|_| arguments.follow) {
        ended.follow(prepared.layer.launch());
    }
    if let Some(importer) =
        sidekick.as_mut().filter(|_| arguments.no_warmup && !arguments.seeds.is_empty())
    {
        importer.let_finish(LAST_IMPORT);
    }
    let mut remarks = sidekick.map(Sidekick::end).unwrap_or_default();
    if let Ok(ended) = &ended {
        remarks.extend(ended.status.signal().map(|signal| {
            format!("the program died of signal {signal}, so its last moments may not be counted")
        }));
        let was_game_left =
            !arguments.follow && ended.descendants.was_game_left(prepared.layer.launch());
        conclude(&arguments, common, &prepared, was_game_left, remarks);
    }
    drop(prepared);
    program::exit_as(ended.map_or_else(|status| status, |ended| ended.status))
}

fn prepare(arguments: &Arguments, common: &Common) -> Result<Prepared> {
    let library = layer::library().map_err(|missing| Error::Usage(missing.to_string()))?;
    let invocation = Invocation::find(&arguments.command, |word| which::which(word).is_ok());
    let App { cache, rule, remarks: name_remarks } = match common.flagged()? {
        Some(cache) => App { cache, rule: Rule::Flag, remarks: Vec::new() },
        None => app::of_command(&Home::find()?, invocation.as_ref()),
    };
    let cache = cache.checked()?;
    let layer = Installed::new(library, &cache)?;
    let history = Snapshot::open_without_salvage(&cache.path).and_then(|it| History::read(&it));
    let teaches = !arguments.no_record && history.is_ok_and(|history| history.needs_teaching());
    Ok(Prepared { cache, rule, name_remarks, invocation, layer, teaches })
}

fn variables(arguments: &Arguments, prepared: &Prepared) -> Vec<(&'static str, OsString)> {
    let settings = Settings {
        cache: Some(prepared.cache.path.clone()),
        launch: Some(prepared.layer.launch().into()),
        no_record: arguments.no_record,
        quick_first: arguments.quick_first,
        tag: arguments.extras.app_version.clone(),
        ..Settings::default()
    };
    let mut variables = prepared.layer.variables(&settings, &arguments.command);
    if prepared.teaches {
        let mut config = env::var_os("VKD3D_CONFIG").unwrap_or_default();
        config
            .extend([if config.is_empty() { "" } else { "," }.as_ref(), VKD3D_SEND_CODE.as_ref()]
                as [&std::ffi::OsStr; 2]);
        variables.push(("VKD3D_CONFIG", config));
    }
    variables
}

/// The arguments of the `warm-up` process.
fn warm_up_line(
    phase: &str,
    arguments: &Arguments,
    common: &Common,
    prepared: &Prepared,
) -> Vec<OsString> {
    let flag = |name: &str, value: &dyn AsRef<std::ffi::OsStr>| {
        let mut flag = OsString::from(format!("--{name}="));
        flag.push(value);
        flag
    };
    let progress = common.progress.to_possible_value().expect("no style is hidden");
    let mut line = vec![
        "warm-up".into(),
        phase.into(),
        flag("cache", &prepared.cache.path),
        flag("launch", &prepared.layer.launch()),
        flag("progress", &progress.get_name()),
    ];
    line.extend(prepared.cache.app.iter().map(|app| flag("app", app)));
    line.extend(arguments.seeds.iter().map(|seed| flag("seed", seed)));
    line.extend(arguments.extras.scans.iter().map(|folder| flag("scan", folder)));
    line.extend(arguments.target.iter().map(|target| flag("target", target)));
    line.extend(arguments.targets.iter().map(|file| flag("targets", file)));
    line.extend(arguments.extras.full.then(|| "--full".into()));
    line.extend(arguments.quick_first.then(|| "--quick-first".into()));
    line.push(flag("max-derived", &arguments.extras.max_derived.to_string()));
    line.extend(arguments.jobs.jobs.map(|jobs| flag("jobs", &jobs.to_string())));
    line.extend(arguments.jobs.memory_limit.map(|it| flag("memory-limit", &it.to_string())));
    line
}

/// What became of the program's pipelines, or why none was seen.
fn explanation(
    launch: &Launch,
    command: &[OsString],
    invocation: Option<&Invocation>,
    was_game_left: bool,
) -> Vec<String> {
    if !launch.devices.is_empty() {
        let suggestion = was_game_left.then(|| no_device::SUGGEST_FOLLOW.into());
        return explain::explain(launch).into_iter().chain(suggestion).collect();
    }
    let facts = Facts {
        was_loaded: launch.loaded,
        is_game_running: was_game_left,
        settings: no_device::settings_against_layer(command, &|name| env::var_os(name)),
        lacks_32_bit_layer: layer::narrow_library().is_none(),
        program_32: narrow::program_32(command, invocation.and_then(app::windows_file)),
    };
    launch.unreadable.iter().map(ToString::to_string).chain(no_device::explain(facts)).collect()
}

/// Keeps what was recorded, and says what happened.
fn conclude(
    arguments: &Arguments,
    common: &Common,
    prepared: &Prepared,
    was_game_left: bool,
    remarks: Vec<String>,
) {
    let Prepared { cache, rule, invocation, .. } = prepared;
    let launch = Launch::read(prepared.layer.launch()).unwrap_or_default();
    let mut lines = vec![format!("{} (named by {rule})", cache.title())];
    lines.extend_from_slice(&prepared.name_remarks);
    lines.extend(explanation(&launch, &arguments.command, invocation.as_ref(), was_game_left));
    lines.extend(remarks);
    if prepared.teaches {
        lines.push(format!(
            "VKD3D_CONFIG={VKD3D_SEND_CODE} was set for this launch, to learn shaders"
        ));
    }
    lines.iter().for_each(say::note);
    match lock::writer_within(&cache.path, LAST_WRITE) {
        Ok(Some(writer)) => {
            history::remember(writer, &launch, &lines, prepared.teaches)
                .unwrap_or_else(say::warning);
            tend_seeds(arguments, cache).unwrap_or_else(say::warning);
        }
        Ok(None) => say::warning(
            "another vkwarm is writing to the cache: the recordings are kept, but this launch is left out of the history",
        ),
        Err(error) => say::warning(error),
    }
    let report = Report {
        cache,
        app_rule: *rule,
        layer_loaded: launch.loaded,
        counts: launch.counts(),
        served_rate: launch.counts().served_rate(),
        learned: launch.learned(),
        explanation: &lines,
    };
    if let Some(path) = &arguments.report {
        let text = serde_json::to_string_pretty(&report).expect("reports are plain data") + "\n";
        fs::write(path, text).map_err(Error::file("write", path)).unwrap_or_else(say::warning);
    }
    if common.json {
        say::json(&report);
    }
}

fn tend_seeds(arguments: &Arguments, cache: &Cache) -> Result<()> {
    if !arguments.seeds.is_empty() {
        let (snapshot, version) = (Snapshot::open(&cache.path)?, &arguments.extras.app_version);
        versions::mismatch(&snapshot, version.as_deref())?.into_iter().for_each(say::warning);
    }
    if arguments.no_record { Ok(()) } else { seeds::keep_current(cache, QUICK_SEED) }
}
