//! `vkwarm warm-up`: the hidden command that `run` starts before and beside a program.

use std::path::PathBuf;

use vkwarm_cache_format::Snapshot;
use vkwarm_protocol::{daemon::Rank, worker::Priority};

use crate::{
    bundles::{Subscription, Urgency},
    cli::{Common, DriverFlags, JobFlags},
    control::Control,
    engine::{Options, triage::Retry},
    error::{Result, Status},
    home::Cache,
    import::{Extras, Sources, scan::Tree},
    launch::{
        steam,
        warmer::{Warmer, Wish},
    },
    ledger::Ledger,
    report::{progress, say},
    resources::Share,
    seeds,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Phase {
    /// The user waits: use the whole machine, and exit when done
    Before,
    /// The program runs: use what it leaves idle, and follow what it does
    Beside,
    /// Only import
    Import,
}

#[derive(Debug, clap::Args)]
pub struct Arguments {
    phase: Phase,
    #[arg(long)]
    launch: PathBuf,
    #[arg(long = "seed")]
    seeds: Vec<PathBuf>,
    /// The program waits for results, even in its first launch
    #[arg(long)]
    quick_first: bool,
    #[command(flatten)]
    extras: Extras,
    #[command(flatten)]
    jobs: JobFlags,
    #[command(flatten)]
    driver: DriverFlags,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Status> {
    let cache = common.destination()?;
    let mut control = Control::new(None);
    control.queue_as(Rank::Launch);
    control.announce([&*cache.path]);
    let mut options = Options {
        retry: Retry::Nothing,
        derived: arguments.extras.full,
        ..arguments.jobs.options(common, Share::All)
    };
    options.priority = Priority::Normal;
    if arguments.phase != Phase::Before {
        vkwarm_priority::set(Priority::Idle);
        options.jobs = arguments.jobs.options(common, Share::Half).jobs;
        (options.priority, options.progress) = (Priority::Idle, progress::Style::None);
    }
    // Looked at before the import, which also merges what this very launch records.
    let was_known = has_pipelines(&cache);
    let inputs = usable(&arguments.seeds);
    let mut extras = arguments.extras.clone();
    extras
        .scans
        .retain(|folder| Tree::list(folder).inspect_err(|error| say::warning(error)).is_ok());
    Sources::find(&inputs)?.with(&extras, options.progress)?.import(&cache, &control)?;
    let urgency = if arguments.phase == Phase::Before { Urgency::Launch } else { Urgency::WarmUp };
    let subscription = Subscription::of(&cache, urgency);
    let was_known = was_known || subscription.is_active();
    let is_awaited = arguments.quick_first && arguments.phase == Phase::Beside;
    if arguments.phase == Phase::Import || !was_known && inputs.is_empty() && !is_awaited {
        return Ok(Status::Done);
    }
    let ledger = Ledger::open_default();
    let warmer = Warmer {
        cache,
        choice: arguments.driver.choice()?,
        options,
        ledger,
        control: &control,
        subscription,
    };
    match arguments.phase {
        Phase::Before => warmer.pass(&Wish::default()),
        _ => {
            let keep_seed =
                || seeds::keep_current(&warmer.cache, u64::MAX).unwrap_or_else(say::warning);
            warmer.follow(&arguments.launch, keep_seed);
        }
    }
    Ok(Status::Done)
}

fn has_pipelines(cache: &Cache) -> bool {
    Snapshot::open(&cache.path).is_ok_and(|snapshot| snapshot.usages().next().is_some())
}

/// The user's inputs and Steam's that can be imported. One that cannot costs only itself.
fn usable(seeds: &[PathBuf]) -> Vec<PathBuf> {
    let check = |path: &PathBuf| Sources::find(std::slice::from_ref(path));
    let own =
        seeds.iter().filter(|path| check(path).inspect_err(|error| say::warning(error)).is_ok());
    own.cloned().chain(steam::archives().into_iter().filter(|path| check(path).is_ok())).collect()
}
