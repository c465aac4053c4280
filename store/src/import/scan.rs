//! Adding the shaders in a program's files. The cache remembers which files it has read.

use std::{
    collections::HashMap,
    ops::ControlFlow,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use serde::{Deserialize, Serialize};
use vkwarm_cache_format::Record;
use vkwarm_platform::file::FileVersion;
use vkwarm_predict::scan::{self, File, Listing, Problem};
use vkwarm_recipe::{Hash, Kind, Object};

use super::batch::{Batch, BatchStop};
use crate::{
    error::Result,
    events::{Event, Message, Progress, Total},
    notes,
    text::count,
};

/// How many of the files that could not be searched are named in words.
const MAX_PROBLEMS_SHOWN: usize = 5;

/// A folder that has been listed, and not yet read.
pub struct Tree {
    root: PathBuf,
    listing: Listing,
}

/// What a cache remembers of a file.
#[derive(Serialize, Deserialize)]
struct Seen {
    /// The hash of the file's version and of the cache's count of repairs. If it changes, the file
    /// is read again.
    state: Hash,
    modules: u64,
    problem: Option<String>,
}

/// What a scan found.
#[derive(Debug, Default, Serialize)]
pub struct Found {
    #[serde(serialize_with = "crate::text::lossy_path")]
    folder: PathBuf,
    files: u64,
    /// The files that were not read, because they are as they were.
    unchanged: u64,
    bytes_read: u64,
    /// The modules in all files, repeats included.
    shaders: u64,
    /// How many distinct shaders the cache did not have.
    new_shaders: u64,
    /// What could not be searched, and why.
    problems: Vec<String>,
    complete: bool,
}

impl Found {
    /// The findings in words.
    pub fn lines(&self) -> Vec<String> {
        let Self { unchanged, new_shaders, .. } = self;
        let (folder, files) = (self.folder.display(), count(self.files, "file"));
        let mut lines = vec![match self.shaders {
            0 if self.complete && self.problems.is_empty() => format!(
                "{folder} holds no SPIR-V in its {files}. A Direct3D game has none, as its shaders \
                 are translated while it runs; they are learned from a launch or a seed with code"
            ),
            found => {
                let shaders = count(found, "shader");
                format!(
                    "{folder}: {shaders}, {new_shaders} new, in {files} ({unchanged} unchanged and not read)"
                )
            }
        }];
        let shown = self.problems.iter().take(MAX_PROBLEMS_SHOWN);
        lines.extend(shown.map(|problem| format!("  not searched: {problem}")));
        let others = self.problems.len().saturating_sub(MAX_PROBLEMS_SHOWN);
        lines.extend((others > 0).then(|| format!("  and {others} more")));
        lines
    }
}

impl Event for Found {
    fn message(&self) -> Message {
        Message::notes(self.lines())
    }
}

struct Scanner<'a, 'b> {
    batch: &'a mut Batch<'b>,
    progress: Box<dyn Progress>,
    found: Found,
    /// Each file's [`Seen::state`], taken before the file was read.
    states: HashMap<PathBuf, Hash>,
    stop: Option<BatchStop>,
}

impl Tree {
    /// Lists `root`.
    pub fn list(root: &Path) -> Result<Self> {
        let real = root.canonicalize().unwrap_or_else(|_| root.into());
        Ok(Self { root: root.into(), listing: scan::list(&real)? })
    }

    /// Reads the files that have changed, and adds their shaders.
    pub fn scan(self, batch: &mut Batch) -> Result<Found> {
        let (snapshot, Listing { files, unreadable, folder_links }) =
            (batch.snapshot()?, self.listing);
        let problems =
            (unreadable.iter().map(|(path, why)| format!("{}: {why}", path.display())))
                .chain(folder_links.iter().map(|path| {
                    format!("{}: it is a link to a folder; scan that too", path.display())
                }))
                .collect();
        let mut found =
            Found { folder: self.root, files: files.len() as u64, problems, ..Found::default() };
        let (mut changed, mut states) = (Vec::new(), HashMap::new());
        for file in files {
            let state =
                Hash::of_value(&(FileVersion::of(&file.path).ok(), snapshot.revision().repairs));
            match notes::read::<Seen>(&snapshot, &key(&file))?.filter(|seen| seen.state == state) {
                Some(seen) => {
                    found
                        .problems
                        .extend(seen.problem.map(|why| format!("{}: {why}", file.path.display())));
                    (found.unchanged, found.shaders) =
                        (found.unchanged + 1, found.shaders + seen.modules)
                }
                None => {
                    states.insert(file.path.clone(), state);
                    changed.push(file);
                }
            }
        }
        let progress = batch
            .context
            .events
            .begin("scanning", Total::Bytes(changed.iter().map(|file| file.size).sum()));
        let scanner = Mutex::new(Scanner { batch, progress, found, states, stop: None });
        let complete = scan::scan(&changed, &|event| {
            let mut scanner = scanner.lock().unwrap_or_else(PoisonError::into_inner);
            match scanner.take(event) {
                Ok(()) => ControlFlow::Continue(()),
                Err(stop) => ControlFlow::Break(_ = scanner.stop.get_or_insert(stop)),
            }
        });
        let Scanner { mut found, stop, .. } =
            scanner.into_inner().unwrap_or_else(PoisonError::into_inner);
        found.problems.sort();
        stop.map_or(Ok(()), BatchStop::into_result).map(|()| Found { complete, ..found })
    }
}

impl Scanner<'_, '_> {
    fn take(&mut self, event: scan::Event) -> Result<(), BatchStop> {
        match event {
            scan::Event::Read(bytes) => {
                self.found.bytes_read += bytes;
                self.progress.advance(bytes);
                self.progress.tick();
                self.batch.release_lock_if_due()?;
            }
            scan::Event::Shader { code, .. } => {
                let shader = Record::Object(Object { kind: Kind::Shader, bytes: code.into() });
                self.found.new_shaders += u64::from(self.batch.put(&shader)?);
            }
            scan::Event::Finished { file, modules, problem } => {
                self.found.shaders += modules;
                self.found
                    .problems
                    .extend(problem.iter().map(|why| format!("{}: {why}", file.path.display())));
                if !matches!(problem, Some(Problem::Unreadable(_))) {
                    let problem = problem.map(|why| why.to_string());
                    let seen = Seen { state: self.states[&file.path], modules, problem };
                    self.batch.put(&notes::record(key(file), &seen))?;
                }
            }
        }
        Ok(())
    }
}

fn key(file: &File) -> String {
    format!("scan/{}", Hash::of(file.path.as_os_str().as_encoded_bytes()))
}
