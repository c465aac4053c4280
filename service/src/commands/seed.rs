//! `vkwarm seed export`, `merge` and `show`.

use std::{
    collections::BTreeSet,
    fs::File,
    path::{Path, PathBuf},
};

use bytesize::ByteSize;
use serde::Serialize;
use vkwarm_cache_format::{
    Snapshot, Source,
    seed::{self, Contents, Seed, Summary},
};
use vkwarm_recipe::Hash;

use crate::{
    cli::Common,
    control::Control,
    error::{Error, Result, Status},
    home::Cache,
    import::{Sketch, Sources},
    report::{say, summary},
    seeds::{self, archive},
};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Write a cache's recordings to a file
    Export {
        #[command(flatten)]
        output: Output,
        /// The program's version [default: what it tells Vulkan]
        #[arg(long, value_name = "VERSION")]
        app_version: Option<String>,
    },
    /// Write the union of seeds and .foz archives to a file
    Merge {
        #[arg(required = true, value_name = "INPUT")]
        inputs: Vec<PathBuf>,
        #[command(flatten)]
        output: Output,
    },
    /// Say what a seed or a .foz archive holds
    Show { input: PathBuf },
}

#[derive(Debug, clap::Args)]
pub struct Output {
    /// The file to write: a .foz if its name ends so, else a seed
    #[arg(long = "output", short = 'o', value_name = "FILE")]
    path: PathBuf,
    /// Name shaders by hash, and leave their code out
    #[arg(long)]
    no_code: bool,
}

#[derive(Serialize)]
struct ArchiveReport {
    pipelines: u64,
    left_out: Vec<LeftOut>,
    /// What the format has no place for.
    not_carried: Vec<String>,
}

#[derive(Serialize)]
struct LeftOut {
    identity: Hash,
    reason: String,
}

pub fn run(command: &Command, common: &Common) -> Result<Status> {
    if let Command::Export { output, .. } | Command::Merge { output, .. } = command
        && output.no_code
        && archive::is_named(&output.path)
    {
        return Err(Error::Usage(
            "a .foz cannot be replayed without code; name a seed for --no-code".into(),
        ));
    }
    match command {
        Command::Export { output, app_version } => export(output, app_version.as_deref(), common),
        Command::Merge { inputs, output } => merge(inputs, output, common),
        Command::Show { input } => {
            let sketch = Sketch::new()?;
            let (seeds, whole) = as_seeds(std::slice::from_ref(input), &sketch)?;
            let mut summary = match &seeds[..] {
                [seed] => seed.summary()?,
                several => seed::merge(several, true, sketch.folder().join("union"))?,
            };
            summary.size =
                input.metadata().ok().filter(|it| it.is_file()).map_or(summary.size, |it| it.len());
            common.print(&summary, |summary| lines(input, summary));
            Ok(Status::of(whole))
        }
    }
}

fn export(output: &Output, version: Option<&str>, common: &Common) -> Result<Status> {
    let cache = common.only_existing()?;
    cache.merge_leftovers();
    if archive::is_named(&output.path) {
        return export_archive(&cache, &output.path, common);
    }
    let snapshot = Snapshot::open(&cache.path)?;
    let (program, contents) = (
        seeds::program(&cache, &snapshot, version)?,
        Contents { code: !output.no_code, derived: false },
    );
    let exported = seed::export(&snapshot, &program, contents, &output.path)?;
    if exported.damaged > 0 {
        say::warning(format_args!(
            "left out {}; `vkwarm verify` says more",
            say::count(exported.damaged, "damaged record")
        ));
    }
    common.print(&exported.summary, |summary| lines(&output.path, summary));
    Ok(Status::of(exported.damaged == 0))
}

fn merge(inputs: &[PathBuf], output: &Output, common: &Common) -> Result<Status> {
    let sketch = Sketch::new()?;
    let (seeds, whole) = as_seeds(inputs, &sketch)?;
    if !whole && output.path.exists() {
        let path = output.path.display();
        return Err(Error::Usage(format!(
            "an input is damaged, so {path} was left as it is; name a new file"
        )));
    }
    if archive::is_named(&output.path) {
        let union = sketch.folder().join("union");
        seed::merge(&seeds, true, &union)?;
        Sources::find(&[union])?.import(&sketch.cache, &Control::without_signals())?;
        let status = export_archive(&sketch.cache, &output.path, common)?;
        return Ok(if whole { status } else { Status::Problems });
    }
    let summary = seed::merge(&seeds, !output.no_code, &output.path)?;
    common.print(&summary, |summary| lines(&output.path, summary));
    Ok(Status::of(whole))
}

/// The inputs as seeds, the archives among them as one. Also says whether those were whole.
fn as_seeds(inputs: &[PathBuf], sketch: &Sketch) -> Result<(Vec<Seed>, bool)> {
    // Of two archives that give one name to different things the first wins, and order must not matter.
    let mut inputs = inputs.to_vec();
    inputs.sort();
    let (mut seeds, archives) = Sources::find(&inputs)?.split_off_seeds();
    seeds.iter_mut().try_for_each(Seed::recapture)?;
    if archives.is_empty() {
        return Ok((seeds, true));
    }
    let broken = archives.import(&sketch.cache, &Control::without_signals())?;
    summary::troubles(&broken).iter().for_each(say::note);
    // Each of their programs is named, whichever others it is merged with.
    let nothing = sketch.folder().join("nothing");
    File::create(&nothing).map_err(Error::file("create", &nothing))?;
    let (all, nothing) = (Snapshot::open(&sketch.cache.path)?, Snapshot::open(nothing)?);
    let programs: BTreeSet<_> =
        all.profiles()?.values().map(|it| seeds::told(&it.profile.application)).collect();
    for (index, program) in programs.iter().enumerate() {
        let (path, contents) =
            (sketch.folder().join(index.to_string()), Contents { code: true, derived: false });
        seed::export(if index == 0 { &all } else { &nothing }, program, contents, &path)?;
        seeds.push(Seed::open(path)?);
    }
    Ok((seeds, broken.is_empty()))
}

fn export_archive(cache: &Cache, output: &Path, common: &Common) -> Result<Status> {
    let snapshot = Snapshot::open(&cache.path)?;
    let mut pipelines = snapshot.usages().collect::<Result<Vec<_>, _>>()?;
    pipelines.retain(|(_, usage)| usage.source != Source::Derived);
    let exported = archive::write(&snapshot, pipelines, output)?;
    let history =
        "use counts, generations, debug names, and shaders that no pipeline uses".to_owned();
    let report = ArchiveReport {
        pipelines: exported.pipelines,
        left_out: exported
            .left_out
            .into_iter()
            .map(|(identity, reason)| LeftOut { identity, reason })
            .collect(),
        not_carried: exported.lost.into_iter().chain([history]).collect(),
    };
    common.print(&report, |report| {
        let mut lines =
            vec![format!("{}: {}", output.display(), say::count(report.pipelines, "pipeline"))];
        lines.extend(report.not_carried.iter().map(|what| format!("  a .foz cannot carry {what}")));
        lines.extend(report.left_out.first().map(|LeftOut { identity, reason }| {
            format!(
                "  left out {}, which --json lists; {identity}: {reason}",
                report.left_out.len()
            )
        }));
        lines
    });
    Ok(Status::of(report.left_out.is_empty()))
}

fn lines(path: &Path, summary: &Summary) -> Vec<String> {
    let Summary { size, pipelines, shaders, missing_shaders, profiles, generations, .. } = *summary;
    let mut lines = vec![format!(
        "{}: {}, {}",
        path.display(),
        say::count(pipelines, "pipeline"),
        ByteSize(size)
    )];
    lines.extend(summary.programs.iter().map(|program| {
        format!(
            "  of {}, version {}",
            program.name,
            program.version.as_deref().unwrap_or("unknown")
        )
    }));
    lines.extend(
        summary.kinds.iter().map(|(&kind, count)| format!("  {count} {}", say::word(kind))),
    );
    lines.push(format!(
        "  {} with code, {missing_shaders} named by hash alone",
        say::count(shaders, "shader")
    ));
    lines.push(format!(
        "  {}, {}",
        say::count(profiles, "profile"),
        say::count(generations, "generation")
    ));
    lines
}
