//! `vkwarm setup`.

use clap::builder::NonEmptyStringValueParser;
use serde_json::json;
use vkwarm::{
    Result, games,
    setup::{Plan, Step, rules},
};
use vkwarm_protocol::launch::MAY_LOAD_IN_ALL_PROGRAMS;
use vkwarm_store::Context;

use crate::cli::{common::Common, exit_code::Status, flags::TargetFlags, terminal::print};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Reverse what `setup` has changed. Recordings and results stay
    #[arg(long, conflicts_with_all = ["target", "rules", "cover", "leave_alone"])]
    undo: bool,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Only print the rules on which programs are left alone
    #[arg(long, conflicts_with_all = ["target", "cover", "leave_alone"])]
    rules: bool,
    /// Only add a rule: cover this title, app or program, even if it has anti-cheat files
    #[arg(long, value_name = "NAME", conflicts_with = "target", value_parser = NonEmptyStringValueParser::new())]
    cover: Vec<String>,
    /// Only add a rule: leave this title, app or program alone
    #[arg(long, value_name = "NAME", conflicts_with = "target", value_parser = NonEmptyStringValueParser::new())]
    leave_alone: Vec<String>,
    #[command(flatten)]
    target: TargetFlags,
}

pub fn run(arguments: &Arguments, common: &Common, context: &Context) -> Result<Status> {
    let Arguments { undo, dry_run, cover, leave_alone, .. } = arguments;
    if arguments.rules {
        let (rules, text) = rules::show(context)?;
        common.print(&rules, |_| text.lines().map(String::from).collect());
    } else if !cover.is_empty() || !leave_alone.is_empty() {
        let [cover, leave_alone] = rules::add(cover, leave_alone, *dry_run, context)?;
        for name in cover.iter().chain(&leave_alone).filter(|it| !it.contains(['*', '?', '/'])) {
            if !context.home()?.cache_of(name).has_anything() && !games::is_installed(name, context)
            {
                print::note(format_args!(
                    "no game or app is called {name:?}, so it counts as a program's name"
                ));
            }
        }
        let verb = if *dry_run { "would be" } else { "is" };
        common.print(
            &json!({ "dry_run": dry_run, "cover": cover, "leave_alone": leave_alone }),
            |_| {
                let covered = cover
                    .iter()
                    .map(|name| format!("{name} {verb} covered from its next launch on"));
                covered
                    .chain(
                        leave_alone.iter().map(|name| {
                            format!("{name} {verb} left alone from its next launch on")
                        }),
                    )
                    .collect()
            },
        );
    } else {
        let plan = if *undo {
            Plan::undo(context)?
        } else {
            Plan::set_up(arguments.target.arguments(), context)?
        };
        carry_out(&plan, arguments, common, context)?;
    }
    Ok(Status::Done)
}

fn carry_out(
    plan: &Plan,
    Arguments { undo, dry_run, .. }: &Arguments,
    common: &Common,
    context: &Context,
) -> Result<()> {
    let (steps, advice) = (&plan.report.steps, &plan.report.advice);
    if !common.json && !steps.is_empty() {
        print::result(if *dry_run { "vkwarm would:" } else { "vkwarm will:" });
        steps.iter().for_each(|step| print::result(format_args!("  {}", describe(step))));
    }
    if !dry_run {
        plan.carry_out(context)?;
    }
    let outcome: &[&str] = match (undo, steps.is_empty(), dry_run) {
        (true, true, _) => &["vkwarm is not set up, so there is nothing to undo."],
        (false, true, _) => &["vkwarm is set up already."],
        (_, _, true) => &["Nothing was changed."],
        (true, ..) => &["Undone. The recordings are kept; `vkwarm forget` drops them."],
        (false, ..) if !MAY_LOAD_IN_ALL_PROGRAMS => &[
            "Done. The layer stays out of every program that `vkwarm run --` does not start.",
            "In Steam, a game's Launch Options are then: \"FOLDER\\vkwarm.exe\" run -- %command%",
            "`vkwarm setup --undo` reverses all this. Run it before you remove vkwarm.",
        ],
        (false, ..) => &[
            "Done. Start your games as you always do, and `vkwarm games` shows what it did for each.",
            "Desktop programs and games with anti-cheat files are left alone: see `vkwarm setup --rules`.",
            "`vkwarm setup --undo` reverses all this. Run it before you remove vkwarm.",
        ],
    };
    let report = json!({ "dry_run": dry_run, "steps": steps, "advice": advice });
    common.print(&report, |_| {
        outcome.iter().map(|&line| line.into()).chain(advice.iter().cloned()).collect()
    });
    Ok(())
}

fn describe(step: &Step) -> String {
    match step {
        Step::Write { path, purpose } => format!("write {}, which {purpose}", path.display()),
        Step::Remove { path } => format!("remove {}", path.display()),
        Step::Restore { path } => format!("put back what {} was before", path.display()),
        Step::StartDaemon => "start the daemon now".into(),
        Step::StopDaemon => "stop the daemon".into(),
    }
}
