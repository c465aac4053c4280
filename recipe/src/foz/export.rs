//! Writes pipelines, and all that they need, as an archive that `fossilize-replay` compiles.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap, HashSet},
    io::{self, Write},
    sync::Arc,
};

use serde_json::json;

use super::{
    Tag, Writer, application, envelope, limits,
    mapping::{self, Handles},
    names::name_of,
};
use crate::{Hash, Kind, Object, Profile, Reference, tree::Node};

/// A pipeline to export.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selected {
    /// The pipeline's identity.
    pub identity: Hash,
    /// The pipeline's hash in the archive that it came from, by which whitelists and sidecars refer
    /// to it.
    pub foz_name: Option<u64>,
    /// The ids of the profiles that made it.
    pub profiles: Vec<Hash>,
}

/// What an export wrote, and what it could not.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ExportReport {
    /// The pipelines written, with the libraries that came along.
    pub pipelines: u64,
    /// The recipes of shader objects, for which the format has no place. They are not in `left_out`.
    pub shader_objects: u64,
    /// The identities that were not written, each with its reason.
    pub left_out: Vec<(Hash, String)>,
    /// The parts of the profiles that a replay will not have, as phrases for a person.
    pub lost: BTreeSet<String>,
}

/// Why an export stopped. What it had written should be thrown away.
#[derive(Debug, thiserror::Error)]
pub enum ExportError<E> {
    /// The output could not be written.
    #[error("cannot write the archive: {0}")]
    Output(#[from] io::Error),
    /// The caller's source failed.
    #[error(transparent)]
    Source(E),
}

/// Writes `pipelines` in order, each after what it refers to. `source` gives an object by its
/// hash, or `None` if there is none; it is asked once for each.
pub fn export<E>(
    output: impl Write,
    profiles: &[Profile],
    pipelines: &[Selected],
    source: impl FnMut(Hash) -> Result<Option<Object>, E>,
) -> Result<ExportReport, ExportError<E>> {
    let mut exporter = Exporter {
        writer: Writer::new(output)?,
        source,
        names: Names::reserve(pipelines),
        report: ExportReport { lost: lost(profiles), ..ExportReport::default() },
    };
    let applications = exporter.applications(profiles)?;
    for pipeline in pipelines {
        match exporter.object(pipeline.identity, 0)? {
            Ok(Placed::Nowhere) => exporter.report.shader_objects += 1,
            Ok(entry) => {
                for &application in pipeline.profiles.iter().filter_map(|id| applications.get(id)) {
                    exporter.link(application, &entry)?;
                }
            }
            Err(reason) => exporter.report.left_out.push((pipeline.identity, reason.to_string())),
        }
    }
    exporter.writer.finish()?;
    Ok(exporter.report)
}

#[derive(Clone)]
enum Placed {
    Entry(Tag, u64),
    /// The object has no entry of its own, and is written inside each object that refers to it.
    Inlined(Arc<Node>),
    /// It holds shader objects, which the format does not know.
    Nowhere,
}

/// Where an object was written, or why it was left out.
type Outcome = Result<Placed, Arc<str>>;

struct Exporter<W, S> {
    writer: Writer<W>,
    source: S,
    names: Names,
    report: ExportReport,
}

impl<W: Write, E, S: FnMut(Hash) -> Result<Option<Object>, E>> Exporter<W, S> {
    /// Writes an application entry for each profile, and returns each one's name by profile id. The
    /// replayer makes its device from the lowest name, so that goes to the profile with the most
    /// features.
    fn applications(&mut self, profiles: &[Profile]) -> io::Result<HashMap<Hash, u64>> {
        let mut ranked: Vec<_> = profiles.iter().collect();
        ranked.sort_by_cached_key(|it| {
            (Reverse(kept_features(it).len()), Reverse(it.application.api_version))
        });
        let mut names = HashMap::new();
        for (rank, profile) in (0..).zip(ranked) {
            let payload = application::write(profile).to_string();
            let rest = name_of(Hash::of(payload.as_bytes())) >> 1;
            let name = self.names.claim(u64::from(rank > 0) << 63 | rest);
            self.writer.entry(Tag::Application, name, payload.as_bytes())?;
            names.insert(profile.id(), name);
        }
        Ok(names)
    }

    fn link(&mut self, application: u64, target: &Placed) -> io::Result<()> {
        let &Placed::Entry(tag, hash) = target else { return Ok(()) };
        let [application, hash] = [application, hash].map(|name| format!("{name:016x}"));
        let link = json!({"application": application, "tag": tag as u8, "hash": hash});
        let payload = json!({"version": 6, "link": link}).to_string();
        self.writer.entry(Tag::Link, name_of(Hash::of(payload.as_bytes())), payload.as_bytes())
    }

    fn object(&mut self, hash: Hash, depth: u8) -> Result<Outcome, ExportError<E>> {
        if let Some(outcome) = self.names.outcomes.get(&hash) {
            return Ok(outcome.clone());
        }
        let outcome = match (self.source)(hash).map_err(ExportError::Source)? {
            None => Err(format!("the object {hash} is missing").into()),
            Some(_) if depth > limits::REFERENCE_DEPTH => Err("its libraries nest too deep".into()),
            Some(Object { kind: Kind::Shader, bytes }) => self.shader(&bytes)?,
            Some(Object { kind: Kind::ShaderObjects, .. }) => Ok(Placed::Nowhere),
            Some(object) => self.create_info(hash, &object, depth)?,
        };
        self.names.outcomes.insert(hash, outcome.clone());
        Ok(outcome)
    }

    fn shader(&mut self, code: &[u8]) -> io::Result<Outcome> {
        if !code.len().is_multiple_of(4) {
            return Ok(Err("a shader is not a whole number of words".into()));
        }
        let name = self.names.claim(module_name(code));
        self.writer.shader(name, code)?;
        Ok(Ok(Placed::Entry(Tag::Shader, name)))
    }

    fn create_info(
        &mut self,
        hash: Hash,
        object: &Object,
        depth: u8,
    ) -> Result<Outcome, ExportError<E>> {
        let (node, references) = match Node::decode(object)
            .and_then(|it| Ok((it, object.references()?)))
        {
            Ok(decoded) => decoded,
            Err(error) => return Ok(Err(format!("the object {hash} is damaged: {error}").into())),
        };
        for reference in references {
            if let failure @ Err(_) = self.object(reference.hash, depth + 1)? {
                return Ok(failure);
            }
        }
        let Some((tag, section)) = envelope::section(object.kind) else {
            return Ok(Ok(Placed::Inlined(Arc::new(node))));
        };
        let json = match mapping::write(&node, &self.names) {
            Ok(json) => json,
            Err(unrepresentable) => return Ok(Err(unrepresentable.to_string().into())),
        };
        let name =
            self.names.reserved.remove(&hash).unwrap_or_else(|| self.names.claim(name_of(hash)));
        let payload = format!(r#"{{"version":6,"{section}":{{"{name:016x}":{json}}}}}"#);
        self.writer.entry(tag, name, payload.as_bytes())?;
        self.report.pipelines += u64::from(object.kind.is_pipeline());
        Ok(Ok(Placed::Entry(tag, name)))
    }
}

/// The names that objects get in the archive. The replayer skips an object whose name it has seen
/// under any tag, so no name is given twice.
struct Names {
    taken: HashSet<u64>,
    reserved: HashMap<Hash, u64>,
    outcomes: HashMap<Hash, Outcome>,
}

impl Names {
    fn reserve(pipelines: &[Selected]) -> Self {
        let mut taken = HashSet::from([0]);
        let known = pipelines.iter().filter_map(|it| Some((it.identity, it.foz_name?)));
        let reserved = known.filter(|&(_, name)| taken.insert(name)).collect();
        Self { taken, reserved, outcomes: HashMap::new() }
    }

    fn claim(&mut self, mut name: u64) -> u64 {
        while !self.taken.insert(name) {
            name = name.wrapping_add(1);
        }
        name
    }
}

impl Handles for Names {
    fn hash(&self, reference: Reference) -> u64 {
        match self.outcomes.get(&reference.hash) {
            Some(&Ok(Placed::Entry(_, name))) => name,
            _ => 0,
        }
    }

    fn inlined(&self, reference: Reference) -> Option<&Node> {
        match self.outcomes.get(&reference.hash)? {
            Ok(Placed::Inlined(node)) => Some(node),
            _ => None,
        }
    }
}

/// The name that Fossilize's recorder gives a shader: FNV-1 over its words, then its zero flags.
fn module_name(code: &[u8]) -> u64 {
    let words = code.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).chain([0]);
    words.fold(0xcbf2_9ce4_8422_2325, |hash: u64, word| {
        hash.wrapping_mul(0x0100_0000_01b3) ^ u64::from(word)
    })
}

fn kept_features(profile: &Profile) -> Vec<&String> {
    profile.features.iter().filter(|name| application::keeps_feature(name)).collect()
}

fn lost(profiles: &[Profile]) -> BTreeSet<String> {
    let mut lost = BTreeSet::new();
    for profile in profiles {
        let losses = [
            (kept_features(profile).len() < profile.features.len(), "most enabled features"),
            (!profile.extensions.is_empty(), "the enabled extensions"),
            (!profile.options.is_empty(), "the driver options"),
            (profile.executable.is_some(), "the executable's name"),
            (profile.pointer_width != 0, "the pointer width"),
            (
                profile.application != profiles[0].application
                    || kept_features(profile) != kept_features(&profiles[0]),
                "all profiles but one, since fossilize-replay makes a single device",
            ),
        ];
        lost.extend(losses.iter().filter(|loss| loss.0).map(|loss| loss.1.to_owned()));
    }
    lost
}
