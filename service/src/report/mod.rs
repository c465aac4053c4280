//! The parts of reports that several commands share, as JSON and in words.

pub mod felt;
mod stamp_view;
pub mod summary;
pub mod words;

pub use stamp_view::StampView;
