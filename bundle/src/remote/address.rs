//! Where bundles are kept, as a user writes it.

use std::{
    ffi::OsStr,
    fmt,
    net::Ipv4Addr,
    path::{self, Path, PathBuf},
    str::FromStr,
};

use percent_encoding::percent_decode_str;
use url::Url;

/// A folder, or an `s3`, `http`, `https` or `file` URL. It is displayed without the user, password
/// and query that it may have.
#[derive(Clone)]
pub struct Address {
    pub(super) place: Place,
    /// The user and the password.
    pub(super) login: Option<(String, String)>,
    whole: Url,
}

/// Where an address leads. No URL here has a user or a password.
#[derive(Clone)]
pub(super) enum Place {
    Folder(PathBuf),
    S3(Url),
    Http(Url),
}

/// Why a text is no address. The text is never repeated, as it may hold a password.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum AddressError {
    /// It does not parse.
    #[error("the address is not a URL ({0}); in a password, percent-encode / ? # and @")]
    Syntax(#[from] url::ParseError),
    /// The URL has an `@` after its host, so a password may have been taken for the host.
    #[error("the address has an @ after its host; percent-encode that, or the password before it")]
    Ambiguous,
    /// It would be a new folder, and is more likely a URL without its scheme.
    #[error(
        "the address looks like a server's; put https:// or s3:// before it, or ./ for a folder"
    )]
    NoScheme,
    /// It would be a new folder, and is more likely a home that no shell expanded.
    #[error("the address starts with ~; write the home folder out, or put ./ before it")]
    Tilde,
    /// The URL has a scheme that is not supported.
    #[error("expected a folder, s3://BUCKET/PREFIX, or an http, https or file URL")]
    Unknown,
}

impl Address {
    /// Reads a command's argument. One that is not UTF-8 can only be a folder.
    pub fn from_argument(argument: &OsStr) -> Result<Self, AddressError> {
        match argument.to_str() {
            Some(text) => text.parse(),
            None if argument.to_string_lossy().contains("://") => Err(AddressError::Unknown),
            None => folder_url(argument.as_ref())?.as_str().parse(),
        }
    }

    /// The address as text for storing it, with its secrets. It does not depend on the working
    /// folder.
    pub fn reveal(&self) -> &str {
        self.whole.as_str()
    }

    /// `text`, without the query that a library may have quoted in it.
    pub(super) fn redact(&self, text: String) -> String {
        self.whole.query().map_or(text.clone(), |query| text.replace(&format!("?{query}"), ""))
    }
}

impl FromStr for Address {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        let text = text.trim_end_matches(['\r', '\n']);
        let is_path = is_explicit_path(text);
        let whole = if text.contains(":/") && !is_path { Url::parse(text)? } else { folder(text)? };
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let login = (decode(whole.username()), decode(whole.password().unwrap_or_default()));
        let login = Some(login).filter(|login| *login != Default::default());
        let mut url = whole.clone();
        let _ = (url.set_username(""), url.set_password(None));
        let is_bucket = |name: &str| name.chars().all(is_plain) && !name.is_empty();
        let place = match url.scheme() {
            "file" => Place::Folder(url.to_file_path().map_err(|()| AddressError::Unknown)?),
            _ if url.as_str().contains('@') => return Err(AddressError::Ambiguous),
            "s3" if url.host_str().is_some_and(is_bucket) && url.port().is_none() => Place::S3(url),
            "http" | "https" => Place::Http(url),
            _ => return Err(AddressError::Unknown),
        };
        Ok(Self { place, login, whole })
    }
}

/// Whether `text` begins as only a path does: with a root, a drive, `.` or `..`.
fn is_explicit_path(text: &str) -> bool {
    !matches!(Path::new(text).components().next(), Some(path::Component::Normal(_)) | None)
}

fn folder(path: &str) -> Result<Url, AddressError> {
    let first = path.split(path::is_separator).next().unwrap_or_default();
    let doubt = match first.starts_with('~') {
        true => Some(AddressError::Tilde),
        false => looks_like_a_server(first).then_some(AddressError::NoScheme),
    };
    if let Some(doubt) = doubt.filter(|_| !is_explicit_path(path) && !Path::new(path).exists()) {
        return Err(doubt);
    }
    folder_url(path.as_ref())
}

fn folder_url(path: &Path) -> Result<Url, AddressError> {
    let whole = path::absolute(path).ok().and_then(|folder| Url::from_file_path(folder).ok());
    whole.ok_or(AddressError::Unknown)
}

fn looks_like_a_server(name: &str) -> bool {
    let is_domain = name.rsplit_once('.').is_some_and(|(start, end)| {
        !start.is_empty() && end.len() > 1 && end.chars().all(char::is_alphabetic)
    });
    is_domain
        || name == "localhost"
        || name.contains([':', '@'])
        || name.parse::<Ipv4Addr>().is_ok()
}

/// Whether a character may stand in a bucket's or a region's name.
pub(super) fn is_plain(character: char) -> bool {
    character.is_ascii_alphanumeric() || "._-".contains(character)
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Place::Folder(folder) => folder.display().fmt(f),
            Place::S3(url) | Place::Http(url) => f.write_str(&url[..url::Position::AfterPath]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_without_its_scheme_is_not_taken_for_a_new_folder() {
        let error = |text: &str| text.parse::<Address>().err();
        for text in ["cdn.example.com/a", "10.0.0.1/a", "localhost/a", "host:81", "me@host"] {
            assert_eq!(error(text), Some(AddressError::NoScheme), "{text}");
        }
        assert_eq!(error("~/a"), Some(AddressError::Tilde));
        // The last one exists.
        for text in ["./cdn.example.com", "../a", ".out", "v1.2/a.com", "./~", "Cargo.toml"] {
            assert_eq!(error(text), None, "{text}");
        }
    }

    #[test]
    fn no_secret_is_shown_whether_or_not_an_address_parses() {
        for (text, shown) in [
            ("https://me:hush@host/a?token=hush#hush", Some("https://host/a")),
            ("s3://key:hush%2F@bucket/a", Some("s3://bucket/a")),
            ("http://hush@host:81", Some("http://host:81/")),
            #[cfg(unix)]
            ("/a folder/me@work", Some("/a folder/me@work")),
            #[cfg(unix)]
            ("/Games:/a", Some("/Games:/a")),
            #[cfg(unix)]
            ("file:///a%20b", Some("/a b")),
            #[cfg(windows)]
            ("C:/a folder/me@work", Some(r"C:\a folder\me@work")),
            #[cfg(windows)]
            (r"\\server\share\a", Some(r"\\server\share\a")),
            ("s3://key:hush/more@bucket", None),
            ("https://me:123/hush@host", None),
            ("ftp://me:hush@host", None),
            ("s3:/key:hush@bucket", None),
            ("me:hush@127.0.0.1/a", None),
            ("me:hush/more@host", None),
            #[cfg(unix)]
            ("/a\r", Some("/a")),
            ("", None),
        ] {
            match text.parse::<Address>() {
                Ok(address) => assert_eq!(Some(&*address.to_string()), shown),
                Err(error) => assert!(shown.is_none() && !error.to_string().contains("hush")),
            }
        }
    }
}
