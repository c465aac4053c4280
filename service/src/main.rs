//! `vkwarm`: compiles a program's Vulkan pipelines ahead of time, and hands them back to it.
//!
//! This executable plans, supervises and reports. It never loads a driver: workers do.

mod cli;

fn main() -> std::process::ExitCode {
    cli::main()
}
