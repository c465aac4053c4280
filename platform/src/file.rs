//! Files: their identity, positioned reads and writes, durability and disk space.

#[cfg(target_os = "linux")]
pub use crate::system::file::id;
pub use crate::system::file::{
    disk_space, for_c_library, id_and_metadata, id_of, is_deleted, keep_owner,
    new_file_permissions, open_regular, punch_hole, read_at, read_exact_at, real_path, start_sync,
    symlink, sync_folder, write_all_at,
};
pub use crate::system::file_lock::lock_holder;
pub use crate::system::replace::{remove, replace, undo_unfinished_replace};
pub use crate::types::{DiskSpace, FileId, FileVersion};

#[cfg(test)]
mod tests {
    use std::fs::{self, File};

    use super::*;

    #[test]
    fn each_reader_keeps_its_file_while_that_is_replaced_again_and_again() {
        let folder = tempfile::tempdir().unwrap();
        let [new, path] = ["new", "cache"].map(|name| folder.path().join(name));
        let readers = [1, 2, 3].map(|content| {
            fs::write(&new, [content]).and_then(|()| replace(&new, &path)).unwrap();
            File::open(&path).unwrap()
        });
        let seen = readers.each_ref().map(|reader| {
            let mut bytes = [0; 2];
            assert_eq!(read_at(reader, &mut bytes, 0).unwrap(), 1);
            let is_current = id_of(reader).unwrap() == id_and_metadata(&path).unwrap().0;
            (bytes[0], is_current)
        });
        assert_eq!(seen, [(1, false), (2, false), (3, true)]);
        // Wine marks a file as deleted only once it is closed.
        #[cfg(unix)]
        assert_eq!(readers.each_ref().map(is_deleted), [true, true, false]);
        drop(readers);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
        assert!(disk_space(&path).is_some_and(|disk| disk.free <= disk.total));
    }
}
