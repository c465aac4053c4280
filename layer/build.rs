//! Sets how the library is linked.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var_os("CARGO_CFG_WINDOWS").is_some() {
        return;
    }
    // The loader unloads layers with the instance, but our exit and fork handlers, and the
    // destructors of our thread-local buffers, run after that.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    // `src/forced_unwind.rs` says why.
    println!("cargo::rustc-link-arg=-Wl,--wrap=rust_eh_personality");
}
