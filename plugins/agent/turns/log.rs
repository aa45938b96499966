//! A session's log, as the loop reads and writes it. The history changes only by events that are stored.

use super::history::History;
use super::scope::check_folder;
use plugd_sdk::agent::events::{AssistantChunks, Data, Draft, Event};
use plugd_sdk::agent::sessions::{Append, Appended, Header, Id, PAGE_BYTES, Position, Read, SESSIONS};
use plugd_sdk::{Call, Code, Context, Empty, Fault, Json, Level, Result};
use std::time::Duration;

/// How often a request is made again to a `sessions` that died on it, or is not there yet.
const RETRIES: u32 = 6;

pub struct Log {
    /// Detached, so that a cancellation neither refuses a write nor leaves it in doubt.
    context: Context,
    session: String,
    /// None until it has been read.
    pub header: Option<Header>,
    pub history: History,
    /// Whether a call is running turns on it.
    pub is_driven: bool,
    /// Whether it has been claimed since it was last given up.
    pub is_claimed: bool,
    /// Gets each event once it is stored.
    pub watcher: Option<Call>,
}

impl Log {
    pub fn new(context: Context, session: String) -> Self {
        Self {
            context,
            session,
            header: None,
            history: History::default(),
            is_driven: false,
            is_claimed: false,
            watcher: None,
        }
    }

    /// Takes the log for this daemon, reads what others have added, and closes a turn that was left open.
    pub async fn refresh(&mut self) -> Result<()> {
        let is_new = self.header.is_none();
        let refreshed = self.recover().await;
        if is_new && refreshed.is_err() {
            // A daemon that cannot run the session must not keep it from one that can.
            let _ = self.release().await;
        }
        refreshed
    }

    async fn recover(&mut self) -> Result<()> {
        let mut patience = Patience::default();
        while let Err(fault) = self.try_refresh().await {
            patience.bear(fault).await?;
        }
        self.append(self.history.recovery()).await
    }

    async fn try_refresh(&mut self) -> Result<()> {
        let Empty {} = self.context.call(SESSIONS, "claim", Id { session: self.session.clone() }).await?;
        self.is_claimed = true;
        // Most of a log is chunks, and a finished reply stands for its own.
        let chunks = vec![AssistantChunks::TYPE.to_owned()];
        let news = Read { except: chunks.clone(), ..self.since(self.history.next) };
        let mut position = self.read(news.clone(), &mut Vec::new()).await?;
        // Somebody has cut the log short.
        if position.next < news.from {
            self.history = History::default();
            position = self.read(Read { from: 0, ..news }, &mut Vec::new()).await?;
        }
        check_folder(&position.header, self.context.workspace())?;
        if self.history.is_open {
            self.history.reply.restart();
            self.read(Read { types: Some(chunks), ..self.since(self.history.reply.from) }, &mut Vec::new()).await?;
        }
        (self.history.next, self.header) = (self.history.next.max(position.next), Some(position.header));
        Ok(())
    }

    /// Gives the log up, and forgets it.
    pub async fn release(&mut self) -> Result<()> {
        (self.header, self.history) = (None, History::default());
        self.give_up_claim().await
    }

    /// The history stays, and the next [`Self::refresh`] adds what others have written.
    pub async fn give_up_claim(&mut self) -> Result<()> {
        self.is_claimed = false;
        self.context.call(SESSIONS, "release", Id { session: self.session.clone() }).await.map(|Empty {}| ())
    }

    pub async fn append(&mut self, drafts: Vec<Draft>) -> Result<()> {
        self.store(drafts, false).await
    }

    /// Stores each draft exactly once. With `sync`, it also waits for the disk.
    pub async fn store(&mut self, drafts: Vec<Draft>, sync: bool) -> Result<()> {
        let mut append = Append { session: self.session.clone(), events: drafts, sync };
        let mut patience = Patience::default();
        while !append.events.is_empty() {
            match self.context.call(SESSIONS, "append", &append).await {
                Ok(Appended { seq, time }) if seq == self.history.next => {
                    for (Draft { r#type, data }, seq) in append.events.into_iter().zip(seq..) {
                        self.absorb(&Event { r#type, seq, time, data }).await;
                    }
                    return Ok(());
                }
                // Someone else has added events before these.
                Ok(_) => return self.catch_up(&mut append.events).await,
                Err(fault) => {
                    patience.bear(fault).await?;
                    self.catch_up(&mut append.events).await?;
                }
            }
        }
        Ok(())
    }

    /// Reads on to the end, and takes from `drafts` those that turn out to be stored.
    async fn catch_up(&mut self, drafts: &mut Vec<Draft>) -> Result<()> {
        let mut patience = Patience::default();
        while let Err(fault) = self.read(self.since(self.history.next), drafts).await {
            patience.bear(fault).await?;
        }
        Ok(())
    }

    async fn read(&mut self, mut query: Read, drafts: &mut Vec<Draft>) -> Result<Position> {
        query.max_bytes = Some(PAGE_BYTES);
        loop {
            let position = self.read_page(&query, drafts).await?;
            let Some(rest) = position.rest else { return Ok(position) };
            query.from = rest;
        }
    }

    async fn read_page(&mut self, query: &Read, drafts: &mut Vec<Draft>) -> Result<Position> {
        let mut stream = self.context.stream(SESSIONS, "read", query).await?;
        while let Some(events) = stream.next::<Vec<Event>>().await? {
            for event in events {
                if drafts.first().is_some_and(|it| it.r#type == event.r#type && it.data.means_the_same(&event.data)) {
                    drafts.remove(0);
                }
                self.absorb(&event).await;
            }
        }
        stream.finish().await
    }

    async fn absorb(&mut self, event: &Event) {
        if let Err(error) = self.history.absorb(event) {
            let Event { r#type: kind, seq, .. } = event;
            let session = &self.session;
            self.context.log(Level::Warn, format!("passed over event {seq} of {session}, a malformed {kind}: {error}"));
        }
        if let Some(watcher) = &self.watcher {
            // It fails only if the watcher has left.
            let _ = watcher.send(event).await;
        }
    }

    fn since(&self, from: u64) -> Read {
        Read { session: self.session.clone(), from, ..Read::default() }
    }
}

/// Reads a session's header without taking its log.
pub async fn header_of(context: &Context, session: &str) -> Result<Header> {
    let query = Read::position(session);
    Ok(call_sessions::<Position>(context, "read", Json::of(&query)).await?.header)
}

pub async fn call_sessions<R: serde::de::DeserializeOwned>(context: &Context, method: &str, params: Json) -> Result<R> {
    let mut patience = Patience::default();
    loop {
        let fault = match context.call(SESSIONS, method, &params).await {
            Ok(answer) => return Ok(answer),
            Err(fault) => fault,
        };
        patience.bear(fault).await?;
    }
}

#[derive(Default)]
struct Patience(u32);

impl Patience {
    /// Waits a moment if the fault may pass, and otherwise gives it back.
    async fn bear(&mut self, fault: Fault) -> Result<()> {
        let passing = [Code::PluginCrashed, Code::Aborted, Code::UnknownService];
        if self.0 == RETRIES || !passing.into_iter().any(|code| fault.is(code)) {
            return Err(fault);
        }
        self.0 += 1;
        tokio::time::sleep(Duration::from_millis(10 << self.0)).await;
        Ok(())
    }
}
