//! Single key presses from the terminal, through termios.

use std::io::stdin;

use rustix::{
    process::getpgrp,
    termios::{self, LocalModes, OptionalActions, SpecialCodeIndex, Termios},
};

use crate::types::Key;

/// The terminal on standard input, which gets its settings back when this is dropped.
pub struct Keyboard {
    saved: Termios,
}

impl Keyboard {
    /// Starts listening, if standard input is a terminal and this process is in its foreground.
    pub fn listen() -> Option<Self> {
        termios::tcgetpgrp(stdin()).ok().filter(|&group| group == getpgrp())?;
        let saved = termios::tcgetattr(stdin()).ok()?;
        let mut raw = saved.clone();
        raw.local_modes -= LocalModes::ICANON | LocalModes::ECHO | LocalModes::ISIG;
        raw.special_codes[SpecialCodeIndex::VMIN] = 0;
        raw.special_codes[SpecialCodeIndex::VTIME] = 0;
        termios::tcsetattr(stdin(), OptionalActions::Now, &raw).ok()?;
        Some(Self { saved })
    }

    /// The key that was pressed since the last call, if any. It does not wait.
    pub fn pressed(&self) -> Option<Key> {
        let mut bytes = [0; 16];
        rustix::io::read(stdin(), &mut bytes).ok().filter(|&length| length > 0)?;
        let interrupts = bytes[0] == self.saved.special_codes[SpecialCodeIndex::VINTR];
        Some(if interrupts { Key::Interrupt } else { Key::Other })
    }
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        let _ = termios::tcsetattr(stdin(), OptionalActions::Now, &self.saved);
    }
}
