//! Which stamps a cache keeps, and when it is worth rewriting.

use vkwarm_cache_format::KnownStamp;

const DAY: u64 = 24 * 60 * 60;
const MAX_IDLE_DAYS: u64 = 90;
/// The fewest bytes that an automatic compaction of a large file must save.
const MIN_SAVING: u64 = 64 << 20;
/// The largest file that is compacted only to remove slack. Rewriting it takes a moment.
const MAX_SLACK_REMOVAL_SIZE: u64 = 64 << 20;
const MIN_SLACK: u64 = 64 << 10;
/// The largest file that is compacted at the end of a launch, while the user waits.
const MAX_SIZE_AFTER_LAUNCH: u64 = 8 << 20;
const MIN_SLACK_AFTER_LAUNCH: u64 = 4 << 10;

/// Why a stamp's results are of no more use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Staleness {
    /// The same installation has since been seen with another driver for the same GPU.
    Replaced,
    /// It has not been used for 90 days.
    Unused,
}

/// Whether `known` is stale among `all` the stamps of its cache, at the Unix time `now`.
///
/// Another cache UUID alone replaces nothing: a driver option or a driconf file changes it too,
/// and those come and go.
pub fn staleness(known: &KnownStamp, all: &[KnownStamp], now: u64) -> Option<Staleness> {
    let place = |known: &KnownStamp| {
        (known.installation, known.stamp.vendor, known.stamp.device, known.stamp.pointer_width)
    };
    let version = |known: &KnownStamp| (known.stamp.driver_version, known.driver_name.clone());
    let replaces = |other: &KnownStamp| {
        place(other) == place(known)
            && version(other) != version(known)
            && other.last_use > known.last_use
    };
    if all.iter().any(replaces) {
        Some(Staleness::Replaced)
    } else {
        (now.saturating_sub(known.last_use) > MAX_IDLE_DAYS * DAY).then_some(Staleness::Unused)
    }
}

/// Whether a file of `size` bytes is compacted automatically if that saves `saving` bytes.
pub fn worth_compacting(size: u64, saving: u64) -> bool {
    saving >= MIN_SAVING && saving >= size / 4
}

/// Whether a file of `size` bytes is compacted automatically only to remove `slack` bytes. That
/// compaction also gives a small cache its compression dictionary.
pub fn worth_removing_slack(size: u64, slack: u64) -> bool {
    size <= MAX_SLACK_REMOVAL_SIZE && slack >= MIN_SLACK && slack >= size / 16
}

/// Whether a file of `size` bytes is compacted at the end of a launch to remove `slack` bytes.
pub fn worth_removing_slack_after_launch(size: u64, slack: u64) -> bool {
    size <= MAX_SIZE_AFTER_LAUNCH && slack >= MIN_SLACK_AFTER_LAUNCH && slack >= size / 64
}

#[cfg(test)]
mod tests {
    use vkwarm_cache_format::{Backend, Stamp};
    use vkwarm_recipe::Hash;

    use super::*;

    fn known(installation: u8, device: u32, driver_version: u32, day: u64) -> KnownStamp {
        let stamp = Stamp {
            vendor: 0x1002,
            device,
            driver_version,
            cache_uuid: Hash::of_value(&day),
            pointer_width: 64,
            backend: Backend::Binary,
        };
        KnownStamp {
            stamp,
            device_name: "GPU".into(),
            driver_name: format!("driver {driver_version}"),
            installation: Hash([installation; 16]),
            last_use: day * DAY,
        }
    }

    fn stale(all: &[KnownStamp], day: u64) -> Vec<Option<Staleness>> {
        all.iter().map(|known| staleness(known, all, day * DAY)).collect()
    }

    #[test]
    fn an_update_or_a_downgrade_in_place_makes_the_other_version_stale() {
        let replaced = Some(Staleness::Replaced);
        assert_eq!(stale(&[known(0, 1, 24, 1), known(0, 1, 25, 2)], 2), [replaced, None]);
        assert_eq!(stale(&[known(0, 1, 24, 3), known(0, 1, 25, 2)], 3), [None, replaced]);
    }

    #[test]
    fn another_gpu_installation_or_setting_makes_nothing_stale() {
        let all = [known(0, 1, 24, 1), known(0, 2, 25, 2), known(1, 1, 25, 3), known(0, 1, 24, 4)];
        assert_eq!(stale(&all, 4), [None; 4]);
    }

    #[test]
    fn a_stamp_is_stale_after_ninety_idle_days() {
        assert_eq!(stale(&[known(0, 1, 24, 10)], 100), [None]);
        assert_eq!(stale(&[known(0, 1, 24, 10)], 101), [Some(Staleness::Unused)]);
        assert_eq!(stale(&[known(0, 1, 24, 10)], 0), [None]);
    }

    #[test]
    fn slack_is_removed_only_from_a_small_file_and_only_if_it_is_a_sixteenth() {
        assert!(worth_removing_slack(64 << 20, 4 << 20) && worth_removing_slack(1 << 20, 64 << 10));
        assert!(
            !worth_removing_slack(65 << 20, 30 << 20) && !worth_removing_slack(64 << 20, 3 << 20)
        );
        assert!(!worth_removing_slack(100 << 10, 63 << 10));
    }

    #[test]
    fn compaction_must_save_both_64_mib_and_a_quarter() {
        assert!(worth_compacting(256 << 20, 64 << 20));
        assert!(!worth_compacting(260 << 20, 64 << 20));
        assert!(!worth_compacting(64 << 20, 63 << 20));
    }
}
