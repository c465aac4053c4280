//! One pipeline has one identity, also in files that were recorded under earlier capture rules.
//!
//! Those are in `tests/golden/capture-rules-1/`, and [`write_golden_files`] says what they hold.

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
    fs::{self, File},
    path::{Path, PathBuf},
};

use vkwarm_cache_format::{Folder, Outcome, Snapshot};
use vkwarm_fault_driver::{Effect, Fault, Point};
use vkwarm_recipe::Hash;
use vkwarm_tests::{Driver, Game, Machine, Run, built, project_file};

use crate::launch::launch;

/// How many pipelines the program creates.
const PIPELINES: u64 = 10;
/// How many identities the earlier release gave those pipelines in four launches, which left three
/// different values in members that Vulkan ignores.
const OLD_PIPELINES: u64 = 4 + 3 * 6;
/// The specialisation constant of the pipeline with a sampler.
const CRASHES: u32 = 501;
const PART: &str = "00000000000000000000000000000001.layer";

fn golden(name: &str) -> PathBuf {
    project_file("tests/golden/capture-rules-1").join(name)
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to.parent().unwrap()).unwrap();
    if from.is_file() {
        return fs::write(to, fs::read(from).unwrap()).unwrap();
    }
    for file in fs::read_dir(from).unwrap().map(Result::unwrap) {
        copy(&file.path(), &to.join(file.file_name()));
    }
}

#[test]
#[ignore = "it writes the golden files, with the release in the folder that VKWARM_RELEASE names"]
fn write_golden_files() {
    assert!(!golden("").exists(), "golden files are never written again");
    let release = Path::new(&env::var_os("VKWARM_RELEASE").unwrap()).join("vkwarm");
    let mut machine = Machine::new(Driver::Radv25);
    let vkwarm = |machine: &Machine, arguments: &str| {
        let mut command = machine.command(&release);
        command.args(arguments.split_whitespace());
        command
    };
    let play = |machine: &Machine, app: &str, arguments: &str| {
        let mut run = vkwarm(machine, &format!("run --app {app} --no-warmup --"));
        run.arg(built("vkwarm-test-program")).arg("leftovers").args(arguments.split(' ')).exits(0);
    };
    // A bundle with two leftovers, and its update: eight more pipelines, on the same layouts.
    let key = vkwarm(&machine, "key generate secret.key").exits(0).stdout;
    for (site, launches) in [("site-1", &["1", "2"][..]), ("site-2", &["1 --first 600"])] {
        launches.iter().for_each(|arguments| play(&machine, "pushed", arguments));
        vkwarm(&machine, "precompile --app pushed").exits(0);
        vkwarm(&machine, "push site --app pushed --key secret.key").exits(0);
        copy(&machine.path("site"), &golden(site));
    }
    fs::write(golden("public.key"), key).unwrap();

    // A cache and a seed of four launches. The last has no leftover, and came after the compile.
    ["1", "2", "2"].iter().for_each(|leftover| play(&machine, "game", leftover));
    machine.inject(&[Fault::new(Point::Pipeline, Effect::Crash).on_constant(CRASHES)]);
    vkwarm(&machine, "precompile --app game").exits(1);
    machine.inject(&[]);
    play(&machine, "game", "0");
    vkwarm(&machine, "compact --app game").exits(0);
    copy(&machine.cache("game"), &golden("cache.vkw"));
    copy(&machine.cache("game").with_file_name("recorded.seed"), &golden("recorded.seed"));

    // The part of one more launch, which the lock keeps from being merged.
    let folder = Folder::of(machine.cache("game"));
    let lock = File::create(folder.path().join("lock")).unwrap();
    lock.lock().unwrap();
    play(&machine, "game", "3");
    copy(folder.parts().unwrap()[0].path(), &golden(PART));
}

fn machine_with_the_old_cache() -> Machine {
    let machine = Machine::new(Driver::Radv25);
    copy(&golden("cache.vkw"), &machine.cache("game"));
    machine
}

/// How often each pipeline of a cache was used.
fn uses(cache: &Path) -> BTreeMap<Hash, u64> {
    let usages = Snapshot::open(cache).unwrap().usages().map(Result::unwrap);
    usages.map(|(identity, usage)| (identity, usage.uses)).collect()
}

/// What this build's layer makes of one launch, as if there had been this many.
fn recorded_today(launches: u64) -> BTreeMap<Hash, u64> {
    let machine = Machine::new(Driver::Radv25);
    launch(&machine, "--app game --no-warmup", "leftovers 9");
    let once = uses(&machine.cache("game"));
    assert_eq!(once.len() as u64, PIPELINES);
    once.into_iter().map(|(identity, uses)| (identity, uses * launches)).collect()
}

#[test]
fn a_program_is_served_whatever_its_leftovers_are() {
    for driver in [Driver::Radv25, Driver::LabRadv, Driver::LabNvk] {
        let game = Game::new(driver);
        let first = game.launch("leftovers 2147352577").counts;
        assert_eq!(game.precompile(), PIPELINES, "{driver:?}");
        let second = game.launch("leftovers 65537").counts;
        assert!(first.misses >= 7, "{driver:?}: {first:#?}");
        let counts = (second.hits, second.misses, second.recorded);
        assert_eq!(counts, (first.misses, 0, 0), "{driver:?}: {second:#?}");
    }
}

#[test]
fn every_command_that_writes_migrates_an_old_cache() {
    let expected = recorded_today(4);
    for command in ["precompile", "verify", "compact", "scan .", "run --no-warmup -- true"] {
        let machine = machine_with_the_old_cache();
        let (name, rest) = command.split_once(' ').unwrap_or((command, ""));
        let ran = machine.vkwarm(&format!("{name} --app game {rest}")).start().wait();
        assert_eq!(uses(&machine.cache("game")), expected, "{command}: {ran:?}");
    }
}

#[test]
fn commands_that_only_read_leave_an_old_cache_as_it_is() {
    let machine = machine_with_the_old_cache();
    let old = *uses(&machine.cache("game")).keys().next().unwrap();
    assert_eq!(machine.vkwarm("status").json(0)["caches"][0]["pipelines"], OLD_PIPELINES);
    assert_eq!(machine.vkwarm("plan").json(0)["total"], OLD_PIPELINES);
    machine.vkwarm(&format!("repro {old} --output bug.foz")).exits(0);
    machine.vkwarm("seed export --output out.seed").exits(0);
    machine.vkwarm("compact --dry-run").exits(0);
    assert!(fs::read(machine.cache("game")).unwrap() == fs::read(golden("cache.vkw")).unwrap());
}

#[test]
fn an_old_identity_leads_repro_to_the_pipeline_and_its_quarantine() {
    let machine = machine_with_the_old_cache();
    let outcomes = Snapshot::open(golden("cache.vkw")).unwrap().outcomes().map(Result::unwrap);
    let crashed: Vec<_> = outcomes.filter(|it| matches!(it.2, Outcome::Problem { .. })).collect();
    assert_eq!(crashed.len(), 2);
    machine.vkwarm("compact").exits(0);
    let (today, mut found) = (recorded_today(1), BTreeSet::new());
    for (_, old, _) in crashed {
        let report = machine.vkwarm(&format!("repro {:.12} -o bug.foz", old.to_string())).json(0);
        assert_eq!(report["problems"][0]["outcome"], "crashed", "{report:#}");
        found.insert(report["identity"].as_str().unwrap().parse::<Hash>().unwrap());
    }
    // The archive gives the identity that the running program does.
    machine.vkwarm("precompile bug.foz --cache bug.vkw").exits(0);
    assert_eq!(BTreeSet::from_iter(uses(&machine.path("bug.vkw")).into_keys()), found);
    assert!(found.len() == 1 && found.iter().all(|it| today.contains_key(it)));
}

#[test]
fn an_old_layers_part_adds_its_uses_before_or_after_the_migration() {
    let expected = recorded_today(5);
    for is_migrated in [false, true] {
        let machine = machine_with_the_old_cache();
        if is_migrated {
            machine.vkwarm("compact").exits(0);
        }
        let folder = Folder::of(machine.cache("game"));
        copy(&golden(PART), &folder.path().join("parts").join(PART));
        machine.vkwarm("status").exits(0);
        assert_eq!(uses(&machine.cache("game")), expected);
    }
}

#[test]
fn an_old_seed_counts_and_imports_each_pipeline_once() {
    let (machine, expected) = (machine_with_the_old_cache(), recorded_today(4));
    let old = uses(&machine.cache("game"));
    assert_eq!(old.len() as u64, OLD_PIPELINES);
    copy(&golden("recorded.seed"), &machine.path("old.seed"));
    assert_eq!(machine.vkwarm("seed show old.seed").json(0)["pipelines"], PIPELINES);
    assert_eq!(machine.vkwarm("seed merge old.seed -o new.seed").json(0)["pipelines"], PIPELINES);
    // A seed's use counts are totals, so they grow neither by a merge with the cache that they came
    // from nor by a repeated merge.
    for (inputs, app) in [("old.seed", "new"), ("old.seed new.seed", "both"), ("old.seed", "game")]
    {
        let report =
            machine.vkwarm(&format!("precompile {inputs} --app {app}")).arg("--json").start();
        assert_eq!(report.wait().json()["total"], PIPELINES);
        assert_eq!(uses(&machine.cache(app)), expected, "{inputs} into {app}");
    }
    for identity in old.keys() {
        machine.vkwarm(&format!("repro {identity} --app new -o bug.foz")).exits(0);
    }
}

#[test]
fn an_old_backup_seed_restores_what_damage_hid_from_the_migration() {
    let expected = recorded_today(4);
    let (whole, old) = (fs::read(golden("cache.vkw")).unwrap(), golden("cache.vkw"));
    let objects = Snapshot::open(&old).unwrap().objects().map(Result::unwrap);
    let renamed: Vec<_> = objects.filter(|it| !expected.contains_key(&it.1)).collect();
    for kind in [vkwarm_recipe::Kind::Sampler, vkwarm_recipe::Kind::Compute] {
        let (machine, mut bytes) = (machine_with_the_old_cache(), whole.clone());
        for (_, hash) in renamed.iter().filter(|it| it.0 == kind) {
            // A record's head has its table, which is 0, and its key. Its value starts 34 bytes on.
            let head = [&[0][..], &hash.0, &[kind as u8]].concat();
            bytes[whole.windows(18).position(|it| it == head).unwrap() + 34] ^= 0xff;
        }
        fs::write(machine.cache("game"), bytes).unwrap();
        copy(&golden("recorded.seed"), &machine.cache("game").with_file_name("recorded.seed"));
        let ran = machine.vkwarm("precompile --retry --json").exits(0);
        assert_eq!(ran.says("was damaged").json()["total"], PIPELINES, "{kind:?}");
        assert_eq!(uses(&machine.cache("game")), expected, "{kind:?}");
    }
}

#[test]
fn merging_an_old_cache_twice_gives_what_its_migration_does() {
    let machine = machine_with_the_old_cache();
    copy(&golden("cache.vkw"), &machine.path("old.vkw"));
    machine.vkwarm("compact").exits(0);
    for added in [PIPELINES - 1, 0] {
        let report = machine.vkwarm("merge old.vkw --cache all.vkw").json(0);
        assert_eq!([&report["pipelines"], &report["added"]], [PIPELINES, added]);
        assert_eq!(uses(&machine.path("all.vkw")), uses(&machine.cache("game")));
    }
    assert!(fs::read(machine.path("old.vkw")).unwrap() == fs::read(golden("cache.vkw")).unwrap());
}

#[test]
fn an_old_bundle_is_pulled_under_the_present_identities() {
    let machine = Machine::new(Driver::Radv25);
    let pull = || {
        let mut command = machine.vkwarm("pull --app pushed --trust");
        command.arg(golden("public.key")).arg(golden("site-1")).json(0)
    };
    pull();
    assert_eq!(uses(&machine.cache("pushed")), recorded_today(2));
    let snapshot = Snapshot::open(machine.cache("pushed")).unwrap();
    let former = snapshot.former_names().map(Result::unwrap);
    let pipelines =
        former.filter(|&it| snapshot.usage(snapshot.current_name(it).unwrap()).unwrap().is_some());
    assert_eq!(pipelines.count(), 2 * 6);
}
