//! What driver and engine developers use: `stats`, `inspect`, `--only` and folder databases.

mod folder_database;
mod inspect;
mod stats;

use vkwarm_bench::Options;
use vkwarm_fault_driver::{Effect, Fault, Point};
use vkwarm_tests::{Driver, Machine};

/// A machine with `a.foz`, an archive of eight compute pipelines.
fn machine(driver: Driver) -> Machine {
    let machine = Machine::new(driver);
    machine.generate("a.foz", &Options { family_size: 1000, ..Options::compute(8) });
    machine
}

/// A crash on the fourth pipeline of `a.foz`, which has this specialization constant.
fn crash() -> Fault {
    Fault::new(Point::Pipeline, Effect::Crash).on_constant(5.25_f32.to_bits())
}

/// The rows of a CSV file, with the heading first.
fn rows(machine: &Machine, name: &str) -> Vec<Vec<String>> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .from_path(machine.path(name))
        .unwrap();
    reader.deserialize().map(Result::unwrap).collect()
}
