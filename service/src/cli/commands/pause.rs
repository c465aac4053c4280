//! `vkwarm pause` and `vkwarm resume`.

use vkwarm::{
    Error, Result,
    daemon_client::{self, Presence},
};
use vkwarm_store::{Context, text};

use crate::cli::{common::Common, exit_code::Status};

pub fn run(paused: bool, common: &Common, context: &Context) -> Result<Status> {
    let (home, cache) = (context.home()?, common.caches(context).named()?);
    let cache = cache.as_ref().map(|cache| &*cache.path);
    let daemon = matches!(daemon_client::pause(cache, paused, context), Presence::Running(_));
    let count = vkwarm_store::pause::set_paused(home, cache, paused);
    let count = count.map_err(Error::file("write in", home.running()))?;
    let verb = if paused { "paused" } else { "resumed" };
    common.print(&serde_json::json!({ verb: count, "daemon": daemon }), |_| {
        let warm_ups = text::count(count, "warm-up");
        vec![match (count, daemon) {
            (0, false) => "no warm-up is running".into(),
            (0, true) => format!("{verb} the daemon's own work"),
            (_, false) => format!("{verb} {warm_ups}"),
            (_, true) => format!("{verb} {warm_ups} and the daemon's own work"),
        }]
    });
    Ok(Status::Done)
}
