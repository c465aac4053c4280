//! The names of Steam's games and shortcuts.

use std::{collections::BTreeSet, num::NonZeroU64};

/// The low half of a shortcut's 64-bit game id. The high half is the id that names its folders.
const SHORTCUT: u32 = 0x0200_0000;

/// The app name for a Steam id. Zero is what games that are not Steam's get.
pub fn app_name(id: &str) -> Option<String> {
    let id = id.parse::<NonZeroU64>().ok()?.get();
    let shortcut = Some(id >> 32).filter(|&high| high != 0 && id as u32 == SHORTCUT);
    Some(format!("steam-{}", shortcut.unwrap_or(id)))
}

/// `app`, unless it is a shortcut that one of `apps` names by its 64-bit id, as earlier releases did.
pub fn existing_name(app: String, apps: &BTreeSet<String>) -> String {
    let id = app.strip_prefix("steam-").and_then(|id| id.parse::<u32>().ok());
    let long = id.map(|id| format!("steam-{}", u64::from(id) << 32 | u64::from(SHORTCUT)));
    long.filter(|long| apps.contains(long)).unwrap_or(app)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shortcut_is_named_by_the_id_of_its_folders_unless_its_app_has_the_long_one() {
        let (short, long) = ("steam-3501819989", "steam-15040202329267634176");
        assert_eq!(app_name(&long[6..]).as_deref(), Some(short));
        assert_eq!(app_name("33554432").as_deref(), Some("steam-33554432"));
        assert_eq!(existing_name(short.into(), &[short.into()].into()), short);
        assert_eq!(existing_name(short.into(), &[short.into(), long.into()].into()), long);
    }
}
