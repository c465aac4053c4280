//! Statistics as CSV, in the columns and forms of `fossilize-replay --enable-pipeline-stats`.

use std::{
    collections::HashMap,
    io::{self, Write},
};

use vkwarm_coordinator::totals::Descriptions;
use vkwarm_protocol::description::Statistic;
use vkwarm_recipe::{Hash, Kind};
use vkwarm_store::text::spreadsheet_cell;

use super::origins::Origins;

pub const HASH: &str = "Pipeline hash";
pub const WALL_DURATION: &str = "PSO wall duration (ns)";
pub const EXECUTABLE: &str = "Executable name";
/// The columns before the driver's own.
pub const FIRST_COLUMNS: [&str; 8] = [
    "Database",
    "Pipeline type",
    HASH,
    WALL_DURATION,
    "PSO duration (ns)",
    "Stage duration (ns)",
    EXECUTABLE,
    "Subgroup size",
];

/// A pipeline under one of its Fossilize hashes.
pub struct Entry {
    pub first_use: u64,
    pub foz_name: u64,
    pub kind: Kind,
    pub identity: Hash,
}

/// Writes a row for each executable of each entry.
pub fn write(
    entries: &[Entry],
    origins: &Origins,
    descriptions: &Descriptions,
    output: impl Write,
) -> io::Result<()> {
    let described = || entries.iter().filter_map(|it| Some((it, descriptions.get(it.identity)?)));
    let (mut heading, mut columns) = (Vec::from(FIRST_COLUMNS.map(String::from)), HashMap::new());
    for (name, _) in described().flat_map(|it| it.1.executables).flat_map(|it| it.statistics) {
        columns.entry(name).or_insert_with_key(|name| {
            heading.push(spreadsheet_cell(name));
            heading.len() - 1
        });
    }
    let mut table = csv::Writer::from_writer(output);
    table.write_record(&heading)?;
    for (entry, description) in described() {
        for executable in &description.executables {
            let mut row = vec![
                spreadsheet_cell(origins.name(entry.identity, entry.foz_name)),
                // Fossilize gives this type to ray-tracing pipelines too.
                if entry.kind == Kind::Graphics { "GRAPHICS" } else { "COMPUTE" }.into(),
                format!("{:016x}", entry.foz_name),
                description.wall_nanos.to_string(),
                description.driver_nanos.to_string(),
                description.nanos_of(executable).to_string(),
                spreadsheet_cell(&executable.name),
                executable.subgroup_size.to_string(),
            ];
            row.resize(heading.len(), String::new());
            executable
                .statistics
                .iter()
                .for_each(|(name, value)| row[columns[name]] = cell(name, *value));
            table.write_record(row)?;
        }
    }
    table.flush()
}

/// Whether the driver's statistic called `name` is a hash, and so no quantity.
pub fn is_hash(name: &str) -> bool {
    name.contains(" hash")
}

/// The text of the statistic called `name`.
pub fn cell(name: &str, value: Statistic) -> String {
    match value {
        Statistic::Bool(value) => value.to_string(),
        Statistic::Signed(value) => value.to_string(),
        Statistic::Unsigned(value) if is_hash(name) => format!("{value:#018x}"),
        Statistic::Unsigned(value) => value.to_string(),
        Statistic::Float(value) => format!("{value:.6}"),
    }
}
