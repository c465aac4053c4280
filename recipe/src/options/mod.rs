//! The drivers' environment variables that change compiled code.
//!
//! The allowlist here is safe to take from a stranger. Each variable may hold only listed words or
//! a small number, so no value can name a path or a library, make a driver write files or dump its
//! shaders, or turn its caches off. More options can be [learned] from a launch on this machine.

pub mod learned;

use std::{collections::BTreeMap, ffi::OsString, path::Path};

/// Names a file in which RADV watches for a forced shading rate. The Steam Deck always sets it.
const SHADING_RATE_FILE: &str = "RADV_FORCE_VRS_CONFIG_FILE";
const SHADING_RATE: &str = "RADV_FORCE_VRS";

/// What a variable may hold.
enum Values {
    /// Any of these space-separated words, in a list.
    Words(&'static str),
    /// One decimal number that fits 16 bits.
    Number,
}

const ALLOWED: [(&str, Values); 8] = [
    (
        "ACO_DEBUG",
        Values::Words("force-waitcnt force-waitdeps noopt nosched nosched-ilp nosched-vopd novn"),
    ),
    (
        "INTEL_DEBUG",
        Values::Words("do32 no16 no32 no8 no-vrs nocompact nodualobj soft64 spill_fs spill_vec4"),
    ),
    ("LP_NATIVE_VECTOR_WIDTH", Values::Number),
    (
        "RADV_DEBUG",
        Values::Words(
            "discardtodemote invariantgeom llvm noatocdithering nodcc nodynamicbounds noeso \
             nofmask nogpl nohiz nomeshshader nongg nongg_gs nonggc nort notccompatcmask \
             novrsflatshading splitfma",
        ),
    ),
    (SHADING_RATE, Values::Words("1x2 2x1 2x2")),
    (
        "RADV_PERFTEST",
        Values::Words(
            "cswave32 emulate_rt ext_ms gewave32 gpl ngg_streamout nggc nv_ms pswave32 rt \
             rtwave32 rtwave64 shader_object",
        ),
    ),
    ("RADV_TEX_ANISO", Values::Number),
    ("TU_DEBUG", Values::Words("gmem nolrz nomultipos noubwc sysmem")),
];

/// The names of all the variables on the allowlist.
pub fn names() -> impl Iterator<Item = &'static str> {
    ALLOWED.iter().map(|(name, _)| *name)
}

/// The harmless part of one variable's value, in one spelling whatever the order of its words.
/// `None` if nothing is left, or the variable is not listed.
pub fn harmless(name: &str, value: &str) -> Option<String> {
    match ALLOWED.iter().find(|(allowed, _)| *allowed == name)?.1 {
        Values::Number => value.trim().parse::<u16>().ok().map(|number| number.to_string()),
        Values::Words(words) => {
            let is_given = |word: &&str| value.split([',', ' ']).any(|given| given == *word);
            let kept: Vec<_> = words.split(' ').filter(is_given).collect();
            (!kept.is_empty()).then(|| kept.join(","))
        }
    }
}

/// The harmless part of a set of variables.
pub fn keep_harmless(
    variables: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
) -> BTreeMap<String, String> {
    let keep = |name: &str, value: &str| Some((name.to_owned(), harmless(name, value)?));
    variables.into_iter().filter_map(|(name, value)| keep(name.as_ref(), value.as_ref())).collect()
}

/// The allowlisted options of this process.
pub fn from_environment() -> BTreeMap<String, String> {
    keep_harmless(process_variables())
}

/// The variables of this process that are text, after [`inline_shading_rate_file`].
pub fn process_variables() -> BTreeMap<String, String> {
    let named = std::env::vars_os().filter_map(|(name, it)| Some((name.into_string().ok()?, it)));
    let mut variables = named.collect();
    inline_shading_rate_file(&mut variables);
    let text = |(name, value): (String, OsString)| Some((name, value.into_string().ok()?));
    variables.into_iter().filter_map(text).collect()
}

/// Replaces the variable that names RADV's file of shading rates with one that gives the same code.
///
/// While it can watch that file, RADV compiles for a forced rate, which is the same code for every
/// rate, and ignores the other variable. A sandboxed worker can neither read nor watch the file.
pub fn inline_shading_rate_file(variables: &mut BTreeMap<String, OsString>) {
    if let Some(file) = variables.remove(SHADING_RATE_FILE) {
        variables.remove(SHADING_RATE);
        variables.extend(Path::new(&file).exists().then(|| (SHADING_RATE.into(), "2x2".into())));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_has_one_spelling() {
        for value in ["nongg,llvm", "llvm nongg", "nongg,,llvm,nongg"] {
            assert_eq!(harmless("RADV_DEBUG", value).as_deref(), Some("llvm,nongg"));
        }
        assert_eq!(harmless("RADV_TEX_ANISO", "016").as_deref(), Some("16"));
    }

    #[test]
    fn a_file_of_shading_rates_stands_for_a_forced_rate_if_it_exists() {
        let inlined = |file: &str| {
            let given = [(SHADING_RATE_FILE, file), (SHADING_RATE, "1x2")];
            let mut variables = given.map(|(name, value)| (name.into(), value.into())).into();
            inline_shading_rate_file(&mut variables);
            Vec::from_iter(variables)
        };
        assert_eq!(inlined(env!("CARGO_MANIFEST_PATH")), [(SHADING_RATE.into(), "2x2".into())]);
        assert_eq!(inlined("no such file"), []);
    }

    #[test]
    fn what_could_write_a_file_or_name_a_path_is_dropped() {
        let kept = keep_harmless([
            ("LD_PRELOAD", "evil.so"),
            ("MESA_SPIRV_DUMP_PATH", "/tmp"),
            ("RADV_DEBUG", "hang,shaders,nocache,/tmp/x,nongg"),
            ("RADV_PERFTEST", "all"),
            ("RADV_TEX_ANISO", "../4"),
        ]);
        assert_eq!(kept, BTreeMap::from([("RADV_DEBUG".into(), "nongg".into())]));
    }
}
