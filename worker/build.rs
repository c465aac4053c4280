//! Sends the allocator's `mmap` calls to `__wrap_mmap` in `src/mmap.rs`.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_POINTER_WIDTH").is_ok_and(|width| width == "64") {
        println!("cargo::rustc-link-arg-bins=-Wl,--wrap=mmap");
    }
}
