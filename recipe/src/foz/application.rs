//! An archive's application entry, to and from a profile.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use serde_json::{Map, Value, json};

use super::json::Json;
use crate::{Application, Hash, Origin, Profile, features};

const CORE_FEATURE: &str = "robustBufferAccess";

/// The most programs that a pipeline with no known application is compiled for: enough for a game's
/// launcher and renderers, and too few for a folder of many games.
const MAX_PROGRAMS: usize = 4;

/// The sTypes of the feature structs that Fossilize keeps.
const FEATURE_STRUCTS: [i32; 12] = [
    1000068001, // pipeline robustness
    1000202000, // mesh shaders, NV
    1000226003, // fragment shading rate
    1000286000, // robustness2
    1000316002, // descriptor buffers
    1000326001, // fragment shading rate enums
    1000328000, // mesh shaders
    1000335000, // image robustness
    1000382000, // primitives-generated queries
    1000393000, // 2D views of 3D images
    1000482000, // shader objects
    1000574000, // maintenance8
];

/// The profile that `payload` describes, with no needs yet.
pub fn read(payload: Json) -> Option<Profile> {
    let (info, core) = (payload.get("applicationInfo")?, payload.get("physicalDeviceFeatures")?);
    let text = |key| Some(info.get(key)?.text()?.split('\0').next()?.to_owned());
    let number = |key| info.get(key).map_or(Some(0), Json::integer);
    let application = Application {
        name: text("applicationName"),
        version: number("applicationVersion")?,
        engine: text("engineName"),
        engine_version: number("engineVersion")?,
        api_version: number("apiVersion")?,
    };
    let mut features: BTreeSet<_> = enabled(features::CORE, core).collect();
    for chained in core.get("pNext").map_or(Some(&[][..]), Json::array)? {
        features.extend(enabled(chained.get("sType")?.integer()?, *chained));
    }
    Some(Profile { application, features, ..Profile::default() })
}

fn enabled(s_type: i32, members: Json) -> impl Iterator<Item = String> {
    let set = members.members().iter().filter(|member| matches!(member.1, Json::Unsigned(1..)));
    set.filter_map(move |member| features::name(s_type, member.0)).map(str::to_owned)
}

/// The application's hash in a recorder's file name, `<base>.<16 hex digits>[.N].foz`.
pub fn hash_in_name(path: &Path) -> Option<u64> {
    let parts = path.file_name()?.as_encoded_bytes().rsplit(|&byte| byte == b'.');
    parts.skip(1).take(2).find_map(|part| hex::FromHex::from_hex(part).ok()).map(u64::from_be_bytes)
}

/// Those of `candidates` to compile a pipeline for, when any of them may have made it.
///
/// Steam merges the recordings of many players, so an archive has an entry for each version of the
/// game and of its engine, and for each GPU's features. Of each program's entries this takes the
/// newest, which a player most likely has, and then the one with the most features, since a worker
/// leaves out those that its GPU lacks. Each program costs one compile of every pipeline, so it
/// takes none if there are over [`MAX_PROGRAMS`].
pub fn likely_profiles<'a>(candidates: impl Iterator<Item = &'a Profile>) -> BTreeSet<Hash> {
    let rank = |it: &Profile| {
        (it.application.engine_version, it.application.version, it.features.len(), it.id())
    };
    let mut programs = BTreeMap::new();
    for profile in candidates {
        let Application { name, engine, version, .. } = &profile.application;
        // DXVK puts flags in the application's version, which tell Direct3D 9 from 11. Drivers
        // choose workarounds by them, so each value counts as another program.
        let flags = (engine.as_deref() == Some("DXVK")).then_some(version);
        let best = programs.entry((name, engine, flags)).or_insert(profile);
        *best = std::cmp::max_by_key(*best, profile, |it| rank(it));
    }
    match programs.len() {
        ..=MAX_PROGRAMS => programs.into_values().map(Profile::id).collect(),
        _ => BTreeSet::new(),
    }
}

/// The payload for as much of `profile` as an archive keeps.
pub fn write(profile: &Profile) -> Value {
    let Application { name, version, engine, engine_version, api_version } = &profile.application;
    let mut info = json!({
        "applicationVersion": version, "engineVersion": engine_version, "apiVersion": api_version,
    });
    for (key, text) in [("applicationName", name), ("engineName", engine)] {
        if let Some(text) = text {
            info[key] = json!(text);
        }
    }
    let chain: Vec<_> =
        FEATURE_STRUCTS.iter().filter_map(|&it| feature_struct(profile, it)).collect();
    let robust = u32::from(profile.features.contains(CORE_FEATURE));
    let features = json!({CORE_FEATURE: robust, "pNext": chain});
    json!({"version": 6, "applicationInfo": info, "physicalDeviceFeatures": features})
}

fn feature_struct(profile: &Profile, s_type: i32) -> Option<Map<String, Value>> {
    let mut members: Map<_, _> = features::members(s_type)
        .map(|(key, name)| (key.to_owned(), json!(u32::from(profile.features.contains(name)))))
        .collect();
    // For an absent struct the replayer guesses the features from the engine. A learned profile
    // knows them, so it writes every struct.
    let wanted = profile.origin == Origin::Learned || members.values().any(|value| value == 1);
    members.insert("sType".to_owned(), json!(s_type));
    wanted.then_some(members)
}

/// Whether an archive has a place for the feature with this canonical name.
pub fn keeps_feature(name: &str) -> bool {
    let mut kept = FEATURE_STRUCTS.iter().flat_map(|&s_type| features::members(s_type));
    name == CORE_FEATURE || kept.any(|member| member.1 == name)
}
