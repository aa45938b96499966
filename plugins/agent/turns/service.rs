//! The methods of `agents`, but for those that leave messages.

use super::Config;
use super::agent::{Agent, model_name, window_of};
use super::content::checked_input;
use super::driver::{Driver, Task};
use super::history::JOB;
use super::log::{call_sessions, header_of};
use super::roster::Roster;
use super::scope::{folder_inside, full_session};
use crate::agent::llm::choice::{Choice, choose};
use futures_util::future::join_all;
use parking_lot::Mutex;
use plugd_sdk::agent::agents::{Create, Open, Run, Status};
use plugd_sdk::agent::events::{Data, ModelSelected, TurnEnd, UserMessage};
use plugd_sdk::agent::hooks::{self, Start};
use plugd_sdk::agent::sessions::{self, Header, Id, innermost};
use plugd_sdk::wire::Narrowing;
use plugd_sdk::{Call, Code, Context, Empty, Json, Result};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Notify;

/// How long the turns get to write their ends when the plugin is disposed.
const LAST_WRITES: Duration = Duration::from_secs(3);

pub struct Agents {
    pub context: Context,
    pub config: Config,
    /// Tells of each use of a session.
    pub used: Notify,
    roster: Mutex<Roster>,
}

impl Agents {
    pub fn new(context: &Context, config: Config) -> Self {
        Self { context: context.detached(), config, used: Notify::new(), roster: Mutex::default() }
    }

    pub fn agent(&self, id: &str) -> Arc<Agent> {
        self.used.notify_one();
        self.roster.lock().get(&self.context, id)
    }

    pub fn all(&self) -> Vec<Arc<Agent>> {
        self.roster.lock().all()
    }

    pub async fn running(self: Arc<Self>, _: Empty, _: Call) -> Result<Vec<String>> {
        Ok(self.all().iter().filter(|agent| agent.is_running()).map(|agent| agent.id.clone()).collect())
    }

    pub async fn create(self: Arc<Self>, create: Create, call: Call) -> Result<Status> {
        let caller = call.caller();
        let cwd = folder_inside(&caller.cwd, create.cwd.as_deref().unwrap_or("."))?;
        let preset = create.preset.or_else(|| caller.preset.clone()).or_else(|| self.config.preset.clone());
        let outer_preset = caller.preset.filter(|outer| Some(outer) != preset.as_ref());
        // Any request is refused that names a preset which does not exist.
        call.narrowed(Narrowing { preset: preset.clone(), ..Narrowing::default() }).look_up("").await?;
        let choice = choose(&call, create.model.as_deref().or(self.config.model.as_deref())).await?;
        let parent = caller.session.as_deref().map(innermost).filter(|id| self.roster.lock().is_running(id));
        let setting = Json::of(&sessions::Create { cwd, preset, outer_preset, parent: parent.map(Into::into) });
        let header: Header = call_sessions(&self.context, "create", setting).await?;
        let agent = self.agent(&header.id);
        let selected = ModelSelected { model: model_name(&choice) };
        agent.hold(Start::Startup).await?.0.append(vec![selected.draft()]).await?;
        Ok(status(&agent, header, &choice).await)
    }

    pub async fn open(self: Arc<Self>, Open { session, model }: Open, call: Call) -> Result<Status> {
        let agent = self.agent(&session);
        let (_, header) = agent.hold(Start::Resume).await?;
        let choice = agent.choose_model(&call, model.as_deref(), self.config.model.as_deref()).await?;
        Ok(status(&agent, header, &choice).await)
    }

    pub async fn run(self: Arc<Self>, Run { session, content, source, max_steps }: Run, call: Call) -> Result<TurnEnd> {
        let task = match content.is_empty() {
            true => Task::GoOn,
            false => Task::Answer(UserMessage { message: checked_input(content)?, source, queued: None }),
        };
        let end = self.drive(&session, &call, task, max_steps).await?;
        end.ok_or_else(|| Code::InvalidArgs.fault("the session has nothing to go on with; give it some `content`"))
    }

    /// Runs turns until the agent is idle, and gives the end of the session's last.
    pub async fn drive(&self, id: &str, call: &Call, task: Task, max_steps: Option<u64>) -> Result<Option<TurnEnd>> {
        let agent = self.agent(id);
        let mut driver = Driver::begin(&agent, &self.config, call, !matches!(task, Task::Mail)).await?;
        let end = driver.run_turns(task, max_steps).await;
        let header = driver.end().await;
        if end.is_ok() || call.cancellation().is_cancelled() {
            // Mail that came too late for these turns, or whose turn must outlive a caller that has left.
            self.wake_for_mail(&agent, &header).await;
        }
        end
    }

    pub async fn cancel(self: Arc<Self>, Id { session }: Id, _: Call) -> Result<Empty> {
        let agent = self.agent(&session);
        let stopped = agent.stop();
        // The lock is fair, so this comes before the driver's last look at the inbox.
        let (mut log, _) = agent.hold(Start::Resume).await?;
        let mut waking = log.history.inbox.waking();
        // The end of the open turn holds notices back for the next.
        waking.retain(|mail| !log.history.is_open || mail.source.as_deref() != Some(JOB));
        agent.discard(&mut log, waking).await?;
        drop(log);
        stopped.await;
        Ok(Empty {})
    }

    pub async fn compact(self: Arc<Self>, Id { session }: Id, call: Call) -> Result<Status> {
        let agent = self.agent(&session);
        let mut driver = Driver::begin(&agent, &self.config, &call, false).await?;
        let choice = driver.compact_all().await;
        let header = driver.end().await;
        self.wake_for_mail(&agent, &header).await;
        Ok(status(&agent, header, &choice?).await)
    }

    pub async fn close(self: Arc<Self>, id: Id, call: Call) -> Result<Empty> {
        let agent = self.agent(&id.session);
        if agent.is_running() {
            Arc::clone(&self).cancel(id, call.clone()).await?;
        }
        let session = agent.full_session.lock().take().unwrap_or_else(|| full_session(&call, &agent.id));
        self.context.end_session(&session).await?;
        if let Err(fault) = announce_end(&call, &agent.id).await {
            agent.warn(hooks::SESSION_END, &fault);
        }
        agent.release().await.map(|()| Empty {})
    }

    pub async fn stop_all(self: Arc<Self>) -> Result<()> {
        let stopped: Vec<_> = self.all().iter().map(|agent| agent.stop()).collect();
        Ok(tokio::time::timeout(LAST_WRITES, join_all(stopped)).await.map(drop)?)
    }
}

/// Under the session's preset, so that the rows of that hear of it.
async fn announce_end(call: &Call, session: &str) -> Result<()> {
    let preset = header_of(call, session).await?.setting.preset;
    let herald = call.narrowed(Narrowing { preset, ..Narrowing::default() });
    herald.parallel(hooks::SESSION_END, Id { session: session.into() }).await
}

async fn status(agent: &Agent, header: Header, choice: &Choice) -> Status {
    let history = &agent.log.lock().await.history;
    Status {
        header,
        running: agent.is_running(),
        model: model_name(choice),
        usage: history.usage,
        context_tokens: history.context_tokens(),
        context_window: window_of(choice),
    }
}
