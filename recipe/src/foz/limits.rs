//! The most that an archive may ask for. An entry past a limit is refused like a damaged one.

/// The largest entry in bytes, both as stored and inflated, and the largest SPIR-V module.
pub const ENTRY_SIZE: u32 = 64 << 20;

/// The largest JSON text in one entry, in bytes.
pub const JSON_SIZE: usize = 16 << 20;

/// How deep the arrays and objects of an entry's JSON may nest.
pub const JSON_DEPTH: usize = 32;

/// The longest chain of references below a pipeline, through libraries, layouts and samplers.
pub const REFERENCE_DEPTH: u8 = 32;
