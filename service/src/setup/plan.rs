//! What setting up or undoing it will change, and doing that.

use std::{ffi::OsString, path::PathBuf};

use serde::Serialize;
use vkwarm_platform::user;
use vkwarm_programs::coverage::Rules;
use vkwarm_store::{Context, text};

use super::{
    flatpak, login, manifests,
    receipt::{Change, Content, Receipt},
};
use crate::{
    daemon_client::{self, Presence},
    error::Result,
    launch::layer_setup,
};

/// One thing that is changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "action", rename_all = "kebab-case")]
pub enum Step {
    Write {
        #[serde(serialize_with = "text::lossy_path")]
        path: PathBuf,
        purpose: &'static str,
    },
    Remove {
        #[serde(serialize_with = "text::lossy_path")]
        path: PathBuf,
    },
    /// A file gets back what it had before.
    Restore {
        #[serde(serialize_with = "text::lossy_path")]
        path: PathBuf,
    },
    StartDaemon,
    StopDaemon,
}

/// The steps, and what the user should know beside them.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    pub steps: Vec<Step>,
    pub advice: Vec<String>,
}

/// Changes that have been worked out, and not yet made.
#[derive(Default)]
pub struct Plan {
    pub report: Report,
    files: Vec<(PathBuf, Content)>,
    receipt: Receipt,
    is_undoing: bool,
    daemon_flags: Vec<OsString>,
}

impl Plan {
    /// The plan that sets vkwarm up, with a daemon that gets `daemon_flags`. What is in place is left.
    pub fn set_up(daemon_flags: Vec<OsString>, context: &Context) -> Result<Self> {
        let (home, startup) = (context.home()?.folders(), &context.startup);
        Rules::load(home)?;
        let earlier = Receipt::read(&home.setup_receipt())?;
        let has_daemon = !matches!(daemon_client::describe(context), Presence::Absent);
        let mut receipt =
            earlier.clone().unwrap_or(Receipt { had_daemon: has_daemon, ..Receipt::default() });
        // A shell that cannot reach systemd, as over ssh, must not undo what the desktop's has set up.
        receipt.uses_systemd |= login::has_systemd();
        receipt.is_for_all_users |= user::is_elevated();

        let mut wanted = manifests::wanted(receipt.is_for_all_users, context)?;
        let at_login = login::files(receipt.uses_systemd, &daemon_flags, startup)?;
        wanted.extend(
            at_login.into_iter().map(|(path, it)| (path, it, "starts the daemon at login")),
        );

        let mut plan = Self { daemon_flags, ..Self::default() };
        let (kept, dropped): (Vec<_>, _) = receipt
            .changes
            .drain(..)
            .partition(|change| wanted.iter().any(|it| it.0 == change.path));
        dropped.iter().try_for_each(|change| plan.reverse(change))?;
        for (path, after, purpose) in wanted {
            let now = Content::at(&path)?;
            if now != after {
                receipt.note_folders_of(&path);
                plan.report.steps.push(Step::Write { path: path.clone(), purpose });
                plan.files.push((path.clone(), after.clone()));
            }
            // The files of a set-up whose receipt was lost are not the user's, and nor is its daemon.
            let is_orphan = earlier.is_none() && now.is_from_setup();
            receipt.had_daemon &= !is_orphan;
            let users = if is_orphan { Content::Nothing } else { now };
            let before =
                kept.iter().find(|it| it.path == path).map_or(users, |it| it.before.clone());
            receipt.changes.push(Change { path, before, after });
        }
        receipt.note_folders_of(&home.setup_receipt());
        if earlier.as_ref() != Some(&receipt) {
            plan.report.steps.push(Step::Write {
                path: home.setup_receipt(),
                purpose: "lists all this for --undo",
            });
        }
        // A running daemon may be of an executable that has moved since.
        let restarts = !plan.files.is_empty() && (receipt.uses_systemd || !receipt.had_daemon);
        plan.report
            .steps
            .extend((has_daemon && restarts && !receipt.uses_systemd).then_some(Step::StopDaemon));
        if !has_daemon || restarts {
            plan.report.steps.push(Step::StartDaemon);
        }
        plan.report.advice.extend(advice(
            receipt.had_daemon && earlier.is_none() && !receipt.uses_systemd,
            context,
        ));
        Ok(Self { receipt, ..plan })
    }

    /// The plan that reverses all earlier set-ups. It has no steps if there were none.
    pub fn undo(context: &Context) -> Result<Self> {
        let path = context.home()?.folders().setup_receipt();
        let mut plan = Self { is_undoing: true, ..Self::default() };
        let Some(receipt) = Receipt::read(&path)?.or_else(|| Self::lost_receipt(context)) else {
            return Ok(plan);
        };
        if !receipt.had_daemon && !matches!(daemon_client::describe(context), Presence::Absent) {
            plan.report.steps.push(Step::StopDaemon);
        }
        receipt.changes.iter().rev().try_for_each(|change| plan.reverse(change))?;
        plan.report.steps.extend(path.exists().then(|| Step::Remove { path: path.clone() }));
        plan.files.push((path, Content::Nothing));
        Ok(Self { receipt, ..plan })
    }

    /// A receipt for the files that a set-up has left, if there are any.
    fn lost_receipt(context: &Context) -> Option<Receipt> {
        let mut receipt = Self::set_up(Vec::new(), context).ok()?.receipt;
        receipt.changes.retain(|it| Content::at(&it.path).is_ok_and(|now| now.is_from_setup()));
        receipt.folders.clear();
        (!receipt.changes.is_empty()).then_some(receipt)
    }

    fn reverse(&mut self, Change { path, before, after }: &Change) -> Result<()> {
        let (now, path) = (Content::at(path)?, path.clone());
        // A desktop adds its own lines to an autostart entry.
        if (now == *after || now.is_from_setup()) && now != *before {
            self.files.push((path.clone(), before.clone()));
            self.report.steps.push(if *before == Content::Nothing {
                Step::Remove { path }
            } else {
                Step::Restore { path }
            });
        } else if now != *before && now != Content::Nothing {
            self.report
                .advice
                .push(format!("{} has been edited since, and is left as it is", path.display()));
        }
        Ok(())
    }

    /// Makes the changes. The receipt is written first and removed last, so that `--undo` can follow any
    /// failure.
    pub fn carry_out(&self, context: &Context) -> Result<()> {
        let (steps, uses_systemd) = (&self.report.steps, self.receipt.uses_systemd);
        if steps.contains(&Step::StopDaemon) {
            login::stop(uses_systemd, context);
        }
        if !self.is_undoing && !steps.is_empty() {
            self.receipt.write(&context.home()?.folders().setup_receipt())?;
        }
        self.files.iter().try_for_each(|(path, content)| content.put(path))?;
        if self.is_undoing {
            self.receipt.remove_empty_folders();
            uses_systemd.then(login::reload_units);
        }
        match steps.contains(&Step::StartDaemon) {
            true => login::start(uses_systemd, &self.daemon_flags, context),
            false => Ok(()),
        }
    }
}

fn advice(has_own_daemon: bool, context: &Context) -> Vec<String> {
    let startup = &context.startup;
    let is_set = |name| startup.non_empty_variable(name).is_some();
    let all = [
        (
            is_set("SUDO_USER"),
            "under sudo this covers root's programs alone; run it as the user who plays",
        ),
        (
            user::is_elevated(),
            "as administrator this registers the layer for all users; keep vkwarm in a folder that \
             only administrators can change, such as Program Files",
        ),
        (is_set("VKWARM_HOME"), "only programs that have this VKWARM_HOME too are covered"),
        (
            layer_setup::bits32_library(startup).is_none(),
            "this vkwarm has no layer for 32-bit programs",
        ),
        (has_own_daemon, "a daemon is running already; restart it if it is of an earlier release"),
    ];
    let applying = all.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| text.into());
    applying.chain(flatpak::advice(startup)).collect()
}
