//! An X server for a machine in the lab.

use std::{
    collections::HashSet,
    fs,
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Child, Stdio},
};

use crate::Machine;

const WIDTH: usize = 800;
const HEIGHT: usize = 600;

/// An X server whose screen is a file. It is killed when this is dropped.
pub struct Display {
    server: Child,
    screen: PathBuf,
}

impl Display {
    /// Starts one, and makes it the machine's.
    pub fn start(machine: &mut Machine) -> Self {
        let mut command = machine.command("Xvfb");
        command.args(["-displayfd", "1", "-fbdir", ".", "-nocursor", "-noreset"]);
        command.args(["-screen", "0", &format!("{WIDTH}x{HEIGHT}x24")]);
        // The server then listens only on an abstract socket, so killing it leaves no file behind.
        command.args(["-nolisten", "tcp", "-nolisten", "unix"]);
        let log = machine.path("Xvfb.log");
        command.stdout(Stdio::piped()).stderr(fs::File::create(&log).unwrap());
        let mut server = command.spawn().unwrap();
        let number = BufReader::new(server.stdout.take().unwrap()).lines().next();
        let number = number.unwrap_or_else(|| panic!("Xvfb: {:?}", fs::read_to_string(log)));
        machine.set("DISPLAY", format!(":{}", number.unwrap()));
        Self { server, screen: machine.path("Xvfb_screen0") }
    }

    /// The screen's pixels, if they have the many colours of a drawing.
    pub fn picture(&self) -> Option<Vec<u8>> {
        let mut file = fs::read(&self.screen).unwrap();
        let pixels = file.split_off(file.len() - WIDTH * HEIGHT * 4);
        let colours = pixels.chunks(4).step_by(61).collect::<HashSet<_>>().len();
        (colours > 20).then_some(pixels)
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}
