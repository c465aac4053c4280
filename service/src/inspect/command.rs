//! Gathering what a cache holds of one pipeline, and what the driver makes of it.

use std::{path::PathBuf, time::Duration};

use serde::{Serialize, Serializer};
use vkwarm_cache_format::{Problem, Snapshot, Source, Verdict};
use vkwarm_coordinator::{
    Coordinator, Finished,
    driver::{Driver, DriverRequest},
    options::{Options, ResourceLimits},
    plan::references,
    resources::Share,
};
use vkwarm_protocol::description::{Description, Detail, Executable, Statistic};
use vkwarm_recipe::{Hash, Kind, readable::Field};
use vkwarm_store::{Cache, CacheSelection, Context, ledger::Ledger};

use super::{
    nearest::{self, FirstMiss, Nearest},
    outcomes::{self, StampOutcome},
};
use crate::{
    error::{Error, Result},
    lookup::{self, Found},
    report::StampView,
    stats,
    subject::{self, Imported},
};

/// The stall timeout of a worker under a debugger, where a person decides when it goes on.
const DEBUGGER_TIMEOUT: Duration = Duration::from_secs(7 * 24 * 3600);

/// The options of `vkwarm inspect`, one field for each flag.
pub struct Request {
    pub pipeline: String,
    pub inputs: Vec<PathBuf>,
    pub disassemble: bool,
    pub no_compile: bool,
    pub wait_for_debugger: bool,
    pub driver: DriverRequest,
}

#[derive(Serialize)]
pub struct Report {
    /// `None` if the pipeline is from the inputs.
    #[serde(flatten)]
    pub cache: Option<Cache>,
    pub identity: Hash,
    pub kind: Kind,
    pub name: Option<String>,
    pub fossilize_hashes: Vec<String>,
    pub source: Source,
    pub uses: u64,
    /// When the launch ended in which it missed as never seen before, if that launch is kept.
    pub first_missed: Option<u64>,
    pub nearest: Option<Nearest>,
    pub shaders: Vec<Shader>,
    pub libraries: Vec<Hash>,
    #[serde(serialize_with = "by_path")]
    pub state: Vec<Field>,
    pub outcomes: Vec<StampOutcome>,
    /// `None` if it was not compiled.
    pub compiled: Option<Compiled>,
    /// What could not be found out, and why.
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct Shader {
    pub shader: Hash,
    pub stage: String,
    pub entry_point: String,
    /// `None` if the cache lacks its code.
    pub bytes: Option<usize>,
    /// What the validator has found, if it has seen the shader.
    pub warning: Option<String>,
    pub spirv: Option<String>,
}

/// What the driver made of the pipeline just now.
#[derive(Serialize)]
pub struct Compiled {
    #[serde(flatten)]
    pub stamp: StampView,
    pub micros: Option<u64>,
    pub problem: Option<Problem>,
    pub reason: Option<String>,
    #[serde(serialize_with = "executables")]
    pub executables: Vec<Executable>,
}

pub fn inspect(request: &Request, caches: CacheSelection, context: &Context) -> Result<Report> {
    let (mut choice, sources) =
        (request.driver.choice(context)?, subject::sources(&request.inputs, caches)?);
    context.control.catch_signals();
    let imported = sources.map(|sources| Imported::new(sources, caches)).transpose()?;
    let Found { identity, mut holders } =
        subject::find(&request.pipeline, imported.as_ref(), caches)?;
    holders.sort_by_key(|(_, usage)| usage.last_use);
    let (cache, usage) = holders.pop().expect("a pipeline is found in some cache");
    let snapshot = Snapshot::open(&cache.path)?;
    let miss = FirstMiss::of(&cache, &snapshot, identity)?;
    let mut report = Report {
        cache: imported.is_none().then(|| cache.clone()),
        identity,
        kind: usage.kind,
        fossilize_hashes: lookup::foz_names(identity, &usage)
            .iter()
            .map(|it| format!("{it:016x}"))
            .collect(),
        name: usage.name,
        source: usage.source,
        uses: usage.uses,
        first_missed: miss.as_ref().map(|miss| miss.ended),
        nearest: nearest::nearest(&snapshot, identity, usage.kind, miss.as_ref())?,
        shaders: shaders(&snapshot, identity)?,
        libraries: references::libraries_of(&snapshot, identity)?,
        state: nearest::fields(&snapshot, identity),
        outcomes: outcomes::of(&snapshot, identity)?,
        compiled: None,
        notes: Vec::new(),
    };
    if request.disassemble || !request.no_compile {
        let ledger = Ledger::open(context);
        if request.wait_for_debugger {
            choice.stall_timeout = request.driver.stall_timeout.unwrap_or(DEBUGGER_TIMEOUT);
        }
        let limits =
            ResourceLimits { jobs: Some(1.try_into().expect("one is not zero")), memory: None };
        let mut options =
            Options { derived: true, ..Options::new(limits, Share::Half, &context.config) };
        options.focus.only.insert(identity);
        let asked = Driver::find(choice, &ledger, &context.control).map_err(Error::from).and_then(
            |driver| {
                report.ask_workers(
                    Coordinator::new(driver, options, &ledger, context),
                    &cache,
                    request,
                )
            },
        );
        match asked {
            _ if context.control.is_interrupted() => return Err(Error::Interrupted),
            Err(error) if request.disassemble || request.wait_for_debugger => return Err(error),
            Err(error) => report.notes.push(format!("it was not compiled: {error}")),
            Ok(()) => {}
        }
    }
    Ok(report)
}

impl Report {
    /// Adds the disassembly and what the driver makes of the pipeline. Each has a worker of its own,
    /// so that a pipeline which crashes the driver is still disassembled.
    fn ask_workers(
        &mut self,
        mut coordinator: Coordinator,
        cache: &Cache,
        request: &Request,
    ) -> Result<()> {
        if request.disassemble {
            let Finished { totals, error } = coordinator.describe(cache, Detail::Shaders)?;
            error.map_or(Ok(()), Err)?;
            let texts = totals.descriptions.get(self.identity).unwrap_or_default().shaders;
            self.shaders.iter_mut().for_each(|it| it.spirv = texts.get(&it.shader).cloned());
            self.notes.extend(
                totals
                    .problems
                    .iter()
                    .map(|it| format!("its SPIR-V was not disassembled: {}", it.reason)),
            );
        }
        if request.no_compile {
            return Ok(());
        }
        let detail = match (request.disassemble, request.wait_for_debugger) {
            (true, _) => Detail::Representations,
            (false, false) => Detail::Statistics,
            (false, true) => Detail::Times,
        };
        self.notes.extend(
            (self.kind == Kind::ShaderObjects).then(|| stats::NONE_FOR_SHADER_OBJECTS.into()),
        );
        coordinator.options.waits_for_debugger = request.wait_for_debugger;
        let mut finished = coordinator.describe(cache, detail)?;
        if let Some(error) = finished.error.as_ref().filter(|it| it.is_not_offered()) {
            self.notes.push(error.to_string());
            finished = coordinator.describe(cache, Detail::Times)?;
        }
        let Finished { mut totals, error } = finished;
        error.map_or(Ok(()), Err)?;
        if totals.counts.pending > 0 {
            let why = if totals.other_width > 0 {
                "it needs a 32-bit driver"
            } else {
                "the code of a shader is missing; `vkwarm scan` or a launch supplies it"
            };
            self.notes.push(format!("it was not compiled: {why}"));
            return Ok(());
        }
        let (problem, reason) = totals.problems.pop().map(|it| (it.outcome, it.reason)).unzip();
        let described = totals.descriptions.get(self.identity).filter(|_| problem.is_none());
        let (micros, executables) = described
            .map(|Description { wall_nanos, executables, .. }| (wall_nanos / 1000, executables))
            .unzip();
        let stamp = coordinator.driver.known_stamp().into();
        self.compiled = Some(Compiled {
            stamp,
            micros,
            problem,
            reason,
            executables: executables.unwrap_or_default(),
        });
        Ok(())
    }
}

fn shaders(snapshot: &Snapshot, identity: Hash) -> Result<Vec<Shader>> {
    let stages = references::all_stages(snapshot, identity)?.into_iter();
    let shaders = stages.map(|stage| Shader {
        shader: stage.shader,
        bytes: snapshot.object(stage.shader).ok().flatten().map(|it| it.bytes.len()),
        warning: match snapshot.verdict(stage.shader) {
            Ok(Some(Verdict::Warning(why) | Verdict::Unparsable(why))) => Some(why),
            _ => None,
        },
        stage: stage.stage,
        entry_point: stage.entry_point,
        spirv: None,
    });
    Ok(shaders.collect())
}

fn by_path<S: Serializer>(fields: &[Field], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(fields.iter().map(|field| (field.path(), &field.value)))
}

fn executables<S: Serializer>(all: &[Executable], serializer: S) -> Result<S::Ok, S::Error> {
    use serde_json::{Map, Value, json};
    let value = |name: &str, value| match value {
        // Most readers of JSON would round a hash.
        Statistic::Unsigned(_) if stats::is_hash(name) => json!(stats::cell(name, value)),
        Statistic::Bool(it) => json!(it),
        Statistic::Signed(it) => json!(it),
        Statistic::Unsigned(it) => json!(it),
        Statistic::Float(it) => json!(it),
    };
    serializer.collect_seq(all.iter().map(|it| json!({
        "name": it.name,
        "subgroup_size": it.subgroup_size,
        "statistics": Map::from_iter(it.statistics.iter().map(|(name, it)| (name.clone(), value(name, *it)))),
        "representations": Value::from_iter(it.representations.iter().map(|(name, text)| json!({"name": name, "text": text}))),
    })))
}
