//! The line that the person types: editing, history and completion.

use crate::cli::hosting::Signals;
use crate::cli::{Failure, Result, failed, output, usage};
use crate::home::Home;
use crate::text::harmless;
use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{Behavior, CompletionType, Config, Context};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use tokio::sync::Mutex;

const PROMPT: &str = "> ";
const HISTORY_LINES: usize = 1000;
const BRACKETED_PASTE_OFF: &str = "\x1b[?2004l";

pub struct Editor {
    /// Shared with the thread that waits for keys.
    inner: Arc<Mutex<rustyline::Editor<Commands, FileHistory>>>,
    history: PathBuf,
}

impl Editor {
    pub fn new() -> Result<Self> {
        let config = Config::builder().max_history_size(HISTORY_LINES).map_err(failed)?;
        let config = config.behavior(Behavior::PreferTerm).completion_type(CompletionType::List).build();
        let mut inner = rustyline::Editor::with_config(config).map_err(failed)?;
        let history = Home::open().map_err(usage)?.history_file();
        if history.exists()
            && let Err(error) = inner.load_history(&history)
        {
            output::remark(&format!("plugd: cannot read {}: {error}", history.display()));
        }
        Ok(Self { inner: Arc::new(Mutex::new(inner)), history })
    }

    /// None for Ctrl-D. Tab completes the names of `commands`.
    pub async fn read(&self, commands: Vec<String>, signals: &mut Signals) -> Result<Option<String>> {
        let (mut inner, mode) = (Arc::clone(&self.inner).lock_owned().await, tcgetattr(io::stdin()).map_err(failed)?);
        inner.set_helper(Some(Commands(commands)));
        let reading = tokio::task::spawn_blocking(move || {
            loop {
                match inner.readline(PROMPT) {
                    Ok(line) => return Ok(Some(line)),
                    Err(ReadlineError::Eof) => return Ok(None),
                    Err(ReadlineError::Interrupted) => output::remark("Ctrl-D or /exit leaves."),
                    Err(error) => return Err(failed(format!("cannot read the terminal: {error}"))),
                }
            }
        });
        tokio::select! {
            line = reading => line.map_err(failed)?,
            () = signals.termination() => {
                // The thread cannot be stopped, so it will not put the terminal back.
                let _ = tcsetattr(io::stdin(), OptionalActions::Now, &mode);
                eprintln!("{BRACKETED_PASTE_OFF}");
                Err(Failure::Interrupted)
            }
        }
    }

    /// rustyline lets only the owner read the file.
    pub async fn remember(&self, line: &str) {
        let mut inner = self.inner.lock().await;
        if let Err(error) = inner.add_history_entry(line).and_then(|_| inner.append_history(&self.history)) {
            output::remark(&format!("plugd: cannot write {}: {error}", self.history.display()));
        }
    }
}

struct Commands(Vec<String>);

impl Completer for Commands {
    type Candidate = String;

    fn complete(&self, line: &str, position: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        let start = line[..position].strip_prefix('/');
        let fitting = self.0.iter().filter(|name| start.is_some_and(|start| name.starts_with(start)));
        Ok((0, fitting.map(|name| format!("/{} ", harmless(name))).collect()))
    }
}

impl rustyline::hint::Hinter for Commands {
    type Hint = String;
}

impl rustyline::highlight::Highlighter for Commands {}
impl rustyline::validate::Validator for Commands {}
impl rustyline::Helper for Commands {}
