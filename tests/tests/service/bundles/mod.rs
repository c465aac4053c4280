//! `push`, `pull`, `key` and `remote`, on real drivers and over real connections.

mod keys;
mod launches;
mod prebuild;
mod publishing;
mod secrets;
mod transfers;

use std::{
    fs,
    path::PathBuf,
    sync::{Arc, Mutex},
};

use serde_json::Value;
use vkwarm_bench::{Reply, WebServer};
use vkwarm_tests::{Driver, Machine, Run};

use crate::launch::launch;

/// How many pipelines the game has, and how it is started.
const PIPELINES: u64 = 6;
const GAME: &str = "compute 6";

type Script = Box<dyn FnMut(&str) -> Reply + Send>;

/// A machine that has built the app `game`, pushed it to its folder `site`, and serves that.
struct Studio {
    machine: Machine,
    key: String,
    server: WebServer,
    script: Arc<Mutex<Script>>,
}

impl Studio {
    fn new() -> Self {
        let machine = Machine::new(Driver::Radv25);
        let key = generate_key(&machine);
        launch(&machine, "--app game --no-warmup", GAME);
        let script = Arc::new(Mutex::new(Box::new(|_: &str| Reply::File) as Script));
        let shared = Arc::clone(&script);
        let choose = move |request: &str| (shared.lock().unwrap())(request);
        let server = WebServer::start(machine.path("site"), choose).unwrap();
        let studio = Self { machine, key, server, script };
        studio.release();
        studio
    }

    /// Compiles and pushes what the game has recorded.
    fn release(&self) -> Value {
        self.machine.vkwarm("precompile").exits(0);
        self.machine.vkwarm("push site --key secret.key").json(0)
    }

    fn url(&self) -> String {
        format!("http://{}", self.server.address())
    }

    /// Decides how the server answers from now on.
    fn answer(&self, script: impl FnMut(&str) -> Reply + Send + 'static) {
        *self.script.lock().unwrap() = Box::new(script);
    }

    /// An empty home that trusts the studio, and knows its URL.
    fn player(&self, driver: Driver) -> Machine {
        let player = Machine::new(driver);
        player.vkwarm("key trust --app game").arg(&self.key).exits(0);
        player.vkwarm("remote set --app game").arg(self.url()).exits(0);
        player
    }

    /// The files in one of the game's published folders.
    fn files(&self, folder: &str) -> Vec<PathBuf> {
        let list = |path: PathBuf| fs::read_dir(path).unwrap().map(|file| file.unwrap().path());
        list(list(self.machine.path("site")).next().unwrap().join(folder)).collect()
    }
}

/// Writes `secret.key`, and returns its public key.
fn generate_key(machine: &Machine) -> String {
    machine.vkwarm("key generate secret.key").exits(0).stdout.trim().into()
}
