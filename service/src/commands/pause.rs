//! `vkwarm pause` and `vkwarm resume`.

use crate::{
    cli::Common,
    control,
    daemon::client::{self, Presence},
    error::{Error, Result, Status},
    home::Home,
    report::say,
};

pub fn run(paused: bool, common: &Common) -> Result<Status> {
    let (home, cache) = (Home::find()?, common.named()?);
    let cache = cache.as_ref().map(|cache| &*cache.path);
    let daemon = matches!(client::pause(cache, paused), Presence::Running(_));
    let count = control::set_paused(&home, cache, paused);
    let count = count.map_err(Error::file("write in", home.running()))?;
    let verb = if paused { "paused" } else { "resumed" };
    common.print(&serde_json::json!({ verb: count, "daemon": daemon }), |_| {
        let warm_ups = say::count(count, "warm-up");
        vec![match (count, daemon) {
            (0, false) => "no warm-up is running".into(),
            (0, true) => format!("{verb} the daemon's own work"),
            (_, false) => format!("{verb} {warm_ups}"),
            (_, true) => format!("{verb} {warm_ups} and the daemon's own work"),
        }]
    });
    Ok(Status::Done)
}
