//! Reading a CSV file of statistics, ours or Fossilize's.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fs,
    path::Path,
};

use super::write::{EXECUTABLE, FIRST_COLUMNS, HASH, WALL_DURATION};
use crate::error::{Error, Result};

/// The largest file that is read, which is about five million executables.
const MAX_FILE_SIZE: u64 = 1 << 30;
/// The most statistics in a file. Drivers have about 30.
const MAX_STATISTICS: usize = 1000;

const IMPORT_AS_TEXT: &str = "use the original file, or import the column of hashes as text";

/// One executable, in any file. The database is no part of it, because its path differs by machine.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub pipeline: u64,
    pub executable: String,
    /// How many earlier executables of the pipeline have the same name, as in ray tracing.
    pub repeat: u32,
}

/// One file.
#[derive(Debug, Default, PartialEq)]
pub struct Table {
    /// The names of the driver's statistics, other than its hashes.
    pub statistics: Vec<String>,
    /// Each executable's value of each of them. A row may be shorter than the list.
    pub rows: BTreeMap<Key, Vec<Option<f64>>>,
    /// The compile time of each pipeline.
    pub nanos: BTreeMap<u64, f64>,
}

impl Table {
    /// Where the statistic called `name` is in each row.
    pub fn column(&self, name: &str) -> Option<usize> {
        self.statistics.iter().position(|it| it == name)
    }

    /// The values of the statistic called `name`, from the rows that have one.
    fn values(&self, name: &str) -> impl Iterator<Item = f64> {
        let column = self.column(name);
        self.rows.values().filter_map(move |row| *row.get(column?)?)
    }
}

pub fn read(path: &Path) -> Result<Table> {
    let mistake = |what: String| Error::Usage(format!("{}: {what}", path.display()));
    if path.metadata().is_ok_and(|file| file.len() > MAX_FILE_SIZE) {
        return Err(mistake("it is over the limit of 1 GiB".into()));
    }
    let bytes = fs::read(path).map_err(|error| mistake(format!("cannot be read: {error}")))?;
    parse(&encoding_rs::UTF_8.decode(&bytes).0).map_err(mistake)
}

/// What a spreadsheet has done to `table`, where only the `other` file shows it.
pub fn spreadsheet_damage(table: &Table, other: &Table) -> Option<String> {
    let has_fraction = |table: &Table, name: &String| {
        let mut values = table.values(name).peekable();
        values.peek()?;
        Some(values.any(|value| value.fract() != 0.0))
    };
    let is_grouped = |name: &&String| {
        (has_fraction(table, name), has_fraction(other, name)) == (Some(true), Some(false))
    };
    let is_in_thousandths = |name: &&String| {
        table.values(name).all(|it| {
            it.fract() == 0.0 || (1.0..1000.0).contains(&it) && format!("{it:.3}").parse() == Ok(it)
        })
    };
    if let Some(name) = table.statistics.iter().filter(is_grouped).find(is_in_thousandths) {
        return Some(format!(
            "{name:?} has points in it, and whole numbers in the other file; turn off the spreadsheet's grouping of digits"
        ));
    }
    // A spreadsheet keeps the first 15 digits of a number.
    let as_number = |hash: u64| {
        format!("{:.15}", format!("{hash:016x}")).parse::<u64>().ok().filter(|_| hash % 16 < 10)
    };
    let exponent = |hash: u64| {
        format!("{hash:016x}").parse::<f64>().ok().filter(|it| *it < 1e15).map(|it| it as u64)
    };
    let unmatched = |own: &Table, other: &Table| {
        Vec::from_iter(own.nanos.keys().copied().filter(|it| !other.nanos.contains_key(it)))
    };
    let (new, lost) = (unmatched(table, other), unmatched(other, table));
    let forms = HashSet::<_>::from_iter(
        lost.iter().flat_map(|&it| [as_number(it).map(|it| it * 10), exponent(it)]).flatten(),
    );
    let rounded =
        new.into_iter().find(|it| format!("{it:x}").parse().is_ok_and(|it| forms.contains(&it)))?;
    Some(format!(
        "a spreadsheet has turned a pipeline's hash into the number {rounded:x}; {IMPORT_AS_TEXT}"
    ))
}

fn parse(text: &str) -> Result<Table, String> {
    let mut reader =
        csv::ReaderBuilder::new().flexible(true).trim(csv::Trim::All).from_reader(text.as_bytes());
    let heading = reader.headers().map_err(|error| error.to_string())?.clone();
    let column = |name| heading.iter().position(|it| it == name);
    let (Some(hash), Some(executable)) = (column(HASH), column(EXECUTABLE)) else {
        return Err(why_no_heading(text));
    };
    let is_statistic = |name: &str| {
        !name.is_empty() && !FIRST_COLUMNS.contains(&name) && !name.to_lowercase().contains("hash")
    };
    let columns = Vec::from_iter((0..heading.len()).filter(|&at| is_statistic(&heading[at])));
    if columns.len() > MAX_STATISTICS {
        return Err(format!("it has over {MAX_STATISTICS} columns"));
    }
    let mut table = Table {
        statistics: columns.iter().map(|&at| heading[at].into()).collect(),
        ..Table::default()
    };
    let (database, duration, mut repeats) =
        (column(FIRST_COLUMNS[0]), column(WALL_DURATION), HashMap::new());
    for row in reader.records() {
        let row = row.map_err(|error| error.to_string())?;
        if row.iter().all(str::is_empty) || row == heading {
            continue;
        }
        let at_line =
            |what| format!("row {}: {what}", row.position().map_or(0, |it| it.record() + 1));
        if row.iter().skip(heading.len()).any(|it| !it.is_empty()) {
            return Err(at_line(
                "it has more cells than the heading; a name with a comma needs quotes".into(),
            ));
        }
        let (Some(hash), Some(name)) = (row.get(hash), row.get(executable)) else {
            return Err(at_line("it is cut short".into()));
        };
        let number = |at: usize| number(row.get(at).unwrap_or(""), &heading[at]).map_err(at_line);
        let pipeline = pipeline_hash(hash).map_err(at_line)?;
        let database = database.and_then(|at| row.get(at)).unwrap_or("").to_owned();
        let repeat = *repeats
            .entry((database, pipeline, name.to_owned()))
            .and_modify(|it| *it += 1)
            .or_insert(0);
        let values = columns
            .iter()
            .take_while(|&&at| at < row.len())
            .map(|&at| number(at))
            .collect::<Result<_, _>>()?;
        table.rows.entry(Key { pipeline, executable: name.into(), repeat }).or_insert(values);
        table
            .nanos
            .entry(pipeline)
            .or_insert(duration.map(number).transpose()?.flatten().unwrap_or(0.0));
    }
    Ok(table)
}

fn why_no_heading(text: &str) -> String {
    let separator = [(";", "semicolons"), ("\t", "tabs")]
        .into_iter()
        .find(|(it, _)| text.lines().take(2).any(|line| line.contains(HASH) && line.contains(it)));
    match separator {
        Some((_, name)) => format!(
            "its cells are separated by {name}, as some spreadsheets save them; save it with commas between the cells and points in the numbers"
        ),
        None if text.lines().skip(1).take(5).any(|line| line.contains(HASH)) => {
            "there are lines above its heading; remove them".into()
        }
        None if text.trim().is_empty() => "it is empty".into(),
        None => format!(
            "its first line has no {HASH:?} and {EXECUTABLE:?}, so it is not the CSV of `vkwarm stats` or of Fossilize"
        ),
    }
}

/// A spreadsheet takes a hash such as `0012345678901234` or `1234567890123e12` for a number. It then
/// drops leading zeros, which does no harm, or rounds it.
fn pipeline_hash(cell: &str) -> Result<u64, String> {
    let is_whole = cell.len() == 16 || cell.bytes().all(|it| it.is_ascii_digit());
    u64::from_str_radix(cell, 16).ok().filter(|_| is_whole).ok_or_else(|| match cell.replace(',', ".").parse::<f64>() {
        Ok(_) => format!("a spreadsheet has turned a pipeline's hash into the number {cell:.40}; {IMPORT_AS_TEXT}"),
        Err(_) => format!("{:?} is no pipeline hash", format!("{cell:.40}")),
    })
}

fn number(cell: &str, column: &str) -> Result<Option<f64>, String> {
    match &*cell.to_ascii_lowercase() {
        "" | "nan" | "-nan" | "inf" | "-inf" => Ok(None),
        "true" => Ok(Some(1.0)),
        "false" => Ok(Some(0.0)),
        text => text.parse().ok().filter(|it: &f64| it.is_finite()).map(Some).ok_or_else(|| format!(
            "{:?} under {column:?} is no plain number; if a spreadsheet saved it, turn off its grouping of digits and its decimal comma",
            format!("{cell:.40}")
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::{parse, spreadsheet_damage};

    const CLEAN: &str = "Database,Pipeline hash,Executable name,Driver pipeline hash,VGPRs,Fast\n\
                         a.foz,0012345678901234,Vertex,0x1,8,true\na.foz,abcdef0123456789,Hit,0x2,16.5,\n";

    #[test]
    fn what_a_spreadsheet_changes_without_loss_changes_nothing() {
        let saved = "\"Database\",\"Pipeline hash\",\"Executable name\",\"Driver pipeline hash\",VGPRs,Fast,,\r\n\
                     a.foz,abcdef0123456789,\"Hit\",1.2E+19,1.65E+01,,,\r\na.foz,12345678901234,Vertex,0x1,8.00,TRUE,,\r\n,,,\r\n";
        assert_eq!(parse(saved), parse(CLEAN));
        assert_eq!(parse(CLEAN).unwrap().statistics, ["VGPRs", "Fast"]);
    }

    #[test]
    fn what_it_loses_is_named() {
        for (text, cause) in [
            (CLEAN.replace(',', ";"), "semicolons"),
            (CLEAN.replace(',', "\t"), "tabs"),
            (CLEAN.replace("0012345678901234", "1.23457E+15"), "row 2: a spreadsheet has turned"),
            (CLEAN.replace("16.5", "\"16,5\""), "decimal comma"),
            (CLEAN.replace("Vertex", "Vertex, merged"), "more cells"),
            (format!("{CLEAN}a.foz,abc"), "row 4: it is cut short"),
            (format!("sep=,\n{CLEAN}"), "above its heading"),
            (String::new(), "empty"),
        ] {
            let message = parse(&text).unwrap_err();
            assert!(message.contains(cause), "{message}");
        }
    }

    #[test]
    fn what_it_changes_into_another_number_is_found_by_the_other_file() {
        let damage = |original: &str, saved: &str| {
            let [original, saved] = [original, saved]
                .map(|it| parse(&format!("Pipeline hash,Executable name,Size\n{it}")).unwrap());
            spreadsheet_damage(&saved, &original).unwrap_or_default()
        };
        assert!(damage("1,a,1260", "1,a,1.260").contains("grouping"));
        assert!(
            damage("1234567890123456,a,1", "1234567890123450,a,1")
                .contains("number 1234567890123450")
        );
        assert!(
            damage("12345678901234e1,a,1", "123456789012340,a,1")
                .contains("number 123456789012340")
        );
        assert_eq!(damage("1,a,1\n2,a,1", "1,a,0.125\n3,a,1"), "");
    }

    #[test]
    fn executables_of_one_name_are_kept_apart_and_a_second_database_adds_nothing() {
        let again = "a.foz,abcdef0123456789,Hit,0x2,1,\nb.foz,abcdef0123456789,Hit,0x2,16.5,\n";
        assert_eq!(parse(&format!("{CLEAN}{again}")).unwrap().rows.len(), 3);
    }
}
