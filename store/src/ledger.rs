//! The ledger: an SQLite file of past runs, compile times, and values that are slow to find out
//! again.
//!
//! No recording or result depends on it, so no command fails because of it. The first error is
//! reported, and the command goes on without the ledger.

use std::{
    cell::Cell,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use rusqlite::{Connection, ErrorCode, OptionalExtension, params};
use serde::{Serialize, de::DeserializeOwned};
use vkwarm_recipe::Hash;

use crate::{context::Context, events::Sink, notice::Notice, time};

/// How many runs are kept for each cache.
const MAX_RUNS_PER_CACHE: u32 = 100;

/// The ledger's tables. A later release may add tables and columns, but leaves these as they are.
const SCHEMA: &str = "
    PRAGMA synchronous = OFF;
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS runs (
        id INTEGER PRIMARY KEY,
        cache BLOB NOT NULL,
        stamp BLOB NOT NULL,
        ended INTEGER NOT NULL,
        seconds REAL NOT NULL,
        compiled INTEGER NOT NULL,
        driver_seconds REAL NOT NULL,
        bytes INTEGER NOT NULL
    );
    CREATE INDEX IF NOT EXISTS runs_by_cache ON runs (cache);
    CREATE TABLE IF NOT EXISTS compile_times (
        identity BLOB PRIMARY KEY,
        micros INTEGER NOT NULL
    ) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS memos (key TEXT PRIMARY KEY, value TEXT NOT NULL);
";

/// One finished run of the compiler on one cache.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Run {
    /// How long it took.
    pub seconds: f64,
    /// How many pipelines it compiled.
    pub compiled: u64,
    /// The time that the driver spent on them, over all threads.
    pub driver_seconds: f64,
    /// By how many bytes the cache grew.
    pub bytes: u64,
}

/// A connection to the ledger. If it could not be opened, reads find nothing and writes do nothing.
pub struct Ledger {
    connection: Option<Connection>,
    /// The ledger's file. It is kept here because SQLite gives a path back only if it is UTF-8.
    path: PathBuf,
    warned: Cell<bool>,
    events: Arc<dyn Sink>,
}

impl Ledger {
    /// Opens the ledger of the context's home. Without a home, it knows nothing and keeps nothing.
    pub fn open(context: &Context) -> Self {
        match &context.home {
            Some(home) => Self::open_at(&home.ledger(), context),
            None => Self::unconnected(Path::new(""), context),
        }
    }

    /// Opens the ledger at `path`. A damaged one is set aside, and a new one begun.
    fn open_at(path: &Path, context: &Context) -> Self {
        let _ = path.parent().map(fs::create_dir_all);
        let mut ledger = Self::unconnected(path, context);
        let mut connection = connect(path);
        if connection.as_ref().is_err_and(is_damage) {
            ledger.set_aside();
            connection = connect(path);
        }
        ledger.connection = ledger.or_warn(connection);
        ledger
    }

    fn unconnected(path: &Path, context: &Context) -> Self {
        let events = context.events.clone();
        Self { connection: None, path: path.into(), warned: Cell::new(false), events }
    }

    /// A copy of this user's ledger, made in `folder`, for a command that must change nothing.
    pub fn open_copy(folder: &Path, context: &Context) -> Self {
        let copy = folder.join("ledger.sqlite");
        for (home, extension) in
            context.home.iter().flat_map(|it| [(it, "sqlite"), (it, "sqlite-wal")])
        {
            let _ =
                fs::copy(home.ledger().with_extension(extension), copy.with_extension(extension));
        }
        Self::open_at(&copy, context)
    }

    /// Records a run on `cache` for the stamp named `stamp`.
    pub fn add_run(&self, cache: &Path, stamp: Hash, run: Run) {
        let cache = cache.as_os_str().as_encoded_bytes();
        self.with(|ledger| {
            let Run { seconds, compiled, driver_seconds, bytes } = run;
            ledger.execute(
                "INSERT INTO runs (cache, stamp, ended, seconds, compiled, driver_seconds, bytes)
                 VALUES (?, ?, ?, ?, ?, ?, ?)",
                params![cache, stamp.0, time::unix_now(), seconds, compiled, driver_seconds, bytes],
            )?;
            ledger.execute(
                "DELETE FROM runs WHERE id IN (SELECT id FROM runs WHERE cache = ?
                 ORDER BY compiled > 0 DESC, id DESC LIMIT -1 OFFSET ?)",
                params![cache, MAX_RUNS_PER_CACHE],
            )
        });
    }

    /// Drops the runs on a cache that is gone.
    pub fn forget_runs(&self, cache: &Path) {
        let cache = cache.as_os_str().as_encoded_bytes();
        self.with(|ledger| ledger.execute("DELETE FROM runs WHERE cache = ?", [cache]));
    }

    /// The sum of the runs on `cache` that compiled something for `stamp`. If there are none, the
    /// sum of such runs on all other caches.
    pub fn history(&self, cache: &Path, stamp: Hash) -> Option<Run> {
        self.with(|ledger| {
            ledger
                .query_row(
                    "SELECT sum(seconds), sum(compiled), sum(driver_seconds), sum(bytes) FROM runs
                     WHERE stamp = ?1 AND compiled > 0
                     GROUP BY cache = ?2 ORDER BY cache = ?2 DESC LIMIT 1",
                    params![stamp.0, cache.as_os_str().as_encoded_bytes()],
                    |row| {
                        let (seconds, compiled, driver_seconds, bytes) = row.try_into()?;
                        Ok(Run { seconds, compiled, driver_seconds, bytes })
                    },
                )
                .optional()
        })?
    }

    /// Records how long the driver took over some pipelines, in microseconds.
    pub fn add_compile_times(&self, times: impl IntoIterator<Item = (Hash, u32)>) {
        self.with(|ledger| {
            let batch = ledger.unchecked_transaction()?;
            let mut insert =
                ledger.prepare("INSERT OR REPLACE INTO compile_times VALUES (?, ?)")?;
            for (identity, micros) in times {
                insert.execute(params![identity.0, micros])?;
            }
            batch.commit()
        });
    }

    /// How long the driver took over a pipeline when it was last compiled, on any stamp.
    pub fn compile_time(&self, identity: Hash) -> Option<Duration> {
        self.with(|ledger| {
            let query = "SELECT micros FROM compile_times WHERE identity = ?";
            ledger.prepare_cached(query)?.query_row([identity.0], |row| row.get(0)).optional()
        })?
        .map(Duration::from_micros)
    }

    /// The value stored under `key`, unless there is none or it does not parse as a `T`.
    pub fn recall<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let text: String = self.with(|ledger| {
            let query = "SELECT value FROM memos WHERE key = ?";
            ledger.query_row(query, [key], |row| row.get(0)).optional()
        })??;
        serde_json::from_str(&text).ok()
    }

    /// Stores `value` under `key`, as JSON.
    pub fn remember(&self, key: &str, value: &impl Serialize) {
        let Ok(text) = serde_json::to_string(value) else { return };
        self.with(|ledger| {
            // A value that is there already is not written, so that no checkpoint follows.
            let change = "INSERT INTO memos VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = ?2 WHERE value != ?2";
            ledger.execute(change, [key, &text])
        });
    }

    fn with<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Option<T> {
        let result = work(self.connection.as_ref()?);
        if let Err(error) = &result
            && is_damage(error)
            && !self.warned.replace(true)
        {
            self.set_aside();
        }
        self.or_warn(result)
    }

    fn or_warn<T>(&self, result: rusqlite::Result<T>) -> Option<T> {
        let warn = |error| {
            if !self.warned.replace(true) {
                self.events.send(&Notice::LedgerUnusable(error));
            }
        };
        result.map_err(warn).ok()
    }

    fn set_aside(&self) {
        let aside = self.path.with_extension("damaged");
        if fs::rename(&self.path, &aside).is_ok() {
            for extension in ["sqlite-wal", "sqlite-shm"] {
                let _ = fs::remove_file(self.path.with_extension(extension));
            }
            crate::leftovers::keep_from_now(&aside);
            self.events.send(&Notice::LedgerSetAside(aside));
        }
    }
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open(vkwarm_platform::file::for_c_library(path))?;
    // Turning a new file to WAL fails at once, without waiting, if another process is doing so.
    for _ in 0..50 {
        match connection.execute_batch(SCHEMA) {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {
                std::thread::sleep(Duration::from_millis(10));
            }
            result => return result.map(|()| connection),
        }
    }
    connection.execute_batch(SCHEMA).map(|()| connection)
}

fn is_damage(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
        // SQLite has no error code of its own for a damaged format number in the header.
        || error.to_string().contains("unsupported file format")
}

#[cfg(test)]
mod tests {
    use super::*;

    const STAMP: Hash = Hash([1; 16]);

    fn run(compiled: u64) -> Run {
        Run { seconds: 1.0, compiled, driver_seconds: 2.0, bytes: 100 }
    }

    #[test]
    fn history_is_the_caches_own_where_it_has_one() {
        let folder = tempfile::tempdir().unwrap();
        let ledger = Ledger::open_at(&folder.path().join("ledger.sqlite"), &Context::silent(None));
        ledger.add_run(Path::new("a'; --"), STAMP, run(10));
        ledger.add_run(Path::new("b"), STAMP, run(5));
        (0..2 * MAX_RUNS_PER_CACHE).for_each(|_| ledger.add_run(Path::new("b"), STAMP, run(0)));
        assert_eq!(ledger.history(Path::new("b"), STAMP), Some(run(5)));
        assert_eq!(ledger.history(Path::new("new"), STAMP).unwrap().compiled, 15);
        assert_eq!(ledger.history(Path::new("b"), Hash::default()), None);
    }

    #[test]
    fn the_first_releases_ledger_opens_whole() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("ledger.sqlite");
        fs::write(&path, include_bytes!("../tests/golden/ledger-1.sqlite")).unwrap();
        let ledger = Ledger::open_at(&path, &Context::silent(None));
        assert_eq!(ledger.history(Path::new("game"), STAMP), Some(run(5)));
        assert_eq!(ledger.compile_time(STAMP), Some(Duration::from_micros(1500)));
        assert_eq!(ledger.recall("daemon/done/0"), Some("mark".to_owned()));
    }

    #[test]
    fn a_damaged_ledger_is_set_aside_and_begun_again() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("ledger.sqlite");
        fs::write(&path, [7; 4096]).unwrap();
        let ledger = Ledger::open_at(&path, &Context::silent(None));
        ledger.add_compile_times([(STAMP, 1500)]);
        assert_eq!(ledger.compile_time(STAMP), Some(Duration::from_micros(1500)));
        assert_eq!(fs::read(path.with_extension("damaged")).unwrap(), [7; 4096]);
    }
}
