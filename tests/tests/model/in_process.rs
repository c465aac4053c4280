//! Commands as calls of the service's own functions, with stand-ins for what needs a driver.

use std::{
    fs, mem,
    sync::{Arc, Mutex},
};

use fastrand::Rng;
use serde_json::{Value, json};
use vkwarm::{
    Result,
    bundles::{DEFAULT_RETRY_POLICY, pull},
    compact, forget, launch, status,
    warm::{self, BackUp, Job, WarmOptions},
};
use vkwarm_cache_format::Folder;
use vkwarm_coordinator::{options::Options, resources::Share};
use vkwarm_store::{
    Cache, CacheSelection, Context, Home, Startup, damaged_parts,
    events::{Discard, Event, Progress, Sink, Total},
    health,
    import::Sources,
    ledger::Ledger,
    lock, quota, repair,
};
use vkwarm_tests::built;

use crate::{
    disk::Disk,
    stand_ins::{self, Layer},
    steps::{Command, End, Launch, Outcome, Product},
    studio::Studio,
};

#[derive(Default)]
struct Messages(Mutex<String>);

impl Sink for Messages {
    fn send(&self, event: &dyn Event) {
        *self.0.lock().unwrap() += &(event.message().lines.join("; ") + "\n");
    }

    fn begin(&self, _: &'static str, _: Total) -> Box<dyn Progress> {
        Box::new(Discard)
    }
}

pub struct InProcess<'a> {
    studio: &'a Studio,
    context: Context,
    messages: Arc<Messages>,
    cache: Cache,
    compile_options: Options,
}

impl<'a> InProcess<'a> {
    pub fn new(studio: &'a Studio, disk: &Disk) -> Self {
        let [data, state, config] = [(); 3].map(|()| disk.home());
        let home = Home::new(vkwarm_protocol::home::Home { data, state, config });
        let (cache, messages) = (home.cache_of("game"), Arc::new(Messages::default()));
        let startup = Arc::new(Startup { executable: built("vkwarm"), ..Startup::default() });
        let mut context =
            Context { startup, events: messages.clone(), ..Context::silent(Some(home)) };
        context.config.disk.keep_free = Some(0);
        let compile_options = Options::new(Default::default(), Share::Half, &context.config);
        Self { studio, context, messages, cache, compile_options }
    }

    fn selection(&self) -> CacheSelection<'_> {
        CacheSelection { app: Some("game"), file: None, context: &self.context }
    }

    fn outcome(&self, end: Result<End>) -> Outcome {
        let mut messages = mem::take(&mut *self.messages.0.lock().unwrap());
        let end = end.unwrap_or_else(|error| {
            messages += &error.to_string();
            End::Failed
        });
        Outcome { end, messages }
    }

    /// [`warm::warm`] with no driver. It repairs, merges and imports if there are `sources`.
    fn warm(&self, sources: Option<Sources>, back_up: BackUp) -> Result<()> {
        let job = Job { sources, ..Job::new(self.cache.clone(), Sources::default()) };
        let compile = self.compile_options.clone();
        let options = WarmOptions { compile, rank: None, back_up, is_build: false };
        warm::warm(vec![job], &[], &options, &self.context).map(drop)
    }

    /// What [`warm::warm`] does for a driver, and after that.
    fn compile(&self, back_up: BackUp) -> Result<()> {
        let Self { studio, cache, context, .. } = self;
        stand_ins::compile(studio, &cache.path, None)?;
        lock::required_writer(&cache.path, context)?.merge_all()?;
        quota::apply_to_cache(cache, context);
        health::record(cache, &Ledger::open(context));
        self.warm(None, back_up)
    }

    fn import(&self, seed: bool) -> Result<()> {
        let sources = if seed {
            self.selection().destination()?;
            Sources::find(&[self.studio.machine.path("game.seed")])?
        } else {
            self.selection().some_existing()?;
            Sources::default()
        };
        self.warm(Some(sources), BackUp::Nothing)
    }

    fn launch(&self, launch: Launch, is_killed: bool, random: &mut Rng) -> Result<End> {
        let Self { studio, cache, context, .. } = self;
        let request = launch::Request {
            finish: false,
            command: vec!["game".into()],
            wait: None,
            no_warmup: !launch.warms_up,
            no_record: false,
            quick_first: false,
            follow: false,
            has_seeds: false,
            target: None,
            targets_file: None,
            app_version: None,
            report_file: None,
            warm_up_arguments: &|_, _| Vec::new(),
        };
        let prepared = launch::prepare(&request, self.selection(), context)?;
        let pipelines = &studio.pipelines[launch.first..launch.end];
        let dies = is_killed || launch.program_dies;
        let handled = if dies { random.usize(..=pipelines.len()) } else { pipelines.len() };
        let (earlier_parts, warm_up_at) =
            (Folder::of(&cache.path).parts()?, random.usize(..=handled));

        let mut layer = Layer::start(studio, &cache.path, prepared.launch_folder(), &pipelines[0]);
        pipelines[..warm_up_at].iter().for_each(|pipeline| layer.create(pipeline));
        context.or_warn(self.warm(Some(Sources::default()), BackUp::Nothing));
        if launch.warms_up {
            context.or_warn(self.compile(BackUp::Everything));
        }
        let parts = Folder::of(&cache.path).parts()?;
        let own = parts.iter().find(|part| !earlier_parts.contains(part) && part.is_live());
        let own = own.map(|part| (part.path(), part.path().metadata().unwrap().len()));
        pipelines[warm_up_at..handled].iter().for_each(|pipeline| layer.create(pipeline));
        pipelines[handled..].iter().for_each(|_| layer.count_attempt());
        if !dies || random.bool() {
            layer.write_report(!dies);
        }
        drop(layer);

        if is_killed {
            match own.filter(|_| random.bool()) {
                Some((path, merged_size)) => stand_ins::cut_short(path, merged_size, random),
                None if random.bool() => stand_ins::kill_during_merge(&cache.path, random)?,
                None => {}
            }
            let folder = prepared.launch_folder().to_owned();
            drop(prepared);
            fs::create_dir(folder).unwrap();
            return Ok(End::Killed);
        }
        Ok(End::Done(json!(launch::record_launch(&request, &prepared, false, Vec::new(), context))))
    }

    /// The steps of `pull_for_driver` that follow the search for the driver.
    fn pull(&self) -> Result<Value> {
        let Self { studio, context, .. } = self;
        let (cache, site) = (self.selection().destination()?, studio.machine.path("site"));
        let (url, keys) = (Some(site.as_os_str()), [studio.public_key.clone().into()]);
        let request = pull::Request::explicit(
            "game",
            url,
            &keys,
            DEFAULT_RETRY_POLICY,
            false,
            context.home()?,
        )?;
        repair::before_writing(&cache, &Ledger::open(context), context);
        let pulled = pull::pull(&cache, studio.stamp.clone(), &request, context)?;
        damaged_parts::report(&cache, context);
        Ok(json!(pulled))
    }

    fn forget(&self, before_version: Option<String>) -> Result<Value> {
        let cutoff = forget::cutoff::Cutoff {
            not_seen_since: None,
            before_version,
            before_engine_version: None,
        };
        let request = forget::Request { cutoff, all_apps: false, dry_run: false };
        Ok(json!(forget::forget(&request, self.selection(), &self.context)?))
    }

    fn finish(&self, command: Command, random: &mut Rng) -> Result<End> {
        let context = &self.context;
        Ok(End::Done(match command {
            Command::Launch(launch) => return self.launch(launch, false, random),
            Command::Precompile { seed, .. } => {
                self.import(seed).and_then(|()| self.compile(BackUp::SmallApps))?;
                damaged_parts::report(&self.cache, context);
                Value::Null
            }
            Command::DaemonTurn => {
                repair::before_reading(&self.cache, context);
                self.import(false).and_then(|()| self.compile(BackUp::Everything))?;
                Value::Null
            }
            Command::Pull => self.pull()?,
            Command::Compact => {
                let request = compact::Request { max_size: None, keep_only: None, dry_run: false };
                json!(compact::compact(&request, self.selection(), context)?)
            }
            Command::ForgetOld => self.forget(Some("2".into()))?,
            Command::ForgetApp => self.forget(None)?,
            Command::Status => json!(status::status(self.selection().existing()?, context)?),
        }))
    }

    fn leave_unfinished(&self, command: Command, random: &mut Rng) -> Result<End> {
        let (path, backup) = (&self.cache.path, self.cache.backup_path());
        match command {
            Command::Launch(launch) => return self.launch(launch, true, random),
            Command::Precompile { .. } | Command::DaemonTurn => {
                self.import(matches!(command, Command::Precompile { seed: true, .. }))?;
                let dies_in_merge = random.bool();
                stand_ins::compile(self.studio, path, (!dies_in_merge).then_some(&mut *random))?;
                if dies_in_merge {
                    stand_ins::kill_during_merge(path, random)?;
                }
            }
            // The cache is rewritten, and the backup is still the old one.
            Command::ForgetOld => {
                let old = backup.with_extension("old");
                let is_kept = fs::hard_link(&backup, &old).is_ok();
                let forgotten = self.forget(Some("2".into()));
                if is_kept {
                    fs::rename(&old, &backup).unwrap();
                    let _ = fs::remove_file(old);
                }
                forgotten?;
            }
            Command::ForgetApp => {
                let _ = fs::remove_file(backup);
                if random.bool() {
                    let _ = fs::remove_file(path);
                }
            }
            Command::Pull | Command::Compact | Command::Status => {
                self.selection().existing()?;
                stand_ins::kill_during_merge(path, random)?;
            }
        }
        stand_ins::leave_temporary_file(path, random);
        Ok(End::Killed)
    }
}

impl Product for InProcess<'_> {
    fn run(&self, command: Command, random: &mut Rng) -> Outcome {
        self.outcome(self.finish(command, random))
    }

    fn kill(&self, command: Command, random: &mut Rng) -> Outcome {
        let end = self.leave_unfinished(command, random);
        Outcome { end: End::Killed, ..self.outcome(end) }
    }

    /// The stand-in for the layer would only repeat the model's own look at the results.
    fn last_launches(&self) -> Vec<Command> {
        Vec::new()
    }
}
