//! What a launch's reports may lack.

use std::fmt;

use super::{Attempts, DeviceReport, Launch};

/// A reason why a launch's counts may be short.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    /// This many attempts to create a pipeline are in no report.
    Unreported(u64),
    /// A device has left no last report, and nothing shows whether it did more.
    Unfinished,
    /// A device's report was never written, or cannot be read.
    ReportMissing,
    /// The list of new pipelines lacks some that were recorded.
    LearnedUnlisted,
    /// A timeline lacks some frames or creations.
    TimelineShort,
    /// The program has not ended.
    StillRunning,
}

impl fmt::Display for Gap {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        const CAUSES: &str = "the program ended abruptly, or the disk had no space for its report";
        match self {
            Self::Unreported(count) => write!(
                formatter,
                "they lack {count} of the pipelines that the program asked for, which may not be \
                 recorded either; {CAUSES}"
            ),
            Self::Unfinished => {
                write!(formatter, "they may lack the program's last pipelines; {CAUSES}")
            }
            Self::ReportMissing => formatter.write_str(
                "they lack a device whose report could not be written or read; see that the disk \
                 has space",
            ),
            Self::LearnedUnlisted => formatter.write_str(
                "more pipelines may have been learned; the disk had no space for their list",
            ),
            Self::TimelineShort => formatter.write_str(
                "they lack some frames, which came too fast or for too long to be noted, or for \
                 which the disk had no space",
            ),
            Self::StillRunning => {
                formatter.write_str("they lack what the command's remaining processes create")
            }
        }
    }
}

impl Launch {
    /// Why the counts may be short, if they may. `attempts` was read after the folder. Without it,
    /// only a device's last report shows that none of its counts is lost.
    pub fn gaps(&self, attempts: Option<Attempts>) -> Vec<Gap> {
        let is_in_counter = |device: &&DeviceReport| {
            attempts.is_some_and(|it| device.attempt_counter == Some(it.counter))
        };
        let (in_counter, others): (Vec<_>, Vec<_>) = self.devices.values().partition(is_in_counter);
        let unreported = in_counter.iter().fold(attempts.map_or(0, |it| it.count), |left, it| {
            left.saturating_sub(it.counts.attempts())
        });
        let has_draft_only = self.drafts.iter().any(|name| !self.devices.contains_key(name));
        let gaps = [
            (Gap::Unreported(unreported), unreported > 0),
            (Gap::TimelineShort, self.devices.values().any(|device| device.is_timeline_short)),
            (Gap::Unfinished, others.iter().any(|device| !device.finished)),
            (Gap::ReportMissing, has_draft_only || !self.unreadable.is_empty()),
            (
                Gap::LearnedUnlisted,
                (self.learned_identities().len() as u64) < self.counts().recorded,
            ),
        ];
        gaps.into_iter().filter_map(|(gap, applies)| applies.then_some(gap)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A launch with one report, of two attempts.
    fn launch(finished: bool, attempt_counter: Option<u64>) -> Launch {
        let golden = serde_json::from_str(include_str!("report-v1.json")).unwrap();
        let report = DeviceReport { finished, attempt_counter, ..golden };
        Launch { devices: [("a".into(), report)].into(), ..Launch::default() }
    }

    #[test]
    fn the_counter_decides_for_its_own_devices_and_the_last_report_for_others() {
        let attempts = |count| Some(Attempts { counter: 1, count });
        assert_eq!(launch(false, Some(1)).gaps(attempts(2)), []);
        assert_eq!(launch(true, Some(1)).gaps(attempts(5)), [Gap::Unreported(3)]);
        assert_eq!(launch(true, Some(9)).gaps(attempts(2)), [Gap::Unreported(2)]);
        assert_eq!(launch(false, None).gaps(attempts(0)), [Gap::Unfinished]);
        assert_eq!(launch(false, Some(1)).gaps(None), [Gap::Unfinished]);
        assert_eq!(launch(true, None).gaps(None), []);
    }

    #[test]
    fn a_report_or_a_list_that_was_not_written_is_a_gap() {
        let with_draft = |name: &str| Launch { drafts: vec![name.into()], ..launch(true, None) };
        assert_eq!(with_draft("a").gaps(None), []);
        assert_eq!(with_draft("b").gaps(None), [Gap::ReportMissing]);
        let mut unlisted = launch(true, None);
        unlisted.devices.get_mut("a").unwrap().counts.recorded = 1;
        assert_eq!(unlisted.gaps(None), [Gap::LearnedUnlisted]);
    }
}
