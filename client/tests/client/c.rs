//! The C header is current, and the mistakes that only a C caller can make get an error.

use std::{env, fs, path::Path};

use vkwarm_tests::{Driver, Machine, Run};

use crate::engine::compile_c;

#[test]
fn the_header_is_current() {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(package.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(package.join("src/lib.rs"));
    let (mut generated, header) = (Vec::new(), package.join("include/vkwarm.h"));
    builder.generate().unwrap().write(&mut generated);
    if env::var_os("UPDATE_HEADER").is_some() {
        fs::write(&header, &generated).unwrap();
    }
    let advice = "run UPDATE_HEADER=1 cargo test -p vkwarm-client header";
    assert!(fs::read(header).unwrap() == generated, "vkwarm.h is stale: {advice}");
}

#[test]
fn mistakes_and_a_dead_companion_give_c_a_status_and_a_message() {
    let machine = Machine::new(Driver::Radv25);
    compile_c("tests/client/mistakes.c", &machine.path("mistakes"));
    machine.command(machine.path("mistakes")).exits(0).says("all refused");
}
