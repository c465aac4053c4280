//! Real captures under the validation layer: the devices that are inferred for them, and the
//! pipelines that are derived from them.

use std::{
    collections::{BTreeMap, BTreeSet},
    convert::Infallible,
    path::PathBuf,
};

use vkwarm_cache_format::Record;
use vkwarm_predict::derive::{Knowledge, Options, Recorded, derive};
use vkwarm_protocol::worker::{Finding, Task};
use vkwarm_recipe::{
    Hash, Kind, Object, Profile,
    foz::{self, Imported, Inputs},
};
use vkwarm_tests::{Driver, corpus};

use crate::harness::Fixture;

#[derive(Default)]
struct Capture {
    objects: BTreeMap<Hash, Object>,
    profiles: BTreeMap<Hash, Profile>,
    recorded: Vec<Recorded>,
}

fn import(path: PathBuf) -> Capture {
    let mut capture = Capture::default();
    let sink = |item| {
        match item {
            Imported::Object { hash, object } => drop(capture.objects.insert(hash, object)),
            Imported::Profile(profile) => drop(capture.profiles.insert(profile.id(), profile)),
            Imported::Pipeline(foz::Pipeline { identity, profiles, .. }) => {
                capture.recorded.push(Recorded { identity, uses: 1, profiles });
            }
            _ => {}
        }
        Ok::<_, Infallible>(())
    };
    foz::import(&Inputs::find(&[path]).unwrap(), sink).unwrap();
    capture
}

/// How many of `items` compile, and the names of the rules that the layer finds broken.
fn compile(
    fixture: &Fixture,
    items: impl Iterator<Item = Hash>,
) -> Option<(usize, BTreeSet<String>)> {
    let (worker, ready) = fixture.ready(Task::Compile);
    ready.mapped.iter().find(|file| file.ends_with("libVkLayer_khronos_validation.so"))?;
    let good = items.filter(|&item| worker.work_on(item).finding == Finding::Good).count();
    let output = worker.finish();
    let errors = output.split("Validation Error: [ ").skip(1);
    Some((good, errors.filter_map(|it| Some(it.split_once(' ')?.0.to_owned())).collect()))
}

/// The captures break some rules themselves, so derived pipelines are held to breaking no others.
fn check(driver: Driver, archive: &str, limit: usize) {
    let corpus = corpus();
    let Capture { objects, profiles, mut recorded } = import(corpus.join(archive));
    let shaders: Vec<_> =
        objects.iter().filter(|it| it.1.kind == Kind::Shader).map(|it| *it.0).collect();
    recorded.sort_by_key(|it| it.identity);
    let kept = &recorded[..recorded.len() * 4 / 5];
    let knowledge =
        Knowledge { recorded: kept, shaders: &shaders, object: &|it| objects.get(&it).cloned() };
    let derived = derive(knowledge, Options { limit, ..Options::default() });

    let mut fixture = Fixture::new(driver);
    fixture.machine.set("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
    fixture.put(
        objects.values().chain(derived.iter().map(|it| &it.object)).cloned().map(Record::Object),
    );
    let (mut own, mut ours, mut compiled) = (BTreeSet::new(), BTreeSet::new(), 0);
    for (id, profile) in profiles {
        fixture.start.profile = profile;
        let items = recorded.iter().filter(|it| it.profiles.contains(&id)).map(|it| it.identity);
        let (_, broken) =
            compile(&fixture, items).expect("this test needs the Khronos validation layer");
        own.extend(broken);
        assert_eq!(
            compile(&fixture, [].into_iter()),
            Some((0, [].into())),
            "the device for {archive}"
        );
        let items = derived.iter().filter(|it| it.profiles.contains(&id));
        fixture.start.profile.needs.extend(items.clone().flat_map(|it| it.needs.clone()));
        let (good, broken) = compile(&fixture, items.map(|it| it.identity)).unwrap();
        compiled += good;
        ours.extend(broken);
    }
    println!(
        "{archive}: {compiled} of {} derived compile; the capture breaks {own:?}",
        derived.len()
    );
    // Only what a shader breaks on its own may be inherited, and nothing that a device could allow.
    assert!(!own.iter().any(|it| it.contains("vulkanMemoryModel")), "{own:?}");
    own.retain(|it| !it.contains("InterfaceTypeMismatch"));
    assert!(compiled > 0 && ours.is_subset(&own), "{archive}: {:?}", &ours - &own);
}

#[test]
#[ignore = "needs real captures in VKWARM_CORPUS"]
fn with_corpus_inferred_devices_and_derived_pipelines_are_valid() {
    check(Driver::Lavapipe, "glmark2.foz", 40);
}

#[test]
#[ignore = "needs real captures in VKWARM_CORPUS, and a minute or two"]
fn with_corpus_with_long_mode_they_are_valid_for_every_capture() {
    check(Driver::Radv22, "pyrowave.foz", usize::MAX);
    check(Driver::Radv22, "sascha-willems", usize::MAX);
    check(Driver::Radv22, "ncnn.foz", usize::MAX);
    check(Driver::Lavapipe, "piglit.foz", usize::MAX);
    check(Driver::Lavapipe, "glmark2.foz", usize::MAX);
}
