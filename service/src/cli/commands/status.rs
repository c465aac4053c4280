//! `vkwarm status`.

use std::time::Duration;

use bytesize::ByteSize;
use indicatif::HumanDuration;
use vkwarm::{
    Result,
    daemon_client::Presence,
    report::words,
    status::{CacheReport, StampReport, status},
};
use vkwarm_protocol::daemon::{Hold, Overview, Queued, Rank};
use vkwarm_store::{Context, history::Served, text, time};

use crate::cli::{common::Common, exit_code::Status};

pub fn run(common: &Common, context: &Context) -> Result<Status> {
    let report = status(common.caches(context).existing()?, context)?;
    common.print(&report, |report| {
        let advice =
            "nothing yet: start with `vkwarm run -- PROGRAM` or `vkwarm precompile ARCHIVE`";
        let advice = report.caches.is_empty().then(|| advice.into());
        report
            .caches
            .iter()
            .flat_map(lines)
            .chain(advice)
            .chain(daemon_lines(&report.daemon))
            .collect()
    });
    Ok(Status::Done)
}

fn lines(report: &CacheReport) -> Vec<String> {
    let CacheReport { cache, bytes, pipelines, shaders, .. } = report;
    let (counted, shaders) = (text::count(*pipelines, "pipeline"), text::count(*shaders, "shader"));
    let mut lines = vec![format!("{}: {counted}, {shaders}, {}", cache.title(), ByteSize(*bytes))];
    lines.extend(cache.app.iter().map(|_| format!("  in {}", cache.path.display())));
    for StampReport { stamp, ready, unkeyed, problems, bytes, last_use, stale } in &report.stamps {
        let age = HumanDuration(Duration::from_secs(time::unix_now().saturating_sub(*last_use)));
        let percent = ready * 100 / (*pipelines).max(1);
        let mut facts = vec![format!("{ready} ready ({percent}%)")];
        facts.extend(
            (*unkeyed > 0).then(|| {
                format!("{unkeyed} stored without keys, which `vkwarm precompile` replaces")
            }),
        );
        facts
            .extend(problems.iter().map(|(&kind, count)| format!("{count} {}", words::word(kind))));
        facts.extend([ByteSize(*bytes).to_string(), format!("used {age} ago")]);
        facts.extend(stale.map(|_| "stale: `vkwarm compact` drops it".into()));
        lines.extend([format!("  {stamp}"), format!("    {}", facts.join(", "))]);
    }
    if report.damaged_part_records > 0 {
        let records = text::count(report.damaged_part_records, "record");
        lines.push(format!("  damaged part files have cost at least {records} so far"));
    }
    if report.stamps.is_empty() && *pipelines > 0 {
        lines.push("  nothing is compiled yet; `vkwarm precompile` does that".into());
    }
    let Served { served_rate, costly, passed_through } = report.served;
    lines.extend(served_rate.map(|rate| {
        let rate = words::percent(rate);
        format!("  served rate: {rate} of {costly} that cost compile time; {passed_through} passed through")
    }));
    // The hit rate ignores pipelines that were passed through, so it is shown only if there were
    // none.
    let hit_rate = report.hit_rate.filter(|_| served_rate.is_some() && passed_through == 0);
    lines.extend(hit_rate.map(|rate| {
        format!("  hit rate: {} (recent launches: {})", words::percent(rate), report.launches)
    }));
    if !report.last_explanation.is_empty() {
        lines.push("  last launch:".into());
        lines.extend(report.last_explanation.iter().map(|line| format!("    {line}")));
    }
    lines
}

fn daemon_lines(presence: &Presence) -> Vec<String> {
    let state = match presence {
        Presence::Absent => "not running; it is optional",
        Presence::Silent => "does not answer, so commands go on without it",
        Presence::OtherRelease => "of another release, so commands go on without it; restart it",
        Presence::Running(overview) => return running_daemon_lines(overview),
    };
    vec![format!("daemon: {state}")]
}

fn running_daemon_lines(overview: &Overview) -> Vec<String> {
    let Overview { pid, queue, playing, looking, warming, due, held } = overview;
    let mut doing = Vec::from_iter(playing.iter().map(|name| format!("{name} is being played")));
    doing.extend(queue.iter().map(|Queued { name, rank, has_turn }| {
        let work = if *rank == Rank::Launch { "launch" } else { "precompile" };
        format!("the {work} of {name} {}", if *has_turn { "has the turn" } else { "waits" })
    }));
    doing.extend(warming.iter().map(|name| format!("warming {name}")));
    doing.extend((!due.is_empty()).then(|| format!("still to warm: {}", due.join(", "))));
    doing.extend(held.map(|hold| format!("its own work is held: {}", why(hold))));
    doing.extend(looking.then(|| "about to look for work".into()));
    let state = if doing.is_empty() { "idle" } else { "running" };
    let details = doing.into_iter().map(|line| format!("  {line}"));
    [format!("daemon: {state} (process {pid})")].into_iter().chain(details).collect()
}

fn why(hold: Hold) -> &'static str {
    match hold {
        Hold::Paused => "paused until `vkwarm resume`",
        Hold::Playing => "a program is being played",
        Hold::OtherWork => "other work goes first",
        Hold::Battery => "on battery",
        Hold::Memory => "memory is short",
    }
}
