//! The flags of `plugd agent`, and reading its task.

use crate::cli::{Failure, Result};
use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use std::io::{self, IsTerminal, Read};

#[derive(Args)]
pub struct AgentFlags {
    /// What to do, or - to read that from stdin [default: an interactive prompt]
    #[arg(value_name = "TASK")]
    words: Vec<String>,
    /// Go on with a session: its id or the start of it [default: the latest of this workspace]
    #[arg(long, value_name = "ID")]
    pub resume: Option<Option<String>>,
    /// Go on in a copy, and leave the session as it is
    #[arg(long, requires = "resume")]
    pub fork: bool,
    /// PROVIDER/MODEL, a provider, or a model [default: the first provider that has a key]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    pub model: Option<String>,
    /// The persona and tools of a new session, such as standard, minimal or code
    #[arg(long, value_name = "NAME", conflicts_with = "resume")]
    pub preset: Option<String>,
    /// Start in plan mode: only read-only tools, until you accept the plan
    #[arg(long)]
    pub plan: bool,
    /// The most requests to the model in one turn
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u64).range(1..))]
    pub max_steps: Option<u64>,
}

impl AgentFlags {
    /// None for an interactive prompt.
    pub fn take_task(&mut self, limit: usize) -> Result<Option<String>> {
        let mut task = (!self.words.is_empty()).then(|| self.words.join(" "));
        // In `--resume "go on"`, the flag has taken the task for its value.
        if let (None, Some(resume)) = (&task, &mut self.resume) {
            task = resume.take_if(|value| !could_be_id(value));
        }
        let task = match task {
            None if io::stdin().is_terminal() => return Ok(None),
            Some(task) if task != "-" => task,
            _ => read_stdin(limit)?,
        };
        if task.trim().is_empty() {
            return Err(Failure::Usage(r#"there is no task; give one, as in plugd agent "list the files""#.into()));
        }
        Ok(Some(task))
    }
}

/// An id is hexadecimal, and one with a slip in it must not go to the model as a task.
fn could_be_id(text: &str) -> bool {
    let is_word = text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    is_word && (text.contains(|c: char| c.is_ascii_digit()) || text.chars().all(|c| c.is_ascii_hexdigit()))
}

fn read_stdin(limit: usize) -> Result<String> {
    let mut bytes = Vec::new();
    io::stdin().take(limit as u64).read_to_end(&mut bytes)?;
    if bytes.len() == limit {
        return Err(Failure::Usage(format!("the task is over the limit of {limit} bytes (see --max-frame)")));
    }
    let text = String::from_utf8(bytes).map_err(|_| Failure::Usage("the task on stdin is not UTF-8".into()))?;
    Ok(text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).into())
}
