//! Removing from a seed what could identify its maker (paths) or harm its user (unsafe options).

use vkwarm_recipe::{Profile, options};

use crate::Generation;

const SEPARATORS: [char; 2] = ['/', '\\'];
const MAX_FILE_NAME: usize = 255;

fn last_component(text: &str) -> &str {
    text.rsplit(SEPARATORS).next().unwrap_or_default()
}

/// Cuts a name that holds a path down to its last component. A separator that follows a letter
/// or a digit, as in `materials/sky`, does not start a path.
pub fn name(text: &str) -> String {
    let starts_path = |(at, _)| !text[..at].ends_with(char::is_alphanumeric);
    let has_path = text.match_indices(SEPARATORS).any(starts_path);
    if has_path { last_component(text) } else { text }.to_owned()
}

fn executable(text: &str) -> Option<String> {
    let name = last_component(text);
    let is_plain = !matches!(name, "" | "." | "..")
        && name.len() <= MAX_FILE_NAME
        && !name.contains(char::is_control);
    is_plain.then(|| name.to_owned())
}

/// A profile as it may be given away: with no paths, and only harmless options.
pub fn profile(mut profile: Profile) -> Profile {
    profile.options = options::keep_harmless(&profile.options);
    profile.executable = profile.executable.as_deref().and_then(executable);
    for text in [&mut profile.application.name, &mut profile.application.engine] {
        *text = text.as_deref().map(name);
    }
    profile
}

pub fn generation(generation: Generation) -> Generation {
    Generation { tag: generation.tag.as_deref().map(name), ..generation }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_loses_its_folders_only_when_it_holds_a_path() {
        for text in ["/home/me/a.exe", r"Z:\home\me\a.exe", "~/me/a.exe", "from ../me/a.exe"] {
            assert_eq!(name(text), "a.exe");
        }
        assert_eq!(name("materials/sky"), "materials/sky");
    }

    #[test]
    fn an_executable_is_a_plain_file_name_or_nothing() {
        assert_eq!(executable("../bin/game").as_deref(), Some("game"));
        for text in ["", "..", "a/.", "a/", "a\0b", "a\nb", &"x".repeat(256)] {
            assert_eq!(executable(text), None);
        }
    }
}
