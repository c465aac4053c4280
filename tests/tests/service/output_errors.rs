//! Output that cannot be written is an error, and a closed pipe is a quiet end.

use std::{fs::File, io, process::Stdio};

use vkwarm_tests::{Driver, Machine};

/// Each command, with its exit code on a full disk and on a closed pipe.
const COMMANDS: [(&str, i32, i32); 5] = [
    ("pause", 1, 0),
    ("status --json", 1, 0),
    ("completions bash", 1, 0),
    ("--help", 1, 0),
    ("run --json -- true", 0, 0),
];

/// The exit code and standard error of a command whose standard output is `output`.
fn ending(machine: &Machine, line: &str, output: impl Into<Stdio>) -> (i32, String) {
    let ended = machine.vkwarm(line).stdout(output).stderr(Stdio::piped()).output().unwrap();
    (ended.status.code().unwrap(), String::from_utf8(ended.stderr).unwrap())
}

#[test]
fn a_full_standard_output_is_an_error_and_a_closed_one_is_not() {
    let machine = Machine::new(Driver::Radv25);
    for (line, when_full, when_closed) in COMMANDS {
        let full = File::options().write(true).open("/dev/full").unwrap();
        let (code, said) = ending(&machine, line, full);
        assert!(
            code == when_full && said.contains("error: cannot write standard"),
            "{line}: {said}"
        );
        let (_, writer) = io::pipe().unwrap();
        let (code, said) = ending(&machine, line, writer);
        assert!(code == when_closed && !said.contains("error"), "{line}: {said}");
    }
}

#[test]
fn a_report_that_cannot_be_written_is_an_error_and_leaves_the_exit_code_to_the_program() {
    let machine = Machine::new(Driver::Radv25);
    let (code, said) = ending(&machine, "run --report /dev/full -- true", Stdio::null());
    assert!(code == 0 && said.contains("error: cannot write /dev/full"), "{said}");
}
