//! The file names of vkwarm's two programs, which are installed side by side.

/// The program that users run.
pub const SERVICE: &str = if cfg!(windows) { "vkwarm.exe" } else { "vkwarm" };
/// The program that compiles.
pub const WORKER: &str = if cfg!(windows) { "vkwarm-worker.exe" } else { "vkwarm-worker" };
