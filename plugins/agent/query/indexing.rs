//! Bringing the index up to date, through the service `sessions`. It blocks, so it runs on a thread.

use super::index::{Outcome, Trouble};
use super::passages::{Passage, TYPES};
use super::words::segment;
use crate::agent::pages::read_to_end;
use plugd_sdk::agent::events::Event;
use plugd_sdk::agent::sessions::{
    List, PAST_THE_END, Revisions, SESSION_DAMAGED, SESSION_TOO_NEW, SESSIONS, Summary, UNKNOWN_SESSION,
};
use plugd_sdk::{Call, Empty, Fault};
use rusqlite::{Connection, Statement, params};
use std::collections::BTreeSet;
use std::time::{Duration, Instant};
use tokio::runtime::Handle;

/// About the most work that a cancelled search loses.
const COMMIT_EVERY: Duration = Duration::from_secs(1);

fn wait<T>(work: impl Future<Output = T>) -> T {
    Handle::current().block_on(work)
}

pub fn catch_up(db: &Connection, call: &Call) -> Outcome<()> {
    // These are taken before any log is read, so what is appended meanwhile is news to the next search.
    let mut changed: Revisions = wait(call.call(SESSIONS, "revisions", Empty {}))?;
    let mut gone = BTreeSet::new();
    for known in
        db.prepare("SELECT id, revision FROM sessions")?.query_map([], |row| <(String, String)>::try_from(row))?
    {
        let (id, revision) = known?;
        match changed.get(&id) {
            Some(now) if *now == revision => drop(changed.remove(&id)),
            _ => drop(gone.insert(id)),
        }
    }
    if changed.is_empty() && gone.is_empty() {
        return Ok(());
    }
    let list = List { all: true, only: Some(changed.keys().cloned().collect()), ..List::default() };
    let summaries: Vec<Summary> = wait(call.call(SESSIONS, "list", list))?;
    let (mut writer, mut committed) = (Writer::new(db, call)?, Instant::now());
    db.execute_batch("BEGIN")?;
    for summary in &summaries {
        let Some(revision) = changed.get(&summary.header.id) else { continue };
        gone.remove(&summary.header.id);
        writer.update(summary, revision)?;
        if committed.elapsed() > COMMIT_EVERY {
            db.execute_batch("COMMIT; BEGIN")?;
            committed = Instant::now();
        }
    }
    gone.iter().try_for_each(|id| writer.forget(id))?;
    Ok(db.execute_batch("COMMIT")?)
}

struct Writer<'a> {
    db: &'a Connection,
    call: &'a Call,
    passage: Statement<'a>,
    text: Statement<'a>,
    words: Statement<'a>,
    tool: Statement<'a>,
}

impl<'a> Writer<'a> {
    fn new(db: &'a Connection, call: &'a Call) -> Outcome<Self> {
        Ok(Self {
            db,
            call,
            passage: db.prepare("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?)")?,
            text: db.prepare("INSERT INTO texts VALUES (?, ?)")?,
            words: db.prepare("INSERT INTO words (rowid, text) VALUES (?, ?)")?,
            tool: db.prepare("INSERT OR IGNORE INTO tools VALUES (?, ?)")?,
        })
    }

    fn update(&mut self, summary: &Summary, revision: &str) -> Outcome<()> {
        let Summary { header, title, .. } = summary;
        self.db.execute("INSERT OR IGNORE INTO sessions (id, next) VALUES (?, 0)", [&header.id])?;
        let known = "SELECT key, next, revision IS NULL FROM sessions WHERE id = ?";
        let (key, from, is_new): (i64, i64, bool) = self.db.query_row(known, [&header.id], |row| row.try_into())?;
        let (next, damage) = match self.read(&header.id, key, from as u64) {
            Ok(next) => (next as i64, None),
            // No log grows past this, so the next change has it read afresh.
            Err(Trouble::Other(fault)) if is_about_the_log(&fault) => (PAST_THE_END as i64, Some(fault.message)),
            Err(trouble) => return Err(trouble),
        };
        // A log that changed and did not grow has been edited.
        if !is_new && (next <= from || damage.is_some()) {
            self.forget(&header.id)?;
            return self.update(summary, revision);
        }
        let update = "UPDATE sessions SET title = ?, workspace = ?, revision = ?, next = ?, damage = ? WHERE key = ?";
        self.db.execute(update, params![title, header.workspace, revision, next, damage, key])?;
        Ok(())
    }

    /// Gives the `seq` that the log's next event will get.
    fn read(&mut self, session: &str, key: i64, from: u64) -> Outcome<u64> {
        wait(read_to_end(self.call, session, from, &TYPES, |event| self.add(key, event)))
    }

    fn add(&mut self, session: i64, event: &Event) -> Outcome<()> {
        let Some(passage) = Passage::of(event) else { return Ok(()) };
        if let Some(tool) = &passage.tool {
            self.tool.execute(params![tool, session])?;
        }
        let text = passage.text();
        if !text.is_empty() {
            let (seq, time) = (event.seq as i64, event.time as i64);
            let key = self.passage.insert(params![session, seq, time, event.r#type, passage.tool.is_none()])?;
            self.words.execute(params![key, segment(&text)])?;
            self.text.execute(params![key, text])?;
        }
        Ok(())
    }

    fn forget(&self, id: &str) -> Outcome<()> {
        let texts = "SELECT passage, text FROM sessions JOIN passages ON session = sessions.key
            JOIN texts ON passage = passages.key WHERE id = ? ORDER BY passage";
        // FTS5 keeps no copy of the text, so it must be told which words to take out.
        let mut delete = self.db.prepare("INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)")?;
        for row in self.db.prepare(texts)?.query_map([id], |row| <(i64, String)>::try_from(row))? {
            let (key, text) = row?;
            delete.execute(params![key, segment(&text)])?;
        }
        self.db.execute("DELETE FROM sessions WHERE id = ?", [id])?;
        Ok(())
    }
}

fn is_about_the_log(fault: &Fault) -> bool {
    matches!(fault.code.as_deref(), Some(SESSION_DAMAGED | SESSION_TOO_NEW | UNKNOWN_SESSION))
}
