//! Where an app's files lie under an address. Every name is plain ASCII, the same in a URL, a
//! bucket and a folder, and none is taken from a server as it came.

use vkwarm_cache_format::{Backend, Stamp};

use super::{Digest, digest};

/// The folder of the files that are named by their contents.
pub const OBJECTS: &str = "objects";
/// The folder of the stamps' manifests.
pub const STAMPS: &str = "stamps";
/// The manifest of the recordings alone.
pub const SEED: &str = "seed";
/// The file that lists the names in [`STAMPS`], one a line, for readers that cannot list a folder.
pub const INDEX: &str = "index";

const MAX_READABLE_LENGTH: usize = 40;

/// The folder of `app`: enough of its name to know it by, and a hash of all of it.
pub fn folder(app: &str) -> String {
    let plain = |it: char| if it.is_ascii_alphanumeric() { it.to_ascii_lowercase() } else { '_' };
    let readable: String = app.chars().take(MAX_READABLE_LENGTH).map(plain).collect();
    format!("{readable}-{}", hex::encode(&digest(app.as_bytes())[..8]))
}

pub fn object(digest: &Digest) -> String {
    format!("{OBJECTS}/{}", hex::encode(digest))
}

/// The manifest of a stamp's bundle, or of the seed.
pub fn manifest(stamp: Option<&Stamp>) -> String {
    stamp.map_or(SEED.into(), |stamp| format!("{STAMPS}/{}", stamp_name(stamp)))
}

pub fn stamp_name(stamp: &Stamp) -> String {
    let Stamp { vendor, device, driver_version, cache_uuid, pointer_width, backend } = stamp;
    let backend = backend.name();
    format!("{vendor:04x}-{device:04x}-{driver_version:08x}-{cache_uuid}-{pointer_width}-{backend}")
}

/// The stamp for which [`stamp_name`] gives `name`.
pub fn parse(name: &str) -> Option<Stamp> {
    let mut fields = name.splitn(6, '-');
    let mut number = || u32::from_str_radix(fields.next()?, 16).ok();
    let (vendor, device, driver_version) = (number()?, number()?, number()?);
    let (cache_uuid, pointer_width) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
    let backend = fields.next()?;
    let backend = Backend::ALL.into_iter().find(|it| it.name() == backend)?;
    let stamp = Stamp { vendor, device, driver_version, cache_uuid, pointer_width, backend };
    (stamp_name(&stamp) == name).then_some(stamp)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_apps_name_gives_one_plain_folder_of_its_own() {
        assert!(folder("../Café %2F").starts_with("___caf___2f-"));
        assert_ne!(folder("Game"), folder("game"));
        assert_eq!(folder(&"é".repeat(999)).len(), MAX_READABLE_LENGTH + 17);
    }

    #[test]
    fn a_stamp_has_one_spelling() {
        let name = format!("1002-73bf-06400007-{}-64-pipeline-cache", "ab".repeat(16));
        assert_eq!(parse(&name).map(|stamp| stamp_name(&stamp)), Some(name.clone()));
        for other in [format!("0{name}"), format!("{name}/.."), name.to_uppercase(), "".into()] {
            assert_eq!(parse(&other), None);
        }
    }
}
