//! Advisory locks on files and folders. A lock lasts until its file is closed, and keeps nobody from
//! reading or writing. The standard library's locks do keep them from it, on Windows.

pub use crate::system::file_lock::{exclusive, open, release, try_exclusive, try_shared};

#[cfg(test)]
mod tests {
    use std::fs::{self, TryLockError};

    use super::*;

    #[test]
    fn a_lock_bars_other_locks_and_no_reader_or_writer() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("file");
        fs::write(&file, "old").unwrap();
        for path in [&file, folder.path()] {
            let [holder, other] = [(); 2].map(|()| open(path).unwrap());
            exclusive(&holder).unwrap();
            assert!(matches!(try_exclusive(&other), Err(TryLockError::WouldBlock)));
            assert!(matches!(try_shared(&other), Err(TryLockError::WouldBlock)));
            assert_eq!(fs::write(&file, "new").and_then(|()| fs::read(&file)).unwrap(), b"new");
            try_exclusive(&holder).unwrap();
            release(&holder).unwrap();
            try_shared(&other).and(try_shared(&holder)).unwrap();
        }
    }
}
