//! Printing. Colour appears only on a terminal, and text from plugins is never left to act on one.

use super::{Failure, Result, status};
use crate::lifecycle::State;
use crate::supervise::RowStatus;
use crate::text::harmless;
use anstyle::{AnsiColor, Style};
use serde::Serialize;
use std::fmt;
use std::io::{self, IsTerminal, Write};
use std::time::Duration;
use tokio::io::Interest;
use tokio::net::unix::pipe::Sender;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARY: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

pub fn painted(text: &str, style: Style) -> String {
    format!("{style}{}{style:#}", harmless(text))
}

fn written(outcome: io::Result<()>) -> Result {
    // A reader such as `head` has seen enough.
    outcome.map_err(|error| if error.kind() == io::ErrorKind::BrokenPipe { Failure::Interrupted } else { error.into() })
}

/// Returns when stdout is a pipe that nobody reads any more.
pub async fn reader_left() {
    let watch = async {
        let pipe = Sender::from_owned_fd_unchecked(rustix::stdio::stdout().try_clone_to_owned()?)?;
        while !pipe.ready(Interest::ERROR).await?.is_error() {}
        io::Result::Ok(())
    };
    if watch.await.is_err() {
        std::future::pending().await
    }
}

/// Prints text that has been [`painted`].
pub fn text(text: &str) -> Result {
    written(anstream::stdout().write_all(text.as_bytes()))
}

/// Prints a model's or a tool's text at once: exactly, unless it is to a terminal.
pub fn piece(text: &str) -> Result {
    let mut stdout = io::stdout();
    let text = if stdout.is_terminal() { harmless(text) } else { text.into() };
    written(stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()))
}

/// Like [`piece`], and ends the line.
pub fn content(text: &str) -> Result {
    if text.ends_with('\n') { piece(text) } else { piece(&format!("{text}\n")) }
}

pub fn json(data: &impl Serialize) -> Result {
    content(&serde_json::to_string_pretty(data).map_err(io::Error::from)?)
}

/// Prints a line on stderr.
pub fn remark(text: &str) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

/// The start of the first line.
pub fn summary(text: &str) -> String {
    const WIDTH: usize = 80;
    let line = text.trim().lines().next().unwrap_or_default();
    if line.chars().count() > WIDTH { line.chars().take(WIDTH - 1).chain(['…']).collect() } else { line.into() }
}

/// Waits for `work`. If that takes a while, says which rows are on their way.
pub async fn noting_delay<T>(work: impl Future<Output = T>, status: impl AsyncFnOnce() -> Option<Vec<RowStatus>>) -> T {
    let note = async {
        tokio::time::sleep(Duration::from_secs(3)).await;
        let mut rows = status().await.unwrap_or_default();
        let on_its_way = |row: &RowStatus| matches!(row.state, State::Loading | State::Unloading | State::Backoff);
        rows.retain(|row| on_its_way(row) || row.notes.iter().any(|note| note.starts_with("restarting")));
        if !rows.is_empty() {
            remark(&format!("Still waiting. Meanwhile:\n{}", status::table(&rows)));
        }
        std::future::pending().await
    };
    tokio::select! {
        done = work => done,
        never = note => never,
    }
}

pub struct Table<const N: usize> {
    /// Each row's cells, and the lines that go under it.
    rows: Vec<([(String, Style); N], String)>,
}

impl<const N: usize> Table<N> {
    pub fn new(headings: [&str; N]) -> Self {
        Self { rows: vec![(headings.map(|heading| (heading.into(), DIM)), String::new())] }
    }

    pub fn row(&mut self, cells: [(String, Style); N]) {
        self.rows.push((cells, String::new()));
    }

    pub fn note(&mut self, text: &str, style: Style) {
        if let Some((_, notes)) = self.rows.last_mut() {
            notes.extend(text.lines().map(|line| format!("  {}\n", painted(line, style))));
        }
    }
}

impl<const N: usize> fmt::Display for Table<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width =
            |column: usize| self.rows.iter().map(|(cells, _)| cells[column].0.chars().count()).max().unwrap_or(0);
        let widths: [usize; N] = std::array::from_fn(|column| if column + 1 == N { 0 } else { width(column) + 2 });
        for (cells, notes) in &self.rows {
            let mut padding = 0;
            for ((text, style), width) in cells.iter().zip(widths) {
                if !text.is_empty() {
                    write!(f, "{:1$}{2}", "", std::mem::take(&mut padding), painted(text, *style))?;
                }
                padding += width.saturating_sub(text.chars().count());
            }
            write!(f, "\n{notes}")?;
        }
        Ok(())
    }
}
