//! One session's agent: its log, and whether something is driving it.

use super::log::Log;
use crate::agent::llm::choice::{Choice, choose};
use parking_lot::Mutex;
use plugd_sdk::agent::agents::{AGENT_BUSY, NO_ADAPTER};
use plugd_sdk::agent::events::{Data, Discarded, ModelSelected, UserMessage};
use plugd_sdk::agent::hooks::{self, Mail, SessionStart, Start};
use plugd_sdk::agent::sessions::{Header, Id};
use plugd_sdk::wire::Narrowing;
use plugd_sdk::{Call, CancellationToken, Context, Fault, Level, Result};
use serde::Serialize;
use tokio::sync::{MutexGuard, Notify};

pub struct Agent {
    pub id: String,
    pub log: tokio::sync::Mutex<Log>,
    /// Tells of each [`Self::begin`].
    pub begun: Notify,
    /// The session that its tools were last called in, which names those around it too.
    pub full_session: Mutex<Option<String>>,
    /// Detached, and once the log has been read, in its session and preset, whose listeners must hear its events.
    herald: Mutex<Context>,
    activity: Mutex<Option<Activity>>,
}

#[derive(Clone)]
struct Activity {
    stop: CancellationToken,
    over: CancellationToken,
}

/// The sole right to run turns on an agent, or to compact it.
pub struct Lease<'a> {
    agent: &'a Agent,
    pub stop: CancellationToken,
}

impl Agent {
    pub fn new(context: &Context, id: &str) -> Self {
        let log = Log::new(context.detached(), id.into()).into();
        let (begun, full_session, activity) = Default::default();
        Self { id: id.into(), log, begun, full_session, herald: context.detached().into(), activity }
    }

    pub fn is_running(&self) -> bool {
        self.activity.lock().is_some()
    }

    /// Whether it is running, and has not been told to stop.
    pub fn is_at_work(&self) -> bool {
        self.activity.lock().as_ref().is_some_and(|activity| !activity.stop.is_cancelled())
    }

    /// Waits for a driver that is on its way out, and fails if there is another.
    pub async fn begin(&self, call: &Call) -> Result<Lease<'_>> {
        loop {
            let current = self.activity.lock().clone();
            match current {
                None => break,
                Some(Activity { stop, over }) if stop.is_cancelled() => call.until_cancelled(over.cancelled()).await?,
                Some(_) => {
                    let advice = "use `send` to leave it a message, or `cancel`";
                    return Err(Fault::coded(AGENT_BUSY, format!("the agent of {} is running; {advice}", self.id)));
                }
            }
        }
        let stop = call.cancellation().child_token();
        *self.activity.lock() = Some(Activity { stop: stop.clone(), over: CancellationToken::new() });
        self.begun.notify_waiters();
        Ok(Lease { agent: self, stop })
    }

    /// Tells the driver to stop, and gives what waits for its end.
    pub fn stop(&self) -> impl Future<Output = ()> + use<> {
        let activity = self.activity.lock().clone().inspect(|activity| activity.stop.cancel());
        async {
            if let Some(Activity { over, .. }) = activity {
                over.cancelled().await;
            }
        }
    }

    /// The log, up to date and this daemon's, and its header. Listeners hear if it was not in memory.
    pub async fn hold(&self, source: Start) -> Result<(MutexGuard<'_, Log>, Header)> {
        loop {
            let mut log = self.log.lock().await;
            let is_new = log.header.is_none();
            if !log.is_driven {
                log.refresh().await?;
            }
            let header = log.header.clone().expect("the log has been read");
            if !is_new {
                return Ok((log, header));
            }
            // A listener may send it a message.
            drop(log);
            let (session, preset) = (Some(header.id), header.setting.preset);
            let herald = self.herald.lock().narrowed(Narrowing { session, preset, ..Narrowing::default() });
            *self.herald.lock() = herald.clone();
            self.emit(hooks::CREATED, Id { session: self.id.clone() }).await;
            let started = herald.parallel(hooks::SESSION_START, SessionStart { session: self.id.clone(), source });
            if let Err(fault) = started.await {
                self.warn(hooks::SESSION_START, &fault);
            }
        }
    }

    /// Lets go of the log, unless someone has taken the agent up again.
    pub async fn release(&self) -> Result<()> {
        let mut log = self.log.lock().await;
        if self.is_running() {
            return Ok(());
        }
        let was_loaded = log.header.is_some();
        log.release().await?;
        if was_loaded {
            self.emit(hooks::DISPOSED, Id { session: self.id.clone() }).await;
        }
        Ok(())
    }

    /// The model that is `wanted`, or else the session's, or else `usual`. It is the session's from now on.
    pub async fn choose_model(&self, context: &Context, wanted: Option<&str>, usual: Option<&str>) -> Result<Choice> {
        let before = self.log.lock().await.history.model.clone();
        let choice = choose(context, wanted.or(before.as_deref()).or(usual)).await?;
        // Its name would be taken for a model of another provider, which would then get the whole conversation.
        if let (None, Some((provider, _))) = (wanted, before.as_deref().and_then(|name| name.split_once('/')))
            && provider != choice.provider
        {
            let advice = "start it, or choose another model";
            return Err(Fault::coded(NO_ADAPTER, format!("the session's adapter {provider} is not running; {advice}")));
        }
        let model = model_name(&choice);
        if before.as_ref() != Some(&model) {
            self.log.lock().await.append(vec![ModelSelected { model }.draft()]).await?;
        }
        Ok(choice)
    }

    pub async fn discard(&self, log: &mut Log, messages: Vec<UserMessage>) -> Result<()> {
        let queued = messages.iter().filter_map(|message| message.queued);
        log.append(queued.map(|queued| Discarded { queued }.draft()).collect()).await?;
        self.tell_of_mail(hooks::DISCARDED, messages).await;
        Ok(())
    }

    pub async fn tell_of_mail(&self, event: &str, messages: Vec<UserMessage>) {
        for message in messages.into_iter().filter(|message| message.queued.is_some()) {
            self.emit(event, Mail { session: self.id.clone(), message }).await;
        }
    }

    pub async fn emit(&self, event: &str, payload: impl Serialize) {
        let herald = self.herald.lock().clone();
        if let Err(fault) = herald.emit(event, payload).await {
            self.warn(event, &fault);
        }
    }

    pub fn warn(&self, what: &str, fault: &Fault) {
        self.herald.lock().log(Level::Warn, format!("{what} failed in the session {}: {fault}", self.id));
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.agent.activity.lock().take().into_iter().for_each(|activity| activity.over.cancel());
    }
}

pub fn model_name(choice: &Choice) -> String {
    format!("{}/{}", choice.provider, choice.model)
}

/// If it is smaller than this guess, the provider's refusal leads to a summary all the same.
pub fn window_of(choice: &Choice) -> u64 {
    choice.context_window.filter(|tokens| *tokens > 0).unwrap_or(128_000)
}
