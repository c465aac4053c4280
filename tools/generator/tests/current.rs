//! The checked-in code is what the generator writes.

use std::process::Command;

#[test]
fn generated_code_is_current() {
    let run = Command::new(env!("CARGO_BIN_EXE_vkwarm-generator")).arg("--check").output().unwrap();
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
}
