//! Leaving messages for an agent, and starting the turns that they call for.

use super::agent::Agent;
use super::content::{checked_input, input_bytes, text_message};
use super::driver::Task;
use super::history::JOB;
use super::scope::surroundings;
use super::service::Agents;
use plugd_sdk::agent::agents::{AGENT_BUSY, AGENTS, Delivery, Send};
use plugd_sdk::agent::events::{Data, Inserted, UserMessage};
use plugd_sdk::agent::hooks::{self, Start};
use plugd_sdk::agent::sessions::{Header, Id, UNKNOWN_SESSION, innermost};
use plugd_sdk::wire::{Job, Narrowing};
use plugd_sdk::{Call, Code, Context, Empty, Json, Result};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

const MAX_WAITING: usize = 1000;
/// A step may take all that waits, and must then fit in one message to its listeners and to the log.
const MAX_WAITING_BYTES: usize = 24 << 20;

/// The loop's call to itself, so that a turn which nobody waits for still runs in a call that a restart waits for.
#[derive(Serialize, Deserialize)]
pub struct Wake {
    session: String,
    /// The restrictions to nest it in, from the inside out.
    #[serde(default)]
    within: Vec<Narrowing>,
}

impl Agents {
    pub async fn send(self: Arc<Self>, Send { session, content, delivery, source }: Send, _: Call) -> Result<Empty> {
        let message = checked_input(content)?;
        self.post(&self.agent(&session), Inserted { message, delivery, source }).await.map(|()| Empty {})
    }

    pub async fn resume(self: Arc<Self>, Id { session }: Id, _: Call) -> Result<Empty> {
        let agent = self.agent(&session);
        let header = agent.hold(Start::Resume).await?.1;
        self.wake_for_mail(&agent, &header).await;
        Ok(Empty {})
    }

    pub async fn note_job(self: Arc<Self>, job: Job, _: Call) -> Result<()> {
        let Some(owner) = job.owner_session.as_deref().filter(|_| !job.reported) else { return Ok(()) };
        let agent = self.agent(innermost(owner));
        let notices = match agent.hold(Start::Resume).await {
            Ok((log, _)) => log.history.inbox.notices,
            // An MCP client's.
            Err(fault) if fault.code.as_deref() == Some(UNKNOWN_SESSION) => return Ok(()),
            Err(fault) => return Err(fault),
        };
        let wakes = agent.is_at_work() || notices < self.config.job_wakes;
        let (id, label, status) = (&job.id, Json::of(&job.label), Json::of(&job.status));
        let detail = job.detail.map(|detail| format!(" ({detail})")).unwrap_or_default();
        let message = text_message(format!(
            "The job {id}, {label}, has ended with the status {status}{detail}. Its output can be read now."
        ));
        let delivery = if wakes { Delivery::Steer } else { Delivery::Inject };
        self.post(&agent, Inserted { message, delivery, source: Some(JOB.into()) }).await
    }

    async fn post(&self, agent: &Agent, mail: Inserted) -> Result<()> {
        let (mut log, header) = agent.hold(Start::Resume).await?;
        if log.history.inbox.len() >= MAX_WAITING {
            return Err(Code::Overloaded.fault(format!("{MAX_WAITING} messages wait for this agent already")));
        }
        if log.history.inbox.messages().chain([&mail.message]).map(input_bytes).sum::<usize>() > MAX_WAITING_BYTES {
            let limit = MAX_WAITING_BYTES >> 20;
            return Err(Code::Overloaded.fault(format!("over {limit} MiB of messages would wait for this agent")));
        }
        log.append(vec![mail.draft()]).await?;
        let Inserted { message, delivery, source } = mail;
        let queued = log.history.inbox.newest();
        agent.tell_of_mail(hooks::INSERTED, vec![UserMessage { message, source, queued }]).await;
        drop(log);
        if delivery != Delivery::Inject {
            self.wake_for_mail(agent, &header).await;
        }
        Ok(())
    }

    /// Starts turns if the agent is idle and its inbox calls for one. It returns once they have begun.
    pub async fn wake_for_mail(&self, agent: &Agent, header: &Header) {
        let wakes = agent.log.lock().await.history.inbox.wakes();
        if !wakes || agent.is_running() || self.context.disposed().is_cancelled() {
            return;
        }
        let (context, header, held) = (self.context.clone(), header.clone(), self.agent(&agent.id));
        let begun = agent.begun.notified();
        let turns = tokio::spawn(async move {
            match call_wake(&context, header).await {
                Err(fault) if fault.code.as_deref() != Some(AGENT_BUSY) => held.warn("answering a message", &fault),
                _ => {}
            }
        });
        tokio::select! {
            () = begun => {}
            _ = turns => {}
        }
    }

    pub async fn wake(self: Arc<Self>, mut wake: Wake, call: Call) -> Result<Empty> {
        match wake.within.pop() {
            Some(outermost) => call.narrowed(outermost).call(AGENTS, "wake", wake).await,
            None => self.drive(&wake.session, &call, Task::Mail, None).await.map(|_| Empty {}),
        }
    }
}

async fn call_wake(context: &Context, header: Header) -> Result<Empty> {
    let wake = Wake { session: header.id.clone(), within: surroundings(context, header).await? };
    context.call(AGENTS, "wake", wake).await
}
