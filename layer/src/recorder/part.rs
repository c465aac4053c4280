//! Writing one session's part file.
//!
//! A pipeline is written after all that it refers to. Only shader code that the cache has is left
//! out. If the cache is then lost, the pipeline waits for the next launch to supply that code.

use std::{
    collections::HashMap,
    mem,
    sync::Arc,
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use vkwarm_cache_format::{
    Error, Folder, Generation, KnownProfile, Outcome, PartWriter, Record, Served, ShaderUse,
    Source, Usage, Variant,
};
use vkwarm_protocol::launch::{
    self, Counts, DeviceReport,
    notes::{DeviceNote, KeyMismatches, MAX_KEY_SAMPLES, SeenDevice},
};
use vkwarm_recipe::{Hash, Kind, Object, Profile, Reference};

use super::{object_store::ObjectStore, unwritten::Unwritten};
use crate::{
    report::{Creation, CreationStatus, counting},
    seen_set::SeenSet,
    session::Session,
};

/// Use counts are summed in memory for at most this many pipelines, and then written.
const MAX_PENDING_USAGES: usize = 1024;
/// After this long with no new record, the part file is synced, so that it outlives a power cut.
const SYNC_DELAY: Duration = Duration::from_secs(2);

/// Success, or the reason to report for something that was not recorded.
type WriteResult = Result<(), String>;

/// An open part file, and what has been written to it.
struct Part {
    writer: PartWriter,
    /// Whether the file has the profile, the generation and the note of the device.
    has_device_records: bool,
    objects: SeenSet,
    shader_uses: SeenSet,
    /// When the last record was added, if the disk may not have it yet.
    unsynced: Option<Instant>,
    unwritten: Unwritten,
}

impl Part {
    fn put(&mut self, record: &Record) -> WriteResult {
        self.unsynced = Some(Instant::now());
        self.writer.put(record).map_err(error_text)
    }

    /// Writes the buffered records. It syncs only after a quiet time, because waiting for the disk
    /// in the middle of a burst would let the queue overflow.
    fn flush(&mut self, may_wait: bool) -> vkwarm_cache_format::Result<()> {
        match self.unsynced.take_if(|last| may_wait && last.elapsed() >= SYNC_DELAY) {
            Some(_) => self.writer.sync(),
            None => self.writer.flush(),
        }
    }
}

/// What a flush has to add to the report.
pub struct Flushed {
    /// What was counted since the last flush.
    pub counts: Counts,
    /// Why the flush failed, and how many recordings wait for the next.
    pub unwritten: Option<(String, u64)>,
}

pub struct PartRecorder {
    session: Arc<Session>,
    /// Whether the session has a cache, and recording is on.
    records: bool,
    variant: (Hash, Variant),
    profile: (Hash, Profile),
    generation: (Hash, Generation),
    /// The part file. It is created with the first record, so that a device which only probes the
    /// GPU leaves no file.
    part: Option<Part>,
    /// The usage records that are not yet written, by the pipeline's identity.
    pending: HashMap<Hash, Usage>,
    /// How many pipelines the session has recorded a use of.
    order: u64,
    counts: Counts,
    /// The hits that the part does not tell of yet.
    served: Option<Served>,
    /// The first pipelines whose results had other keys than the device gave.
    key_samples: Vec<(Hash, Vec<u8>)>,
}

impl PartRecorder {
    pub fn new(report: &DeviceReport, session: Arc<Session>, records: bool) -> Self {
        Self {
            records: records && session.cache.is_some(),
            session,
            variant: (report.variant.id(), report.variant.clone()),
            profile: (report.profile.id(), report.profile.clone()),
            generation: (report.generation.id(), report.generation.clone()),
            part: None,
            pending: HashMap::new(),
            order: 0,
            counts: Counts::default(),
            served: None,
            key_samples: Vec::new(),
        }
    }

    /// Takes an object that the program created. A shader is written at once. Any other object
    /// waits in `store` until a pipeline needs it, and is written now only if the store cannot keep
    /// it.
    pub fn object(&mut self, hash: Hash, object: Object, store: &mut ObjectStore) {
        let is_kept = store.keep(hash, &object.bytes, &self.session);
        if object.kind == Kind::Shader {
            self.attempt(|it| it.write(hash, object, store).and_then(|()| it.shader_use(hash)));
        } else if !is_kept {
            self.attempt(|it| it.write(hash, object, store));
        }
    }

    pub fn stored_shader(&mut self, hash: Hash, store: &mut ObjectStore) {
        self.attempt(|it| it.require(Reference { kind: Kind::Shader, hash }, store));
    }

    pub fn identifier(&mut self, algorithm: Hash, identifier: Vec<u8>, shader: Hash) {
        self.attempt(|it| it.put(&Record::Identifier { algorithm, identifier, shader }));
    }

    pub fn pipeline(
        &mut self,
        identity: Hash,
        creation: &Creation,
        bytes: Vec<u8>,
        store: &mut ObjectStore,
    ) {
        if creation.is_library {
            store.keep(identity, &bytes, &self.session);
        }
        self.attempt(|it| {
            let is_new = !it.part()?.objects.contains(identity) && !it.is_stored(identity);
            it.write(identity, Object { kind: creation.kind, bytes }, store)?;
            let is_use = !matches!(
                creation.status,
                CreationStatus::CompileRequired | CreationStatus::HandedOver
            );
            it.usage(identity, creation.kind).uses += u64::from(is_use);
            it.order += 1;
            // A new pipeline is recorded only once it has a usage, so that follows it at once.
            if is_new && let Some(usage) = it.pending.remove(&identity) {
                it.put(&Record::Usage { identity, usage })?;
                let part = it.part()?;
                part.unwritten.push(identity, part.writer.end());
            }
            if it.pending.len() >= MAX_PENDING_USAGES { it.write_usages() } else { Ok(()) }
        });
    }

    /// Notes a hit, so that its result and its stamp count as used. This happens even with
    /// recording off.
    pub fn served(&mut self, identity: Hash) {
        let variant = self.variant.0;
        let served = self.served.get_or_insert(Served { variant, time: 0, pipelines: Vec::new() });
        served.pipelines.extend((!self.records).then_some(identity));
        if served.pipelines.len() >= MAX_PENDING_USAGES {
            self.write_served();
        }
    }

    /// A failure is not counted, because no recording is lost by it.
    fn write_served(&mut self) {
        if let Some(served) = self.served.take() {
            let _ = self.part().and_then(|it| it.put(&Served { time: now(), ..served }.record()));
        }
    }

    /// Gives a debug name to a pipeline that was recorded.
    pub fn name(&mut self, identity: Hash, kind: Kind, name: &str) {
        if self.part.as_ref().is_some_and(|part| part.objects.contains(identity)) {
            self.usage(identity, kind).name = Some(name.into());
        }
    }

    /// Marks a result as withdrawn, so that the next precompile replaces it. This happens even with
    /// recording off.
    pub fn withdraw(&mut self, identity: Hash) {
        let (variant, outcome) = (self.variant.0, Outcome::Withdrawn);
        self.put_or_count(&Record::Outcome { variant, identity, outcome });
    }

    /// Notes a pipeline key that differs from its result's, so that the next precompile checks the
    /// keys of all this variant's results.
    pub fn key_mismatch(&mut self, identity: Hash, key: &[u8]) {
        let is_new = self.key_samples.iter().all(|(known, _)| *known != identity);
        if is_new && self.key_samples.len() < MAX_KEY_SAMPLES {
            self.key_samples.push((identity, key.into()));
            let note = KeyMismatches { variant: self.variant.0, samples: self.key_samples.clone() };
            self.put_or_count(&note.record(self.profile.0, &self.variant.1.seen));
        }
    }

    fn put_or_count(&mut self, record: &Record) {
        if let Err(reason) = self.part().and_then(|part| part.put(record)) {
            counting::add(&mut self.counts.drops, &reason, 1);
        }
    }

    /// Writes all pending records. A pipeline counts as recorded once the file holds it. `may_wait`
    /// allows a sync to disk.
    pub fn flush(&mut self, may_wait: bool) -> Flushed {
        self.attempt(Self::write_usages);
        self.write_served();
        let (mut learned, mut unwritten) = (Vec::new(), None);
        if let Some(part) = &mut self.part {
            let failure = part.flush(may_wait).err();
            let size = match failure {
                Some(_) => part.writer.written_size().unwrap_or(0),
                None => part.writer.end(),
            };
            learned = part.unwritten.take_written(size);
            // With no new pipeline waiting, the records that do wait count as one.
            let count = part.unwritten.count().max(1);
            unwritten = failure.filter(|_| self.records).map(|error| (error_text(error), count));
            // Someone deleted the folder, so what comes next needs a new part.
            if part.writer.is_deleted() {
                self.part = None;
            }
        }
        self.counts.recorded += learned.len() as u64;
        if let Some(folder) = self.session.launch.as_ref().filter(|_| !learned.is_empty()) {
            // After a failure the list is shorter than the report's count, which its reader notices.
            let _ = launch::list_learned(folder, &learned);
        }
        Flushed { counts: mem::take(&mut self.counts), unwritten }
    }

    /// Runs `record` if this session records, and counts its failure as a drop.
    fn attempt(&mut self, record: impl FnOnce(&mut Self) -> WriteResult) {
        if self.records
            && let Err(reason) = record(self)
        {
            counting::add(&mut self.counts.drops, &reason, 1);
        }
    }

    fn part(&mut self) -> Result<&mut Part, String> {
        match &mut self.part {
            Some(part) => Ok(part),
            none => {
                let cache = self.session.cache.as_ref().ok_or("there is no cache")?;
                let writer = Folder::of(cache.path()).create_layer_part().map_err(error_text)?;
                let (objects, shader_uses) = Default::default();
                Ok(none.insert(Part {
                    writer,
                    has_device_records: false,
                    objects,
                    shader_uses,
                    unsynced: None,
                    unwritten: Unwritten::default(),
                }))
            }
        }
    }

    fn put(&mut self, record: &Record) -> WriteResult {
        if !self.part()?.has_device_records {
            let profile = KnownProfile { profile: self.profile.1.clone(), last_use: now() };
            let (variant, generation) = (&self.variant.1, self.generation.1.clone());
            let seen =
                SeenDevice { variant: variant.clone() }.record(self.profile.0, &variant.seen);
            for record in [Record::Profile(profile), Record::Generation(generation), seen] {
                self.part()?.put(&record)?;
            }
            self.part()?.has_device_records = true;
        }
        self.part()?.put(record)
    }

    /// Writes an object, after all that it refers to.
    fn write(&mut self, hash: Hash, object: Object, store: &mut ObjectStore) -> WriteResult {
        if !self.part()?.objects.contains(hash) {
            for reference in object.references().map_err(|error| error.to_string())? {
                self.require(reference, store)?;
            }
            self.put(&Record::Object(object))?;
            self.part()?.objects.insert(hash);
        }
        Ok(())
    }

    /// Makes sure that the cache has the object once the part file is merged.
    fn require(&mut self, reference: Reference, store: &mut ObjectStore) -> WriteResult {
        let (hash, is_shader) = (reference.hash, reference.kind == Kind::Shader);
        if !(self.part()?.objects.contains(hash) || is_shader && self.is_stored(hash)) {
            let object = store.find(reference, &self.session);
            self.write(hash, object.ok_or("something that it needs was dropped")?, store)?;
        }
        if is_shader { self.shader_use(hash) } else { Ok(()) }
    }

    fn is_stored(&self, hash: Hash) -> bool {
        self.session.snapshot().is_some_and(|cache| cache.has_object(hash).unwrap_or(false))
    }

    fn shader_use(&mut self, shader: Hash) -> WriteResult {
        if !self.part()?.shader_uses.contains(shader) {
            let usage = ShaderUse { generations: [self.generation.0].into(), last_use: now() };
            self.put(&Record::ShaderUse { shader, usage })?;
            self.part()?.shader_uses.insert(shader);
        }
        Ok(())
    }

    fn usage(&mut self, identity: Hash, kind: Kind) -> &mut Usage {
        self.pending.entry(identity).or_insert_with(|| Usage {
            kind,
            source: Source::Recorded,
            profiles: [self.profile.0].into(),
            generations: [self.generation.0].into(),
            uses: 0,
            first_use: self.order,
            last_use: now(),
            foz_names: Default::default(),
            name: None,
        })
    }

    fn write_usages(&mut self) -> WriteResult {
        let mut pending = mem::take(&mut self.pending).into_iter();
        pending.try_for_each(|(identity, usage)| self.put(&Record::Usage { identity, usage }))
    }
}

/// The reason for a drop. It leaves out the part's random name, so that equal causes add up.
fn error_text(error: Error) -> String {
    match error {
        Error::Io { cause, .. } => format!("the cache's folder cannot be written: {cause}"),
        other => other.to_string(),
    }
}

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs())
}
