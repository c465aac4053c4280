//! Writes the generated Vulkan code, or with `--check` says whether it is current.
//!
//! `model` turns vk.xml into plain facts; each module of `emit` turns those into files.

mod emit;
mod model;

use std::{env, fs, path::Path, process::ExitCode};

use emit::Output;
use model::Model;

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let arguments: Vec<String> = env::args().skip(1).collect();
    let action = match arguments.as_slice() {
        [] => write,
        [flag] if flag == "--check" => check,
        _ => {
            eprintln!("usage: vkwarm-generator [--check]");
            return ExitCode::from(2);
        }
    };
    let problems: Vec<String> = match Model::load() {
        Ok(model) => emit::all(&model).iter().filter_map(|it| action(&root, it).err()).collect(),
        Err(problem) => vec![problem],
    };
    problems.iter().for_each(|problem| eprintln!("{problem}"));
    if problems.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn check(root: &Path, output: &Output) -> Result<(), String> {
    match fs::read_to_string(root.join(output.path)) {
        Ok(text) if text == output.text => Ok(()),
        _ => Err(format!("{} is out of date: run `cargo run -p vkwarm-generator`", output.path)),
    }
}

/// Leaves a current file untouched, so that nothing is rebuilt for it.
fn write(root: &Path, output: &Output) -> Result<(), String> {
    check(root, output).or_else(|_| {
        fs::write(root.join(output.path), &output.text)
            .map_err(|error| format!("cannot write {}: {error}", output.path))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn check_names_a_file_that_differs() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let problem = check(root, &Output { path: "Cargo.toml", text: String::new() }).unwrap_err();
        assert!(problem.starts_with("Cargo.toml is out of date"), "{problem}");
    }
}
