//! One call that drives an agent, turn after turn.

use super::Config;
use super::agent::{Agent, Lease, model_name};
use super::content::text_message;
use super::log::Log;
use super::scope::{check_folder, full_session, within};
use crate::agent::llm::choice::Choice;
use plugd_sdk::agent::agents::Delivery;
use plugd_sdk::agent::events::{Data, Ending, Inserted, TurnEnd, UserMessage};
use plugd_sdk::agent::hooks::{self, Activity, Phase, Place, Start};
use plugd_sdk::agent::sessions::Header;
use plugd_sdk::{Call, Code, Context, Fault, Result};
use std::path::Path;
use tokio::sync::MutexGuard;

pub enum Task {
    Answer(UserMessage),
    /// Takes up whatever the last turn left unfinished.
    GoOn,
    /// Only what the inbox calls for.
    Mail,
}

pub struct Driver<'a> {
    pub agent: &'a Agent,
    pub config: &'a Config,
    pub header: Header,
    /// Nested in the call, and narrowed to the session.
    pub context: Context,
    pub place: Place,
    pub lease: Lease<'a>,
    /// Whether a summary has failed in this turn, so that only an overflow is worth another try.
    pub summary_failed: bool,
    choice: Option<Choice>,
}

/// Why a turn ends before it is complete.
pub struct Halt(pub Ending, pub Fault);

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        Self(Ending::Error, fault)
    }
}

impl<'a> Driver<'a> {
    /// If it is `watched`, the caller gets each event.
    pub async fn begin(agent: &'a Agent, config: &'a Config, call: &Call, watched: bool) -> Result<Self> {
        let lease = agent.begin(call).await?;
        let (mut log, header) = agent.hold(Start::Resume).await?;
        check_folder(&header, Path::new(&call.caller().cwd))?;
        (log.is_driven, log.watcher) = (true, watched.then(|| call.clone()));
        *agent.full_session.lock() = Some(full_session(call, &agent.id));
        agent.emit(hooks::STATUS, Activity { session: agent.id.clone(), status: Phase::Running }).await;
        let place = Place { session: agent.id.clone(), turn: log.history.turn, step: 0 };
        let context = within(call, &header);
        Ok(Self { agent, config, header, context, place, lease, summary_failed: false, choice: None })
    }

    pub async fn end(self) -> Header {
        let mut log = self.log().await;
        (log.is_driven, log.watcher) = (false, None);
        self.agent.emit(hooks::STATUS, Activity { session: self.agent.id.clone(), status: Phase::Idle }).await;
        self.header
    }

    /// Gives the end of the session's last turn.
    pub async fn run_turns(&mut self, task: Task, max_steps: Option<u64>) -> Result<Option<TurnEnd>> {
        let limit = self.config.max_steps.get().min(max_steps.unwrap_or(u64::MAX));
        let (mut input, mut is_due) = self.first_input(task).await?;
        while !self.lease.stop.is_cancelled() && (is_due || self.log().await.history.inbox.wakes()) {
            input = self.turn(input.take(), limit).await?;
            // One that is cancelled just now starts all the same, and so is logged as aborted.
            while input.is_some() {
                input = self.turn(input, limit).await?;
            }
            is_due = false;
        }
        if is_due {
            return Err(cancelled());
        }
        Ok(self.log().await.history.last_end.clone())
    }

    /// What the first turn starts with, and whether there is one even if the inbox calls for none.
    async fn first_input(&self, task: Task) -> Result<(Option<UserMessage>, bool)> {
        let mut log = self.log().await;
        let history = &log.history;
        let is_unfinished = history.last_end.as_ref().is_some_and(|end| end.reason != Ending::Completed);
        Ok(match task {
            // It takes its place behind those that a crash has left.
            Task::Answer(UserMessage { message, source, .. }) if history.inbox.has(Delivery::Followup) => {
                let mail = Inserted { message, delivery: Delivery::Followup, source };
                log.append(vec![mail.draft()]).await?;
                (None, false)
            }
            Task::Answer(input) => (Some(input), true),
            Task::GoOn if history.transcript.awaits_reply() || history.inbox.len() > 0 => (None, true),
            Task::GoOn if is_unfinished && !history.transcript.messages.is_empty() => {
                let message = text_message("Your reply was cut short. Go on from where it stopped.");
                (Some(UserMessage { message, source: Some(self.context.row().into()), queued: None }), true)
            }
            Task::GoOn | Task::Mail => (None, false),
        })
    }

    pub async fn log(&self) -> MutexGuard<'a, Log> {
        self.agent.log.lock().await
    }

    pub async fn record(&self, data: impl Data) -> Result<()> {
        let draft = data.draft();
        self.log().await.append(vec![draft]).await
    }

    /// Drops `work`, and with it its requests, if the agent is told to stop. It must not be a write to the log.
    pub async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.lease.stop.run_until_cancelled(work).await.ok_or_else(cancelled)
    }

    /// The session's model, which `open` may change between two steps.
    pub async fn model(&mut self) -> Result<Choice> {
        let selected = self.log().await.history.model.clone();
        let choice = match self.choice.take() {
            Some(choice) if Some(model_name(&choice)) == selected => choice,
            _ => self.agent.choose_model(&self.context, None, self.config.model.as_deref()).await?,
        };
        Ok(self.choice.insert(choice).clone())
    }
}

pub fn cancelled() -> Fault {
    Code::Aborted.fault("the turn was cancelled")
}
