//! The test program's `play` scenario, from outside.

use std::{
    io::{BufRead, BufReader, Read, Write},
    process::{Child, ChildStdout, Command, Stdio},
};

use serde_json::Value;

/// A program that waits for orders. It is killed when this is dropped.
pub struct Player {
    child: Child,
    output: BufReader<ChildStdout>,
    /// What it has printed beside its answers, such as a validation layer's complaints.
    pub remarks: String,
}

impl Player {
    /// Starts a command that leads to `vkwarm-test-program play`.
    pub fn start(mut command: Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        Self { child, output, remarks: String::new() }
    }

    /// Gives an order, and waits for its answer.
    #[track_caller]
    pub fn ask(&mut self, order: &str) -> Value {
        writeln!(self.child.stdin.as_ref().unwrap(), "{order}").unwrap();
        loop {
            let mut line = String::new();
            assert_ne!(self.output.read_line(&mut line).unwrap(), 0, "it died: {}", self.remarks);
            match serde_json::from_str::<Value>(&line) {
                Ok(mut said) => return said["answer"].take(),
                Err(_) => self.remarks += &line,
            }
        }
    }

    /// Lets it end, which it must do cleanly, and gives its remarks.
    #[track_caller]
    pub fn end(mut self) -> String {
        drop(self.child.stdin.take());
        self.output.read_to_string(&mut self.remarks).unwrap();
        assert!(self.child.wait().unwrap().success(), "{}", self.remarks);
        std::mem::take(&mut self.remarks)
    }
}

impl Drop for Player {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
