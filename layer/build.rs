//! Keeps the library mapped once it is loaded.
//!
//! The loader unloads layers with the instance, but our exit and fork handlers, and the
//! destructors of our thread-local buffers, run after that.

fn main() {
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
