//! Every option that a driver knows is toggled between learning and launch. The options are those
//! that the driver is seen to read, and not those of any list of ours.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, Write},
};

use serde_json::Value;
use vkwarm_tests::{Driver, Run, built, quick_or_long};

use crate::subject::{Subject, code_of};

/// What is tried in a variable that is no list. Mesa says which of them do not suit an option.
const DRICONF_VALUES: [&str; 4] = ["true", "false", "1", "4098"];
const OTHER_VALUES: [&str; 3] = ["1", "16", "2x2"];

/// The settings that the quick mode always tries, where the driver knows them.
const SAMPLE: [&str; 12] = [
    "radv_enable_mrt_output_nan_fixup=true",
    "radv_override_ray_tracing_shader_version=1",
    "radv_disable_aniso_single_level=true",
    "force_vk_vendor=1",
    "RADV_FORCE_VRS=2x2",
    "RADV_PERFTEST=pswave32",
    "RADV_DEBUG=bvh4",
    "RADV_DEBUG=cs",
    "RADV_DEBUG=llvm",
    "RADV_DEBUG=nocache",
    "nvk_override_graphics_shader_version=1",
    "NVK_DEBUG=no_cbuf",
];
/// How many more it picks at random.
const SAMPLED_AT_RANDOM: usize = 2;

/// The settings after which a precompile does not bring every hit back. `docs/internals/drivers.md` says why.
const CANNOT_HEAL: [(&str, &str); 3] = [
    ("ACO_DEBUG", "force-waitcnt force-waitdeps noopt nosched nosched-ilp nosched-vopd novn"),
    (
        "RADV_DEBUG",
        "asm cs gs hang ir mesh nir preoptir ps pso_history shaders spirv task tcs tes vs",
    ),
    ("RADV_TRAP_HANDLER", "1 16 2x2"),
];

/// Why a result that is kept as `VkPipelineCache` data, or a shader object on RADV, passes through
/// under a setting that turns the driver's caches off.
const CACHING_OFF: &str = "the driver's own caching is off";

fn settings(subject: &Subject) -> Vec<(String, String)> {
    let listed = subject.machine.command(built("vkwarm-list-options")).exits(0).stdout;
    let listed: BTreeMap<String, Vec<String>> = serde_json::from_str(&listed).unwrap();
    let mut settings = Vec::new();
    for (name, mut words) in listed {
        // `perfinfo` has the compiler gather more statistics of the same code.
        words.retain(|word| word != "all" && word != "perfinfo");
        let is_own = ["ACO_", "NVK_", "RADV_"].iter().any(|prefix| name.starts_with(prefix));
        if name.starts_with(char::is_lowercase) {
            words = DRICONF_VALUES.map(Into::into).into();
        } else if !is_own || name == "RADV_FORCE_FAMILY" {
            continue;
        } else if words.is_empty() {
            words = OTHER_VALUES.map(Into::into).into();
        }
        settings.extend(words.into_iter().map(|value| (name.clone(), value)));
    }
    settings
}

fn toggle_options(driver: Driver) {
    let subject = Subject::warm(driver);
    let (cache, plain) = (subject.machine.cache("game"), code_of(&subject.bare(&[])).unwrap());
    let (warm, served) = (fs::read(&cache).unwrap(), subject.launch(&[]));
    assert!(served.is_served() && served.code == plain, "{:#}", served.report);

    let mut settings = settings(&subject);
    assert!(settings.len() > 30, "the driver's options were not found: {settings:?}");
    let spelled = |(name, value): &(String, String)| format!("{name}={value}");
    fastrand::Rng::with_seed(11).shuffle(&mut settings);
    settings.sort_by_key(|it| !SAMPLE.contains(&&*spelled(it)));
    let known = settings.iter().filter(|it| SAMPLE.contains(&&*spelled(it))).count();
    settings.truncate(quick_or_long(known + SAMPLED_AT_RANDOM, usize::MAX));

    let (mut tried, mut changed, mut unusable, mut unhealed) = (0, vec![], vec![], vec![]);
    let mut partly = Vec::new();
    let (mut wrong, mut failed, mut recompiled) = (Vec::new(), Vec::new(), Vec::new());
    for it in &settings {
        let (setting, spelled) = ([(&*it.0, &*it.1)], spelled(it));
        let bare = subject.bare(&setting);
        if bare.stderr.contains("illegal environment value") {
            continue;
        }
        let Some(wanted) = code_of(&bare) else {
            unusable.push(spelled);
            continue;
        };
        fs::write(&cache, &warm).unwrap();
        let mut check = |code: &Value, wanted, when| {
            wrong.extend((code != wanted).then(|| format!("{spelled}, {when}")))
        };
        check(&subject.launch(&setting).code, &wanted, "before a precompile");
        let report = subject.machine.vkwarm("precompile --json").start().wait().json();
        failed.extend(
            ["crashed", "failed"].iter().any(|it| report[it] != 0).then(|| spelled.clone()),
        );
        let healed = subject.launch(&setting);
        check(&healed.code, &wanted, "after a precompile");
        check(&subject.launch(&[]).code, &plain, "once it is gone again");
        let more_passed = |(reason, count): &(&String, &Value)| {
            count.as_u64() > served.report["pass_reasons"][reason].as_u64()
        };
        let passed = healed.report["pass_reasons"].as_object().unwrap().iter().filter(more_passed);
        let (caching_off, other): (Vec<_>, Vec<_>) = passed.partition(|it| it.0 == CACHING_OFF);
        partly.extend(caching_off.first().map(|_| spelled.clone()));
        if !healed.is_served() || !other.is_empty() {
            recompiled.extend(
                (subject.machine.vkwarm("precompile --json").start().wait().json()["compiled"]
                    != 0)
                    .then(|| spelled.clone()),
            );
            unhealed.push(spelled.clone());
            println!("{spelled} did not heal: {:#}", healed.report);
        }
        changed.extend((wanted != plain).then_some(spelled));
        tried += 1;
    }
    // Written past the test harness, which hides what a passing test prints.
    let _ = writeln!(
        io::stderr(),
        "{driver:?}: {tried} settings. Changed the statistics: {changed:?}. Did not heal: \
         {unhealed:?}. Turned caching off: {partly:?}. The program does not run with: {unusable:?}."
    );
    assert!(wrong.is_empty(), "the program got other code with {wrong:#?}");
    assert!(failed.is_empty(), "pipelines failed to compile with {failed:?}");
    assert!(!changed.is_empty(), "no setting changed the code, so nothing was shown");
    assert!(recompiled.is_empty(), "these are compiled after every launch: {recompiled:?}");
    for (name, values) in CANNOT_HEAL {
        unhealed.retain(|it| values.split(' ').all(|value| *it != format!("{name}={value}")));
    }
    assert!(unhealed.is_empty(), "these did not heal: {unhealed:?}");
}

#[test]
fn no_option_of_radv_25_gives_wrong_code() {
    toggle_options(Driver::Radv25);
}

#[test]
fn no_option_of_todays_radv_gives_wrong_code() {
    toggle_options(Driver::LabRadv);
}

#[test]
fn no_option_of_todays_nvk_gives_wrong_code() {
    toggle_options(Driver::LabNvk);
}
