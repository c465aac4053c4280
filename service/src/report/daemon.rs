//! What the daemon is doing, in words.

use vkwarm_protocol::daemon::{Hold, Overview, Queued, Rank};

use crate::daemon::client::Presence;

/// The lines for `status`.
pub fn lines(presence: &Presence) -> Vec<String> {
    let state = match presence {
        Presence::Absent => "not running; it is optional",
        Presence::Silent => "does not answer, so commands go on without it",
        Presence::OtherRelease => "of another release, so commands go on without it; restart it",
        Presence::Running(overview) => return running(overview),
    };
    vec![format!("daemon: {state}")]
}

fn running(overview: &Overview) -> Vec<String> {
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
