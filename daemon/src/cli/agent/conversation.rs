//! The session that this command works in, from finding or creating it to closing it.

use super::{AgentFlags, readiness, resume};
use crate::cli::client::Connection;
use crate::cli::output::{self, DIM, painted};
use crate::cli::{Failure, Invocation, Result};
use crate::profile::HEADLESS;
use crate::serve::control::ControlClient;
use crate::text::shell_word;
use plugd_proto::Json;
use plugd_proto::agent::agents::{AGENTS, Create, NO_ADAPTER, Open, Status};
use plugd_proto::agent::commands::{COMMANDS, Line, Reply};
use plugd_proto::agent::sessions::{Fork, Header, Id, SESSION_BUSY, SESSIONS};
use std::time::{Duration, Instant};

/// The plugins of a daemon that was killed take a moment to end, and hold its sessions until then.
const RELEASE_WAIT: Duration = Duration::from_secs(2);

pub struct Conversation<'a> {
    pub invocation: &'a Invocation,
    pub flags: &'a AgentFlags,
    pub daemon: Connection,
    /// Its id, which is empty until it has begun.
    pub session: String,
    /// Whether there is anything to resume.
    pub has_turns: bool,
}

impl<'a> Conversation<'a> {
    pub fn new(invocation: &'a Invocation, flags: &'a AgentFlags, daemon: Connection) -> Self {
        Self { invocation, flags, daemon, session: String::new(), has_turns: false }
    }

    pub async fn begin(&mut self) -> Result<Status> {
        let Some(prefix) = &self.flags.resume else {
            return self.create(self.flags.preset.clone(), self.flags.model.clone()).await;
        };
        let mut session = resume::find(&self.daemon, prefix.as_deref(), &self.invocation.choice()?.workspace).await?;
        if self.flags.fork {
            session = self.daemon.call::<Header>(SESSIONS, "fork", Fork { session, before: None }).await?.id;
        }
        let status = self.open(&session, self.flags.model.clone()).await?;
        self.adopt(&status, true).await?;
        Ok(status)
    }

    /// Goes on in a new session like the present one.
    pub async fn renew(&mut self, present: Status) -> Result<Status> {
        self.create(present.header.setting.preset, Some(present.model)).await
    }

    /// Brings the session back if the loop or the daemon has died.
    pub async fn reopen(&mut self) -> Result<Status> {
        if !self.daemon.is_alive().await {
            output::remark(&painted("Starting the daemon again.", DIM));
            self.daemon = readiness::connect(self.invocation).await?;
        }
        self.open(&self.session, None).await
    }

    async fn create(&mut self, preset: Option<String>, model: Option<String>) -> Result<Status> {
        if preset.is_some() {
            // The daemon refuses one that it does not know, as it does for every other command.
            self.daemon.client.tools(preset.clone(), self.daemon.wait_ms).await?;
        }
        let status = self.daemon.call(AGENTS, "create", Create { preset, model, cwd: None }).await.map_err(as_usage)?;
        self.adopt(&status, false).await?;
        Ok(status)
    }

    async fn open(&self, session: &str, model: Option<String>) -> Result<Status> {
        let (open, started) = (Open { session: session.into(), model }, Instant::now());
        loop {
            match self.daemon.call(AGENTS, "open", &open).await {
                Err(failure) if failure.is(SESSION_BUSY) && started.elapsed() < RELEASE_WAIT => {
                    tokio::time::sleep(RELEASE_WAIT / 40).await;
                }
                outcome => return outcome.map_err(as_usage),
            }
        }
    }

    async fn adopt(&mut self, status: &Status, has_turns: bool) -> Result {
        self.close().await;
        (self.session, self.has_turns) = (status.header.id.clone(), has_turns);
        if self.flags.plan {
            self.command("/plan on").await?;
        }
        Ok(())
    }

    pub async fn command(&self, line: &str) -> Result<Reply> {
        self.daemon.call(COMMANDS, "run", Line { session: self.session.clone(), line: line.into() }).await
    }

    /// Calls a method of `agents` that takes only the session.
    pub async fn tell(&self, method: &str) -> Result {
        self.daemon.call::<Json>(AGENTS, method, Id { session: self.session.clone() }).await.map(drop)
    }

    async fn close(&self) {
        if !self.session.is_empty() {
            let _ = self.tell("close").await;
        }
        if self.has_turns {
            let hint = format!("To go on: plugd agent --resume {}{}", self.session, self.typed_flags());
            output::remark(&painted(&hint, DIM));
        }
    }

    pub async fn leave(self) {
        self.close().await;
        self.daemon.leave().await;
    }

    /// What another `plugd agent` in this folder needs to run the same rows.
    fn typed_flags(&self) -> String {
        let flags = &self.invocation.flags;
        let profile = flags.profile.iter().filter(|it| *it != HEADLESS).map(|it| ("--profile", shell_word(it)));
        let files = flags.files.iter().map(|it| ("-c", shell_word(it)));
        let patches = flags.patches.iter().map(|it| ("--patch", shell_word(it)));
        let workspace = flags.workspace.iter().map(|it| ("--workspace", shell_word(it)));
        profile.chain(files).chain(patches).chain(workspace).map(|(flag, word)| format!(" {flag} {word}")).collect()
    }
}

fn as_usage(failure: Failure) -> Failure {
    if failure.is(NO_ADAPTER) { Failure::Usage(failure.message().into()) } else { failure }
}
