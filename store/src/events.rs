//! How work reports while it runs. Each crate has a type for its events, and the program decides
//! where and how they are shown.

use std::fmt::{Debug, Display};

/// Something that the user should hear of, and that does not end the work.
pub trait Event: Debug {
    /// The event in words.
    fn message(&self) -> Message;
}

/// An event in words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// Whether something has gone wrong.
    pub is_warning: bool,
    /// The text. Names from users and captures are in it unescaped.
    pub lines: Vec<String>,
}

impl Message {
    /// A message of one line that is not a warning.
    pub fn note(text: impl Display) -> Self {
        Self::notes(vec![text.to_string()])
    }

    /// A message of several lines that is not a warning.
    pub fn notes(lines: Vec<String>) -> Self {
        Self { is_warning: false, lines }
    }

    /// A warning of one line.
    pub fn warning(text: impl Display) -> Self {
        Self { is_warning: true, ..Self::note(text) }
    }
}

/// An error after which the work goes on.
#[derive(Debug)]
pub struct Tolerated<E>(pub E);

impl<E: std::error::Error> Event for Tolerated<E> {
    fn message(&self) -> Message {
        Message::warning(&self.0)
    }
}

/// How much a task has to get through.
#[derive(Clone, Copy, Debug)]
pub enum Total {
    /// This many items.
    Items(u64),
    /// This many bytes.
    Bytes(u64),
    /// An amount that is not known before the end.
    Unknown,
}

/// The progress of one task. Dropping it ends the task.
pub trait Progress: Send {
    /// Counts items or bytes that took work.
    fn advance(&self, by: u64);
    /// Counts items that took no work, and so say nothing about the time left.
    fn skip(&self, by: u64);
    /// Says whether the task is paused.
    fn set_paused(&self, paused: bool);
    /// Lets the display redraw if that is due. Call it often.
    fn tick(&mut self);
}

/// Where events and progress go.
pub trait Sink: Send + Sync {
    /// Takes one event.
    fn send(&self, event: &dyn Event);
    /// Begins a task, whose name is a word such as "compiling".
    fn begin(&self, task: &'static str, total: Total) -> Box<dyn Progress>;
}

/// A sink that shows nothing.
#[derive(Debug)]
pub struct Discard;

impl Sink for Discard {
    fn send(&self, _: &dyn Event) {}

    fn begin(&self, _: &'static str, _: Total) -> Box<dyn Progress> {
        Box::new(Self)
    }
}

impl Progress for Discard {
    fn advance(&self, _: u64) {}
    fn skip(&self, _: u64) {}
    fn set_paused(&self, _: bool) {}
    fn tick(&mut self) {}
}
