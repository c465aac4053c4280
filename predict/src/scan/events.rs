//! What a scan reports to its caller.

use std::io;

use vkwarm_recipe::Hash;

use super::File;

/// What a scan tells its caller, from any of its threads.
#[derive(Debug)]
pub enum Event<'a> {
    /// This many more bytes of the files have been read.
    Read(u64),
    /// A module that this scan has not met before.
    Shader {
        /// The file that holds it.
        file: &'a File,
        /// The hash of `code`.
        hash: Hash,
        /// The module, from its first byte to its last.
        code: &'a [u8],
    },
    /// A file is finished, and all its shaders have been reported.
    Finished {
        /// The file.
        file: &'a File,
        /// How many modules it holds, repeats included.
        modules: u64,
        /// The first reason why some of it was not searched.
        problem: Option<Problem>,
    },
}

/// Why some of a file was not searched.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    /// The file cannot be read. Another scan may do better, even if the file has not changed.
    #[error("it cannot be read: {0}")]
    Unreadable(io::Error),
    /// A zip archive, or an entry of one, is damaged, encrypted or compressed in an unknown way.
    #[error("part of its zip archive cannot be unpacked: {0}")]
    Archive(String),
    /// A stated limit was reached.
    #[error("it holds {0}")]
    Limit(&'static str),
}
