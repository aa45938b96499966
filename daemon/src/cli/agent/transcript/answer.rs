//! The model's replies on stdout, which cannot take back what it has been given.

use crate::cli::{Result, output};
use plugd_proto::Fault;
use std::io::{self, IsTerminal};

const RESTART: &str = "[plugd: the reply above broke off, and starts again below]\n";

pub struct Answer {
    /// Whether a program may be reading, which sees no notes, and takes all of stdout for the model's.
    is_piped: bool,
    /// What has been printed of this reply.
    printed: String,
    /// How much of that the present attempt has said too.
    matched: usize,
    is_in_line: bool,
    /// A carriage return waits for the next piece, since a terminal is shown one only if no line feed follows.
    holds_return: bool,
    was_restarted: bool,
    last_was_restarted: bool,
}

impl Answer {
    pub fn new(is_live: bool) -> Self {
        Self {
            is_piped: is_live && !io::stdout().is_terminal(),
            printed: String::new(),
            matched: 0,
            is_in_line: false,
            holds_return: false,
            was_restarted: false,
            last_was_restarted: false,
        }
    }

    /// An attempt that repeats what has been printed goes on from there.
    pub fn push(&mut self, text: &str) -> Result {
        let ahead = &self.printed[self.matched..];
        if let Some(new) = text.strip_prefix(ahead) {
            self.print(new)?;
            self.printed += new;
        } else if !ahead.starts_with(text) {
            self.restart()?;
            return self.push(text);
        }
        self.matched += text.len();
        Ok(())
    }

    pub fn retry(&mut self) -> Result {
        self.matched = 0;
        if self.is_piped { Ok(()) } else { self.close() }
    }

    /// `whole` is the reply as the log has it, which need not have come in pieces.
    pub fn complete(&mut self, whole: &str) -> Result {
        self.matched = 0;
        self.push(whole)?;
        if self.matched < self.printed.len() {
            self.restart()?;
        }
        self.last_was_restarted = std::mem::take(&mut self.was_restarted);
        self.close()
    }

    pub fn close(&mut self) -> Result {
        (self.printed, self.matched) = (String::new(), 0);
        self.break_line()
    }

    pub fn end_line(&mut self) -> Result {
        if self.is_piped { Ok(()) } else { self.break_line() }
    }

    pub fn is_in_shown_line(&self) -> bool {
        self.is_in_line && !self.is_piped
    }

    pub fn verdict(&self) -> Result {
        let message = "the turn completed, but its answer was tried again and came out differently, so stdout holds \
                       a false start before it";
        if self.is_piped && self.last_was_restarted { Err(Fault::coded("FALSE_START", message).into()) } else { Ok(()) }
    }

    fn restart(&mut self) -> Result {
        self.was_restarted = true;
        self.printed.truncate(self.matched);
        self.break_line()?;
        self.print(&format!("{RESTART}{}", self.printed))
    }

    fn break_line(&mut self) -> Result {
        if self.is_in_line { self.print("\n") } else { Ok(()) }
    }

    fn print(&mut self, text: &str) -> Result {
        if text.is_empty() {
            return Ok(());
        }
        self.is_in_line = !text.ends_with('\n');
        let mut text = format!("{}{text}", if self.holds_return { "\r" } else { "" });
        self.holds_return = text.ends_with('\r');
        text.truncate(text.len() - usize::from(self.holds_return));
        output::piece(&text)
    }
}
