//! The container: a header, then checksummed records that can be found again after damage.

mod append;
mod background_write;
pub mod frame;
pub mod header;
mod key;
mod log;

mod scan;
mod storage;

pub use append::Appender;
pub use frame::{Entry, Marker};
pub use key::{Key, REMOVED, Table};
pub use log::Log;

pub use scan::Scanner;
pub use storage::{CacheLocation, Storage, open_cache};
