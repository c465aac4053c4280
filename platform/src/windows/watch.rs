//! Notification of changes to files and GPU drivers.
//!
//! Windows reports changes to a folder's entries. A driver's update shows in the registry and makes
//! new folders, which no such report would tell, so the rest is compared at intervals.
#![allow(unsafe_code)]

use std::{
    cell::{Cell, RefCell},
    io,
    os::windows::io::{AsRawHandle, OwnedHandle},
    path::{Path, PathBuf},
    sync::Arc,
    thread,
    time::Duration,
};

use tokio::{
    sync::Notify,
    time::{Instant, timeout_at},
};
use windows_sys::Win32::{
    Foundation::{INVALID_HANDLE_VALUE, WAIT_OBJECT_0},
    Storage::FileSystem::{
        FILE_NOTIFY_CHANGE_DIR_NAME, FILE_NOTIFY_CHANGE_FILE_NAME, FindCloseChangeNotification,
        FindFirstChangeNotificationW, FindNextChangeNotification,
    },
    System::Threading::{INFINITE, WaitForMultipleObjects},
};

use super::{handle, machine, os_str::wide};
use crate::types::FileVersion;

const CHECK_INTERVAL: Duration = Duration::from_secs(30);
/// One wait takes at most 64 handles.
const MAX_FOLDERS: usize = 63;

/// A watch on the files that some paths lead to now, and on the GPUs' drivers.
pub struct Watch {
    paths: Vec<PathBuf>,
    seen: RefCell<State>,
    next_check: Cell<Instant>,
    folder_changed: Arc<Notify>,
    /// The event that ends the thread which watches the folders.
    dropped: Arc<OwnedHandle>,
}

type State = (Vec<Option<FileVersion>>, Vec<String>);

impl Watch {
    /// Watches files and folders, which need not exist yet.
    pub fn new(paths: impl IntoIterator<Item = PathBuf>) -> io::Result<Self> {
        let paths = Vec::from_iter(paths);
        let folders = paths.iter().filter(|it| it.is_dir()).filter_map(|it| FolderWatch::new(it));
        let folders = Vec::from_iter(folders.take(MAX_FOLDERS));
        let (folder_changed, dropped) = (Arc::new(Notify::new()), Arc::new(handle::event()?));
        let shared = (folder_changed.clone(), dropped.clone());
        thread::Builder::new().spawn(move || relay(&folders, &shared.0, &shared.1))?;
        let next_check = (Instant::now() + CHECK_INTERVAL).into();
        Ok(Self { seen: state(&paths).into(), paths, next_check, folder_changed, dropped })
    }

    /// Waits until one of the paths may have changed.
    pub async fn changed(&self) {
        while timeout_at(self.next_check.get(), self.folder_changed.notified()).await.is_err() {
            self.next_check.set(Instant::now() + CHECK_INTERVAL);
            if self.seen.replace(state(&self.paths)) != *self.seen.borrow() {
                return;
            }
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        handle::set_event(&self.dropped);
    }
}

fn state(paths: &[PathBuf]) -> State {
    (paths.iter().map(|path| FileVersion::of(path).ok()).collect(), machine::gpu_facts())
}

/// The handle of a notification about one folder's entries.
struct FolderWatch(isize);

impl FolderWatch {
    fn new(folder: &Path) -> Option<Self> {
        let (folder, names) = (
            wide(folder.canonicalize().ok()?),
            FILE_NOTIFY_CHANGE_FILE_NAME | FILE_NOTIFY_CHANGE_DIR_NAME,
        );
        // SAFETY: the name ends with a zero.
        let handle = unsafe { FindFirstChangeNotificationW(folder.as_ptr(), 0, names) };
        (handle != INVALID_HANDLE_VALUE).then(|| Self(handle as _))
    }
}

impl Drop for FolderWatch {
    fn drop(&mut self) {
        // SAFETY: the handle is open, and is not used again.
        unsafe { FindCloseChangeNotification(self.0 as _) };
    }
}

/// Passes the changes of `folders` on, until `dropped` is set or a folder has gone.
fn relay(folders: &[FolderWatch], changed: &Notify, dropped: &OwnedHandle) {
    let handles = Vec::from_iter(
        [dropped.as_raw_handle()].into_iter().chain(folders.iter().map(|it| it.0 as _)),
    );
    loop {
        // SAFETY: the handles are open.
        let woken =
            unsafe { WaitForMultipleObjects(handles.len() as u32, handles.as_ptr(), 0, INFINITE) };
        let Some(folder) = folders.get((woken - WAIT_OBJECT_0).wrapping_sub(1) as usize) else {
            return;
        };
        // SAFETY: the handle is open.
        let goes_on = unsafe { FindNextChangeNotification(folder.0 as _) } != 0;
        changed.notify_one();
        if !goes_on {
            return;
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::timeout;

    use super::*;

    #[test]
    fn a_folders_entry_is_heard_at_once_and_a_new_file_at_the_next_check() {
        let folder = tempfile::tempdir().unwrap();
        let driver = folder.path().join("driver");
        crate::event_loop::block_on(async {
            let [of_folder, of_file] =
                [folder.path(), &driver].map(|it| Watch::new([it.into()]).unwrap());
            std::fs::write(&driver, "").unwrap();
            timeout(CHECK_INTERVAL / 2, of_folder.changed()).await.unwrap();
            for is_heard in [true, false] {
                of_file.next_check.set(Instant::now());
                assert_eq!(
                    timeout(Duration::from_secs(1), of_file.changed()).await.is_ok(),
                    is_heard
                );
            }
        });
    }
}
