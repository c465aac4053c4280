//! Where a publisher's secret key is kept: in a file, or in a variable of their CI.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use vkwarm_bundle::SecretKey;
use vkwarm_platform::temporary;
use vkwarm_store::{Context, Startup, user_file};

use crate::{
    error::{Error, Result},
    notice::Notice,
};

const VARIABLE: &str = "VKWARM_SIGNING_KEY";

/// Reads the secret key in `file`, or else in `VKWARM_SIGNING_KEY`.
pub fn read(file: Option<&Path>, startup: &Startup) -> Result<SecretKey> {
    let (place, text) = match file {
        Some(file) if file.to_string_lossy().parse::<SecretKey>().is_ok() => {
            let advice = format!("name the key's file, or put the key itself in {VARIABLE}");
            return Err(Error::Usage(advice));
        }
        Some(file) => {
            let unreadable =
                |cause| Error::Usage(format!("cannot read {}: {cause}", file.display()));
            (file.display().to_string(), user_file::read_text(file).map_err(unreadable)?)
        }
        None => {
            let advice = format!(
                "there is no key to sign with: name its file, or set {VARIABLE}. `vkwarm key generate` makes one"
            );
            let text =
                startup.non_empty_variable(VARIABLE).and_then(|text| text.into_string().ok());
            (VARIABLE.into(), text.ok_or(Error::Usage(advice))?)
        }
    };
    text.parse().map_err(|error| Error::Usage(format!("{place}: {error}")))
}

/// Writes a new key to `file`, which only its owner may read. It replaces nothing. The user is told
/// which form of its public key to pass on.
pub fn generate(file: &Path, context: &Context) -> Result<SecretKey> {
    let write = || -> io::Result<SecretKey> {
        let (key, path) = (SecretKey::generate()?, context.startup.working_folder.join(file));
        let mut new = temporary::private_file_in(path.parent().unwrap_or(&path))?;
        writeln!(new, "{}", key.reveal())?;
        new.as_file().sync_all()?;
        new.persist_noclobber(path)?;
        Ok(key)
    };
    let key = write()
        .map_err(|source| vkwarm_store::Error::Output { path: PathBuf::from(file), source })?;
    context.notify(Notice::KeyForPlayers(key.public()));
    Ok(key)
}
