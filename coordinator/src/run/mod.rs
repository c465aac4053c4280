//! A run on real processes: the supervisor carries out the scheduler's decisions, while a thread merges
//! the workers' parts into the cache.

mod coordinator;
mod first_worker;
mod merge_thread;
mod scratch_folder;
mod stamp_run;
mod supervisor;
mod up_to_date;
mod work_items;
mod worker_spawner;

pub use coordinator::Coordinator;
pub use scratch_folder::ScratchFolder;
pub use stamp_run::Finished;
