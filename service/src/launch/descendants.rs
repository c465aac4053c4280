//! The processes that a command leaves running, as a launcher leaves its game.

use std::{
    collections::BTreeSet,
    path::Path,
    time::{Duration, Instant},
};

use vkwarm_platform::{process, this_process};
use vkwarm_protocol::launch::{LAYER_LIBRARY, Launch};

/// What Wine starts for a prefix, and keeps for as long as any program uses that. The kernel cuts a
/// process's name to 15 bytes.
const WINE_SERVICES: &[&str] = &[
    "conhost.exe",
    "explorer.exe",
    "plugplay.exe",
    "rpcss.exe",
    "services.exe",
    "svchost.exe",
    "tabtip.exe",
    "wineboot.exe",
    "winedevice.exe",
    "winemenubuilder",
    "wineserver",
    "wineserver32",
    "wineserver64",
];
/// How long other processes are waited for once the game has gone. One may be about to start the game
/// again, and one may be a daemon that never ends.
const NEXT_GAME_TIMEOUT: Duration = Duration::from_secs(10);

/// The command's processes. Those whose parents end are adopted by this process, so they can still
/// be listed.
pub struct Descendants {
    /// The children that are not the command's: the warm-up, and any that were inherited.
    unrelated: BTreeSet<u32>,
    /// The process that was last seen with the layer in it.
    game: Option<u32>,
    end: FollowEnd,
}

impl Descendants {
    /// Begins to adopt orphaned descendants. It must be called before the command starts.
    pub fn track() -> Self {
        this_process::adopt_orphans();
        let unrelated = process::children(std::process::id()).into_iter().collect();
        Self { unrelated, game: None, end: FollowEnd::default() }
    }

    /// Leaves out a child that this process has started for itself.
    pub fn ignore(&mut self, child: u32) {
        self.unrelated.insert(child);
    }

    /// Collects the adopted processes that have ended. `command` is left to its own waiter.
    pub fn reap(&self, command: Option<u32>) {
        self.children().filter(|&child| Some(child) != command).for_each(process::reap);
    }

    /// The processes that still run after the command has ended, other than Wine's services.
    pub fn running(&self) -> Vec<u32> {
        self.reap(None);
        let (mut waiting, mut running) = (Vec::from_iter(self.children()), Vec::new());
        while let Some(process) = waiting.pop() {
            waiting.extend(
                process::children(process).into_iter().filter(|&it| !process::has_ended(it)),
            );
            if !WINE_SERVICES.contains(&&*process::name(process)) {
                running.push(process);
            }
        }
        running
    }

    /// Whether the game of the launch that reports to the folder `launch` runs, or may yet start.
    pub fn is_game_running(&mut self, launch: &Path) -> bool {
        let running = self.running();
        let state = match self.game.filter(|game| running.contains(game)) {
            Some(_) => State::Playing,
            None if running.is_empty() => State::NothingRuns,
            None if !has_pipelines(launch) => State::NotYetPlayed,
            None => {
                self.game = running.into_iter().find(|&it| process::has_library(it, LAYER_LIBRARY));
                if self.game.is_some() { State::Playing } else { State::OnlyOthersRun }
            }
        };
        !self.end.is_reached(state, Instant::now())
    }

    /// Whether the command has left a process running that is, or may become, its game.
    pub fn was_game_left(&self, launch: &Path) -> bool {
        let is_awaited = !has_pipelines(launch);
        self.running().into_iter().any(|it| is_awaited || process::has_library(it, LAYER_LIBRARY))
    }

    fn children(&self) -> impl Iterator<Item = u32> {
        process::children(std::process::id())
            .into_iter()
            .filter(|child| !self.unrelated.contains(child))
    }
}

fn has_pipelines(launch: &Path) -> bool {
    Launch::read(launch).is_ok_and(|launch| launch.counts().created > 0)
}

/// What the command's processes are doing.
#[derive(Clone, Copy, Debug)]
enum State {
    /// Some processes run, and none has created a pipeline so far.
    NotYetPlayed,
    /// One of the processes has loaded the layer.
    Playing,
    /// Those that created pipelines have gone, and others run.
    OnlyOthersRun,
    NothingRuns,
}

/// Decides when `run --follow` stops waiting for the command's processes.
#[derive(Default)]
struct FollowEnd {
    only_others_since: Option<Instant>,
}

impl FollowEnd {
    fn is_reached(&mut self, state: State, now: Instant) -> bool {
        let since = self.only_others_since.take().unwrap_or(now);
        match state {
            State::NotYetPlayed | State::Playing => false,
            State::OnlyOthersRun => {
                now - *self.only_others_since.insert(since) >= NEXT_GAME_TIMEOUT
            }
            State::NothingRuns => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_processes_are_waited_for_before_the_game_and_briefly_after_it() {
        let (mut end, start) = (FollowEnd::default(), Instant::now());
        let mut is_reached = |state, timeouts: f64| {
            end.is_reached(state, start + NEXT_GAME_TIMEOUT.mul_f64(timeouts))
        };
        assert!(!is_reached(State::NotYetPlayed, 0.0) && !is_reached(State::NotYetPlayed, 9.0));
        assert!(!is_reached(State::OnlyOthersRun, 10.0) && !is_reached(State::Playing, 10.5));
        assert!(!is_reached(State::OnlyOthersRun, 20.0) && !is_reached(State::OnlyOthersRun, 20.5));
        assert!(is_reached(State::OnlyOthersRun, 21.0));
        assert!(FollowEnd::default().is_reached(State::NothingRuns, start));
    }
}
