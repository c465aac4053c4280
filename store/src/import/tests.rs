//! Imports that are cut short, and go on in later runs.

use std::{
    collections::BTreeMap,
    fs,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use vkwarm_bench::Options;
use vkwarm_cache_format::{
    Snapshot, Usage,
    seed::{self, Contents, Program},
};
use vkwarm_platform::file::FileVersion;
use vkwarm_recipe::{Hash, foz::Tag};

use super::*;
use crate::{
    TempCache,
    control::Control,
    events::{Event, Progress, Sink, Total},
};

const PIPELINES: u64 = 2500;

/// Interrupts an import when it has read as many pipelines as are `left`.
#[derive(Clone)]
struct Interrupter {
    control: Control,
    left: Arc<AtomicU64>,
}

impl Sink for Interrupter {
    fn send(&self, _: &dyn Event) {}

    fn begin(&self, _: &'static str, _: Total) -> Box<dyn Progress> {
        Box::new(self.clone())
    }
}

impl Progress for Interrupter {
    fn advance(&self, _: u64) {
        if self.left.fetch_sub(1, Ordering::Relaxed) == 1 {
            self.control.interrupt();
        }
    }
    fn skip(&self, _: u64) {}
    fn set_paused(&self, _: bool) {}
    fn tick(&mut self) {}
}

/// Imports at most `most` pipelines of `input`, and returns the broken ones.
fn import(input: &Path, cache: &Cache, most: u64) -> Vec<PipelineProblem> {
    let mut context = Context::silent(None);
    let left = Arc::new(most.into());
    context.events = Arc::new(Interrupter { control: context.control.clone(), left });
    Sources::find(&[input.into()]).unwrap().import(cache, &context).unwrap()
}

fn contents(cache: &Cache) -> (BTreeMap<Hash, Usage>, usize, String) {
    let snapshot = Snapshot::open(&cache.path).unwrap();
    let profiles = format!("{:?}", snapshot.profiles().unwrap());
    (snapshot.usages().map(Result::unwrap).collect(), snapshot.objects().count(), profiles)
}

fn archive(folder: &Path) -> PathBuf {
    let options = Options { family_size: 50, shader_steps: 2, ..Options::compute(PIPELINES) };
    vkwarm_bench::generate_file(&options, &folder.join("a.foz")).unwrap();
    folder.join("a.foz")
}

/// Three runs that are each cut short must give what one whole run gives.
fn assert_resumes(input: &Path, whole: &Cache, broken: &[PipelineProblem]) {
    let cut = TempCache::new().unwrap();
    let checkpoints = || forget_checkpoints(&Snapshot::open(&cut.cache.path).unwrap()).unwrap();
    for _ in 0..2 {
        import(input, &cut.cache, 1100);
        assert!(contents(&cut.cache).0.len() < contents(whole).0.len());
        assert_eq!(checkpoints().len(), 1);
    }
    assert_eq!(import(input, &cut.cache, 1100), broken);
    assert!(contents(&cut.cache) == contents(whole) && checkpoints().is_empty());
}

#[test]
fn an_archive_is_resumed_and_its_broken_pipelines_are_still_reported() {
    let whole = TempCache::new().unwrap();
    let input = archive(whole.folder());
    // An entry begins with 24 hexadecimal digits of its tag, 16 of its hash, and a header of 16 bytes.
    let (mut bytes, tag) = (fs::read(&input).unwrap(), format!("{:024x}", Tag::Compute as u32));
    let first = bytes.windows(tag.len()).position(|it| it == tag.as_bytes()).unwrap();
    bytes[first + 60] ^= 0xff;
    fs::write(&input, bytes).unwrap();
    let broken = import(&input, &whole.cache, u64::MAX);
    assert_eq!(broken.len(), 1);
    assert_resumes(&input, &whole.cache, &broken);
}

#[test]
fn a_seed_is_resumed() {
    let (source, whole) = (TempCache::new().unwrap(), TempCache::new().unwrap());
    import(&archive(source.folder()), &source.cache, u64::MAX);
    let (input, program) =
        (source.folder().join("a.seed"), Program { name: "a".into(), version: None });
    let snapshot = Snapshot::open(&source.cache.path).unwrap();
    seed::export(&snapshot, &program, Contents { code: true, derived: false }, &input).unwrap();
    import(&input, &whole.cache, u64::MAX);
    assert_resumes(&input, &whole.cache, &[]);
}

#[test]
fn a_cut_off_archive_is_read_again_only_once_it_has_grown() {
    let (whole, cut) = (TempCache::new().unwrap(), TempCache::new().unwrap());
    let input = archive(whole.folder());
    import(&input, &whole.cache, u64::MAX);
    let bytes = fs::read(&input).unwrap();
    fs::write(&input, &bytes[..bytes.len() / 2]).unwrap();
    let is_imported = || {
        let (snapshot, version) =
            (Snapshot::open(&cut.cache.path).unwrap(), FileVersion::of(&input));
        bookmark::Bookmarks::of(&snapshot).imported(&input, version.unwrap()).unwrap().is_whole
    };
    import(&input, &cut.cache, u64::MAX);
    assert!(is_imported());
    fs::write(&input, &bytes).unwrap();
    assert!(!is_imported());
    import(&input, &cut.cache, u64::MAX);
    assert!(contents(&cut.cache) == contents(&whole.cache));
}
