//! Doing for a bare launch what `vkwarm run` does for its own: warming up beside it, and storing it.

use std::{ffi::OsString, path::Path, thread, time::UNIX_EPOCH};

use vkwarm_programs::{
    app_name::Rule,
    bare_launch::{self, Attendance},
};
use vkwarm_protocol::launch::{AttemptCounter, Launch};
use vkwarm_store::{Cache, Context, control::POLL_INTERVAL, history, time};

use super::{
    ending, experience,
    explanation::counts,
    run::{VKD3D_SEND_CODE, WarmUpFiles},
    warm_up::WarmUpProcess,
};
use crate::{
    bundles::{Subscription, Urgency},
    daemon_client,
    error::{Error, Result},
    games,
    notice::Notice,
    report::felt,
};

/// Looks after the launch in `folder` until its game has gone, unless another process does.
/// `warm_up_arguments` make `vkwarm` warm up beside it. Returns the cache that is to be finished.
pub fn attend(
    folder: &Path,
    warm_up_arguments: impl Fn(&WarmUpFiles) -> Vec<OsString>,
    context: &Context,
) -> Result<Option<Cache>> {
    let Some(attendance) = Attendance::claim(folder) else { return Ok(None) };
    let cache = context.home()?.cache_of(&attendance.description.app);
    let attempts = AttemptCounter::open(folder);
    let mut remarks = Vec::new();
    if attendance.description.rule.is_some() && !attendance.has_ended() {
        let _playing = daemon_client::play(&cache, context);
        let archives = games::steam_archives(&attendance.description.app, context);
        let has_work = cache.path.exists()
            || archives.is_some()
            || Subscription::of(&cache, Urgency::WarmUp, context).is_active();
        let mut line =
            warm_up_arguments(&WarmUpFiles { cache: &cache, launch: folder, pause_file: None });
        line.extend(archives.into_iter().flat_map(|folder| ["--seed".into(), folder.into()]));
        let log = folder.join("warm-up.log");
        let start = || WarmUpProcess::start(&context.startup.executable, &line, Some(&log));
        let warm_up = has_work.then(start).transpose();
        let warm_up = warm_up.inspect_err(|it| context.notify(Notice::NoWarmUp(it.to_string())));
        while !attendance.has_ended() {
            thread::sleep(POLL_INTERVAL * 4);
        }
        remarks = warm_up.ok().flatten().map(WarmUpProcess::end).unwrap_or_default();
    }
    let lines = store(attendance, &cache, attempts.as_ref(), remarks, context)?;
    context.notify(Notice::Summary(lines));
    Ok(cache.has_anything().then_some(cache))
}

/// Stores the bare launches that have ended with no daemon to do it.
pub fn store_ended(context: &Context) {
    let Some(home) = &context.home else { return };
    for folder in bare_launch::folders(home.folders()) {
        // A claim, however brief, would turn the daemon's attendant away.
        if matches!(daemon_client::describe(context), daemon_client::Presence::Running(_)) {
            return;
        }
        if let Some(attendance) = Attendance::claim(&folder).filter(Attendance::has_ended) {
            let cache = home.cache_of(&attendance.description.app);
            context.or_warn(store(attendance, &cache, None, Vec::new(), context));
        }
    }
}

/// Adds a launch that has ended to the history, and returns its explanation. One that asked for no
/// pipeline is no launch of a game, and one whose app has been forgotten must not bring that back.
fn store(
    attendance: Attendance,
    cache: &Cache,
    attempts: Option<&AttemptCounter>,
    remarks: Vec<String>,
    context: &Context,
) -> Result<Vec<String>> {
    let launch = Launch::read(&attendance.folder).unwrap_or_default();
    let (counts, mut lines, mut entry) = (launch.counts(), Vec::new(), None);
    if let Some(rule) =
        attendance.description.rule.filter(|_| counts.attempts() > 0 && cache.has_anything())
    {
        let activity = attendance.last_activity().and_then(|it| it.duration_since(UNIX_EPOCH).ok());
        let ended = activity.map_or_else(time::unix_now, |time| time.as_secs());
        let felt = experience::measure_and_store(&launch, ended, cache, context);
        lines.extend(felt::headline(&felt));
        lines.extend(explain(&launch, rule, cache, attempts));
        lines.extend(remarks);
        entry = Some(history::Entry::new(&launch, &lines, false).with(ended, felt));
    }
    // The folder goes first, so that a process which is killed here has no launch counted twice.
    let folder = attendance.folder.clone();
    let removed = attendance.remove().map_err(Error::file("remove", folder));
    if let Some(entry) = entry {
        ending::store_with_upkeep(&entry, &counts, true, cache, context);
    }
    removed.map(|()| lines)
}

fn explain(
    launch: &Launch,
    rule: Rule,
    cache: &Cache,
    attempts: Option<&AttemptCounter>,
) -> Vec<String> {
    let mut lines = vec![format!("{} (named by {rule})", cache.title())];
    lines.extend(counts::explain(launch));
    lines.extend(counts::explain_gaps(&launch.gaps(attempts.map(AttemptCounter::read))));
    lines.extend((launch.counts().unknown_identifiers > 0).then(|| {
        format!(
            "some shaders came only as identifiers; one launch under `vkwarm run`, or with \
             VKD3D_CONFIG={VKD3D_SEND_CODE}, learns them"
        )
    }));
    lines
}
