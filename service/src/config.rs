//! The user's defaults: one TOML file, of which `service/config.toml` is the template.

use std::{
    fs::{self, File},
    io::{self, Read},
    num::NonZeroU16,
    path::{Path, PathBuf},
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use bytesize::ByteSize;
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, Error as _},
};

use crate::{cli, home::Home};

const MAX_FILE_SIZE: u64 = 1 << 20;

static IN_FORCE: OnceLock<Config> = OnceLock::new();
static IN_DOUBT: AtomicBool = AtomicBool::new(false);

/// What holds where no flag says otherwise. `None` is the file's `"auto"`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Compile threads in all.
    #[serde(deserialize_with = "jobs")]
    pub jobs: Option<NonZeroU16>,
    /// The most bytes of memory for all workers together.
    #[serde(deserialize_with = "memory_limit")]
    pub memory_limit: Option<u64>,
    /// How long one item, or a worker's start or end, may take.
    #[serde(deserialize_with = "positive_seconds")]
    pub stall_timeout: Duration,
    pub disk: Disk,
    pub daemon: Daemon,
}

/// The `[disk]` table, in bytes.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Disk {
    /// The most for one cache.
    #[serde(deserialize_with = "size")]
    pub cache_quota: u64,
    /// The most for all apps' caches together.
    #[serde(deserialize_with = "size")]
    pub total_quota: u64,
    /// The room to leave on a cache's disk.
    #[serde(deserialize_with = "size_or_auto")]
    pub keep_free: Option<u64>,
}

/// The `[daemon]` table.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Daemon {
    /// A program is kept warm for this many days after it was last played.
    pub recent_days: u32,
    /// How long the driver's files must have been left alone before the daemon looks at them.
    #[serde(deserialize_with = "positive_seconds")]
    pub settle: Duration,
    /// Whether its own work goes on without mains power.
    pub on_battery: bool,
    /// Whether it does while a program is being played.
    pub while_playing: bool,
    /// It waits while tasks stall on memory for more than this percentage of the time.
    #[serde(deserialize_with = "percentage")]
    pub max_memory_pressure: f64,
    /// It waits while fewer bytes of memory are available.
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
            disk: Disk::default(),
            daemon: Daemon::default(),
        }
    }
}

impl Default for Disk {
    fn default() -> Self {
        Self { cache_quota: 16 << 30, total_quota: 64 << 30, keep_free: None }
    }
}

/// Why the file cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    /// It cannot be read as text.
    #[error("cannot read {}: {source}", path.display())]
    Unreadable { path: PathBuf, source: io::Error },
    /// It says something that makes no sense.
    #[error("{}, line {line}: {message}", path.display())]
    Mistake { path: PathBuf, line: usize, message: String },
}

/// The configuration of this process: the defaults, unless [`load`] has succeeded.
pub fn get() -> &'static Config {
    IN_FORCE.get_or_init(Config::default)
}

/// Whether the user has a file that could not be used, so that [`get`] may not be what they want.
pub fn is_in_doubt() -> bool {
    IN_DOUBT.load(Ordering::Relaxed)
}

/// Puts the user's file in force. Call it once, before [`get`].
pub fn load() -> Result<(), ConfigError> {
    if let Ok(home) = Home::find() {
        let read = Config::read(&home.config());
        IN_DOUBT.store(read.is_err(), Ordering::Relaxed);
        let _ = IN_FORCE.set(read?);
    }
    Ok(())
}

impl Config {
    /// What the file at `path` says, or the defaults if there is none.
    pub fn read(path: &Path) -> Result<Self, ConfigError> {
        use io::ErrorKind::{NotADirectory, NotFound};
        match read_text(path) {
            Ok(text) => Self::parse(&text, path),
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(Self::default()),
            Err(source) => Err(ConfigError::Unreadable { path: path.into(), source }),
        }
    }

    fn parse(text: &str, path: &Path) -> Result<Self, ConfigError> {
        parse_toml(text, path)
    }
}

/// Reads `text`, which is the TOML file `path`.
pub fn parse_toml<T: DeserializeOwned>(text: &str, path: &Path) -> Result<T, ConfigError> {
    toml::from_str(text).map_err(|error| {
        let before = text.bytes().take(error.span().map_or(0, |span| span.start));
        let line = 1 + before.filter(|&byte| byte == b'\n').count();
        ConfigError::Mistake { path: path.into(), line, message: error.message().into() }
    })
}

/// The text of a small file that a person wrote.
pub fn read_text(path: &Path) -> io::Result<String> {
    // Opening a pipe would wait for ever, and with it the user's program.
    let file = fs::metadata(path)?;
    if !file.is_file() || file.len() > MAX_FILE_SIZE {
        return Err(io::Error::other("it is not a plain file of at most 1 MiB"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_SIZE).read_to_end(&mut bytes)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into())
}

/// Reads a number or a text as `parse` reads the same from a flag.
pub fn like_flag<'de, D: Deserializer<'de>, T>(
    value: D,
    parse: impl FnOnce(&str) -> Result<T, String>,
) -> Result<T, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a number, or a text in quotes")]
    enum Plain {
        Number(f64),
        Text(String),
    }
    let text = match Plain::deserialize(value)? {
        Plain::Number(number) => number.to_string(),
        Plain::Text(text) => text,
    };
    parse(&text).map_err(D::Error::custom)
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
    or_auto(value, positive_bytes)
}

fn positive_seconds<'de, D: Deserializer<'de>>(value: D) -> Result<Duration, D::Error> {
    like_flag(value, cli::positive_seconds)
}

fn percentage<'de, D: Deserializer<'de>>(value: D) -> Result<f64, D::Error> {
    like_flag(value, |text| {
        text.parse().ok().filter(|it| (0.0..=100.0).contains(it)).ok_or("expected 0 to 100".into())
    })
}

fn size<'de, D: Deserializer<'de>>(value: D) -> Result<u64, D::Error> {
    like_flag(value, bytes)
}

fn size_or_auto<'de, D: Deserializer<'de>>(value: D) -> Result<Option<u64>, D::Error> {
    or_auto(value, bytes)
}

/// Reads a size, in a flag or in the file.
pub fn bytes(text: &str) -> Result<u64, String> {
    match text.parse() {
        Ok(ByteSize(bytes)) => Ok(bytes),
        Err(_) if text == "unlimited" => Ok(u64::MAX),
        Err(_) => Err("expected a size, such as \"750MB\" or \"2GiB\", or \"unlimited\"".into()),
    }
}

/// Reads a size that is more than 0.
pub fn positive_bytes(text: &str) -> Result<u64, String> {
    Some(bytes(text)?).filter(|&bytes| bytes > 0).ok_or("it must be more than 0".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEMPLATE: &str = include_str!("../config.toml");

    fn parse(text: &str) -> Result<Config, String> {
        Config::parse(text, Path::new("f")).map_err(|error| error.to_string())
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
