//! Reading the small files that people write: the configuration, targets, trusted and secret keys.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, Error as _},
};

const MAX_FILE_SIZE: u64 = 1 << 20;

/// Why a file cannot be used.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message describes its fields")]
pub enum ConfigError {
    /// The file cannot be read as text.
    #[error("cannot read {}: {source}{}", path.display(), vkwarm_cache_format::cure_for(source))]
    Unreadable { path: PathBuf, source: io::Error },
    /// The file has a syntax error, an unknown key or a wrong value.
    #[error("{}, line {line}: {message}", path.display())]
    Mistake { path: PathBuf, line: usize, message: String },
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
    // Opening a pipe would block for ever, and the user's program would never be started.
    let file = fs::metadata(path)?;
    if !file.is_file() || file.len() > MAX_FILE_SIZE {
        return Err(io::Error::other("it is not a plain file of at most 1 MiB"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_SIZE).read_to_end(&mut bytes)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into())
}

/// As [`read_text`], for a file that need not exist.
pub fn read_or_empty(path: &Path) -> Result<String, ConfigError> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match read_text(path) {
        Ok(text) => Ok(text),
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(String::new()),
        Err(source) => Err(ConfigError::Unreadable { path: path.into(), source }),
    }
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
