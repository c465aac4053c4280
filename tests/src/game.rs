//! A program under the layer alone, with no `vkwarm run` to warm up beside it.

use std::{
    ffi::OsStr,
    fs,
    io::{BufRead, BufReader, Write},
    path::PathBuf,
    process::{Child, ChildStdout, Command, Stdio},
};

use serde_json::Value;
use vkwarm_protocol::launch::{self, Counts, Launch, Settings};

use crate::{Driver, Machine, Ran, Run, built, eventually};

/// A machine on which the layer is installed as an implicit one, and has one cache.
pub struct Game {
    /// The machine.
    pub machine: Machine,
    /// What the layer is told in the next launch.
    pub settings: Settings,
}

/// A launch that is over.
pub struct Launched {
    /// The program's exit status and output.
    pub ran: Ran,
    /// What the layer counted.
    pub counts: Counts,
}

impl Game {
    /// The cache's name in the machine's folder.
    pub const CACHE: &str = "game/cache.vkw";

    /// A game that has never been launched.
    pub fn new(driver: Driver) -> Self {
        let mut machine = Machine::new(driver);
        let manifests = machine.path("share/vulkan/implicit_layer.d");
        fs::create_dir_all(&manifests).unwrap();
        fs::write(manifests.join("vkwarm.json"), Self::manifest()).unwrap();
        machine.set("XDG_DATA_DIRS", format!("{}:/usr/share", machine.path("share").display()));
        let (cache, launch) = (Some(machine.path(Self::CACHE)), Some(machine.path("launch")));
        Self { machine, settings: Settings { cache, launch, ..Settings::default() } }
    }

    /// The manifest of the built layer.
    pub fn manifest() -> String {
        launch::manifest(built(launch::LAYER_LIBRARY).to_str().unwrap(), usize::BITS as u8)
    }

    /// The cache file.
    pub fn cache(&self) -> PathBuf {
        self.machine.path(Self::CACHE)
    }

    /// Any program under the layer. The reports of earlier launches are removed.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let _ = fs::remove_dir_all(self.machine.path("launch"));
        fs::create_dir(self.machine.path("launch")).unwrap();
        let mut command = self.machine.command(program);
        command.envs(self.settings.variables());
        command
    }

    /// The test program under the layer, with `arguments` split at white space.
    pub fn program(&self, arguments: &str) -> Command {
        let mut command = self.command(built("vkwarm-test-program"));
        command.args(arguments.split_whitespace());
        command
    }

    /// Runs the test program, and checks that the layer counted each pipeline that it got, once.
    #[track_caller]
    pub fn launch(&self, arguments: &str) -> Launched {
        self.finish(self.program(arguments).exits(0))
    }

    /// Checks the layer's counts against those of a test program that has ended.
    #[track_caller]
    pub fn finish(&self, ran: Ran) -> Launched {
        let counts = self.counts();
        let summary: Value = serde_json::from_str(ran.stdout.lines().last().unwrap()).unwrap();
        assert_eq!(summary["created"], counts.created, "{counts:#?}");
        assert!(self.reports().devices.values().all(|report| report.finished));
        Launched { ran, counts }
    }

    /// The launch folder as it is now.
    pub fn reports(&self) -> Launch {
        let launch = Launch::read(&self.machine.path("launch")).unwrap();
        assert!(launch.unreadable.is_empty(), "{:?}", launch.unreadable);
        launch
    }

    /// The counts so far, which must add up.
    #[track_caller]
    pub fn counts(&self) -> Counts {
        let counts = self.reports().counts();
        assert_eq!(counts.created, counts.hits + counts.misses + counts.passed_through);
        assert_eq!(counts.misses, counts.miss_reasons.values().sum::<u64>());
        assert_eq!(counts.passed_through, counts.pass_reasons.values().sum::<u64>());
        counts
    }

    /// A `vkwarm` command on the game's cache.
    pub fn vkwarm(&self, arguments: &str) -> Command {
        self.machine.vkwarm(&format!("{arguments} --cache {}", Self::CACHE))
    }

    /// Compiles what was recorded, checks that nothing is left, and says how much that was.
    #[track_caller]
    pub fn precompile(&self) -> u64 {
        let summary = self.vkwarm("precompile").json(0);
        let count = |field: &str| summary[field].as_u64().unwrap();
        assert_eq!(count("compiled") + count("from_store"), count("total"), "{summary:#}");
        count("compiled")
    }

    /// Starts the test program, which then creates pipelines when it is told to.
    pub fn listen(&self) -> Listening<'_> {
        let mut command = self.program("listen");
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        Listening { game: self, child, output, created: 0 }
    }
}

/// The test program, waiting for orders. It is killed when this is dropped.
pub struct Listening<'a> {
    game: &'a Game,
    child: Child,
    output: BufReader<ChildStdout>,
    created: u64,
}

impl Listening<'_> {
    /// Has it create `count` pipelines numbered from `first`, and waits for the layer's report.
    #[track_caller]
    pub fn create(&mut self, first: u32, count: u32) -> Counts {
        writeln!(self.child.stdin.as_ref().unwrap(), "{first} {count}").unwrap();
        assert_ne!(self.output.read_line(&mut String::new()).unwrap(), 0, "the program died");
        self.created += u64::from(count);
        eventually("the report is current", || self.game.counts().created == self.created);
        self.game.counts()
    }

    /// Lets it end, which it must do cleanly.
    #[track_caller]
    pub fn end(mut self) -> Counts {
        assert!(self.child.wait().unwrap().success());
        self.game.counts()
    }
}

impl Drop for Listening<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
