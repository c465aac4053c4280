//! Archives that refer to each other, their applications and sidecars, and imports that resume.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;
use vkwarm_recipe::{
    Hash, Kind,
    foz::{self, ImportError, Inputs, Tag},
};

use crate::support::*;

fn makers(all: &Gathered) -> Vec<String> {
    let name = |id| all.profiles[id].application.name.as_deref().unwrap_or("?");
    let names = all.pipelines.iter().map(|it| {
        let mut names: Vec<_> = it.profiles.iter().map(name).collect();
        names.sort_unstable();
        names.concat()
    });
    names.collect()
}

#[test]
fn a_reference_resolves_in_its_own_archive_first() {
    let one = || Archive::with_parts().compute(1, SHADER).bytes();
    let other = Archive::new().compute(1, SHADER).shader(SHADER, 9).bytes();
    let all = Gathered::from_bytes([one(), other, one()]);
    let shaders = all
        .pipelines
        .iter()
        .map(|it| all.node(it.identity).node("stage").unwrap().get("module").reference());
    assert!(shaders.map(|it| it.unwrap().hash).eq([0, 9, 0].map(|salt| Hash::of(&code(salt)))));
    assert_eq!(all.report.pipelines, 2);
    all.assert_round_trip();
}

#[test]
fn the_first_entry_of_a_name_wins_within_an_archive() {
    let twice = Archive::with_parts().shader(6, 6).compute(1, SHADER).compute(1, 6).bytes();
    let once = Archive::with_parts().compute(1, SHADER).bytes();
    assert_eq!(
        Gathered::from_bytes([twice]).identities(),
        Gathered::from_bytes([once]).identities()
    );
}

#[test]
fn a_library_may_come_after_its_link_or_in_a_sibling() {
    let link = Archive::new().library(3, &[2, 1]).library(2, &[1]).bytes();
    let all = Gathered::from_bytes([link, Archive::with_parts().library(1, &[]).bytes()]);
    assert_eq!((all.names(), all.identities().len()), (vec![3, 2, 1], 3));
}

#[test]
fn a_pipeline_belongs_to_its_links_else_to_its_archives_applications() {
    let base = || Archive::with_parts().compute(1, SHADER).compute(2, SHADER);
    let merged = || base().application(10, "a").application(11, "b").link(10, 1).link(11, 1);
    assert_eq!(makers(&Gathered::from_bytes([merged().bytes()])), ["ab", "ab"]);
    let own = base().application(12, "c").bytes();
    assert_eq!(makers(&Gathered::from_bytes([own, merged().bytes()])), ["abc", "c", "ab", "ab"]);
    let sibling = Archive::new().application(12, "c").bytes();
    assert_eq!(makers(&Gathered::from_bytes([base().link(99, 1).bytes(), sibling])), ["c", "c"]);
}

#[test]
fn version_5_names_its_application_in_the_payload_and_may_have_plain_code() {
    let module = json!({"flags": 0, "codeSize": 20, "code": BASE64_STANDARD.encode(code(0))});
    let pipeline = json!({"flags": 0, "layout": handle(LAYOUT), "stage": stage(32, SHADER)});
    let payload =
        json!({"version": 5, "application": handle(11), "computePipelines": {handle(1): pipeline}});
    let mut bytes = (Archive::new().application(10, "a").application(11, "b").layout())
        .object(Tag::Shader, "shaderModules", SHADER, module)
        .entry(Tag::Compute, 1, payload.to_string())
        .bytes();
    bytes[15] = 5;
    let all = Gathered::from_bytes([bytes]);
    assert_eq!(makers(&all), ["b"]);
    let modern = Gathered::from_bytes([Archive::with_parts().compute(1, SHADER).bytes()]);
    assert_eq!(all.identities(), modern.identities());
}

#[test]
fn a_profile_has_the_archives_features_and_what_its_own_pipelines_need() {
    let features = json!({"robustBufferAccess": 1, "pNext": [
        {"sType": 1000286000, "robustBufferAccess2": 0, "robustImageAccess2": 0, "nullDescriptor": 1},
    ]});
    let info = json!({"engineName": "DXVK", "engineVersion": 7, "applicationVersion": 1, "apiVersion": 1 << 22});
    let payload =
        json!({"version": 6, "applicationInfo": info, "physicalDeviceFeatures": features});
    let rays =
        Archive::with_parts().entry(Tag::Application, 10, payload.to_string()).library(1, &[]);
    let plain = Archive::with_parts().application(11, "plain").compute(2, SHADER);
    let all = Gathered::from_bytes([rays.bytes(), plain.bytes()]);
    let [rays, plain] = [0, 1].map(|i| &all.profiles[all.pipelines[i].profiles.first().unwrap()]);
    assert!(rays.features.iter().eq(["nullDescriptor", "robustBufferAccess"]));
    assert_eq!(
        (rays.application.engine.as_deref(), rays.application.engine_version),
        (Some("DXVK"), 7)
    );
    let traces = |needs: &std::collections::BTreeSet<String>| {
        needs.iter().any(|it| it.contains("rayTracingPipeline"))
    };
    assert!(traces(&rays.needs) && !traces(&plain.needs), "{rays:?} {plain:?}");
    all.assert_round_trip();
}

#[test]
fn sidecars_give_the_latest_use_and_module_identifiers() {
    let folder = Folder::new();
    folder.put(
        "game.1.foz",
        Archive::with_parts().shader(6, 1).compute(1, SHADER).compute(2, 6).bytes(),
    );
    folder.put("game.2.foz", Archive::new().shader(6, 2).bytes());
    for (run, seconds) in [(1, 0x7b_u64), (2, 900), (3, 500)] {
        let sidecar = Archive::new().entry(Tag::Compute, 1, seconds.to_le_bytes());
        folder.put(&format!("game.last.{run}.foz"), sidecar.bytes());
    }
    // No input has shader 7, and two disagree about shader 6.
    let identifiers =
        [SHADER, 6, 7].iter().fold(Archive::new(), |all, &it| all.entry(Tag::Shader, it, [3; 8]));
    folder.put(&format!("game.{}.1.foz", "ab".repeat(16)), identifiers.bytes());
    let all = Gathered::from_path(folder.path());
    assert!(all.pipelines.iter().map(|it| it.last_use).eq([900, 0]));
    assert_eq!(all.identifiers, [(Hash::of(&code(0)), [0xab; 16], vec![3; 8])]);
}

#[test]
fn a_resumed_import_reads_only_what_is_new_and_what_that_needs() {
    let old = || {
        let parts = Archive::with_parts().application(10, "a").shader(6, 6).shader(7, 7);
        parts.compute(1, 6).compute(2, 7)
    };
    let reached = Gathered::from_bytes([old().bytes()]).report.archives[0].reached;
    let folder = Folder::new();
    let grown = old().compute(3, SHADER).application(11, "b").link(11, 2).bytes();
    let mut inputs = Inputs::find(&[folder.put("game.foz", &grown)]).unwrap();
    inputs.archives[0].imported_until = reached;
    let all = Gathered::from_inputs(&inputs);
    assert!(all.pipelines.iter().map(|it| (it.foz_name, it.first_use)).eq([(2, 1), (3, 2)]));
    assert_eq!(all.objects.values().filter(|it| it.kind == Kind::Shader).count(), 2);
    assert_eq!(all.report.archives[0].reached, grown.len() as u64);
    inputs.archives[0].imported_until = grown.len() as u64;
    assert!(Gathered::from_inputs(&inputs).objects.is_empty());
}

#[test]
fn a_failing_sink_or_a_vanished_archive_stops_the_import() {
    let folder = Folder::new();
    let path = folder.put("game.foz", Archive::with_parts().compute(1, SHADER).bytes());
    let inputs = Inputs::find(std::slice::from_ref(&path)).unwrap();
    assert!(matches!(foz::import(&inputs, |_| Err("full")), Err(ImportError::Sink("full"))));
    std::fs::remove_file(&path).unwrap();
    let outcome = foz::import(&inputs, |_| Err("unreached"));
    assert!(matches!(outcome, Err(ImportError::Input(error)) if error.path == path));
}
