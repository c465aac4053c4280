//! The store's events, and their wording.

use std::path::PathBuf;

use bytesize::ByteSize;
use vkwarm_recipe::foz;

use crate::{
    cache::Cache,
    error::Error,
    events::{Event, Message},
    lock_holder::LockHolder,
    text::count,
};

/// The events that the store sends while it works.
#[derive(Debug)]
#[allow(missing_docs, reason = "a variant's comment and its message describe its fields")]
pub enum Notice {
    /// Another process has held a cache's lock for some seconds.
    WaitingForLock(PathBuf, LockHolder),
    /// A part file or an app cannot be used, and the work goes on without it.
    Skipped(Error),
    /// A cache's results were dropped, because its disk had no other room for a compaction.
    ResultsDroppedForRoom(Cache),
    /// The ledger cannot be used, and the command goes on without it.
    LedgerUnusable(rusqlite::Error),
    /// The ledger was damaged, and has been moved to this path.
    LedgerSetAside(PathBuf),
    /// A damaged cache was repaired. The damage had destroyed this many results and recordings, and
    /// the backup gave back `restored` pipelines, shaders and other objects.
    Repaired { cache: Cache, results: u64, recordings: u64, restored: u64 },
    /// A cache lacked this many pipelines, shaders and other objects, which its backup gave back.
    Restored { cache: Cache, restored: u64 },
    /// The file of an app's cache was no cache any more, and has been moved to `path`.
    CacheSetAside { cache: Cache, path: PathBuf },
    /// A cache's backup was unusable, and a new one has taken its place.
    BackupReplaced(Cache),
    /// At least this many records were lost to damage in a cache's parts.
    PartsDamaged { cache: Cache, records: u64 },
    /// A damaged cache could not be repaired.
    NotRepaired(Cache, Error),
    /// A cache was compacted automatically, which saved `saved` bytes and evicted `evicted`
    /// results.
    Compacted { cache: Cache, saved: u64, evicted: u64 },
    /// A compaction that a quota called for has failed.
    NotCompacted(Error),
    /// A cache, or with `None` the sum of all, is over its quota with no result left to evict.
    OnlyRecordingsLeft(Option<Cache>),
    /// Files in a folder of inputs were not usable.
    InputsSkipped { first: foz::InputError, others: usize },
    /// An archive's last bytes hold no whole entry.
    ArchiveCutOff { path: PathBuf, bytes: u64 },
    /// An archive has entries that cannot be read.
    ArchiveDamaged { path: PathBuf, places: u64 },
    /// A signal came, or the time budget ran out, during an import.
    ImportCutShort,
    /// The imported seeds name other versions than the program has.
    OtherVersion { seeds: Vec<String>, program: String },
}

impl Event for Notice {
    fn message(&self) -> Message {
        match self {
            Self::WaitingForLock(path, holder) => Message::note(format_args!(
                "waiting for {holder}, which holds the lock of {}",
                path.display()
            )),
            Self::Skipped(Error::Cache(error)) => {
                Message::warning(format_args!("skipped: {error}"))
            }
            Self::Skipped(error) => Message::warning(format_args!("skipped: {error}")),
            Self::ResultsDroppedForRoom(cache) => Message::warning(format_args!(
                "the disk is full, so results of {} were dropped; every recording is kept, and \
                 `vkwarm precompile --retry` makes them again",
                cache.title()
            )),
            Self::LedgerUnusable(error) => Message::warning(format_args!(
                "going on without the ledger: {error}; if its disk has room, delete `ledger.sqlite`"
            )),
            Self::LedgerSetAside(path) => Message::warning(format_args!(
                "the ledger was damaged; it is now {}, and a new one begins",
                path.display()
            )),
            Self::Repaired { cache, results, recordings, restored } => {
                let costs = [
                    (results, format!("at least {} must be made again", count(*results, "result"))),
                    (restored, format!("its backup restored {}", count(*restored, "record"))),
                    (
                        &recordings.saturating_sub(*restored),
                        "recordings that it had no backup of come back from the same inputs, or \
                         from launches"
                            .into(),
                    ),
                ];
                let costs = costs.into_iter().filter(|(count, _)| **count > 0);
                let costs: String = costs.map(|(_, text)| format!("; {text}")).collect();
                Message::warning(format_args!(
                    "{} was damaged, and is repaired{costs}",
                    cache.title()
                ))
            }
            Self::Restored { cache, restored } => Message::warning(format_args!(
                "{} had lost {}, which its backup restored",
                cache.title(),
                count(*restored, "record")
            )),
            Self::CacheSetAside { cache, path } => Message::warning(format_args!(
                "{} was damaged beyond repair, and begins again; the old file is set aside as {} \
                 for up to a week",
                cache.title(),
                path.display()
            )),
            Self::BackupReplaced(cache) => Message::warning(format_args!(
                "the backup of {} was damaged or of a later release, and was written again",
                cache.title()
            )),
            Self::PartsDamaged { cache, records } => Message::warning(format_args!(
                "{} lost at least {} in a damaged part file; results are made again, and the next \
                 launch that creates a lost pipeline records it again",
                cache.title(),
                count(*records, "record")
            )),
            Self::NotRepaired(cache, error) => {
                Message::warning(format_args!("{} was not repaired: {error}", cache.title()))
            }
            Self::Compacted { cache, saved, evicted } => {
                let evicted = match evicted {
                    0 => String::new(),
                    _ => format!(" and evicted {} to keep a quota", count(*evicted, "result")),
                };
                let (title, saved) = (cache.title(), ByteSize(*saved));
                Message::note(format_args!("compacted {title}, which saved {saved}{evicted}"))
            }
            Self::NotCompacted(error) => Message::warning(format_args!("not compacted: {error}")),
            Self::OnlyRecordingsLeft(cache) => Message::warning(format_args!(
                "{} is too large even with no results; only `vkwarm forget` drops recordings",
                cache.as_ref().map_or("the sum of the caches".into(), Cache::title)
            )),
            Self::InputsSkipped { first, others: 0 } => {
                Message::note(format_args!("skipped {first}"))
            }
            Self::InputsSkipped { first, others } => {
                Message::note(format_args!("skipped {first}, and {others} more"))
            }
            Self::ArchiveCutOff { path, bytes } => Message::note(format_args!(
                "{} is cut off: its last {} hold no whole entry",
                path.display(),
                ByteSize(*bytes)
            )),
            Self::ArchiveDamaged { path, places } => Message::warning(format_args!(
                "{} is damaged in {}",
                path.display(),
                count(*places, "place")
            )),
            Self::ImportCutShort => Message::note(
                "the inputs may not have been read to their end, so the counts can be short; the \
                 next run goes on from there",
            ),
            Self::OtherVersion { seeds, program } => Message::warning(format_args!(
                "the seed is of version {}, not {program}; what still matches is used",
                seeds.join(" and ")
            )),
        }
    }
}
