//! Real captures, compiled on both systems.

use std::{collections::BTreeMap, fs};

use serde_json::Value;
use vkwarm_tests::{Driver, Machine, Run, corpus, recordings};

use crate::pc::{Pc, on_drive};

const COUNTS: [&str; 8] =
    ["total", "compiled", "unsupported", "invalid", "failed", "crashed", "stalled", "pending"];
/// Wine passes on only the extensions that it knows, and Wine 10 is older than this one.
const HIDDEN_BY_WINE: &str = "needs VK_EXT_descriptor_heap";

fn counts(report: &Value) -> BTreeMap<&str, u64> {
    COUNTS.map(|name| (name, report[name].as_u64().expect(name))).into()
}

#[test]
#[ignore = "needs the Windows build, VKWARM_CORPUS and VKWARM_RECORDINGS"]
fn the_captures_give_the_same_counts_as_on_linux_and_all_load() {
    let (pc, linux) = (Pc::new(), Machine::new(Driver::LabRadv));
    // Zink's recordings are for NVK.
    let files = fs::read_dir(recordings()).unwrap().map(|it| it.unwrap());
    let for_radv = files.filter(|it| !it.file_name().to_string_lossy().starts_with("zink"));
    for input in for_radv.map(|it| it.path()).chain([corpus()]) {
        let app = input.file_name().unwrap().display();
        let precompile = format!("precompile -j 2 --json --app {app}");
        let on_linux = linux.vkwarm(&precompile).arg(&input).start().wait();
        let (code, on_linux) = (on_linux.status.code().unwrap(), on_linux.json());
        let on_windows = || pc.vkwarm(&precompile).arg(on_drive(&input)).exits(code).json();
        let first = on_windows();
        println!("{app}:\n  Linux {:?}\n  Wine  {:?}", counts(&on_linux), counts(&first));

        let reasons = first["problems"].as_array().unwrap().iter().map(|it| &it["reason"]);
        let hidden = reasons.filter(|it| it.as_str().unwrap().ends_with(HIDDEN_BY_WINE)).count();
        let mut expected = counts(&on_linux);
        *expected.get_mut("compiled").unwrap() -= hidden as u64;
        *expected.get_mut("unsupported").unwrap() += hidden as u64;
        assert_eq!(counts(&first), expected);
        assert!(on_linux["compiled"].as_u64() > Some(0));

        let second = on_windows();
        assert_eq!((&second["compiled"], &second["from_store"]), (&0.into(), &first["compiled"]));
        let verified = pc.vkwarm(&format!("verify -j 2 --app {app}")).json(0);
        assert_eq!(verified["loaded"], first["compiled"], "{verified:#}");
    }
}
