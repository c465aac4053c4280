//! `.foz` archives: the container, the JSON inside, and the way back out.

use std::{collections::HashMap, fs, io, path::Path};

use vkwarm_recipe::{
    Hash, Kind, Object,
    foz::{self, Imported, Inputs, Selected, Tag, Writer},
};

use crate::{input, objects, pieces, random, u32_at};

const FILE: u8 = 0;
/// Each piece is a tag, a hash and a payload.
const ENTRIES: u8 = 1;

const TAGS: [Tag; 10] = [
    Tag::Application,
    Tag::Sampler,
    Tag::SetLayout,
    Tag::PipelineLayout,
    Tag::Shader,
    Tag::RenderPass,
    Tag::Graphics,
    Tag::Compute,
    Tag::Link,
    Tag::RayTracing,
];

pub fn check(form: u8, bytes: &[u8], folder: &Path) -> bool {
    // With this name, an archive may also be a driver's module identifiers.
    let path = folder.join(format!("game.{:032x}.foz", 1));
    fs::write(&path, if form % 2 == FILE { bytes.to_vec() } else { seal(bytes) }).unwrap();
    let Ok(inputs) = Inputs::find(&[path]) else { return false };
    let (mut known, mut profiles, mut pipelines) = (HashMap::new(), Vec::new(), Vec::new());
    let report = foz::import(&inputs, |item| {
        match item {
            Imported::Object { hash, object } => admit(&mut known, hash, object),
            Imported::Profile(profile) => profiles.push(profile),
            Imported::Pipeline(it) => {
                assert!(known.contains_key(&it.identity), "a pipeline came before its recipe");
                let profiles = it.profiles.into_iter().collect();
                pipelines.push(Selected {
                    identity: it.identity,
                    foz_name: Some(it.foz_name),
                    profiles,
                });
            }
            _ => {}
        }
        Ok::<_, ()>(())
    });
    report.unwrap();
    foz::export(io::sink(), &profiles, &pipelines, |hash| Ok::<_, ()>(known.get(&hash).cloned()))
        .unwrap();
    !known.is_empty()
}

fn admit(known: &mut HashMap<Hash, Object>, hash: Hash, object: Object) {
    assert_eq!(hash, object.hash());
    assert!(objects::check(&object) || object.kind == Kind::Shader, "an import does not decode");
    let references = object.references().unwrap();
    assert!(references.iter().all(|it| known.contains_key(&it.hash)), "a reference came late");
    assert!(known.insert(hash, object).is_none(), "an object came twice");
}

fn seal(bytes: &[u8]) -> Vec<u8> {
    let mut writer = Writer::uncompressed(Vec::new()).unwrap();
    for (&[tag, hash @ ..], payload) in pieces(bytes).filter_map(<[u8]>::split_first_chunk::<9>) {
        writer.entry(TAGS[tag as usize % TAGS.len()], u64::from_be_bytes(hash), payload).unwrap();
    }
    writer.finish().unwrap()
}

fn unseal(archive: &[u8]) -> Vec<u8> {
    let (mut entries, mut rest) = (Vec::new(), &archive[16..]);
    while let Some(stored) = u32_at(rest, 40) {
        let name = u128::from_str_radix(str::from_utf8(&rest[8..40]).unwrap(), 16).unwrap();
        let mut entry = name.to_be_bytes()[7..].to_vec();
        let payload = &rest[56..56 + stored];
        match u32_at(rest, 44) {
            Some(1) => entry.extend(payload),
            _ => drop(io::copy(&mut flate2::read::ZlibDecoder::new(payload), &mut entry).unwrap()),
        }
        entries.push(entry);
        rest = &rest[56 + stored..];
    }
    input(ENTRIES, &entries)
}

pub fn starts() -> Vec<Vec<u8>> {
    let mut starts = vec![input(FILE, &[objects::archive(0, true)])];
    starts.extend((0..3).map(|seed| unseal(&objects::archive(seed, false))));
    // Random recipes bring the structs that no generated game has.
    let (_, all) = random::objects(1, 12);
    let by_hash: HashMap<_, _> = all.iter().map(|it| (it.hash(), it.clone())).collect();
    let shader = Object { kind: Kind::Shader, bytes: objects::SHADERS[3].to_vec() };
    for pipeline in all.iter().filter(|it| it.kind.is_pipeline()) {
        let selected = Selected { identity: pipeline.hash(), foz_name: None, profiles: Vec::new() };
        let source = |hash| Ok::<_, ()>(Some(by_hash.get(&hash).unwrap_or(&shader).clone()));
        let mut archive = Vec::new();
        if foz::export(&mut archive, &[], &[selected], source).unwrap().pipelines > 0 {
            starts.push(unseal(&archive));
        }
    }
    starts
}
