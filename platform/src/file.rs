//! Files: their identity, positioned reads and writes, durability and disk space.

pub use crate::system::file::{
    disk_space, id, is_deleted, keep_owner, new_file_permissions, open_regular, punch_hole,
    read_at, read_exact_at, start_sync, symlink, sync_folder, write_all_at,
};
pub use crate::system::file_lock::lock_holder;
pub use crate::types::{DiskSpace, FileId, FileVersion};
