//! One part or app that cannot be read, among others that can.

use std::{
    fs::{self, Permissions},
    os::unix::fs::{PermissionsExt, symlink},
};

use vkwarm_cache_format::Folder;
use vkwarm_tests::{Driver, Run, assert_counts, built};

use crate::machine_with;

const COMMANDS: [&str; 5] =
    ["status", "precompile", "verify", "compact", "forget --all-apps --not-seen-since 2020-01-01"];

#[test]
fn something_else_in_the_place_of_a_part_or_a_cache_is_named_and_can_be_forgotten() {
    let machine = machine_with(Driver::Radv25, 2);
    machine.vkwarm("precompile a.foz --app game").exits(0);
    let part = format!("{}.layer", "ab".repeat(16));
    fs::create_dir(machine.path("vkwarm/apps/game/cache.vkw.d/parts").join(&part)).unwrap();
    fs::create_dir_all(machine.cache("folder")).unwrap();
    fs::create_dir(machine.path("vkwarm/apps/link")).unwrap();
    symlink("nowhere", machine.cache("link")).unwrap();
    for command in COMMANDS {
        machine.vkwarm(command).exits(0).says(&part).says("apps/folder").says("apps/link");
    }
    let ran = machine.vkwarm("run --app game --wait 100 -- /bin/true").exits(0);
    assert_eq!(ran.stderr.matches(&part).count(), 1, "{}", ran.stderr);
    for app in ["folder", "link", "game"] {
        machine.vkwarm(&format!("forget --app {app}")).exits(0);
    }
    assert_eq!(fs::read_dir(machine.path("vkwarm/apps")).unwrap().count(), 0);
}

#[test]
#[ignore = "needs a user namespace, in which root too must obey a file's mode"]
fn with_namespaces_what_another_user_has_left_stops_nothing_else() {
    let machine = machine_with(Driver::Radv25, 2);
    for app in ["a-closed", "a-read-only", "game"] {
        machine.vkwarm(&format!("precompile a.foz --app {app} --device none")).exits(3);
    }
    let game = Folder::of(machine.cache("game"));
    drop(game.create_layer_part().unwrap());
    let part = game.parts().unwrap()[0].path().to_owned();
    let closed = machine.path("vkwarm/apps/a-closed");
    let set_mode = |path, mode| fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    set_mode(part.clone(), 0);
    set_mode(game.lock_path(), 0o444);
    set_mode(closed.clone(), 0);
    set_mode(machine.cache("a-read-only"), 0o444);
    let unprivileged = |arguments: &str| {
        let mut command = machine.command("unshare");
        command.arg("--user").arg(built("vkwarm")).args(arguments.split(' '));
        command
    };
    let ran = unprivileged("precompile --json").exits(0);
    assert_counts(&ran.says("a-read-only").says("chown").json(), &[("compiled", 2)]);
    for command in COMMANDS {
        unprivileged(command).exits(0).says(part.to_str().unwrap()).says("a-closed");
    }
    set_mode(closed, 0o700);
}
