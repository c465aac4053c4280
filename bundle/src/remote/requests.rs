//! The requests: reading, writing and listing an app's files.

use std::{iter, time::Duration};

use futures_util::TryStreamExt;
use object_store::{Attribute, ObjectStoreExt, PutOptions, PutPayload, path::Path};

use super::{Remote, address::Place, retries::MAX_PARALLEL_REQUESTS};
use crate::{
    Error, PublicKey, Refusal, Result,
    format::{Content, manifest::Manifest, names},
    limits::MAX_MANIFEST,
};

/// How often a denied write to a folder is repeated. On Windows, a network share denies the replacing
/// of a file for as long as another push or pull has it open.
const MAX_REPLACE_RETRIES: u32 = if cfg!(windows) { 20 } else { 0 };
const REPLACE_RETRY_INTERVAL: Duration = Duration::from_millis(100);

/// The slowest connection, in bytes a second, that the time limit of an upload allows for.
const MIN_UPLOAD_RATE: usize = 128 << 10;

/// Whether `bytes` start as an HTML or XML page does. The type that a server declares is no guide:
/// some call every file without an extension HTML.
fn is_web_page(bytes: &[u8]) -> bool {
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
    let opens = |tag: &&str| {
        text.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag.as_bytes()))
    };
    ["<!doctype", "<html", "<head", "<meta", "<script", "<?xml", "<!--"].iter().any(opens)
}

impl Remote<'_> {
    /// A file of at most `limit` bytes, if there is one.
    pub(crate) fn read(&self, name: &str, limit: usize) -> Result<Option<Vec<u8>>> {
        self.wait(self.with_retries(Duration::ZERO, async || self.read_once(name, limit).await))
    }

    /// The manifest of this name and its signer, if there is one. It must be signed for the app.
    pub(crate) fn manifest(
        &self,
        name: &str,
        trusted: &[PublicKey],
    ) -> Result<Option<(Manifest, PublicKey)>> {
        let attempt = async || {
            let file = self.read_once(name, MAX_MANIFEST).await?;
            file.map(|file| Manifest::open(&file, trusted).map_err(|why| why.of(name))).transpose()
        };
        match self.wait(self.with_retries(Duration::ZERO, attempt))? {
            Some((other, _)) if other.app != self.app => Err(Refusal::OtherApp(other.app).of(name)),
            signed => Ok(signed),
        }
    }

    /// Fetches the object that `content` names, and checks its hash and size.
    pub(crate) async fn object(&self, content: Content) -> Result<Vec<u8>> {
        let name = names::object(&content.digest);
        let attempt = async || match self.read_once(&name, content.size as usize).await {
            Ok(Some(bytes)) if Content::of(&bytes) == content => Ok(bytes),
            Ok(None) => Err(Refusal::Missing.of(&name)),
            Ok(Some(_)) | Err(Error::Refused { .. }) => Err(Refusal::Changed.of(&name)),
            Err(error) => Err(error),
        };
        self.with_retries(Duration::ZERO, attempt).await
    }

    /// Whether there is an object of that name and size.
    pub(crate) async fn has(&self, content: Content) -> Result<bool> {
        let path = self.path(&names::object(&content.digest));
        let attempt = async || self.if_found(self.store.head(&path).await);
        let found = self.with_retries(Duration::ZERO, attempt).await?;
        Ok(found.is_some_and(|found| found.size == u64::from(content.size)))
    }

    /// Creates or replaces a file, all at once.
    pub(crate) async fn write(&self, name: &str, bytes: Vec<u8>) -> Result<()> {
        let (path, size, payload) = (self.path(name), bytes.len(), PutPayload::from(bytes));
        let mut options = PutOptions::default();
        if let Place::S3(_) = self.address.place {
            let lasts = name.starts_with(names::OBJECTS);
            let rule = if lasts { "max-age=31536000, immutable" } else { "no-cache" };
            options.attributes.insert(Attribute::CacheControl, rule.into());
        }
        let attempt = async || {
            let answer = self.store.put_opts(&path, payload.clone(), options.clone()).await;
            let missing = || Error::Settings(format!("{} is in no existing bucket", self.address));
            self.if_found(answer)?.ok_or_else(missing)
        };
        let extra = Duration::from_secs((size * MAX_PARALLEL_REQUESTS / MIN_UPLOAD_RATE) as u64);
        let mut outcome = self.with_retries(extra, attempt).await;
        let mut retries = MAX_REPLACE_RETRIES;
        while let (Err(Error::Denied { .. }), Place::Folder(_), 1..) =
            (&outcome, &self.address.place, retries)
        {
            tokio::time::sleep(REPLACE_RETRY_INTERVAL).await;
            (outcome, retries) = (self.with_retries(extra, attempt).await, retries - 1);
        }
        outcome?;
        self.count(size, 0);
        Ok(())
    }

    /// The names in one of the app's folders. A web server has no such request.
    pub(crate) fn list(&self, folder: &str) -> Result<Vec<String>> {
        let path = self.path(folder);
        let attempt = async || self.if_found(self.store.list_with_delimiter(Some(&path)).await);
        let listing = self.wait(self.with_retries(Duration::ZERO, attempt))?;
        let files = listing.into_iter().flat_map(|listing| listing.objects);
        Ok(files.filter_map(|file| file.location.filename().map(String::from)).collect())
    }

    async fn read_once(&self, name: &str, limit: usize) -> Result<Option<Vec<u8>>> {
        let Some(answer) = self.if_found(self.store.get(&self.path(name)).await)? else {
            return Ok(None);
        };
        if answer.meta.size > limit as u64 {
            return Err(Refusal::TooLarge.of(name));
        }
        let (mut bytes, mut chunks) = (Vec::new(), answer.into_stream());
        while let Some(chunk) = chunks.try_next().await.map_err(|error| self.failure(&error))? {
            self.count(0, chunk.len());
            if bytes.len() + chunk.len() > limit {
                return Err(Refusal::TooLarge.of(name));
            }
            bytes.extend_from_slice(&chunk);
        }
        if is_web_page(&bytes) && !matches!(self.address.place, Place::Folder(_)) {
            let advice = "check the URL, and whether this network wants you to log in";
            return Err(self.outage(format!("it answered with a web page; {advice}")));
        }
        Ok(Some(bytes))
    }

    fn path(&self, name: &str) -> Path {
        self.folder.parts().chain(name.split('/').map(Into::into)).collect()
    }

    fn count(&self, sent: usize, received: usize) {
        let mut traffic = self.traffic();
        traffic.bytes_sent += sent as u64;
        traffic.bytes_received += received as u64;
        self.traffic.set(traffic);
    }

    fn if_found<T>(&self, answer: object_store::Result<T>) -> Result<Option<T>> {
        match answer {
            Ok(found) => Ok(Some(found)),
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            Err(error) => Err(self.failure(&error)),
        }
    }

    /// Turns the library's error into ours. Only the deepest cause is reported, because the others
    /// add nothing but the request's URL.
    fn failure(&self, error: &object_store::Error) -> Error {
        use object_store::Error::{PermissionDenied, Unauthenticated};
        let first: &(dyn std::error::Error + 'static) = error;
        let cause = iter::successors(Some(first), |&it| it.source()).last().unwrap_or(first);
        let kind = cause.downcast_ref::<std::io::Error>().map(std::io::Error::kind);
        if matches!(error, PermissionDenied { .. } | Unauthenticated { .. })
            || kind == Some(std::io::ErrorKind::PermissionDenied)
        {
            return Error::Denied { place: self.place() };
        }
        self.outage(cause.to_string())
    }
}
