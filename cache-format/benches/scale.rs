//! Measures a cache of many pipelines, beside plain reads and copies in the same run.
//!
//! `cargo bench -p vkwarm-cache-format -- SAMPLE PIPELINES`, where `SAMPLE` is a cache that
//! `vkwarm precompile` has filled. Its recipes and results are repeated, each with a few bytes
//! changed, which flatters the dictionary once `PIPELINES` is past their number.

use std::{
    env,
    error::Error,
    fs::{self, File},
    hint::black_box,
    io::{Read, Write},
    os::unix::fs::FileExt,
    path::Path,
    time::Instant,
};

use vkwarm_cache_format::{
    Compiled, Folder, PartWriter, Policy, Record, Snapshot, Usage, Writer, seed,
};
use vkwarm_recipe::{Hash, Kind, Object};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// How many results a part holds when it is merged.
const PART: usize = 20_000;
const LOOKUPS: usize = 50_000;

struct Sample {
    snapshot: Snapshot,
    variant: Hash,
    pipelines: Vec<(Object, Usage, Compiled)>,
}

fn main() -> Result {
    let arguments: Vec<String> = env::args().skip(1).filter(|it| it != "--bench").collect();
    let [sample, count] = &arguments[..] else { return Err("usage: SAMPLE PIPELINES".into()) };
    let (sample, count) = (Sample::read(sample)?, count.parse()?);
    let home = tempfile::tempdir()?;
    let cache = home.path().join("cache");
    seed_size(&sample, &home.path().join("seed"))?;
    import(&sample, &cache, count)?;
    merge(&sample, &cache, count)?;
    serve(&sample, &cache, count)?;
    compact(&cache)?;
    serve(&sample, &cache, count)?;
    let status = fs::read_to_string("/proc/self/status")?;
    println!("{}", status.lines().find(|line| line.starts_with("VmHWM")).unwrap_or_default());
    Ok(())
}

impl Sample {
    fn read(path: &str) -> Result<Self> {
        let snapshot = Snapshot::open(path)?;
        let (variant, _) = snapshot.variants()?.pop_first().ok_or("the sample has no results")?;
        let mut usages = snapshot.usages().collect::<std::result::Result<Vec<_>, _>>()?;
        usages.sort_by_key(|(_, usage)| usage.first_use);
        let mut pipelines = Vec::new();
        for (identity, usage) in usages {
            let mut compiled = Compiled::default();
            if snapshot.result(variant, identity, &mut compiled)? {
                pipelines.push((snapshot.object(identity)?.ok_or("no recipe")?, usage, compiled));
            }
        }
        Ok(Self { snapshot, variant, pipelines })
    }

    /// Pipeline `number`'s recipe, usage and result. The first round is the sample itself.
    fn pipeline(&self, number: usize) -> (Object, &Usage, &Compiled) {
        let (recipe, usage, compiled) = &self.pipelines[number % self.pipelines.len()];
        let bytes = [&recipe.bytes[..], &number.to_le_bytes()].concat();
        (Object { kind: recipe.kind, bytes }, usage, compiled)
    }

    fn result(&self, number: usize) -> Record {
        let (recipe, _, compiled) = self.pipeline(number);
        let mut compiled = compiled.clone();
        for binary in &mut compiled.binaries {
            binary.data.extend((number / self.pipelines.len()).to_le_bytes());
        }
        Record::Result { variant: self.variant, identity: recipe.hash(), compiled }
    }
}

fn seconds<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let start = Instant::now();
    black_box(work()?);
    Ok(start.elapsed().as_secs_f64())
}

/// The time to copy a file through memory and sync the copy. The kernel's own copy may only share
/// blocks.
fn copy_time(path: &Path) -> Result<f64> {
    let mut copy = tempfile::tempfile_in(path.parent().ok_or("no folder")?)?;
    seconds(|| {
        let (mut file, mut buffer) = (File::open(path)?, vec![0; 256 << 10]);
        while let count @ 1.. = file.read(&mut buffer)? {
            copy.write_all(&buffer[..count])?;
        }
        Ok(copy.sync_data()?)
    })
}

fn megabytes(path: &Path) -> Result<f64> {
    Ok(fs::metadata(path)?.len() as f64 / 1e6)
}

fn seed_size(sample: &Sample, path: &Path) -> Result {
    let contents = seed::Contents { code: false, derived: false };
    let summary = seed::export(&sample.snapshot, &Default::default(), contents, path)?.summary;
    println!("seed without code: {} bytes a pipeline", summary.size / summary.pipelines);
    Ok(())
}

/// Puts a recipe, a usage and two small shaders for each pipeline.
fn import(sample: &Sample, cache: &Path, count: usize) -> Result {
    let time = seconds(|| {
        let mut writer = Writer::open(cache)?;
        for known in sample.snapshot.variants()?.into_values() {
            writer.put(&Record::Variant(known))?;
        }
        for number in 0..count {
            for stage in 0..2 {
                let bytes = (number * 2 + stage).to_le_bytes().repeat(16);
                writer.put(&Record::Object(Object { kind: Kind::Shader, bytes }))?;
            }
            let (recipe, usage, _) = sample.pipeline(number);
            writer.put(&Record::Usage { identity: recipe.hash(), usage: usage.clone() })?;
            writer.put(&Record::Object(recipe))?;
        }
        Ok(writer.commit()?)
    })?;
    println!("import: {time:.2} s, {:.1} MB", megabytes(cache)?);
    Ok(())
}

fn merge(sample: &Sample, cache: &Path, count: usize) -> Result {
    let (mut merging, mut copying, mut size) = (0.0, 0.0, 0.0);
    for start in (0..count).step_by(PART) {
        let (mut part, file) = Folder::of(cache).create_worker_part()?;
        part.assign(sample.variant)?;
        let mut writer = PartWriter::from_file(file)?;
        (start..count.min(start + PART)).try_for_each(|it| writer.put(&sample.result(it)))?;
        writer.flush()?;
        drop(writer);
        size += megabytes(part.path())?;
        copying += copy_time(part.path())?;
        merging += seconds(|| Ok(Writer::open(cache)?.merge_all()?))?;
    }
    let stored: u64 = Snapshot::open(cache)?.sizes()?.stamps.values().map(|it| it.bytes).sum();
    let (speed, stored) = (copying / merging, stored as f64 / 1e6);
    println!(
        "merge: {size:.1} MB into {stored:.2} MB, {merging:.3} s, {speed:.2} of a copy's speed"
    );
    Ok(())
}

fn serve(sample: &Sample, cache: &Path, count: usize) -> Result {
    let mut random = fastrand::Rng::with_seed(1);
    let identities: Vec<Hash> =
        (0..LOOKUPS).map(|_| sample.pipeline(random.usize(..count)).0.hash()).collect();
    let each = |work: &mut dyn FnMut(Hash) -> Result<bool>| -> Result<f64> {
        let time =
            seconds(|| identities.iter().try_for_each(|it| work(*it).map(|it| assert!(it))))?;
        Ok(time * 1e6 / LOOKUPS as f64)
    };
    let (snapshot, mut compiled) = (Snapshot::open(cache)?, Compiled::default());
    let open = each(&mut |_| Ok(Snapshot::open(cache).is_ok()))?;
    let refresh = each(&mut |_| Ok(!snapshot.refresh()?))?;
    let lookup = each(&mut |it| Ok(snapshot.has_object(it)?))?;
    let result = each(&mut |it| Ok(snapshot.result(sample.variant, it, &mut compiled)?))?;

    let sizes = sample.pipelines.iter().flat_map(|it| &it.2.binaries).map(|it| it.data.len());
    let mut buffer = vec![0; sizes.sum::<usize>() / sample.pipelines.len()];
    let (file, last) = (File::open(cache)?, fs::metadata(cache)?.len() - buffer.len() as u64);
    let bare = each(&mut |_| Ok(file.read_exact_at(&mut buffer, random.u64(..last)).is_ok()))?;
    println!(
        "µs: open {open:.1}, refresh {refresh:.1}, lookup {lookup:.1}, result {result:.1}, \
         one read of its {} bytes {bare:.1}",
        buffer.len()
    );
    Ok(())
}

fn compact(cache: &Path) -> Result {
    let (before, copying) = (megabytes(cache)?, copy_time(cache)?);
    let time = seconds(|| Ok(Writer::open(cache)?.compact(&Policy::default())?))?;
    let (after, speed) = (megabytes(cache)?, copying / time);
    println!(
        "compact: {before:.1} MB into {after:.1} MB, {time:.3} s, {speed:.2} of a copy's speed"
    );
    Ok(())
}
