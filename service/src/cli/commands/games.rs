//! `vkwarm games`.

use std::time::Duration;

use bytesize::ByteSize;
use indicatif::{HumanCount, HumanDuration};
use vkwarm::{
    Result,
    games::{self, LastLaunch, Listed, Report},
    report::felt,
};
use vkwarm_protocol::launch::MAY_LOAD_IN_ALL_PROGRAMS;
use vkwarm_store::{Context, time};

use crate::cli::{common::Common, exit_code::Status, terminal::table};

pub fn run(common: &Common, context: &Context) -> Result<Status> {
    common.print(&games::list(common.app.as_deref(), context)?, lines);
    Ok(Status::Done)
}

fn lines(Report { set_up, games }: &Report) -> Vec<String> {
    let heading = ["Game", "From", "App", "Pipelines", "Ready", "Disk", "Last launch"];
    let mut lines = match games.is_empty() {
        true => {
            vec!["found no game of Steam, Heroic or Lutris, and no other has been played".into()]
        }
        false => table::lines(heading, games.iter().map(row), &[3, 4, 5]),
    };
    let advice = [
        (
            !set_up && MAY_LOAD_IN_ALL_PROGRAMS,
            "`vkwarm setup` covers every game from its next launch on",
        ),
        (!MAY_LOAD_IN_ALL_PROGRAMS, "`vkwarm run -- GAME` covers a game"),
        (
            games.iter().any(|game| game.has_archives && game.pipelines == 0),
            "`vkwarm precompile --all-games` compiles the pipelines that Steam has downloaded",
        ),
        (
            games.iter().any(|game| game.left_alone.is_some()),
            "`vkwarm setup --cover TITLE` covers a game that is left alone",
        ),
        (
            games.iter().any(|game| game.flatpak),
            "a Flatpak has its own driver and its own vkwarm; `vkwarm setup --dry-run` says how to put one there",
        ),
    ];
    lines.extend(advice.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| text.into()));
    lines
}

fn row(game: &Listed) -> [String; 7] {
    let launcher = game.launcher.map_or("-".into(), |launcher| launcher.to_string());
    let if_known = |figure: String| if game.pipelines > 0 { figure } else { "-".into() };
    [
        game.title.clone(),
        launcher + if game.flatpak { " (Flatpak)" } else { "" },
        game.app.clone().unwrap_or("-".into()),
        if_known(HumanCount(game.pipelines).to_string()),
        if_known(format!("{}%", game.ready * 100 / game.pipelines.max(1))),
        if_known(ByteSize(game.bytes).to_string()),
        match (&game.left_alone, &game.last_launch, game.last_played) {
            (Some(why), ..) => format!("left alone: {why}"),
            (_, Some(LastLaunch { ended, hits, misses, felt }), _) => {
                let what =
                    felt::headline(felt).unwrap_or_else(|| format!("{hits} hit, {misses} missed"));
                format!("{}: {what}", ago(*ended))
            }
            (None, None, Some(time)) => format!("{}, without vkwarm", ago(time)),
            (None, None, None) => "-".into(),
        },
    ]
}

fn ago(then: u64) -> String {
    format!("{} ago", HumanDuration(Duration::from_secs(time::unix_now().saturating_sub(then))))
}
