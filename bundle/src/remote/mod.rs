//! One app's files in a folder, a bucket or on a web server.

mod address;
mod connect;
mod denial;
mod http_client;
mod requests;
mod retries;
mod retry_policy;

use std::{
    cell::Cell,
    collections::BTreeMap,
    ffi::OsString,
    fs, io,
    path::PathBuf,
    sync::{Arc, mpsc},
    thread,
    time::Duration,
};

use address::Place;
pub use address::{Address, AddressError};
use object_store::{ObjectStore, path::Path};
pub(crate) use retries::MAX_PARALLEL_REQUESTS;
pub use retry_policy::RetryPolicy;
use tokio::runtime::{self, Runtime};

use crate::{Error, Result, format::names};

/// The bytes that have been transferred, including manifests and repeated attempts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Traffic {
    /// To the remote.
    pub bytes_sent: u64,
    /// From the remote.
    pub bytes_received: u64,
}

/// Is told of a transfer's progress, and can pause or stop it.
pub trait Watcher {
    /// Whether to go on. It is asked many times a second, and may block to pause the transfer.
    fn go_on(&self, traffic: Traffic) -> bool;

    /// About this many more bytes are to be received.
    fn expect(&self, bytes: u64);

    /// A request failed, and is made again.
    fn retrying(&self, error: &Error);
}

/// A connection to one app's files under an [`Address`].
pub struct Remote<'a> {
    address: &'a Address,
    app: &'a str,
    store: Arc<dyn ObjectStore>,
    folder: Path,
    retry_policy: RetryPolicy,
    watcher: &'a dyn Watcher,
    traffic: Cell<Traffic>,
    retries: Cell<u64>,
    /// The event loop for requests. It is `None` only while the remote is being dropped.
    runtime: Option<Runtime>,
}

impl<'a> Remote<'a> {
    /// Gets ready to read. No request is made yet. `environment` has the variables, such as
    /// `AWS_REGION`, that give a bucket's settings and credentials.
    pub fn for_reading(
        address: &'a Address,
        environment: &BTreeMap<OsString, OsString>,
        app: &'a str,
        retry_policy: RetryPolicy,
        watcher: &'a dyn Watcher,
    ) -> Result<Self> {
        let runtime = runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.expect("a process can have a few descriptors for its event loop");
        if let Place::Folder(folder) = &address.place
            && let Err(cause) = check_folder_exists(folder.clone(), retry_policy.silence)
        {
            return Err(Error::Outage { place: address.to_string(), cause: cause.to_string() });
        }
        let (store, root) = connect::open(address, environment)?;
        Ok(Self {
            address,
            app,
            store,
            folder: root.parts().chain([names::folder(app).into()]).collect(),
            retry_policy,
            watcher,
            traffic: Cell::default(),
            retries: Cell::default(),
            runtime: Some(runtime),
        })
    }

    /// Gets ready to write too. A folder is created if need be.
    pub fn for_writing(
        address: &'a Address,
        environment: &BTreeMap<OsString, OsString>,
        app: &'a str,
        retry_policy: RetryPolicy,
        watcher: &'a dyn Watcher,
    ) -> Result<Self> {
        match &address.place {
            Place::Folder(folder) => fs::create_dir_all(folder).map_err(Error::file(folder))?,
            Place::S3(_) => {}
            Place::Http(_) => {
                let advice = "push to the folder or the bucket that it serves";
                return Err(Error::Settings(format!("{address} can only be read; {advice}")));
            }
        }
        Self::for_reading(address, environment, app, retry_policy, watcher)
    }

    /// What has been moved so far.
    pub fn traffic(&self) -> Traffic {
        self.traffic.get()
    }

    /// How many requests have been made again.
    pub fn retries(&self) -> u64 {
        self.retries.get()
    }

    pub(crate) fn app(&self) -> &str {
        self.app
    }

    pub(crate) fn place(&self) -> String {
        self.address.to_string()
    }

    pub(crate) fn watcher(&self) -> &dyn Watcher {
        self.watcher
    }

    /// Asks the watcher whether to go on, and fails with [`Error::Stopped`] if not. Long work that
    /// makes no request calls this often.
    pub(crate) fn poll_watcher(&self) -> Result<()> {
        self.watcher.go_on(self.traffic()).then_some(()).ok_or(Error::Stopped)
    }
}

/// Checks that `folder` exists, giving up after `limit`. It may be on a share that is not mounted,
/// or whose server hangs.
fn check_folder_exists(folder: PathBuf, limit: Duration) -> io::Result<()> {
    let (answer, answered) = mpsc::channel();
    thread::spawn(move || drop(answer.send(fs::metadata(folder).map(drop))));
    answered.recv_timeout(limit).unwrap_or(Err(io::ErrorKind::TimedOut.into()))
}

impl Drop for Remote<'_> {
    fn drop(&mut self) {
        // Dropping a runtime would wait for a name lookup or a file that hangs.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
