//! The profiles of pipelines that no link ties to an application, as in Steam's archives.

use serde_json::json;
use vkwarm_recipe::{Profile, foz::Tag};

use crate::support::*;

/// An application's name, engine, engine version, own version, and whether it is robust.
type Entry = (&'static str, &'static str, u32, u32, u32);

/// The profiles of the one pipeline of an archive that has these applications.
fn makers(applications: &[Entry]) -> Vec<Entry> {
    let mut archive = Archive::with_parts().compute(1, SHADER);
    for (hash, (name, engine, engine_version, version, robust)) in (1..).zip(applications) {
        let info = json!({
            "applicationName": name, "applicationVersion": version,
            "engineName": engine, "engineVersion": engine_version,
        });
        let features = json!({"robustBufferAccess": robust});
        let payload =
            json!({"version": 6, "applicationInfo": info, "physicalDeviceFeatures": features});
        archive = archive.entry(Tag::Application, hash, payload.to_string());
    }
    let all = Gathered::from_bytes([archive.bytes()]);
    let is_maker = |&(name, engine, engine_version, version, robust): &Entry| {
        all.pipelines[0].profiles.iter().map(|id| &all.profiles[id]).any(|profile| {
            let it = &profile.application;
            (it.name.as_deref(), it.engine.as_deref()) == (Some(name), Some(engine))
                && (it.engine_version, it.version) == (engine_version, version)
                && profile.features.len() == robust as usize
        })
    };
    applications.iter().copied().filter(is_maker).collect()
}

#[test]
fn of_a_programs_entries_the_newest_with_the_most_features_is_taken() {
    let best = ("game.exe", "vkd3d", 3, 2, 1);
    let others = [
        ("game.exe", "vkd3d", 2, 9, 1),
        ("game.exe", "vkd3d", 3, 1, 1),
        ("game.exe", "vkd3d", 3, 2, 0),
    ];
    for place in 0..=others.len() {
        let mut entries = others.to_vec();
        entries.insert(place, best);
        assert_eq!(makers(&entries), [best]);
    }
}

#[test]
fn each_program_engine_and_direct3d_version_gets_the_pipeline() {
    let programs = [
        ("game.exe", "DXVK", 3, 0, 1),
        ("game.exe", "DXVK", 3, 1, 1),
        ("game.exe", "vkd3d", 3, 0, 1),
        ("launcher.exe", "DXVK", 3, 0, 1),
    ];
    assert_eq!(makers(&programs), programs);
}

#[test]
fn among_too_many_programs_none_is_guessed() {
    let base = Archive::with_parts().compute(1, SHADER);
    let many = (0..5).fold(base, |all, hash| all.application(hash, &format!("game {hash}")));
    let all = Gathered::from_bytes([many.bytes()]);
    assert_eq!(all.pipelines[0].profiles, [Profile::default().id()].into());
}

#[test]
fn an_archive_with_no_application_goes_by_its_name_then_its_folder_then_all_inputs() {
    let folder = Folder::new();
    let merged = Archive::with_parts().application(0xab, "a").application(0xcd, "b");
    folder.put("one/merged.foz", merged.bytes());
    folder.put("other/merged.foz", Archive::new().application(0xef, "c").bytes());
    let names = [
        "one/run.00000000000000cd.1.foz",
        "one/run.00000000000000ef.foz",
        "one/run.0000000000000099.1.foz",
        "other/run.foz",
        "third/run.foz",
    ];
    for (hash, name) in (1..).zip(names) {
        folder.put(name, Archive::new().compute(hash, SHADER).bytes());
    }
    let all = Gathered::from_path(folder.path());
    let of_pipeline = |hash| {
        let pipeline = all.pipelines.iter().find(|it| it.foz_name == hash).unwrap();
        let name = |id| all.profiles[id].application.name.as_deref().unwrap();
        let mut names: Vec<_> = pipeline.profiles.iter().map(name).collect();
        names.sort_unstable();
        names.concat()
    };
    assert_eq!([1, 2, 3, 4, 5].map(of_pipeline), ["b", "c", "ab", "c", "abc"]);
}
