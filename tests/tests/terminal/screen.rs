use crate::read;
use plugd_tests::{Running, Sandbox, wait_for};
use std::fs::File;
use std::io::Write;
use std::process::Stdio;

const ON_A_TERMINAL: &str = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
/// The editor turns bracketed paste on when it is ready for keys.
const PROMPT: &str = "\x1b[?2004h";
pub const CTRL_C: &str = "\x03";
pub const CTRL_D: &str = "\x04";

/// `plugd agent` on a real terminal.
pub struct Screen<'a> {
    sandbox: &'a Sandbox,
    running: Running,
    /// How much has been looked at.
    seen: usize,
}

impl<'a> Screen<'a> {
    pub fn start(sandbox: &'a Sandbox, args: &[&str]) -> Self {
        Self::with_columns(sandbox, 120, args)
    }

    pub fn with_columns(sandbox: &'a Sandbox, columns: u16, args: &[&str]) -> Self {
        let script = format!(r#"stty cols {columns}; exec plugd "$@""#);
        let mut command = sandbox.program("python3");
        command.args(["-c", ON_A_TERMINAL, "sh", "-c", &script, "sh", "-c", sandbox.config, "agent"]).args(args);
        command.env("TERM", "xterm").env("NO_COLOR", "1").stdin(Stdio::piped());
        Self { sandbox, running: Running::new(command.stdout(File::create(sandbox.path("screen")).unwrap())), seen: 0 }
    }

    pub fn text(&self) -> String {
        read(self.sandbox, "screen").replace("\r\n", "\n")
    }

    /// Waits for `text` to follow what was last seen.
    #[track_caller]
    pub fn sees(&mut self, text: &str) -> &mut Self {
        self.seen += wait_for(&format!("{text:?} on the screen"), || self.text()[self.seen..].find(text)) + text.len();
        self
    }

    pub fn types(&mut self, keys: &str) -> &mut Self {
        self.running.child.stdin.as_mut().unwrap().write_all(keys.as_bytes()).unwrap();
        self
    }

    #[track_caller]
    pub fn at_prompt(&mut self, keys: &str) -> &mut Self {
        self.sees(PROMPT).types(keys)
    }

    #[track_caller]
    pub fn status(&mut self) -> Option<i32> {
        self.running.finish().status
    }

    #[track_caller]
    pub fn leave(&mut self) {
        assert_eq!(self.at_prompt(CTRL_D).status(), Some(0));
    }
}

impl Drop for Screen<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- the screen\n{}", self.text().replace('\x1b', "␛"));
        }
    }
}
