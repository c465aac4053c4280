//! Lets `vkwarm-list-options` stand between the driver and the C library.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var_os("CARGO_CFG_WINDOWS").is_some() {
        return;
    }
    for symbol in ["getenv", "secure_getenv", "strncmp"] {
        let flag = format!("-Wl,--export-dynamic-symbol={symbol}");
        println!("cargo::rustc-link-arg-bin=vkwarm-list-options={flag}");
    }
}
