//! The Windows build, from its unpacked zip, under Wine on the lab's RADV. `scripts/test-windows`
//! builds it and runs these tests.

mod commands;
mod pc;
mod players;
mod precompile;
mod with_loader;
mod workers;
