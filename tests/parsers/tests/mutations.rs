//! The fuzz targets over their kept findings, and over seeded mutations of their starting inputs.

use std::{env, fs, panic, path::Path};

use fastrand::Rng;
use vkwarm_parser_checks::Target;

fn mutate(input: &mut Vec<u8>, random: &mut Rng) {
    let at = random.usize(1..input.len());
    match random.u8(..8) {
        0 if at > 1 => input.truncate(at),
        1 => input.insert(at, random.u8(..)),
        2 => input[at..].iter_mut().take(random.usize(1..11)).for_each(|byte| *byte = 0xff),
        3 => input[at] = random.u8(..),
        _ => input[at] ^= 1 << random.u8(..8),
    }
}

/// A failing input is left where it can be copied into `findings/`.
fn check(target: &Target, input: &[u8]) -> bool {
    panic::catch_unwind(|| target.check(input)).unwrap_or_else(|_| {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{}.finding", target.name));
        fs::write(&path, input).unwrap();
        panic!("the input is in {}", path.display())
    })
}

fn survives(name: &str, rounds: usize) {
    let target = Target::named(name).unwrap();
    let findings = Path::new(env!("CARGO_MANIFEST_DIR")).join("findings");
    for finding in fs::read_dir(findings).unwrap().map(Result::unwrap) {
        if finding.file_name().to_string_lossy().starts_with(name) {
            println!("{}", finding.path().display());
            target.check(&fs::read(finding.path()).unwrap());
        }
    }
    let starts = (target.starts)();
    for (number, start) in starts.iter().enumerate() {
        assert!(check(target, start), "start {number} is refused, so its mutations show nothing");
    }
    let rounds = if env::var_os("VKWARM_LONG_TESTS").is_some() { 100 * rounds } else { rounds };
    let mut random = Rng::with_seed(1);
    let accepted = (0..rounds).filter(|_| {
        let mut input = random.choice(&starts).unwrap().clone();
        (0..random.u8(1..4)).for_each(|_| mutate(&mut input, &mut random));
        check(target, &input)
    });
    assert!(accepted.count() > rounds / 10, "mutations stop at the first check");
}

#[test]
fn archives_survive_mutation() {
    survives("foz", 100);
}

#[test]
fn seeds_and_recipes_survive_mutation() {
    survives("seed", 500);
}

#[test]
fn caches_and_parts_survive_mutation() {
    survives("cache", 30);
}

#[test]
fn scanned_files_survive_mutation() {
    survives("scan", 500);
}

#[test]
fn messages_survive_mutation() {
    survives("protocol", 2000);
}
