//! The user's defaults: one TOML file, of which `service/config.toml` is the template.

use std::{num::NonZeroU16, path::Path, time::Duration};

use serde::{Deserialize, Deserializer};

use crate::{
    units,
    user_file::{self, ConfigError, like_flag},
};

/// The settings that apply where no flag says otherwise. `None` is the file's `"auto"`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The number of compile threads of all workers together.
    #[serde(deserialize_with = "jobs")]
    pub jobs: Option<NonZeroU16>,
    /// The most bytes of memory for all workers together.
    #[serde(deserialize_with = "memory_limit")]
    pub memory_limit: Option<u64>,
    /// How long one item, or a worker's start or end, may take.
    #[serde(deserialize_with = "positive_seconds")]
    pub stall_timeout: Duration,
    /// Whether work that has no terminal shows its progress on the desktop.
    pub notifications: bool,
    /// The quotas.
    pub disk: Disk,
    /// When a launch's warm-up compiles.
    pub launch: Launch,
    /// When the daemon does its own work.
    pub daemon: Daemon,
}

/// The `[disk]` table, in bytes.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Disk {
    /// The largest size of one cache.
    #[serde(deserialize_with = "size")]
    pub cache_quota: u64,
    /// The largest size of all apps' caches together.
    #[serde(deserialize_with = "size")]
    pub total_quota: u64,
    /// The room to leave on a cache's disk.
    #[serde(deserialize_with = "size_or_auto")]
    pub keep_free: Option<u64>,
}

/// The `[launch]` table.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Launch {
    /// Whether a launch's warm-up goes on without mains power.
    pub on_battery: bool,
}

impl Default for Launch {
    fn default() -> Self {
        Self { on_battery: true }
    }
}

/// The `[daemon]` table.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Daemon {
    /// A program is kept warm for this many days after it was last played.
    pub recent_days: u32,
    /// How long the driver's files must have been unchanged before the daemon looks at them.
    #[serde(deserialize_with = "positive_seconds")]
    pub settle: Duration,
    /// Whether the daemon's own work goes on without mains power.
    pub on_battery: bool,
    /// Whether the daemon's own work goes on while a program is being played.
    pub while_playing: bool,
    /// The daemon waits while tasks stall on memory for more than this percentage of the time.
    #[serde(deserialize_with = "percentage")]
    pub max_memory_pressure: f64,
    /// The daemon waits while fewer bytes of memory than this are available.
    #[serde(deserialize_with = "size")]
    pub min_free_memory: u64,
}

impl Default for Daemon {
    fn default() -> Self {
        Self {
            recent_days: 14,
            settle: Duration::from_secs(30),
            on_battery: false,
            while_playing: false,
            max_memory_pressure: 10.0,
            min_free_memory: 1 << 30,
        }
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            jobs: None,
            memory_limit: None,
            stall_timeout: Duration::from_secs(180),
            notifications: true,
            disk: Disk::default(),
            launch: Launch::default(),
            daemon: Daemon::default(),
        }
    }
}

impl Default for Disk {
    fn default() -> Self {
        Self { cache_quota: 16 << 30, total_quota: 64 << 30, keep_free: None }
    }
}

impl Config {
    /// What the file at `path` says, or the defaults if there is none.
    pub fn read(path: &Path) -> Result<Self, ConfigError> {
        user_file::parse_toml(&user_file::read_or_empty(path)?, path)
    }

    /// What the file at `path` says, with the default in place of each line that has a mistake.
    pub fn read_despite_mistakes(path: &Path) -> Self {
        let text = user_file::read_or_empty(path).unwrap_or_default();
        let mut lines: Vec<_> = text.lines().collect();
        loop {
            match user_file::parse_toml(&lines.join("\n"), path) {
                Err(ConfigError::Mistake { line, .. })
                    if lines.get(line - 1).is_some_and(|it| !it.is_empty()) =>
                {
                    lines[line - 1] = "";
                }
                parsed => return parsed.unwrap_or_default(),
            }
        }
    }
}

fn or_auto<'de, D: Deserializer<'de>, T>(
    value: D,
    parse: impl FnOnce(&str) -> Result<T, String>,
) -> Result<Option<T>, D::Error> {
    like_flag(value, |text| (text != "auto").then(|| parse(text)).transpose())
}

fn jobs<'de, D: Deserializer<'de>>(value: D) -> Result<Option<NonZeroU16>, D::Error> {
    or_auto(value, |text| text.parse().map_err(|_| "expected 1 to 65535, or \"auto\"".into()))
}

fn memory_limit<'de, D: Deserializer<'de>>(value: D) -> Result<Option<u64>, D::Error> {
    or_auto(value, units::positive_bytes)
}

fn positive_seconds<'de, D: Deserializer<'de>>(value: D) -> Result<Duration, D::Error> {
    like_flag(value, units::positive_seconds)
}

fn percentage<'de, D: Deserializer<'de>>(value: D) -> Result<f64, D::Error> {
    like_flag(value, |text| {
        text.parse().ok().filter(|it| (0.0..=100.0).contains(it)).ok_or("expected 0 to 100".into())
    })
}

fn size<'de, D: Deserializer<'de>>(value: D) -> Result<u64, D::Error> {
    like_flag(value, units::bytes)
}

fn size_or_auto<'de, D: Deserializer<'de>>(value: D) -> Result<Option<u64>, D::Error> {
    or_auto(value, units::bytes)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    const TEMPLATE: &str = include_str!("../../service/config.toml");

    fn parse(text: &str) -> Result<Config, String> {
        user_file::parse_toml(text, Path::new("f")).map_err(|error| error.to_string())
    }

    #[test]
    fn the_template_shows_the_defaults() {
        let is_setting = |line: &&str| line.starts_with(char::is_alphabetic);
        let lines =
            TEMPLATE.lines().map(|it| it.strip_prefix('#').filter(is_setting).unwrap_or(it));
        let uncommented: Vec<_> = lines.collect();
        assert!(uncommented.contains(&"stall_timeout = 180"));
        assert_eq!(parse(&uncommented.join("\n")), Ok(Config::default()));
        assert_eq!(parse(TEMPLATE), Ok(Config::default()));
    }

    #[test]
    fn a_file_from_windows_reads_like_any_other() {
        let text = "\u{feff}jobs = 3\r\nmemory_limit = '1.5 GiB'\r\n[disk]\r\nkeep_free = 0\r\n";
        let config = parse(text).unwrap();
        assert_eq!(config.jobs, NonZeroU16::new(3));
        assert_eq!((config.memory_limit, config.disk.keep_free), (Some(3 << 29), Some(0)));
    }

    #[test]
    fn a_file_in_utf_16_reads_like_any_other() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes = Vec::from_iter("\u{feff}jobs = 3\r\n".encode_utf16().flat_map(to_bytes));
            fs::write(&file, bytes).unwrap();
            assert_eq!(Config::read(file.path()).unwrap().jobs, NonZeroU16::new(3));
        }
    }

    #[test]
    fn a_mistake_costs_only_its_own_line() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "jbos = 1\njobs = 3\n[disk]\ntotal_quota = 2GiB\nkeep_free = 0").unwrap();
        let disk = Disk { keep_free: Some(0), ..Disk::default() };
        let expected = Config { jobs: NonZeroU16::new(3), disk, ..Config::default() };
        assert_eq!(Config::read_despite_mistakes(file.path()), expected);
    }

    #[test]
    fn a_mistake_is_reported_with_its_line() {
        for (text, line, word) in [
            ("\u{feff}# é\r\njbos = 2\r\n", 2, "jbos"),
            ("\n\njobs = 0", 3, "1 to 65535"),
            ("\njobs = true", 2, "a number"),
            ("jobs = 1\nstall_timeout = -1", 2, "seconds"),
            ("\nmemory_limit = 0", 2, "more than 0"),
            ("[disk]\n\ncache_quota = 'lots'", 3, "a size"),
            ("[disk]\ncache_quota = -5", 2, "a size"),
            ("[disk]\njobs = 2", 2, "jobs"),
            ("[daemon]\nmax_memory_pressure = 101", 2, "0 to 100"),
            ("\n[daemon]\nnonsense = 2", 3, "nonsense"),
            ("\n\n\nmemory_limit = 2GiB", 4, ""),
        ] {
            let message = parse(text).unwrap_err();
            assert!(message.starts_with(&format!("f, line {line}: ")), "{message}");
            assert!(message.contains(word), "{message}");
        }
    }
}
