//! `vkwarm seed export`, `merge` and `show`.

use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use vkwarm::{
    Result,
    report::words,
    seed::{self, ArchiveReport, Described, FileContents, LeftOut},
};
use vkwarm_cache_format::seed::Summary;
use vkwarm_store::{Context, text};

use crate::cli::{common::Common, exit_code::Status};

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

impl Output {
    fn checked(&self) -> Result<seed::Output> {
        seed::Output::new(self.path.clone(), self.no_code)
    }
}

pub fn run(command: &Command, common: &Common, context: &Context) -> Result<Status> {
    let (path, Described { contents, is_whole }) = match command {
        Command::Export { output, app_version } => {
            let (checked, version) = (output.checked()?, app_version.as_deref());
            (
                &output.path,
                seed::export(&common.caches(context).only_existing()?, &checked, version, context)?,
            )
        }
        Command::Merge { inputs, output } => {
            (&output.path, seed::merge(inputs, &output.checked()?, context)?)
        }
        Command::Show { input } => (input, seed::show(input, context)?),
    };
    common.print(&contents, |contents| match contents {
        FileContents::Seed(summary) => lines(path, summary),
        FileContents::Archive(report) => archive_lines(path, report),
    });
    Ok(Status::of(is_whole))
}

fn archive_lines(output: &Path, report: &ArchiveReport) -> Vec<String> {
    let mut lines =
        vec![format!("{}: {}", output.display(), text::count(report.pipelines, "pipeline"))];
    lines.extend(report.not_carried.iter().map(|what| format!("  a .foz cannot carry {what}")));
    lines.extend(Some(report.shader_objects_left_out).filter(|&count| count > 0).map(|count| {
        let recipes = text::count(count, "recipe");
        format!("  left out {recipes} of shader objects, which only a seed can carry")
    }));
    lines.extend(report.left_out.first().map(|LeftOut { identity, reason }| {
        format!("  left out {}, which --json lists; {identity}: {reason}", report.left_out.len())
    }));
    lines
}

fn lines(path: &Path, summary: &Summary) -> Vec<String> {
    let Summary { size, pipelines, shaders, missing_shaders, profiles, generations, .. } = *summary;
    let mut lines = vec![format!(
        "{}: {}, {}",
        path.display(),
        text::count(pipelines, "pipeline"),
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
        summary.kinds.iter().map(|(&kind, count)| format!("  {count} {}", words::word(kind))),
    );
    lines.push(format!(
        "  {} with code, {missing_shaders} named by hash alone",
        text::count(shaders, "shader")
    ));
    lines.push(format!(
        "  {}, {}",
        text::count(profiles, "profile"),
        text::count(generations, "generation")
    ));
    lines
}
