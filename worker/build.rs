//! Sends the allocator's `mmap` calls to `__wrap_mmap` in `src/mmap.rs`.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |name, wanted| std::env::var(name).is_ok_and(|value| value == wanted);
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_POINTER_WIDTH", "64") {
        println!("cargo::rustc-link-arg-bins=-Wl,--wrap=mmap");
    }
}
