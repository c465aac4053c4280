//! Guards the layout of the source: a crate uses only crates below it, and the modules of a crate
//! form no circle.

mod circles;
mod crate_rows;
mod module_tree;

use std::collections::BTreeMap;
use std::path::Path;

use crate_rows::Crate;
use module_tree::ModuleTree;

#[test]
fn every_crate_depends_only_on_crates_in_lower_rows() {
    let violations = crate_rows::violations(&crate_rows::product_crates());
    assert!(violations.is_empty(), "\n{}", violations.join("\n"));
}

#[test]
fn the_modules_of_no_crate_form_a_circle() {
    let read = |file: &Path| std::fs::read_to_string(file).ok();
    let roots = crate_rows::product_crates().into_iter().flat_map(|product| product.root_files);
    let found: Vec<String> =
        roots.flat_map(|root| circles::find(&ModuleTree::parse(&root, &read))).collect();
    assert!(found.is_empty(), "\n{}", found.join("\n"));
}

#[test]
fn the_crates_that_are_checked_are_those_outside_tests_and_tools() {
    let products = crate_rows::product_crates();
    let named = |name: &str| products.iter().find(|product| product.name == name);
    assert!(named("vkwarm-tests").is_none() && named("vkwarm-generator").is_none());
    let cache_format = named("vkwarm-cache-format").unwrap();
    assert!(cache_format.dependencies.iter().any(|name| name == "vkwarm-recipe"));
    assert!(matches!(&cache_format.root_files[..], [root] if root.ends_with("src/lib.rs")));
}

#[test]
fn a_dependency_upwards_or_sideways_and_a_crate_without_a_row_are_reported() {
    let check = |name: &str, dependency: &str| {
        let dependencies = vec![dependency.to_owned()];
        crate_rows::violations(&[Crate { name: name.into(), dependencies, root_files: Vec::new() }])
    };
    assert_eq!(check("vkwarm-driver", "vkwarm-recipe"), [""; 0]);
    for dependency in ["vkwarm-store", "vkwarm-bundle", "vkwarm-tests"] {
        let expected = format!("vkwarm-driver depends on {dependency}, which is in no lower row");
        assert_eq!(check("vkwarm-driver", dependency), [expected]);
    }
    assert!(check("vkwarm-new", "vkwarm-recipe")[0].starts_with("vkwarm-new has no row"));
}

/// The circles of a crate that consists of `files`, each a name and its text.
fn circles_in(files: &[(&str, &str)]) -> Vec<String> {
    let files: BTreeMap<&Path, &str> =
        files.iter().map(|&(name, text)| (Path::new(name), text)).collect();
    let read = |file: &Path| files.get(file).map(|&text| text.to_owned());
    circles::find(&ModuleTree::parse(Path::new("lib.rs"), &read))
}

#[test]
fn a_circle_is_reported_with_the_file_and_path_of_each_edge() {
    let found = circles_in(&[
        ("lib.rs", "mod a; mod b; mod c; pub use c::C;"),
        ("a.rs", "use crate::b::{self, inner::B}; pub struct A;"),
        ("b/mod.rs", "pub mod inner;"),
        ("b/inner.rs", "pub struct B(crate::C);"),
        ("c.rs", "pub struct C; fn f() { assert!(super::a::A::ok()) }"),
    ]);
    let expected = "circle among the modules of crate: a, b, c
  a -> b
    a.rs: crate::b::inner::B
  b -> c
    b/inner.rs: crate::C
  c -> a
    c.rs: super::a::A::ok
";
    assert_eq!(found, [expected]);
}

#[test]
fn a_parent_and_a_child_that_use_each_other_are_a_circle() {
    let source = "mod a { pub struct A(b::B); mod b { use super::*; pub struct B(Box<A>); } }";
    let found = circles_in(&[("lib.rs", source)]);
    assert!(found[0].starts_with("circle among the modules of crate::a: b, self"), "{found:?}");
}

#[test]
fn re_exports_tests_and_generated_code_make_no_circle() {
    let found = circles_in(&[
        ("lib.rs", "mod a; mod generated; pub use a::{A, a}; pub fn root(a: u8) -> u8 { a }"),
        ("a.rs", "use crate::{generated::G, root}; pub struct A; pub fn a() {}"),
        ("generated.rs", "// @generated\npub struct G(crate::A);"),
    ]);
    assert_eq!(found, [""; 0]);
    let source = "mod a { use crate::b::B; } mod b { #[cfg(test)] mod tests { use crate::a::A; } }";
    assert_eq!(circles_in(&[("lib.rs", source)]), [""; 0]);
}
