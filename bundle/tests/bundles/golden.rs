//! Bundles that earlier releases pushed.

use std::{env, fs, path::Path};

use crate::support::{Build, World};

/// The golden folder holds these two, pushed one after the other with key 1.
fn builds() -> [Build; 2] {
    [vec![0, 1, 2], vec![1, 2, 3]]
        .map(|pipelines| Build { binary_size: 16, ..Build::of(pipelines) })
}

fn copy(from: &Path, to: &Path) {
    if from.is_file() {
        fs::copy(from, to).unwrap();
        return;
    }
    fs::create_dir_all(to).unwrap();
    for file in fs::read_dir(from).unwrap().map(Result::unwrap) {
        copy(&file.path(), &to.join(file.file_name()));
    }
}

#[test]
fn version_1_is_pulled_and_built_on() {
    let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden/version-1");
    let (world, [first, second]) = (World::new(), builds());
    if env::var_os("VKWARM_WRITE_GOLDEN").is_some() {
        assert!(world.push(&first).and(world.push(&second)).is_ok());
        copy(&world.path("store"), &golden);
    }
    copy(&golden, &world.path("store"));
    world.pull("player").unwrap();
    second.assert_in(&world.path("player"));
    assert!(!world.push(&second).unwrap().changed);
}
