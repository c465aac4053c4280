//! Seeded recipes keep their identities on the way through a `.foz`.

use std::collections::{BTreeSet, HashMap};

use vkwarm_recipe::{
    Hash, Kind, Known, Object, Reference,
    foz::{self, Imported, Inputs, Selected},
    tree::{Canonicaliser, Node},
};

use crate::random;

/// Random objects, with real code in place of the shaders that they make up.
fn objects(seed: u64) -> Vec<Object> {
    let code = include_bytes!("../../../tests/program/shaders/light.comp.spv");
    let mut objects = vec![Object { kind: Kind::Shader, bytes: code.into() }];
    let (shader, mut renamed) = (Known::shader(objects[0].hash()), HashMap::new());
    for old in random::objects(seed, 5).1 {
        let resolve = |it: Reference| Some(*renamed.get(&it.hash).unwrap_or(&shader));
        let (new, known) =
            Canonicaliser::default().run(&Node::decode(&old).unwrap(), resolve).unwrap();
        renamed.insert(old.hash(), known);
        objects.push(new);
    }
    objects
}

#[test]
fn a_pipeline_comes_back_from_an_archive_unless_the_export_says_that_it_left_it_out() {
    let seeds = if std::env::var_os("VKWARM_LONG_TESTS").is_some() { 500 } else { 20 };
    let mut came_back = 0;
    for seed in 0..seeds {
        let all: HashMap<Hash, Object> =
            objects(seed).into_iter().map(|it| (it.hash(), it)).collect();
        let mut expected: BTreeSet<_> =
            all.iter().filter(|it| it.1.kind.is_pipeline()).map(|it| *it.0).collect();
        let select = |&identity| Selected { identity, foz_name: None, profiles: Vec::new() };
        let selected: Vec<_> = expected.iter().map(select).collect();
        let file = tempfile::NamedTempFile::new().unwrap();
        let report =
            foz::export(&file, &[], &selected, |hash| Ok::<_, ()>(all.get(&hash).cloned()));
        let (report, before) = (report.unwrap(), expected.len());
        expected.retain(|identity| all[identity].kind != Kind::ShaderObjects);
        assert_eq!(report.shader_objects, (before - expected.len()) as u64);
        for (identity, _) in report.left_out {
            expected.remove(&identity);
        }
        if expected.is_empty() {
            continue;
        }
        let mut found = BTreeSet::new();
        let gather = |item| match item {
            Imported::Pipeline(pipeline) => Ok(_ = found.insert(pipeline.identity)),
            Imported::Object { hash, object } if !all.contains_key(&hash) => {
                Err(format!("seed {seed} came back changed: {:?}", Node::decode(&object)))
            }
            Imported::Broken { reason, .. } => Err(reason),
            _ => Ok(()),
        };
        foz::import(&Inputs::find(&[file.path().into()]).unwrap(), gather).unwrap();
        assert_eq!(found, expected, "seed {seed}");
        came_back += found.len() as u64;
    }
    assert!(came_back > seeds, "only {came_back} were exported");
}
