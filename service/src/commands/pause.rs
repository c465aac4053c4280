//! `vkwarm pause` and `vkwarm resume`.

use crate::{
    cli::Common,
    control,
    error::{Error, Result, Status},
    home::Home,
    report::say,
};

pub fn run(paused: bool, common: &Common) -> Result<Status> {
    let (home, cache) = (Home::find()?, common.named()?);
    let count = control::set_paused(&home, cache.as_ref().map(|cache| &*cache.path), paused);
    let count = count.map_err(Error::file("write in", home.running()))?;
    let verb = if paused { "paused" } else { "resumed" };
    common.print(&serde_json::json!({ verb: count }), |_| match count {
        0 => vec!["no warm-up is running".into()],
        _ => vec![format!("{verb} {}", say::count(count, "warm-up"))],
    });
    Ok(Status::Done)
}
