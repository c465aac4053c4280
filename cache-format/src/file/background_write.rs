//! Writing a full buffer on another thread, while the next one is filled.

use std::{
    panic,
    sync::Arc,
    thread::{self, JoinHandle},
};

use super::Log;
use crate::{Error, Result};

/// A write that another thread is making. Dropping it waits for that thread, so that no write goes
/// on after the cache's lock is released.
pub struct BackgroundWrite {
    pub offset: u64,
    pub bytes: Arc<Vec<u8>>,
    thread: Option<JoinHandle<Result<()>>>,
}

impl BackgroundWrite {
    pub fn start(log: &Log, bytes: Vec<u8>, offset: u64) -> Result<Self> {
        let (own_log, bytes) = (log.clone(), Arc::new(bytes));
        let own_bytes = Arc::clone(&bytes);
        let thread = thread::Builder::new().spawn(move || {
            own_log.write_at(&own_bytes, offset)?;
            own_log.storage.start_sync(offset..offset + own_bytes.len() as u64);
            Ok(())
        });
        let thread = thread.map_err(Error::io("start a thread for", &log.path))?;
        Ok(Self { offset, bytes, thread: Some(thread) })
    }

    /// Waits for the write, and gives its buffer back.
    pub fn finish(mut self) -> Result<Vec<u8>> {
        if let Some(thread) = self.thread.take() {
            thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload))?;
        }
        Ok(Arc::get_mut(&mut self.bytes).map(std::mem::take).unwrap_or_default())
    }
}

impl Drop for BackgroundWrite {
    fn drop(&mut self) {
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
