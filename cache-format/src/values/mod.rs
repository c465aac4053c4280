//! The bytes inside records, and the keys that they are filed under.

pub mod blob;
pub mod compressed;
pub mod dictionary;
pub mod dictionary_training;
mod encoding;
pub mod former_name;
mod keys;
mod object;
pub mod outcome;
pub mod rules_note;
mod well_formed;

pub use encoding::{decode, encode, split_hash};
pub use keys::{identifier_key, note_key};
pub use object::parse_object;
pub use well_formed::is_well_formed;
