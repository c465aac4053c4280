//! Measures derivation on real archives: `hold_out ARCHIVE...`, each a `.foz` or a folder of them.
//!
//! It hides a fifth of an archive's pipelines, keeps their shaders, and derives from the rest. Five
//! rounds hide each pipeline once, in an order that is random but the same on every run.

use std::{
    collections::{BTreeMap, HashMap},
    convert::Infallible,
    error::Error,
    path::PathBuf,
};

use vkwarm_predict::derive::{Knowledge, Method, Options, Recorded, derive, self_check};
use vkwarm_recipe::{
    Hash, Kind, Object,
    foz::{self, Imported, Inputs},
};

const ROUNDS: usize = 5;

type Objects = HashMap<Hash, Object>;

fn main() -> Result<(), Box<dyn Error>> {
    println!(
        "| Archive | Pipelines | Plain: recovered | extra each | Likeness: recovered | extra each | Self-check: same, different, outside, underivable |"
    );
    println!("|---|---|---|---|---|---|---|");
    for path in std::env::args_os().skip(1).map(PathBuf::from) {
        let (mut recorded, objects) = read(&path)?;
        fastrand::Rng::with_seed(1).shuffle(&mut recorded);
        let shaders: Vec<_> =
            objects.iter().filter(|it| it.1.kind == Kind::Shader).map(|it| *it.0).collect();
        let all = Knowledge {
            recorded: &recorded,
            shaders: &shaders,
            object: &|it| objects.get(&it).cloned(),
        };
        let [plain, likeness] = [Method::Plain, Method::Likeness].map(|it| hold_out(all, it));
        let check = self_check(all);
        let name = path.file_name().unwrap_or_default().display();
        let check = format!(
            "{}, {}, {}, {}",
            check.same, check.different, check.outside, check.underivable
        );
        println!("| {name} | {} | {plain} | {likeness} | {check} |", recorded.len());
    }
    Ok(())
}

fn read(path: &PathBuf) -> Result<(Vec<Recorded>, Objects), Box<dyn Error>> {
    let (mut recorded, mut objects) = (BTreeMap::new(), HashMap::new());
    foz::import(&Inputs::find(std::slice::from_ref(path))?, |item| {
        match item {
            Imported::Object { hash, object } => drop(objects.insert(hash, object)),
            Imported::Pipeline(foz::Pipeline { identity, profiles, .. }) => {
                recorded
                    .entry(identity)
                    .or_insert(Recorded { identity, uses: 0, profiles })
                    .uses += 1;
            }
            _ => {}
        }
        Ok::<_, Infallible>(())
    })?;
    Ok((recorded.into_values().collect(), objects))
}

/// The share of hidden pipelines that are recovered, and the other compiles for each, as two cells.
fn hold_out(all: Knowledge<'_>, method: Method) -> String {
    let (mut recovered, mut extra) = (0, 0);
    for round in 0..ROUNDS {
        let fold = |is_hidden| {
            let numbered = all.recorded.iter().enumerate();
            numbered.filter(move |it| (it.0 % ROUNDS == round) == is_hidden).map(|it| it.1.clone())
        };
        let kept: Vec<_> = fold(false).collect();
        let derived =
            derive(Knowledge { recorded: &kept, ..all }, Options { method, ..Options::default() });
        let found =
            fold(true).filter(|it| derived.iter().any(|new| new.identity == it.identity)).count();
        recovered += found;
        extra += derived.len() - found;
    }
    let share = 100.0 * recovered as f64 / all.recorded.len().max(1) as f64;
    match recovered {
        0 => format!("0% | ({extra} in all)"),
        _ => format!("{share:.0}% | {:.1}", extra as f64 / recovered as f64),
    }
}
