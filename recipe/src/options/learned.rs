//! Which of a recorded launch's driver options may be learned, and so passed to workers on this
//! machine.
//!
//! Drivers gain options faster than the allowlist does, so these rules go by the form of a name and
//! of its value, and by whether the driver declares them.

use std::collections::{BTreeMap, BTreeSet};

/// The beginnings of the names of the Mesa drivers' and compilers' own variables.
const DRIVER_PREFIXES: &[&str] = &[
    "ACO_", "AGX_", "AMD_", "ANV_", "HK_", "INTEL_", "IR3_", "NAK_", "NIR_", "NVK_", "PANVK_",
    "RADV_", "TU_",
];

/// Variables that choose a driver or a GPU. They come from the caller or from a target.
const SELECTORS: &[&str] = &[
    "AMD_FORCE_FAMILY",
    "AMD_VULKAN_ICD",
    "INTEL_FORCE_PROBE",
    "INTEL_NO_HW",
    "INTEL_STUB_GPU_DEVICE_ID",
    "INTEL_STUB_GPU_PLATFORM",
    "NVK_I_WANT_A_BROKEN_VULKAN_DRIVER",
    "RADV_FORCE_FAMILY",
    "TU_FORCE_DEVICE",
];

/// A name or a word with a part that starts with one of these names a path, or makes the driver
/// write files.
const FILE_MARKS: &[&str] =
    &["capture", "config", "dump", "history", "measure", "perfetto", "rmv", "rra", "trace", "trap"];
/// As `FILE_MARKS`, for words that count only as a whole part of a name, between underscores.
const FILE_PARTS: &[&str] = &["dir", "file", "hang", "json", "log", "path"];

/// Words that stand for every other word, print shaders, or turn the driver's caches off.
const REFUSED_WORDS: &[&str] = &[
    "all",
    "asm",
    "help",
    "ir",
    "metashaders",
    "nir",
    "nocache",
    "preoptir",
    "print",
    "shaders",
    "spirv",
];

const SWITCH_VALUES: &[&str] = &["f", "false", "n", "no", "off", "on", "t", "true", "y", "yes"];
const MAX_NAME_LENGTH: usize = 100;
const MAX_VALUE_LENGTH: usize = 500;
const MAX_NUMBER_LENGTH: usize = 20;

/// An option's name, or a word in its value, that a driver may or may not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term<'a> {
    /// The name of a driconf option, which Mesa also takes from a variable of that name.
    Driconf(&'a str),
    /// The name of one of the driver's own variables, or a word in a value.
    Other(&'a str),
}

/// Whether `name` has the form of an option that may be learned.
pub fn is_learnable(name: &str) -> bool {
    let is_own = DRIVER_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    (is_own && is_word(name) || is_driconf(name))
        && name.len() <= MAX_NAME_LENGTH
        && !SELECTORS.contains(&name)
        && !concerns_files(name)
}

/// The part of one variable's value that may be learned, in one spelling. `None` if there is none.
///
/// `declares` says whether the driver knows a term. It is not asked about the terms of the
/// allowlist.
pub fn learnable(name: &str, value: &str, declares: &impl Fn(Term) -> bool) -> Option<String> {
    let allowed = super::harmless(name, value);
    let value = value.trim();
    if !is_learnable(name) || value.len() > MAX_VALUE_LENGTH {
        return allowed;
    }
    let term = if is_driconf(name) { Term::Driconf(name) } else { Term::Other(name) };
    let is_declared = || super::names().any(|listed| listed == name) || declares(term);
    if is_scalar(value) {
        return allowed.or_else(|| is_declared().then(|| value.to_owned()));
    }
    let listed: Vec<_> = allowed.iter().flat_map(|words| words.split(',')).collect();
    let is_safe = |word: &&str| is_word(word) && !is_refused(word) && !listed.contains(word);
    let mut more: BTreeSet<_> = value.split([',', ' ']).filter(is_safe).collect();
    if more.is_empty() || !is_declared() {
        return allowed;
    }
    more.retain(|word| declares(Term::Other(word)));
    let words: Vec<_> = listed.into_iter().chain(more).collect();
    (!words.is_empty()).then(|| words.join(","))
}

/// The part of a set of variables that may be learned.
pub fn keep_learnable(
    variables: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    declares: impl Fn(Term) -> bool,
) -> BTreeMap<String, String> {
    let keep = |name: &str, value: &str| Some((name.into(), learnable(name, value, &declares)?));
    variables.into_iter().filter_map(|(name, value)| keep(name.as_ref(), value.as_ref())).collect()
}

/// Whether `value` is a number or a switch, and so cannot name a path or a library.
pub fn is_scalar(value: &str) -> bool {
    let hex = value.strip_prefix("0x").map(|digits| u64::from_str_radix(digits, 16));
    let is_number = value.parse().is_ok_and(f64::is_finite) || matches!(hex, Some(Ok(_)));
    is_number && value.len() <= MAX_NUMBER_LENGTH
        || SWITCH_VALUES.iter().any(|switch| switch.eq_ignore_ascii_case(value))
}

/// Whether `name` is spelled as driconf options are: lower case, with an underscore inside.
pub fn is_driconf(name: &str) -> bool {
    let is_plain = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit() || it == '_';
    name.starts_with(|it: char| it.is_ascii_lowercase())
        && name.contains('_')
        && name.chars().all(is_plain)
}

fn is_word(text: &str) -> bool {
    text.starts_with(|it: char| it.is_ascii_alphanumeric())
        && text.chars().all(|it| it.is_ascii_alphanumeric() || it == '_' || it == '-')
}

fn is_refused(word: &str) -> bool {
    REFUSED_WORDS.iter().any(|it| it.eq_ignore_ascii_case(word)) || concerns_files(word)
}

fn concerns_files(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let has_mark = |part: &str| FILE_MARKS.iter().any(|mark| part.starts_with(mark));
    text.split(['_', '-']).any(|part| FILE_PARTS.contains(&part) || has_mark(part))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn learned(name: &str, value: &str) -> Option<String> {
        learnable(name, value, &|_| true)
    }

    #[test]
    fn numbers_switches_and_words_of_a_declared_option_are_learned() {
        for (name, value, kept) in [
            ("radv_enable_mrt_output_nan_fixup", "true", "true"),
            ("force_vk_vendor", "0x10de", "0x10de"),
            ("radv_app_layer", "metroexodus", "metroexodus"),
            ("RADV_DEBUG", "future nongg,hang,earlier", "nongg,earlier,future"),
            ("RADV_TEX_ANISO", "016", "16"),
            ("NAK_DEBUG", "serial", "serial"),
        ] {
            assert_eq!(learned(name, value).as_deref(), Some(kept), "{name}");
        }
    }

    #[test]
    fn what_the_driver_does_not_declare_is_left_out() {
        let variables = [("launch_id", "7"), ("RADV_DEBUG", "nongg,future"), ("RADV_NEW", "1")];
        let kept = keep_learnable(variables, |_| false);
        assert_eq!(kept, BTreeMap::from([("RADV_DEBUG".into(), "nongg".into())]));
    }

    #[test]
    fn nothing_that_names_a_path_writes_a_file_or_chooses_a_driver_is_learned() {
        for (name, value) in [
            ("LD_PRELOAD", "overlay"),
            ("MESA_SPIRV_DUMP_PATH", "here"),
            ("RADV_FORCE_FAMILY", "navi31"),
            ("RADV_FORCE_VRS_CONFIG_FILE", "rates"),
            ("RADV_BVH_STATS_FILE", "stats"),
            ("RADV_THREAD_TRACE_BUFFER_SIZE", "1"),
            ("RADV_DEBUG", "hang,all,dumpibs,bo_history,dump_trap_handler,shaders,nocache"),
            ("radv_app_layer", "../x"),
            ("radv_app_layer", "/tmp"),
            ("http_proxy", "http://host"),
        ] {
            assert_eq!(learned(name, value), None, "{name}={value}");
        }
    }
}
