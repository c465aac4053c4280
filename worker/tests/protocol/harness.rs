//! Stands in for the coordinator: it starts workers, and sends them only what a test asks for.

use std::{
    fs::{self, File},
    os::{fd::OwnedFd, unix::net::UnixStream},
    path::PathBuf,
    process::{Child, ExitStatus},
    time::Duration,
};

use vkwarm_cache_format::{Folder, KnownVariant, Part, Record, Snapshot, Writer};
use vkwarm_fault_driver::{Fault, Installed};
use vkwarm_protocol::{
    frame::{self, FrameError},
    worker::{Done, Finding, FromWorker, Priority, Ready, Refusal, Start, Task, ToWorker, VERSION},
};
use vkwarm_recipe::{Hash, Kind, Known, Object, Profile, Reference, schema, tree::*};
use vkwarm_tests::{Driver, Machine, eventually, project_file};

/// A machine, a cache, and how workers are to start.
pub struct Fixture {
    pub machine: Machine,
    pub start: Start,
    pub worker: PathBuf,
    _faults: Option<Installed>,
}

/// A compute shader with one specialization constant and one storage buffer.
pub fn shader() -> Vec<u8> {
    fs::read(project_file("tests/program/shaders/light.comp.spv")).unwrap()
}

impl Fixture {
    pub fn new(driver: Driver) -> Self {
        let start = Start {
            task: Task::Compile,
            device: None,
            backend: None,
            profile: Profile::default(),
            threads: 1,
            priority: Priority::Normal,
            strict: false,
            require_sandbox: true,
            writable: Vec::new(),
        };
        let worker = env!("CARGO_BIN_EXE_vkwarm-worker").into();
        let fixture = Self { machine: Machine::new(driver), start, worker, _faults: None };
        fixture.put([]);
        fixture
    }

    /// RADV 25 behind the fault driver.
    pub fn with_faults(faults: &[Fault]) -> Self {
        let mut fixture = Self::new(Driver::Radv25);
        let folder = fixture.machine.path("faults");
        let driver = vkwarm_fault_driver::install(&folder, "libvulkan_radeon.so", faults).unwrap();
        driver.variables().for_each(|(name, value)| fixture.machine.set(name, value));
        Self { _faults: Some(driver), ..fixture }
    }

    fn cache(&self) -> PathBuf {
        self.machine.path("cache.vkw")
    }

    pub fn put(&self, records: impl IntoIterator<Item = Record>) {
        let mut writer = Writer::open(self.cache()).unwrap();
        for record in records {
            writer.put(&record).unwrap();
        }
        writer.commit().unwrap();
    }

    /// The cache, with every part merged.
    pub fn merged(&self) -> Snapshot {
        let mut writer = Writer::open(self.cache()).unwrap();
        writer.merge_all().unwrap();
        writer.snapshot().unwrap()
    }

    /// Adds a pipeline of the usual shader.
    pub fn add(&self, constant: u32) -> Hash {
        self.add_with_code(shader(), constant)
    }

    pub fn add_with_code(&self, code: Vec<u8>, constant: u32) -> Hash {
        let identity = self.add_recipe(Hash::of(&code), constant);
        self.put([Record::Object(Object { kind: Kind::Shader, bytes: code })]);
        identity
    }

    /// Adds a pipeline, but not its shader.
    pub fn add_recipe(&self, shader: Hash, constant: u32) -> Hash {
        const COMPUTE_STAGE: u64 = 0x20;
        const STORAGE_BUFFER: u64 = 7;
        let mut known = vec![Known::shader(shader)];
        let mut keep = |tree: Node| {
            let find = |it: Reference| known.iter().find(|known| known.hash == it.hash).copied();
            let (object, new) = Canonicaliser::default().run(&tree, find).unwrap();
            self.put([Record::Object(object)]);
            known.push(new);
            new.reference()
        };
        let binding = Node::new(&schema::DESCRIPTOR_SET_LAYOUT_BINDING)
            .with("descriptorType", STORAGE_BUFFER)
            .with("descriptorCount", 1_u64)
            .with("stageFlags", COMPUTE_STAGE);
        let set = keep(
            Node::new(&schema::DESCRIPTOR_SET_LAYOUT_CREATE_INFO).with("pBindings", vec![binding]),
        );
        let layout =
            keep(Node::new(&schema::PIPELINE_LAYOUT_CREATE_INFO).with("pSetLayouts", vec![set]));
        let constants = Node::new(&schema::SPECIALIZATION_INFO)
            .with(
                "pMapEntries",
                vec![Node::new(&schema::SPECIALIZATION_MAP_ENTRY).with("size", 4_u64)],
            )
            .with("pData", Value::Bytes(constant.to_le_bytes().into()));
        let stage = Node::new(&schema::PIPELINE_SHADER_STAGE_CREATE_INFO)
            .with("stage", COMPUTE_STAGE)
            .with("module", Reference { kind: Kind::Shader, hash: shader })
            .with("pName", Value::Bytes(b"main".into()))
            .with("pSpecializationInfo", constants);
        keep(
            Node::new(&schema::COMPUTE_PIPELINE_CREATE_INFO)
                .with("stage", stage)
                .with("layout", layout),
        )
        .hash
    }

    /// Starts a worker, and does not wait for its device.
    pub fn launch(&self, task: Task) -> Worker {
        let (part, _) = Folder::of(self.cache()).create_worker_part().unwrap();
        let (socket, theirs) = UnixStream::pair().unwrap();
        socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let log = self.machine.path("output");
        let output = File::create(&log).unwrap();
        let mut command = self.machine.command("sh");
        command.args(["-c", r#"exec "$0" 3<"$1" 4<>"$2""#]).arg(&self.worker);
        command.args([&self.cache(), part.path()]).stdin(OwnedFd::from(theirs));
        let child = command.stdout(output.try_clone().unwrap()).stderr(output).spawn().unwrap();
        let worker = Worker { child, socket, part, log };
        assert_eq!(worker.receive(), Some(FromWorker::Hello(VERSION)));
        worker.send(ToWorker::Start(Box::new(Start { task, ..self.start.clone() })));
        worker
    }

    /// Starts a worker, and waits for its device.
    pub fn ready(&self, task: Task) -> (Worker, Ready) {
        let mut worker = self.launch(task);
        let ready = match worker.receive() {
            Some(FromWorker::Ready(ready)) => *ready,
            other => panic!("{other:?}\n{}", worker.output()),
        };
        let (variant, stamp) = (ready.variant.clone(), ready.stamp.id());
        self.put([Record::Variant(KnownVariant { variant, stamp })]);
        worker.part.assign(ready.variant.id()).unwrap();
        (worker, ready)
    }

    pub fn probe(&self) -> Ready {
        let (worker, ready) = self.ready(Task::Probe);
        worker.finish();
        ready
    }

    pub fn refusal(&self) -> Refusal {
        match self.launch(Task::Probe).receive() {
            Some(FromWorker::Refused(refusal)) => refusal,
            other => panic!("{other:?}"),
        }
    }

    /// Has a fresh worker do `items` one by one, and merges what it wrote.
    pub fn run(&self, task: Task, items: &[Hash]) -> Vec<Finding> {
        let (worker, _) = self.ready(task);
        let findings = items.iter().map(|item| worker.work_on(*item).finding).collect();
        worker.finish();
        self.merged();
        findings
    }
}

/// A running worker, which is killed when dropped.
pub struct Worker {
    pub child: Child,
    pub socket: UnixStream,
    part: Part,
    log: PathBuf,
}

impl Worker {
    pub fn send(&self, message: ToWorker) {
        frame::write(&mut &self.socket, &message).unwrap();
    }

    pub fn try_receive(&self) -> Result<Option<FromWorker>, FrameError> {
        frame::read(&mut &self.socket)
    }

    pub fn receive(&self) -> Option<FromWorker> {
        self.try_receive().unwrap()
    }

    /// Sends an item, and waits until it is started.
    pub fn begin(&self, identity: Hash) {
        self.send(ToWorker::Item(identity));
        assert_eq!(self.receive(), Some(FromWorker::Started(identity)));
    }

    pub fn work_on(&self, identity: Hash) -> Done {
        self.begin(identity);
        match self.receive() {
            Some(FromWorker::Done(done)) if done.identity == identity => done,
            other => panic!("{other:?}\n{}", self.output()),
        }
    }

    /// Asks it to finish, and gives all that it printed.
    pub fn finish(mut self) -> String {
        self.send(ToWorker::Finish);
        assert!(self.exit().success(), "{}", self.output());
        self.output()
    }

    pub fn exit(&mut self) -> ExitStatus {
        eventually("the worker exits", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap()
    }

    pub fn output(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap()).into()
    }

    /// The path of one of its entries in `/proc`.
    pub fn proc(&self, name: &str) -> String {
        format!("/proc/{}/{name}", self.child.id())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}
