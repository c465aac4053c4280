//! Builds small archives by hand, and gathers what an import yields.

use std::{
    collections::{BTreeMap, BTreeSet},
    convert::Infallible,
    fs,
    path::PathBuf,
};

use serde_json::{Value, json};
use tempfile::TempDir;
use vkwarm_recipe::{
    Hash, Object, Profile,
    foz::{self, ExportReport, Imported, Inputs, Pipeline, Report, Selected, Tag, Writer},
    tree::Node,
};

pub const SHADER: u64 = 0x5;
pub const LAYOUT: u64 = 0x1a;

pub fn handle(hash: u64) -> String {
    format!("{hash:016x}")
}

/// A module with no entry point, which differs by `salt`.
pub fn code(salt: u32) -> Vec<u8> {
    [0x0723_0203, 0x1_0000, salt, 1, 0].map(u32::to_le_bytes).concat()
}

pub fn stage(stage: u32, module: u64) -> Value {
    json!({"flags": 0, "stage": stage, "module": handle(module), "name": "main"})
}

pub struct Archive(Writer<Vec<u8>>);

impl Archive {
    pub fn new() -> Self {
        Self(Writer::uncompressed(Vec::new()).unwrap())
    }

    /// An archive with `SHADER` and `LAYOUT`.
    pub fn with_parts() -> Self {
        Self::new().shader(SHADER, 0).layout()
    }

    pub fn entry(mut self, tag: Tag, hash: u64, payload: impl AsRef<[u8]>) -> Self {
        self.0.entry(tag, hash, payload.as_ref()).unwrap();
        self
    }

    pub fn object(self, tag: Tag, section: &str, hash: u64, object: Value) -> Self {
        self.entry(tag, hash, json!({"version": 6, section: {handle(hash): object}}).to_string())
    }

    pub fn shader(mut self, hash: u64, salt: u32) -> Self {
        self.0.shader(hash, &code(salt)).unwrap();
        self
    }

    pub fn layout(self) -> Self {
        self.object(Tag::PipelineLayout, "pipelineLayouts", LAYOUT, json!({"flags": 0}))
    }

    pub fn compute(self, hash: u64, shader: u64) -> Self {
        let pipeline = json!({"flags": 0, "layout": handle(LAYOUT), "stage": stage(32, shader)});
        self.object(Tag::Compute, "computePipelines", hash, pipeline)
    }

    /// A ray-tracing library that links `libraries`.
    pub fn library(self, hash: u64, libraries: &[u64]) -> Self {
        let libraries: Vec<_> = libraries.iter().copied().map(handle).collect();
        let pipeline = json!({
            "flags": 0x800, "layout": handle(LAYOUT), "maxPipelineRayRecursionDepth": 1,
            "stages": [stage(0x100, SHADER)], "libraryInfo": {"libraries": libraries},
        });
        self.object(Tag::RayTracing, "raytracingPipelines", hash, pipeline)
    }

    pub fn application(self, hash: u64, name: &str) -> Self {
        let info = json!({"applicationName": name});
        let payload = json!({"version": 6, "applicationInfo": info, "physicalDeviceFeatures": {}});
        self.entry(Tag::Application, hash, payload.to_string())
    }

    pub fn link(self, application: u64, compute: u64) -> Self {
        let link = json!({"application": handle(application), "tag": 7, "hash": handle(compute)});
        self.entry(
            Tag::Link,
            application ^ compute,
            json!({"version": 6, "link": link}).to_string(),
        )
    }

    pub fn bytes(self) -> Vec<u8> {
        self.0.finish().unwrap()
    }
}

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self) -> PathBuf {
        self.0.path().to_owned()
    }

    pub fn put(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }
}

#[derive(Default)]
pub struct Gathered {
    pub objects: BTreeMap<Hash, Object>,
    pub profiles: BTreeMap<Hash, Profile>,
    pub pipelines: Vec<Pipeline>,
    pub broken: Vec<(Pipeline, String)>,
    pub identifiers: Vec<(Hash, [u8; 16], Vec<u8>)>,
    pub report: Report,
}

impl Gathered {
    /// Every import also checks that each object arrives after those that it refers to.
    pub fn from_inputs(inputs: &Inputs) -> Self {
        let mut all = Self::default();
        let sink = |item| {
            all.add(item);
            Ok::<_, Infallible>(())
        };
        all.report = foz::import(inputs, sink).unwrap();
        all
    }

    pub fn from_path(path: PathBuf) -> Self {
        Self::from_inputs(&Inputs::find(&[path]).unwrap())
    }

    pub fn from_bytes<const N: usize>(archives: [Vec<u8>; N]) -> Self {
        let folder = Folder::new();
        let paths: Vec<_> =
            (0..).zip(archives).map(|(i, it)| folder.put(&format!("{i}.foz"), it)).collect();
        Self::from_inputs(&Inputs::find(&paths).unwrap())
    }

    fn add(&mut self, item: Imported) {
        if let Imported::Pipeline(pipeline) | Imported::Broken { pipeline, .. } = &item {
            assert!(!pipeline.profiles.is_empty());
            assert!(pipeline.profiles.iter().all(|id| self.profiles.contains_key(id)));
        }
        match item {
            Imported::Object { hash, object } => {
                assert_eq!(hash, object.hash());
                let references = object.references().unwrap();
                assert!(references.iter().all(|it| self.objects.contains_key(&it.hash)));
                assert!(self.objects.insert(hash, object).is_none());
            }
            Imported::Profile(profile) => drop(self.profiles.insert(profile.id(), profile)),
            Imported::Pipeline(pipeline) => {
                assert_eq!(self.objects[&pipeline.identity].kind, pipeline.kind);
                self.pipelines.push(pipeline);
            }
            Imported::Broken { pipeline, reason } => self.broken.push((pipeline, reason)),
            Imported::Identifier { shader, algorithm, identifier } => {
                assert!(self.objects.contains_key(&shader));
                self.identifiers.push((shader, algorithm, identifier));
            }
        }
    }

    pub fn identities(&self) -> BTreeSet<Hash> {
        self.pipelines.iter().map(|it| it.identity).collect()
    }

    pub fn names(&self) -> Vec<u64> {
        self.pipelines.iter().map(|it| it.foz_name).collect()
    }

    pub fn node(&self, hash: Hash) -> Node {
        Node::decode(&self.objects[&hash]).unwrap()
    }

    pub fn export(&self) -> (Vec<u8>, ExportReport) {
        let select = |it: &Pipeline| Selected {
            identity: it.identity,
            foz_name: Some(it.foz_name),
            profiles: it.profiles.iter().copied().collect(),
        };
        let pipelines: Vec<_> = self.pipelines.iter().map(select).collect();
        let profiles: Vec<_> = self.profiles.values().cloned().collect();
        let source = |hash| Ok::<_, Infallible>(self.objects.get(&hash).cloned());
        let mut bytes = Vec::new();
        let report = foz::export(&mut bytes, &profiles, &pipelines, source).unwrap();
        (bytes, report)
    }

    /// Exports, imports again, and checks that nothing changed. Returns the export.
    pub fn assert_round_trip(&self) -> Vec<u8> {
        let (bytes, report) = self.export();
        assert_eq!(report.left_out, []);
        let again = Self::from_bytes([bytes.clone()]);
        assert_eq!(again.broken, []);
        assert_eq!(again.identities(), self.identities());
        assert_eq!(again.profiles, self.profiles);
        bytes
    }
}
