//! The archive as bytes: a header, then named entries back to back. It knows nothing of Vulkan.

mod header;
mod payload;
mod scanner;
pub(super) mod varint;
mod writer;

pub(super) use header::{EntryHeader, FILE_HEADER_SIZE, FileHeader, Name};
pub use header::{Tag, is_archive};
pub(super) use payload::{Inflater, PayloadError};
pub(super) use scanner::Scanner;
pub use writer::Writer;
