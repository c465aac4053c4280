//! Backup, repair, rebuilding and sweeping, on real files and with no process.

use std::{
    fs::{self, File},
    ops::Range,
    sync::{Arc, Mutex},
    time::SystemTime,
};

use vkwarm_cache_format::{Folder, Policy, Record, Snapshot, Source, Usage, Writer, seed::Seed};
use vkwarm_recipe::{Kind, Object};

use crate::{
    Cache, CacheSelection, Context, Home, backup, damaged_parts,
    events::{Discard, Event, Progress, Sink, Total},
    health,
    ledger::Ledger,
    leftovers, quota, repair,
};

#[derive(Default)]
struct Messages(Mutex<String>);

impl Sink for Messages {
    fn send(&self, event: &dyn Event) {
        self.0.lock().unwrap().push_str(&event.message().lines.concat());
    }

    fn begin(&self, _: &'static str, _: Total) -> Box<dyn Progress> {
        Box::new(Discard)
    }
}

/// A shader, and a pipeline that uses it.
fn objects(number: u8) -> [Object; 2] {
    let shader = Object { kind: Kind::Shader, bytes: vec![number; 40] };
    let head = [1, Kind::Compute as u8, 0, 0, 1, Kind::Shader as u8];
    let bytes = [&head[..], &shader.hash().0, &[0; 4]].concat();
    [shader, Object { kind: Kind::Compute, bytes }]
}

fn records(numbers: Range<u8>) -> impl Iterator<Item = Record> {
    numbers.map(objects).flat_map(|[shader, pipeline]| {
        let (profiles, generations, foz_names) = Default::default();
        let (kind, source) = (Kind::Compute, Source::Recorded);
        let usage = Usage {
            kind,
            source,
            profiles,
            generations,
            uses: 1,
            first_use: 0,
            last_use: 9,
            foz_names,
            name: None,
        };
        let usage = Record::Usage { identity: pipeline.hash(), usage };
        [Record::Object(shader), Record::Object(pipeline), usage]
    })
}

/// An app with three pipelines and a backup of them.
struct App {
    cache: Cache,
    context: Context,
    ledger: Ledger,
    messages: Arc<Messages>,
    folder: tempfile::TempDir,
}

impl App {
    fn new() -> Self {
        let (folder, messages) = (tempfile::tempdir().unwrap(), Arc::new(Messages::default()));
        let home = Home::under(folder.path());
        let cache = home.cache_of("game");
        let context = Context { events: messages.clone(), ..Context::silent(Some(home)) };
        let app = Self { cache, ledger: Ledger::open(&context), context, messages, folder };
        app.record(0..3);
        app.back_up();
        app
    }

    fn record(&self, numbers: Range<u8>) {
        let mut writer = Writer::open(&self.cache.path).unwrap();
        for record in records(numbers) {
            writer.put(&record).unwrap();
        }
        writer.commit().unwrap();
    }

    fn back_up(&self) {
        backup::update(&self.cache, u64::MAX, &self.ledger, &self.context).unwrap();
    }

    /// The pipelines and the shaders in the backup.
    fn backed_up(&self) -> [u64; 2] {
        let summary = Seed::open(self.cache.backup_path()).unwrap().summary().unwrap();
        [summary.pipelines, summary.shaders]
    }

    /// Whether the cache has an intact copy of all the records of these pipelines.
    fn has(&self, numbers: Range<u8>) -> bool {
        let snapshot = Snapshot::open(&self.cache.path).unwrap();
        records(numbers).all(|record| match record {
            Record::Object(object) => matches!(snapshot.object(object.hash()), Ok(Some(_))),
            Record::Usage { identity, .. } => matches!(snapshot.usage(identity), Ok(Some(_))),
            _ => unreachable!(),
        })
    }

    fn take_messages(&self) -> String {
        std::mem::take(&mut self.messages.0.lock().unwrap())
    }

    /// The cache's bytes with one flipped, at intervals through its records, and cut short there.
    fn damaged_copies(&self) -> Vec<Vec<u8>> {
        let whole = fs::read(&self.cache.path).unwrap();
        let damage = |at: usize| {
            let mut flipped = whole.clone();
            flipped[at] ^= 0xff;
            [flipped, whole[..at].to_vec()]
        };
        (8192..whole.len()).step_by(97).flat_map(damage).collect()
    }
}

#[test]
fn a_backup_written_from_a_damaged_cache_holds_no_less() {
    let app = App::new();
    let first = fs::read(app.cache.backup_path()).unwrap();
    for (case, damaged) in app.damaged_copies().into_iter().enumerate() {
        fs::write(&app.cache.path, damaged).unwrap();
        fs::write(app.cache.backup_path(), &first).unwrap();
        app.record(3..4);
        app.back_up();
        assert_eq!(app.backed_up(), [4, 4], "in case {case}");
        assert!(app.has(0..4), "in case {case}");
    }
}

#[test]
fn any_damage_is_repaired_and_reported_before_writing() {
    let app = App::new();
    for (case, damaged) in app.damaged_copies().into_iter().enumerate() {
        fs::write(&app.cache.path, damaged).unwrap();
        assert!(repair::before_writing(&app.cache, &app.ledger, &app.context));
        assert!(app.has(0..3) && app.take_messages().contains("was damaged"), "in case {case}");
        assert!(Snapshot::open(&app.cache.path).unwrap().is_intact().unwrap(), "in case {case}");
    }
}

#[test]
fn a_repair_that_failed_is_tried_again() {
    let app = App::new();
    fs::write(&app.cache.path, &app.damaged_copies()[6]).unwrap();
    let lock = Folder::of(&app.cache.path).lock_path();
    fs::remove_file(&lock).and_then(|()| fs::create_dir(&lock)).unwrap();
    assert!(!repair::before_writing(&app.cache, &app.ledger, &app.context));
    health::record(&app.cache, &app.ledger);
    fs::remove_dir(lock).unwrap();
    assert!(repair::before_writing(&app.cache, &app.ledger, &app.context));
    assert!(Snapshot::open(&app.cache.path).unwrap().is_intact().unwrap());
}

#[test]
fn mending_leaves_no_damage_to_be_reported_again() {
    let app = App::new();
    fs::write(&app.cache.path, &app.damaged_copies()[6]).unwrap();
    repair::mend(&app.cache, &mut Writer::open(&app.cache.path).unwrap(), &app.context).unwrap();
    assert!(app.has(0..3) && app.take_messages().contains("was damaged"));
    assert!(Snapshot::open(&app.cache.path).unwrap().is_intact().unwrap());
}

#[test]
fn a_backup_is_written_again_only_if_it_or_the_recordings_have_changed() {
    let app = App::new();
    let version = || vkwarm_platform::file::FileVersion::of(&app.cache.backup_path()).unwrap();
    let before = version();
    app.back_up();
    assert_eq!(version(), before);
    fs::write(app.cache.backup_path(), "damaged").unwrap();
    app.back_up();
    assert!(app.backed_up() == [3, 3] && app.take_messages().contains("written again"));
}

#[test]
fn forgetting_leaves_a_backup_of_the_rest() {
    let app = App::new();
    let mut writer = Writer::open(&app.cache.path).unwrap();
    writer.compact(&Policy { forget: [objects(0)[1].hash()].into(), ..Policy::default() }).unwrap();
    backup::replace_after_forgetting(&app.cache, &mut writer).unwrap();
    drop(writer);
    app.record(3..4);
    app.back_up();
    assert!(app.backed_up()[0] == 3 && app.has(1..4) && !app.has(0..1));
}

#[test]
fn only_an_apps_own_unusable_cache_is_rebuilt() {
    let app = App::new();
    let select = |file| CacheSelection { app: None, file, context: &app.context }.existing();
    for bytes in [Some(&[0; 9000][..]), Some(b"vkw"), Some(b""), None] {
        let path = &app.cache.path;
        bytes.map_or_else(|| fs::remove_file(path), |bytes| fs::write(path, bytes)).unwrap();
        assert_eq!(select(None).unwrap().len(), 1);
        assert!(app.has(0..3) && app.take_messages().contains("restored"), "{bytes:?}");
    }
    assert_eq!(fs::read(leftovers::set_aside_path(&app.cache, "cache")).unwrap(), b"vkw");

    let others = ["cache.vkw", "apps/../cache.vkw", "apps/game/notes"];
    for path in &others.map(|name| app.folder.path().join(name)) {
        fs::write(path, [0; 9000]).unwrap();
        let selection = CacheSelection { app: None, file: Some(path), context: &app.context };
        assert!(selection.existing().is_err() && selection.destination().is_err());
        assert_eq!(fs::read(path).unwrap(), [0; 9000]);
    }
}

#[test]
fn damage_in_a_part_is_reported_once_whoever_merged_it() {
    let app = App::new();
    let folder = Folder::of(&app.cache.path);
    let mut part = folder.create_layer_part().unwrap();
    records(3..5).for_each(|record| part.put(&record).unwrap());
    part.flush().unwrap();
    drop(part);
    let path = folder.parts().unwrap()[0].path().to_owned();
    let mut bytes = fs::read(&path).unwrap();
    for at in [70, bytes.len() - 1] {
        bytes[at] ^= 1;
    }
    fs::write(path, bytes).unwrap();
    Writer::open(&app.cache.path).unwrap().merge_all().unwrap();
    assert_eq!([(); 2].map(|()| damaged_parts::report(&app.cache, &app.context)), [2, 0]);
    assert!(app.take_messages().contains("at least 2 records"));
}

#[test]
fn a_sweep_removes_what_no_process_holds_and_the_quota_takes_the_rest() {
    let mut app = App::new();
    let own = app.cache.path.with_file_name("");
    let create = |name: &str| {
        let path = own.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, [0; 1000]).unwrap();
        path
    };
    let inside = |name: &str| create(&format!("cache.vkw.d/{name}"));
    let abandoned = ["staged", "manifest-7", "launches/a/log", "workers/a/worker-1/x", "pull/old"];
    let mut abandoned = Vec::from(abandoned.map(inside));
    File::open(&abandoned[4]).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    abandoned.extend([".tmpAbC123", ".tmp-vkwarm-a/seed"].map(create));
    let recent = ["pull/new", "cache.damaged"].map(inside);
    let kept = ["launches/b/log", "workers/b/worker-1/x", "pull.lock", "../notes"].map(inside);
    let _locks = ["launches/b", "workers/b"].map(|name| {
        vkwarm_platform::temporary::lock_if_free(&own.join("cache.vkw.d").join(name)).unwrap()
    });

    assert_eq!(leftovers::sweep(&app.cache), 2000);
    assert_eq!(abandoned.iter().find(|path| path.exists()), None);
    for (room, is_kept) in [(2000, true), (1999, false)] {
        app.context.config.disk.total_quota = app.cache.size() + room;
        quota::apply_to_all_apps(&app.context);
        assert_eq!(recent.each_ref().map(|path| path.exists()), [is_kept; 2]);
    }
    assert!(kept.iter().all(|path| path.exists()));
}
