//! Makes up a game's archive: families of pipelines that share shaders and differ in state.

mod archive;
mod assembler;
mod families;
mod options;
mod shaders;
mod state;

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::Path,
};

use self::{archive::Archive, families::Families};
pub use self::{archive::Summary, options::Options};

/// Writes an archive to `output`.
pub fn generate(options: &Options, output: impl Write) -> io::Result<Summary> {
    let mut families = Families::new(options, Archive::new(options, output)?)?;
    while !families.archive.is_full() {
        families.add()?;
    }
    families.archive.finish()
}

/// Writes an archive to the file `path`.
pub fn generate_file(options: &Options, path: &Path) -> io::Result<Summary> {
    generate(options, BufWriter::new(File::create(path)?))
}
