//! Progress on the desktop, through a real session bus and a stand-in for the desktop.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use vkwarm_bench::Options;
use vkwarm_fault_driver::{Effect, Fault, Point};
use vkwarm_tests::{Run, eventually};
use zbus::OwnedVariant;

use crate::{Desktop, launchers};

/// Notes each call as a line.
struct Notifications(Arc<Mutex<Vec<String>>>);

#[zbus::interface(name = "org.freedesktop.Notifications")]
impl Notifications {
    #[allow(clippy::too_many_arguments, reason = "the specification has them")]
    fn notify(
        &self,
        sender: String,
        replaces: u32,
        _icon: String,
        summary: String,
        body: String,
        _actions: Vec<String>,
        hints: HashMap<String, OwnedVariant>,
        _timeout: i32,
    ) -> u32 {
        let has_bar = hints.contains_key("value");
        self.0.lock().unwrap().push(format!("{sender} {replaces} {has_bar} {summary}: {body}"));
        7
    }

    fn close_notification(&self, id: u32) {
        self.0.lock().unwrap().push(format!("close {id}"));
    }
}

#[test]
#[ignore = "needs dbus-daemon"]
fn with_dbus_a_wait_with_no_terminal_shows_one_notification_with_the_games_title() {
    let mut desktop = Desktop::new();
    let address = format!("unix:path={}", desktop.path("bus").display());
    let rules = "<policy context='default'><allow send_destination='*'/><allow receive_sender='*'/><allow own='*'/></policy>";
    desktop.write("bus.conf", format!("<busconfig><listen>{address}</listen>{rules}</busconfig>"));
    let _bus = desktop.command("dbus-daemon").arg("--config-file=bus.conf").start();
    eventually("the bus listens", || desktop.path("bus").exists());
    let calls = Arc::<Mutex<Vec<String>>>::default();
    let server = zbus::connection::Builder::address(&*address)
        .serve_at("/org/freedesktop/Notifications", Notifications(calls.clone()))
        .name("org.freedesktop.Notifications");
    let _server = zbus::block_on(server.build()).unwrap();
    desktop.0.set("DBUS_SESSION_BUS_ADDRESS", address);

    launchers::add_steam_game(&desktop, launchers::STEAM, 10, "Portal", 0);
    desktop.generate("a.foz", &Options::compute(3));
    desktop.0.inject(&[Fault::new(Point::Pipeline, Effect::Hang).except_probes()]);
    let run = desktop.vkwarm("run --wait 600 --app portal --seed a.foz -- true").start();
    eventually("the notification was updated", || calls.lock().unwrap().len() > 1);
    run.signal(rustix::process::Signal::TERM);
    eventually("it was closed", || calls.lock().unwrap().last().unwrap() == "close 7");
    let shown =
        |replaces| format!("vkwarm {replaces} true Compiling shaders for Portal: 0 of 3 pipelines");
    assert_eq!(calls.lock().unwrap()[..2], [shown(0), shown(7)]);
}
