//! Writing a session's timeline to the launch folder.

use std::{
    fs::File,
    io::{self, Write},
    path::PathBuf,
};

use vkwarm_protocol::launch::timeline::{self, Event};

use crate::clock;

/// The most bytes that wait for a disk with no room. Past that, the timeline ends.
const MAX_UNWRITTEN_BYTES: usize = 1 << 20;

pub struct TimelineWriter {
    path: PathBuf,
    unwritten: Vec<u8>,
    written: u64,
    last_present: u64,
    has_ended: bool,
    has_gap: bool,
}

impl TimelineWriter {
    /// A timeline at `path`. The file is made once there is an event.
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            unwritten: Vec::new(),
            written: 0,
            last_present: 0,
            has_ended: false,
            has_gap: false,
        }
    }

    pub fn add(&mut self, event: &Event) {
        let size = self.written + self.unwritten.len() as u64;
        self.has_ended |= size > timeline::MAX_BYTES || self.unwritten.len() > MAX_UNWRITTEN_BYTES;
        self.has_gap |= *event == Event::PresentsLost;
        if size == 0 {
            Event::Origin(clock::origin()).append_to(&mut self.unwritten);
        }
        if !self.has_ended {
            event.append_to(&mut self.unwritten);
        }
    }

    pub fn add_present(&mut self, time: u64, thread: u16) {
        // Two threads can note their presents in the other order than they read the clock.
        let since_previous = time.saturating_sub(self.last_present);
        self.last_present += since_previous;
        self.add(&Event::Present { since_previous, thread });
    }

    /// Appends the new events to the file. What cannot be written is tried again the next time.
    pub fn write(&mut self) {
        if !self.unwritten.is_empty() {
            let _ = self.append();
        }
    }

    fn append(&mut self) -> io::Result<()> {
        let mut file = File::options().create(true).append(true).open(&self.path)?;
        while let count @ 1.. = file.write(&self.unwritten)? {
            self.unwritten.drain(..count);
            self.written += count as u64;
        }
        Ok(())
    }

    /// Whether the file lacks frames. A program that presents nothing has its counts in the report.
    pub fn is_short(&self) -> bool {
        self.last_present > 0 && (self.has_ended || self.has_gap || !self.unwritten.is_empty())
    }
}
