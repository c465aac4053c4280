//! The rows in which the product's crates stand, and the check that dependencies point down.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

/// The product's crates, top row first. A crate may depend only on crates in later rows.
const ROWS: &[&[&str]] = &[
    &["vkwarm", "vkwarm-worker", "vkwarm-layer", "vkwarm-client", "vkwarm-priority"],
    &["vkwarm-coordinator", "vkwarm-execute"],
    &["vkwarm-store"],
    &["vkwarm-driver", "vkwarm-predict", "vkwarm-bundle", "vkwarm-programs"],
    &["vkwarm-protocol"],
    &["vkwarm-cache-format"],
    &["vkwarm-recipe"],
    &["vkwarm-platform"],
];

/// A crate of the workspace.
pub struct Crate {
    pub name: String,
    /// The crates of this repository that it depends on, dev-dependencies aside.
    pub dependencies: Vec<String>,
    /// The root source file of its library and of each of its executables.
    pub root_files: Vec<PathBuf>,
}

/// The crates of the workspace outside `tests/` and `tools/`, as `cargo metadata` describes them.
pub fn product_crates() -> Vec<Crate> {
    let output = Command::new(env!("CARGO"))
        .args(["metadata", "--no-deps", "--offline", "--format-version=1"])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let root = Path::new(text(&metadata["workspace_root"]));
    let is_product = |package: &&Value| {
        let manifest = Path::new(text(&package["manifest_path"]));
        !["tests", "tools"].iter().any(|folder| manifest.starts_with(root.join(folder)))
    };
    elements(&metadata["packages"]).filter(is_product).map(describe).collect()
}

fn describe(package: &Value) -> Crate {
    let dependencies = elements(&package["dependencies"])
        .filter(|dependency| dependency["path"].is_string() && dependency["kind"] != "dev")
        .map(|dependency| text(&dependency["name"]).to_owned());
    let root_files = elements(&package["targets"])
        .filter(|target| !["test", "bench", "example"].contains(&text(&target["kind"][0])))
        .map(|target| PathBuf::from(text(&target["src_path"])));
    Crate {
        name: text(&package["name"]).to_owned(),
        dependencies: dependencies.collect(),
        root_files: root_files.collect(),
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn elements(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().unwrap().iter()
}

/// One message for each crate that has no row, and for each dependency that does not point down.
pub fn violations(crates: &[Crate]) -> Vec<String> {
    let row_of = |name: &str| ROWS.iter().position(|row| row.contains(&name));
    let mut messages = Vec::new();
    for Crate { name, dependencies, .. } in crates {
        let Some(row) = row_of(name) else {
            messages.push(format!("{name} has no row: add it to ROWS in {}", file!()));
            continue;
        };
        for dependency in dependencies {
            if row_of(dependency).is_none_or(|other| other <= row) {
                messages.push(format!("{name} depends on {dependency}, which is in no lower row"));
            }
        }
    }
    messages
}
