//! The commands, one to a module: its flags, one call of the library, and its result in words.

pub mod catch_up;
pub mod check;
pub mod compact;
pub mod companion;
pub mod daemon;
pub mod doctor;
pub mod forget;
pub mod key;
pub mod manuals;
pub mod merge;
pub mod pause;
pub mod plan;
pub mod precompile;
pub mod pull;
pub mod push;
pub mod remote;
pub mod repro;
pub mod run;
pub mod scan;
pub mod seed;
pub mod status;
pub mod verify;
pub mod warm_up;
