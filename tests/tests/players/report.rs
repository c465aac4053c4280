//! Frames and stutters of real launches, and `vkwarm report` in its three forms.

use std::fs;

use serde_json::{Value, json};
use vkwarm_protocol::launch::timeline::Event;
use vkwarm_store::timelines::StoredLaunch;
use vkwarm_tests::{Browser, Driver, Machine, Run, built};

/// A debug name that would do harm in a page or a spreadsheet, if it did not stay text.
const NAME: &str = "=1+1,\"</script><img src=x onerror=alert(1)>";

/// Launches the test program with `count` stutters, and returns the frame and cause of each.
fn stutter(machine: &Machine, count: u32, background: u32) -> Vec<(usize, String)> {
    let mut run = machine.vkwarm("run --no-warmup --report run.json --");
    run.arg(built("vkwarm-test-program")).args(["stutters", &count.to_string(), "--name", NAME]);
    let ran = run.args(["--background", &background.to_string()]).exits(0);
    serde_json::from_value(ran.json()["stutters"].take()).unwrap()
}

fn read_json(machine: &Machine, name: &str) -> Value {
    serde_json::from_slice(&fs::read(machine.path(name)).unwrap()).unwrap()
}

#[test]
fn stutters_get_their_causes_in_the_report_the_table_and_the_trace() {
    let machine = Machine::new(Driver::LabNvk);
    let causes = stutter(&machine, 12, 1);
    let report = read_json(&machine, "run.json");
    let frames = &report["frames"];
    assert_eq!((&frames["count"], &report["complete"]), (&json!(13 * 25 + 12 - 1), &json!(true)));
    assert!(report["explanation"][0].as_str().unwrap().contains(" from pipelines"), "{report:#}");

    machine.vkwarm("report --output frames.csv").exits(0);
    let rows = Vec::from_iter(
        csv::Reader::from_path(machine.path("frames.csv"))
            .unwrap()
            .into_records()
            .map(Result::unwrap),
    );
    assert_eq!(rows.len(), frames["count"]);
    assert_eq!(
        rows.iter().filter(|row| &row[5] == "pipeline").count(),
        frames["pipeline_stutters"]
    );
    // A busy machine can make any one frame look like another cause. `vkwarm-bench stutters` gives the rate.
    for (cause, verdict) in
        [("presenting thread", "pipeline"), ("other thread", "pipeline"), ("sleep", "other")]
    {
        let right =
            Vec::from_iter(causes.iter().filter(|it| it.1 == cause && &rows[it.0][5] == verdict));
        assert!(
            right.len() >= 2,
            "{cause}: {:?}",
            causes.iter().map(|it| &rows[it.0]).collect::<Vec<_>>()
        );
        assert_eq!(rows[right[0].0][7].starts_with(&format!("'{NAME}")), verdict == "pipeline");
    }

    machine.vkwarm("report --output trace.json").exits(0);
    let events = read_json(&machine, "trace.json")["traceEvents"].take();
    let count = |wanted: &dyn Fn(&Value) -> bool| {
        events.as_array().unwrap().iter().filter(|it| wanted(it)).count()
    };
    assert_eq!(count(&|it| it["cat"] == "frame"), frames["count"]);
    assert_eq!(count(&|it| it["cat"] == "pipeline"), report["created"]);
    assert!(
        count(&|it| it["name"] == "background" && it["args"]["effect"] == "in the background") > 0
    );

    let stutters = frames["stutters"].as_u64().unwrap();
    machine.vkwarm(&format!("check run.json --max-stutters {stutters}")).exits(0);
    machine
        .vkwarm(&format!("check run.json --max-stutters {}", stutters - 1))
        .exits(1)
        .says("stutters, and the budget is");
    machine.vkwarm("check run.json --max-pipeline-stutters 0").exits(1);
}

#[test]
fn with_no_launch_or_no_frame_it_says_so() {
    let machine = Machine::new(Driver::Radv25);
    machine.vkwarm("report").exits(2).says("there is no cache yet");
    machine.generate("a.foz", &vkwarm_bench::Options::compute(1));
    machine.vkwarm("precompile a.foz --app game").exits(0);
    machine.vkwarm("report --output a.html").exits(0).says("no launch has been recorded");

    let mut run = machine.vkwarm("run --app game --no-warmup --report run.json --");
    run.arg(built("vkwarm-test-program")).args(["compute", "2"]).exits(0);
    assert_eq!(read_json(&machine, "run.json").get("frames"), Some(&Value::Null));
    machine.vkwarm("check run.json --max-stutters 5").exits(1).says("has no frames");
    machine.vkwarm("report --output a.csv").exits(0).says("has no frames");
    machine.vkwarm("report --output a.csv --launch 1").exits(2).says("has 1 launch in its history");
    machine.vkwarm("report --output a.foz").exits(2).says("end the name in .html");
    machine.vkwarm("report --output missing/a.html").exits(2).says("missing/a.html");
}

#[test]
#[ignore = "needs Chromium"]
fn with_chromium_the_page_needs_no_network_keeps_names_as_text_and_works_by_keyboard() {
    let machine = Machine::new(Driver::LabNvk);
    stutter(&machine, 3, 0);
    stutter(&machine, 2, 0);
    machine.vkwarm("report --output page.html").exits(0);
    let mut browser = Browser::start();

    let mut backgrounds = Vec::new();
    for (size, scheme) in [((1920, 1080), "light"), ((1280, 800), "dark")] {
        browser.open(&machine.path("page.html"), size, scheme);
        backgrounds.push(browser.evaluate("getComputedStyle(document.body).backgroundColor"));
        assert_eq!(browser.evaluate("document.documentElement.scrollWidth <= innerWidth"), true);
        let boxes = "[...document.querySelectorAll('svg')].map((it) => it.getBoundingClientRect())";
        let side_by_side = format!(
            "(([a, b]) => a.top === b.top && a.right <= b.left && b.bottom < innerHeight)({boxes})"
        );
        assert_eq!(browser.evaluate(&side_by_side), true);
    }
    assert_ne!(backgrounds[0], backgrounds[1]);
    assert_eq!(browser.evaluate("document.querySelectorAll('#rates li').length"), 2);
    assert_eq!(browser.evaluate("document.querySelector('td').textContent"), NAME);
    assert_eq!(browser.evaluate("document.images.length"), 0);
    assert_eq!(
        browser.evaluate(
            "[...document.querySelectorAll('path.pipeline')].every((it) => it.getTotalLength() > 0)"
        ),
        true
    );

    browser.press("Tab", 9);
    browser.press("ArrowRight", 39);
    assert!(
        browser
            .evaluate("document.querySelector('output').textContent")
            .as_str()
            .unwrap()
            .starts_with("Stutter 1 of")
    );
    (0..4).for_each(|_| browser.press("Tab", 9));
    let times =
        "[...document.querySelectorAll('td:nth-child(3)')].map((it) => parseFloat(it.textContent))";
    let times = |browser: &mut Browser| {
        serde_json::from_value::<Vec<f64>>(browser.evaluate(times)).unwrap()
    };
    assert!(times(&mut browser).is_sorted_by(|a, b| a >= b));
    browser.press("Enter", 13);
    assert_eq!(
        browser.evaluate("document.querySelector('[aria-sort=ascending]').textContent"),
        "Took"
    );
    assert!(times(&mut browser).is_sorted());

    let events = |method: &str| browser.events.iter().filter(|it| it["method"] == method).count();
    assert_eq!((events("Network.requestWillBeSent"), events("Runtime.exceptionThrown")), (2, 0));
}

#[test]
#[ignore = "needs Chromium"]
fn with_chromium_an_hour_at_240_frames_a_second_keeps_its_one_spike() {
    const FRAMES: u64 = 240 * 3600;
    let machine = Machine::new(Driver::LabNvk);
    stutter(&machine, 0, 0);
    let cache = machine.cache("vkwarm-test-program");
    let mut timeline = Vec::new();
    for frame in 0..=FRAMES {
        let since_previous = if frame == 500_001 { 987_000 } else { 4000 + frame % 331 };
        Event::Present { since_previous, thread: 1 }.append_to(&mut timeline);
    }
    let hour =
        StoredLaunch { timelines: vec![timeline], ..StoredLaunch::read_first(&cache).unwrap() };
    hour.write(&cache, true).unwrap();
    machine.vkwarm("report --output page.html").exits(0);

    let mut browser = Browser::start();
    browser.open(&machine.path("page.html"), (1280, 800), "light");
    let text = browser.evaluate("document.body.innerText");
    assert!(text.as_str().unwrap().contains("864,000 frames; the longest took 987 ms"), "{text}");
    assert_eq!(
        browser.evaluate(
            "[...document.querySelectorAll('svg path.other')].some((it) => it.getTotalLength() > 0)"
        ),
        true
    );
    let millis = browser.evaluate("performance.getEntriesByType('navigation')[0].loadEventStart");
    println!(
        "the page has {} bytes, and loaded in {millis} ms",
        fs::metadata(machine.path("page.html")).unwrap().len()
    );
}

#[test]
fn the_shader_objects_of_one_call_follow_each_other_in_the_trace() {
    let machine = Machine::new(Driver::Radv25);
    machine
        .vkwarm("run --no-warmup --")
        .arg(built("vkwarm-test-program"))
        .args(["shader-objects", "1"])
        .exits(0);
    machine.vkwarm("report --output trace.json").exits(0);
    let events = read_json(&machine, "trace.json")["traceEvents"].take();
    let creations = events.as_array().unwrap().iter().filter(|it| it["cat"] == "pipeline");
    let spans =
        Vec::from_iter(creations.map(|it| ["ts", "dur"].map(|key| it[key].as_u64().unwrap())));
    // Each figure is rounded to a microsecond.
    let overlaps = |pair: &[[u64; 2]]| pair[0][0] + pair[0][1] > pair[1][0] + 2;
    assert!(spans.len() > 5 && !spans.windows(2).any(overlaps), "{spans:?}");
}
