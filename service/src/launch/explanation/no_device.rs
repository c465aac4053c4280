//! Explaining a launch in which the layer saw no Vulkan device.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use vkwarm_platform::registry;
use vkwarm_protocol::launch::{HIDDEN_FROM_ADMINISTRATOR, LAYER_NAME, MANIFEST_NAME, variable};
use vkwarm_store::{Startup, user_file};

use super::bits32::{self, Program32};
use crate::launch::{
    loader_rules::{
        self, IMPLICIT_LAYER_PATH, LAYERS_ALLOW, LAYERS_DISABLE, LAYERS_ENABLE, Variables,
    },
    path_search,
};

/// What to say when the command has ended and its game has not.
pub const SUGGEST_FOLLOW: &str = "the command has ended, and a program that it started still runs; \
                                  `vkwarm run --follow` stays and warms up until that has gone";
const NEVER_LOADED: [&str; 3] = [
    "the layer was never loaded, or could not write its report",
    "The program may not use Vulkan, or may open its driver directly; \
     VK_LOADER_DEBUG=layer shows the search",
    "If a sandbox starts it, or a launcher that was running already, put `vkwarm run --` after that",
];

/// What is known of a launch in which the layer saw no device.
#[derive(Default)]
pub struct Facts {
    /// Whether some process loaded the layer.
    pub was_loaded: bool,
    /// Whether a program that the command started outlives it.
    pub is_game_running: bool,
    /// What [`settings_against_layer`] found.
    pub settings: Vec<String>,
    /// Where the layer for 32-bit programs belongs, if this installation lacks it.
    pub missing_32_bit_layer: Option<PathBuf>,
    /// The game, if it is a 32-bit program.
    pub program_32: Option<Program32>,
}

/// The lines that give the likeliest cause.
pub fn explain(facts: Facts) -> Vec<String> {
    let program_32 = facts.program_32.as_ref().zip(facts.missing_32_bit_layer.as_deref());
    let mut lines = Vec::from_iter(facts.is_game_running.then(|| SUGGEST_FOLLOW.into()));
    if !facts.was_loaded {
        lines.extend(facts.settings);
    }
    lines.extend(
        program_32.into_iter().flat_map(|(program, layer)| bits32::explain(program, layer)),
    );
    if lines.is_empty() && facts.was_loaded {
        lines.push("the layer was loaded, and the program made no Vulkan device".into());
    } else if lines.is_empty() {
        lines.extend(NEVER_LOADED.map(String::from));
        lines.extend(facts.missing_32_bit_layer.as_deref().map(bits32::hint));
    }
    lines
}

/// A line for each variable that keeps the loader from loading the layer: in vkwarm's own
/// environment, in the words of `command`, or in a script that one of them names.
pub fn settings_against_layer(command: &[OsString], startup: &Startup) -> Vec<String> {
    let mut lines = Vec::from_iter(in_environment(&|name| startup.variable(name)));
    lines
        .extend(registry::is_layer_hidden(MANIFEST_NAME).then(|| HIDDEN_FROM_ADMINISTRATOR.into()));
    let words = command.join(" ".as_ref());
    lines.extend(in_script(&words.to_string_lossy(), "the command"));
    for word in command {
        let path = path_search::file(word, startup);
        lines.extend(in_script(&script_text(&path), &path.display().to_string()));
    }
    lines
}

fn script_text(path: &Path) -> String {
    let is_script =
        |text: &String| text.starts_with("#!") || path.extension() == Some("sh".as_ref());
    user_file::read_text(path).ok().filter(is_script).unwrap_or_default()
}

fn in_environment(variable: Variables) -> Option<String> {
    let text = |name| variable(name).unwrap_or_default().to_string_lossy().into_owned();
    let list = text(LAYERS_DISABLE);
    if !loader_rules::disables_our_layer(&list)
        || loader_rules::lists_our_layer(&text(LAYERS_ENABLE))
    {
        return None;
    }
    let when = match loader_rules::lists_our_layer(&text(LAYERS_ALLOW)) {
        true => format!(" if the loader is older than 1.3.262, and so ignores {LAYERS_ALLOW}"),
        false => String::new(),
    };
    Some(format!("{LAYERS_DISABLE}={list} turns the layer off{when}; {}", how_to_enable()))
}

/// The lines for the assignments in `script`, which is at `place`.
fn in_script(script: &str, place: &str) -> Vec<String> {
    let code = script.lines().filter(|line| !line.trim_start().starts_with('#'));
    let words = code.flat_map(|line| line.split([' ', '\t', ';', '&', '(']));
    let explain = |(name, value): (&str, &str)| {
        let (name, value) = (name.trim_matches(['"', '\'']), value.trim_matches(['"', '\'']));
        let effect = match name {
            LAYERS_DISABLE if loader_rules::disables_our_layer(value) => {
                format!("turns the layer off; {}", how_to_enable())
            }
            // The loader takes any value to mean off.
            variable::DISABLE => "turns the layer off".into(),
            IMPLICIT_LAYER_PATH if !value.contains(name) => {
                "hides the layer from the loader; set it before `vkwarm run` instead".into()
            }
            _ => return None,
        };
        Some(format!("{place} sets {name}={value}, which {effect}"))
    };
    words.filter_map(|word| word.split_once('=')).filter_map(explain).collect()
}

fn how_to_enable() -> String {
    format!("take that away, or set {LAYERS_ENABLE}={LAYER_NAME}*")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_known_cause_takes_the_place_of_never_loaded() {
        assert_eq!(explain(Facts::default()), NEVER_LOADED);
        for was_loaded in [false, true] {
            let facts = Facts { was_loaded, is_game_running: true, ..Facts::default() };
            assert_eq!(explain(facts), [SUGGEST_FOLLOW]);
        }
        let settings = || Facts { settings: vec!["a variable".into()], ..Facts::default() };
        assert_eq!(explain(settings()), ["a variable"]);
        assert!(explain(Facts { was_loaded: true, ..settings() })[0].contains("no Vulkan device"));
    }

    #[test]
    fn the_disable_list_is_named_unless_it_is_overruled() {
        let line = |variables: &[(&str, &str)]| {
            in_environment(&|name| Some(variables.iter().find(|it| it.0 == name)?.1.into()))
        };
        let off = (LAYERS_DISABLE, "~implicit~");
        assert!(line(&[off]).unwrap().starts_with("VK_LOADER_LAYERS_DISABLE=~implicit~ turns"));
        assert!(line(&[off, (LAYERS_ALLOW, "*vkwarm*")]).unwrap().contains("older than"));
        assert_eq!(line(&[off, (LAYERS_ENABLE, "*vkwarm*")]), None);
        assert_eq!(line(&[(LAYERS_DISABLE, "*MESA*")]), None);
    }

    #[test]
    fn a_scripts_assignments_are_named_and_its_comments_and_additions_are_not() {
        let script = "# VKWARM_DISABLE=1\nexport VK_LOADER_LAYERS_DISABLE='~all~';A=b\n\
                      VK_IMPLICIT_LAYER_PATH=\"/a:$VK_IMPLICIT_LAYER_PATH\"\nVK_IMPLICIT_LAYER_PATH=/b x";
        let [disable, path] = &in_script(script, "s")[..] else { panic!() };
        assert!(disable.starts_with("s sets VK_LOADER_LAYERS_DISABLE=~all~, which turns"));
        assert!(path.starts_with("s sets VK_IMPLICIT_LAYER_PATH=/b, which hides"));
    }
}
