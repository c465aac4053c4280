//! The properties of the archives that the generator writes.

use vkwarm_bench::{Options, generate};

fn archive(options: &Options) -> Vec<u8> {
    let mut bytes = Vec::new();
    generate(options, &mut bytes).unwrap();
    bytes
}

#[test]
fn the_sample_is_what_the_generator_writes() {
    assert!(
        archive(&Options::sample()) == include_bytes!("../../../samples/sample.foz"),
        "run: cargo run -p vkwarm-bench -- generate --preset sample samples/sample.foz"
    );
}

#[test]
fn more_pipelines_only_append_and_another_seed_differs() {
    let small = archive(&Options::game(50));
    assert!(archive(&Options::game(80)).starts_with(&small));
    assert!(!archive(&Options { seed: 1, ..Options::game(80) }).starts_with(&small));
}
