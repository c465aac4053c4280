//! The model: what the store owes its user after each step.

use std::{collections::BTreeSet, mem, ops::RangeInclusive};

use serde_json::Value;
use vkwarm_cache_format::Snapshot;

use crate::{
    copies::{Copies, Piece},
    disk::Disk,
    steps::{Command, End, Fault, Launch, Outcome, Target},
    studio::{IN_BUNDLE, IN_SEED, NEW, OLD, Pipeline, Studio},
};

/// Pipelines, by their numbers.
type Numbers = BTreeSet<usize>;

pub struct Model<'a> {
    studio: &'a Studio,
    /// The good copies after the last step.
    copies: Copies,
    /// The recordings that must not be lost. Only damage to the last good copy of one of its pieces,
    /// or `forget`, takes one out.
    owed: Numbers,
    /// The recordings that the user has asked to forget, whether or not that worked.
    released: Numbers,
    /// The recordings that `forget` has dropped, and that must not come back.
    forgotten: Numbers,
    /// The pipelines that must have a result, and those that can have one.
    surely_warm: Numbers,
    possibly_warm: Numbers,
    /// How many pipelines the last precompile left out, as those of a version that is not played.
    dormant: usize,
    has_app: bool,
    was_ever_damaged: bool,
    has_unrepaired_damage: bool,
    was_told_to_retry: bool,
}

#[track_caller]
fn assert_count(report: &Value, field: &str, range: RangeInclusive<usize>) {
    let count = report[field].as_u64().unwrap_or_else(|| panic!("no {field} in {report}"));
    assert!(range.contains(&(count as usize)), "{field} is not in {range:?}: {report}");
}

#[track_caller]
fn assert_includes(found: &Numbers, wanted: &Numbers, otherwise: &str) {
    assert!(found.is_superset(wanted), "the pipelines {:?} {otherwise}", wanted - found);
}

impl<'a> Model<'a> {
    pub fn new(studio: &'a Studio) -> Self {
        let (copies, owed, released, forgotten, surely_warm, possibly_warm) = Default::default();
        Self {
            studio,
            copies,
            owed,
            released,
            forgotten,
            surely_warm,
            possibly_warm,
            dormant: 0,
            has_app: false,
            was_ever_damaged: false,
            has_unrepaired_damage: false,
            was_told_to_retry: false,
        }
    }

    /// Whether a command has dropped results for room, and named `precompile --retry` as the cure.
    pub fn was_told_to_retry(&self) -> bool {
        self.was_told_to_retry
    }

    fn those(&self, wanted: impl Fn(&Pipeline) -> bool) -> Numbers {
        (0..NEW.end).filter(|&number| wanted(&self.studio.pipelines[number])).collect()
    }

    fn whole(&self) -> Numbers {
        self.those(|it| it.pieces.iter().all(|piece| self.copies.has(piece)))
    }

    fn listed_in(&self, file: &BTreeSet<Piece>) -> Numbers {
        self.those(|it| file.contains(&Piece::Usage(it.identity)))
    }

    fn listed_anywhere(&self, copies: &Copies) -> Numbers {
        self.those(|it| copies.has(&Piece::Usage(it.identity)))
    }

    pub fn after_fault(&mut self, fault: Fault, disk: &Disk) {
        let target = match fault {
            Fault::Flip(target) | Fault::Truncate(target) => target,
            Fault::ZeroCache => Target::Cache,
            _ => return,
        };
        self.copies = disk.copies();
        self.owed = &self.owed & &self.whole();
        self.was_ever_damaged = true;
        if target == Target::Cache {
            self.has_unrepaired_damage = true;
            self.surely_warm.clear();
        }
    }

    pub fn after_command(&mut self, command: Command, outcome: &Outcome, disk: &Disk) {
        let before = mem::replace(&mut self.copies, disk.copies());
        let had_app = mem::replace(&mut self.has_app, disk.has_app());
        let is_unhindered = !disk.is_filled() && !disk.has_unreadable_files();
        self.note_attempt(command, outcome, disk);
        self.assert_nothing_is_lost(command, &before);
        match &outcome.end {
            End::Done(report) => {
                if is_unhindered {
                    self.assert_repaired(command, disk);
                }
                self.check_report(command, report, &before, disk);
            }
            End::Failed if is_unhindered => self.assert_may_fail(command, had_app),
            End::Failed if command == Command::ForgetApp && had_app => {
                assert!(disk.has_unreadable_files(), "a full disk stopped `forget`");
            }
            End::Failed | End::Stopped | End::Killed => {}
        }
        self.owed.extend(&self.whole() - &self.released);
        if is_unhindered && matches!(outcome.end, End::Done(_)) {
            self.assert_stored(command, disk);
        }
    }

    /// Notes what a command may have done, however it ended.
    fn note_attempt(&mut self, command: Command, outcome: &Outcome, disk: &Disk) {
        match command {
            Command::Launch(launch) => {
                self.forgotten.retain(|number| !(launch.first..launch.end).contains(number));
                if launch.warms_up {
                    self.possibly_warm.extend(self.listed_anywhere(&self.copies));
                }
            }
            Command::Precompile { .. } | Command::DaemonTurn => {
                self.possibly_warm.extend(self.listed_anywhere(&self.copies));
            }
            Command::Pull => self.possibly_warm.extend(IN_BUNDLE),
            Command::ForgetOld => self.released.extend(OLD),
            Command::ForgetApp => self.released.extend(0..NEW.end),
            Command::Compact | Command::Status => {}
        }
        if matches!(command, Command::ForgetOld | Command::ForgetApp) {
            self.owed = &self.owed - &self.released;
            self.surely_warm = &self.surely_warm - &self.released;
        }
        let frees_room = matches!(command, Command::Compact | Command::ForgetOld);
        if frees_room && disk.is_filled() {
            self.surely_warm.clear();
            self.was_told_to_retry |= outcome.messages.contains("precompile --retry");
        }
    }

    fn assert_nothing_is_lost(&self, command: Command, before: &Copies) {
        assert_includes(&self.whole(), &self.owed, "have lost their last good copy");
        let backed_up = |copies: &Copies| self.those(|it| it.pieces.is_subset(&copies.backup));
        // A `forget` on a full disk may have to delete the backup, to keep its word.
        if !matches!(command, Command::ForgetOld | Command::ForgetApp) {
            assert_includes(&backed_up(&self.copies), &backed_up(before), "have left the backup");
        }
        let returned = &self.listed_anywhere(&self.copies) & &self.forgotten;
        assert!(returned.is_empty(), "the forgotten pipelines {returned:?} are back");
    }

    fn assert_may_fail(&self, command: Command, had_app: bool) {
        let new_version = Piece::Generation(self.studio.pipelines[NEW.start].generation.id());
        let may_fail = match command {
            Command::Launch(_) | Command::Pull | Command::Precompile { seed: true, .. } => false,
            Command::ForgetOld => !self.copies.cache.contains(&new_version),
            _ => !had_app,
        };
        assert!(may_fail, "the command failed, and nothing hindered it");
    }

    /// Every command that writes brings back what has a good copy only in the backup.
    fn assert_repaired(&mut self, command: Command, disk: &Disk) {
        if !matches!(command, Command::Status | Command::ForgetApp) {
            let Copies { cache, parts, .. } = &self.copies;
            let restored = self.those(|it| it.pieces.is_subset(&(cache | parts)));
            assert_includes(&restored, &self.owed, "were not restored from the backup");
            let is_intact = Snapshot::open(disk.cache()).and_then(|it| it.is_intact());
            assert!(is_intact.unwrap(), "the cache is still damaged");
            self.has_unrepaired_damage = false;
        }
    }

    /// A launch, a precompile and the daemon leave every recording in the cache and in the backup.
    fn assert_stored(&mut self, command: Command, disk: &Disk) {
        let compiles = matches!(command, Command::Precompile { .. } | Command::DaemonTurn);
        if compiles || matches!(command, Command::Launch(_)) {
            let snapshot = Snapshot::open(disk.cache()).unwrap();
            assert_includes(&self.those(|it| it.is_in(&snapshot)), &self.owed, "are not present");
            let backed_up = self.those(|it| it.pieces.is_subset(&self.copies.backup));
            assert_includes(&backed_up, &self.owed, "are not backed up");
        }
        if let Command::Precompile { retry, .. } = command
            && (retry || !self.was_told_to_retry)
        {
            self.surely_warm.extend(self.assert_compiled(disk));
        }
    }

    fn check_report(&mut self, command: Command, report: &Value, before: &Copies, disk: &Disk) {
        let listed = self.listed_in(&self.copies.cache);
        match command {
            Command::Launch(launch) => self.check_launch(launch, report, before, disk),
            Command::Precompile { seed, .. } => {
                if seed {
                    self.acknowledge(IN_SEED.collect());
                }
                // The stand-in for the worker has no report.
                self.dormant = report["dormant"].as_u64().unwrap_or(0) as usize;
                if !report.is_null() && !self.has_unrepaired_damage {
                    let whole = self.those(|it| it.pieces.is_subset(&self.copies.cache)).len();
                    let broken = listed.len() - whole;
                    assert_count(
                        report,
                        "dormant",
                        0..=listed.iter().filter(|it| NEW.contains(it)).count().max(OLD.len()),
                    );
                    let total = listed.len() - self.dormant;
                    assert_count(report, "total", total..=total);
                    assert_count(report, "invalid", 0..=broken);
                    assert_count(
                        report,
                        "from_store",
                        self.surely_warm.len().saturating_sub(self.dormant)..=total,
                    );
                    for field in ["unsupported", "failed", "crashed", "stalled"] {
                        assert_count(report, field, 0..=0);
                    }
                }
            }
            Command::Pull => {
                assert_count(report, "results", IN_BUNDLE.len()..=IN_BUNDLE.len());
                self.acknowledge(IN_BUNDLE.collect());
            }
            Command::ForgetOld => {
                let had = self.listed_anywhere(before);
                self.forgotten.extend(&(&had - &listed) - &self.listed_in(&self.copies.parts));
                self.forgotten.retain(|number| OLD.contains(number));
                let gone = (&had - &self.listed_anywhere(&self.copies)).len();
                // One that also has a copy in an unreadable part counts, although that stays.
                assert_count(report, "forgotten", gone..=(&had - &listed).len());
                assert_count(&report["caches"][0], "kept", listed.len()..=listed.len());
                let keeps_old = listed.iter().any(|number| OLD.contains(number));
                // A recording whose version is lost is of unknown age, and is kept.
                assert!(!keeps_old || self.was_ever_damaged, "old pipelines were kept");
            }
            Command::ForgetApp => {
                assert!(!self.has_app, "files of the app are left");
                *self = Self::new(self.studio);
            }
            // `status` reads only a cache's totals, and so cannot know of damage to its records.
            Command::Status if !self.has_unrepaired_damage => {
                let (cache, snapshot) =
                    (&report["caches"][0], Snapshot::open(disk.cache()).unwrap());
                assert_count(cache, "pipelines", listed.len()..=listed.len());
                let served = self.those(|it| self.studio.is_served(it, &snapshot));
                assert_includes(&served, &self.surely_warm, "have lost their results");
                let ready = cache["stamps"][0]["ready"].as_u64().unwrap_or(0) as usize;
                let possible = (&served & &listed).len()..=served.len();
                assert!(possible.contains(&ready), "{served:?} have results: {report}");
                assert!(ready <= listed.len(), "more pipelines are ready than exist: {report}");
            }
            Command::Status | Command::Compact | Command::DaemonTurn => {}
        }
    }

    fn check_launch(&mut self, launch: Launch, report: &Value, before: &Copies, disk: &Disk) {
        let asked = Numbers::from_iter(launch.first..launch.end);
        let count_of = |numbers: &Numbers| (numbers & &asked).len();
        let has_own_records = |it: &Pipeline| {
            [Piece::Object, Piece::Usage].iter().all(|piece| self.copies.has(&piece(it.identity)))
        };
        let written = self.those(has_own_records);
        let known = self.those(|it| before.cache.contains(&Piece::Object(it.identity)));
        let known = if self.has_unrepaired_damage { Numbers::new() } else { known };
        assert_count(report, "created", 0..=asked.len());
        assert_count(report, "hits", 0..=count_of(&self.possibly_warm));
        for field in ["recorded", "learned"] {
            assert_count(report, field, 0..=count_of(&(&written - &known)));
        }
        if report["complete"] == false {
            assert!(launch.program_dies || disk.is_filled(), "it is incomplete: {report}");
            return;
        }
        let misses = asked.len() - report["hits"].as_u64().unwrap() as usize;
        assert_count(report, "created", asked.len()..=asked.len());
        assert_count(report, "misses", misses..=misses);
        assert_count(report, "hits", count_of(&self.surely_warm)..=asked.len());
        if report["drops"].as_object().unwrap().is_empty() {
            let new = self.those(|it| !before.has(&Piece::Object(it.identity)));
            assert_count(report, "learned", count_of(&new)..=asked.len());
            assert_includes(&written, &asked, "were acknowledged and not written");
            // A shader that the cache lists is not recorded, and its repair may have had no room.
            if !self.has_unrepaired_damage {
                self.acknowledge(asked);
            }
        } else {
            assert!(disk.is_filled(), "recordings were dropped: {report}");
        }
    }

    /// Takes a command's word that it has stored these recordings.
    fn acknowledge(&mut self, numbers: Numbers) {
        if !self.has_unrepaired_damage {
            assert_includes(&self.whole(), &numbers, "were acknowledged and are not whole");
        }
        self.released = &self.released - &numbers;
    }

    /// Checks that each owed recording has its result, unless it is dormant. Returns those that have.
    fn assert_compiled(&self, disk: &Disk) -> Numbers {
        let snapshot = Snapshot::open(disk.cache());
        let served =
            self.those(|it| snapshot.as_ref().is_ok_and(|cache| self.studio.is_served(it, cache)));
        let cold = &self.owed - &served;
        let is_one_version =
            [OLD, NEW].iter().any(|version| cold.iter().all(|it| version.contains(it)));
        assert!(
            is_one_version && cold.len() <= self.dormant,
            "the pipelines {cold:?} have no result"
        );
        &self.owed & &served
    }

    pub fn assert_fully_warm(&self, disk: &Disk) {
        self.assert_compiled(disk);
        if self.has_app {
            let left = disk.temporary_files();
            assert!(left.is_empty(), "these files were not swept: {left:?}");
        }
    }
}
