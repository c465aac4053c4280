//! What the processes say to each other: frames, the layer's reports, and an engine's lines.

use std::{fmt::Debug, fs, path::Path};

use serde::{Serialize, de::DeserializeOwned};
use vkwarm_cache_format::{Backend, Problem, Variant};
use vkwarm_protocol::{
    companion::{self, Event, Request, Round},
    daemon,
    description::Description,
    frame,
    launch::Launch,
    worker::*,
};

use crate::{input, pieces, records};

/// The bytes of a socket.
const STREAM: u8 = 0;
/// Each piece is a frame's body.
const BODIES: u8 = 1;
/// Each piece is a device's report.
const REPORTS: u8 = 2;
/// The lines between an engine and its companion.
const LINES: u8 = 3;

pub fn check(form: u8, bytes: &[u8], folder: &Path) -> bool {
    match form % 4 {
        STREAM => check_stream(bytes),
        BODIES => {
            let framed = |body: &[u8]| [&(body.len() as u32).to_le_bytes(), body].concat();
            pieces(bytes).filter(|body| check_stream(&framed(body))).count() > 0
        }
        REPORTS => check_reports(bytes, folder),
        _ => {
            companion::lines(bytes)
                .filter(|line| check_line::<Request>(line) | check_line::<Event>(line))
                .count()
                > 0
        }
    }
}

fn check_stream(bytes: &[u8]) -> bool {
    let readers = [
        messages::<ToWorker>,
        messages::<FromWorker>,
        messages::<daemon::Request>,
        messages::<daemon::Budget>,
        messages::<daemon::WorkState>,
        messages::<daemon::Answer>,
        messages::<daemon::Overview>,
    ];
    readers.iter().map(|read| read(bytes)).sum::<usize>() > 0
}

/// Counts the messages. Each must come back the same when it is sent on.
fn messages<T: Serialize + DeserializeOwned + PartialEq + Debug>(mut stream: &[u8]) -> usize {
    let received = std::iter::from_fn(|| frame::read::<T>(&mut stream).ok().flatten());
    let send_on = |message: &T| {
        let again = frame::read::<T>(&mut &frame::encode(message).unwrap()[..]).unwrap();
        assert_eq!(again.as_ref(), Some(message));
    };
    received.inspect(send_on).count()
}

fn check_line<T: Serialize + DeserializeOwned + PartialEq + Debug>(line: &[u8]) -> bool {
    let Ok(message) = serde_json::from_slice::<T>(line) else { return false };
    let mut again = Vec::new();
    companion::send(&mut again, &message).unwrap();
    assert_eq!(serde_json::from_slice::<T>(&again).unwrap(), message);
    true
}

fn check_reports(bytes: &[u8], folder: &Path) -> bool {
    for (number, report) in pieces(bytes).take(3).enumerate() {
        fs::write(folder.join(format!("device-{number}.json")), report).unwrap();
    }
    let launch = Launch::read(folder).unwrap();
    let _ = launch.counts();
    for report in launch.devices.values() {
        let text = serde_json::to_string(report).unwrap();
        assert_eq!(Some(report), serde_json::from_str(&text).ok().as_ref());
    }
    !launch.devices.is_empty()
}

fn to_worker() -> [ToWorker; 3] {
    let start = Start {
        task: Task::Compile,
        device: Some("GPU".into()),
        backend: Some(Backend::Binary),
        profile: records::profile("geometry", 1).profile,
        threads: 2,
        priority: Priority::Idle,
        strict: true,
        require_sandbox: false,
        writable: vec!["/cache".into()],
    };
    [ToWorker::Start(start.into()), ToWorker::Item(records::id(1)), ToWorker::Finish]
}

fn from_worker() -> Vec<FromWorker> {
    let (identity, stamp) = (records::id(1), records::stamp(1));
    let ready = Ready {
        gpus: vec![Gpu { name: "GPU".into(), uuid: identity, driver: "1".into(), api_version: 1 }],
        chosen: 0,
        library: "/driver.so".into(),
        mapped: vec!["/driver.so".into()],
        stamp: stamp.clone(),
        variant: Variant { seen: stamp, global_key: vec![1], settings: Default::default() },
        sandbox_gaps: vec!["network".into()],
    };
    let done = |finding| FromWorker::Done(Done { identity, finding, micros: 9, warning: None });
    vec![
        FromWorker::Hello(VERSION),
        FromWorker::Ready(ready.into()),
        FromWorker::Started(identity),
        FromWorker::Description(Description::default().pieces(identity).remove(0)),
        done(Finding::Good),
        done(Finding::Problem(Problem::Failed, "why".into())),
        done(Finding::MissingShaders(vec![identity])),
        FromWorker::Refused(Refusal::Storage("full".into())),
    ]
}

fn daemon_frames() -> Vec<Vec<u8>> {
    let (rank, name) = (daemon::Rank::User, "game".to_owned());
    let title = daemon::Title { name: name.clone(), cache: "/cache".into() };
    let queue = vec![daemon::Queued { name: name.clone(), rank, has_turn: true }];
    let frames = [
        frame::encode(&daemon::Request::Work(rank, title)),
        frame::encode(&daemon::Answer::Behind(rank, name)),
        frame::encode(&daemon::Overview { queue, ..Default::default() }),
    ];
    frames.map(Result::unwrap).into()
}

fn lines() -> Vec<u8> {
    let (mut lines, round) = (Vec::new(), Round { number: 1, background: true, jobs: 2 });
    for request in [Request::Compile(round), Request::Pause(true), Request::Cancel] {
        companion::send(&mut lines, &request).unwrap();
    }
    let ended = Event::Ended { round: 1, totals: Default::default(), error: Some("why".into()) };
    for event in [Event::Ready { launch: "/launch".into() }, ended] {
        companion::send(&mut lines, &event).unwrap();
    }
    lines
}

pub fn starts() -> Vec<Vec<u8>> {
    let report = include_bytes!("../../../protocol/src/launch/report-v1.json");
    let mut starts = vec![input(REPORTS, &[report, report]), input(LINES, &[lines()])];
    let to: Vec<_> = to_worker().iter().map(|it| frame::encode(it).unwrap()).collect();
    let from = from_worker().iter().map(|it| frame::encode(it).unwrap()).collect();
    for frames in [to, from, daemon_frames()] {
        starts.push(input(STREAM, &[frames.concat()]));
        starts.extend(frames.iter().map(|frame| input(BODIES, &[&frame[4..]])));
    }
    starts
}
