//! One subagent, from its session's creation to its closing.

use super::Config;
use super::roll::{Ended, Place, Started};
use crate::agent::commands::log;
use plugd_sdk::agent::agents::{AGENTS, Create, Open, Run, Status};
use plugd_sdk::agent::events::{AssistantMessage, Ending, Event, TurnEnd};
use plugd_sdk::agent::llm::Block;
use plugd_sdk::agent::sessions::{Id, UNKNOWN_SESSION, innermost};
use plugd_sdk::wire::Narrowing;
use plugd_sdk::{Call, Code, Context, Empty, Fault, Json, Level, Result};
use std::sync::Arc;

#[derive(Clone)]
pub struct Child {
    pub session: String,
    parent: String,
    _place: Arc<Place>,
}

impl Child {
    pub async fn create(config: &Config, description: &str, preset: Option<String>, call: &Call) -> Result<Self> {
        let no_agent = || Code::InvalidArgs.fault("only an agent can start a subagent");
        let sessions = call.caller().session.ok_or_else(no_agent)?;
        if sessions.split('/').count() > config.max_depth {
            let message = format!("subagents go only {} deep; do the task yourself", config.max_depth);
            return Err(Fault::coded("SUBAGENT_TOO_DEEP", message));
        }
        let place = Place::take(&sessions, config.max_running)?;
        let parent = innermost(&sessions).to_owned();
        let model = match call.call::<Status>(AGENTS, "open", Open { session: parent.clone(), model: None }).await {
            Err(fault) if fault.code.as_deref() == Some(UNKNOWN_SESSION) => return Err(no_agent()),
            status => Some(status?.model),
        };
        if let Some(preset) = &preset {
            require_narrower(preset, call).await?;
        }
        let session = call.call::<Status>(AGENTS, "create", Create { preset, model, cwd: None }).await?.header.id;
        place.session.get_or_init(|| session.clone());
        let started = Started { session: session.clone(), parent: parent.clone(), description: description.into() };
        log(&call.detached(), &parent, started).await?;
        Ok(Self { session, parent, _place: place })
    }

    /// Runs it inside `call`, whose restrictions, approvals and cancellation it then has, and gives its last reply.
    pub async fn run(self, prompt: String, call: &Call) -> Result<String> {
        let answer = self.answer(prompt, call).await;
        self.close(call).await;
        let Self { session, .. } = &self;
        answer.map_err(|fault| Fault {
            message: format!("the subagent did not finish: {}. Its work is in the session {session}", fault.message),
            ..fault
        })
    }

    async fn answer(&self, text: String, call: &Call) -> Result<String> {
        let (content, source) = (vec![Block::Text { text }], Some("subagent".into()));
        let run = Run { session: self.session.clone(), content, source, max_steps: None };
        let (mut events, mut reply) = (call.stream(AGENTS, "run", run).await?, Vec::new());
        while let Some(event) = events.next::<Event>().await? {
            if let Some(AssistantMessage { message, .. }) = event.read()? {
                reply = message.content;
            }
        }
        let TurnEnd { reason, error, .. } = events.finish().await?;
        if reason != Ending::Completed {
            return Err(error.unwrap_or_else(|| Fault::new(format!("its turn ended as {}", Json::of(&reason)))));
        }
        let texts = reply.into_iter().filter_map(|block| match block {
            Block::Text { text } => Some(text),
            _ => None,
        });
        Ok(texts.collect::<Vec<_>>().join("\n"))
    }

    /// Its answer counts for more than a failure here, which the parent's next step makes good.
    pub async fn close(&self, call: &Call) {
        let (context, session) = (call.detached(), &self.session);
        let closed = async {
            close(&context, session).await?;
            log(&context, &self.parent, Ended { session: session.clone() }).await
        };
        if let Err(fault) = closed.await {
            context.log(Level::Warn, format!("cannot close the session {session}: {fault}"));
        }
    }
}

pub async fn close(context: &Context, session: &str) -> Result<()> {
    context.call(AGENTS, "close", Id { session: session.into() }).await.map(|Empty {}| ())
}

/// Restrictions stack, but a preset can also bring tools of its own.
async fn require_narrower(preset: &str, call: &Call) -> Result<()> {
    let inside = call.narrowed(Narrowing { preset: Some(preset.into()), ..Narrowing::default() });
    let (own, its) = (call.tools().await?, inside.tools().await?);
    match its.iter().find(|tool| own.iter().all(|mine| mine.name != tool.name || mine.description != tool.description))
    {
        Some(tool) => {
            Err(Code::InvalidArgs.fault(format!("the preset {preset} has {}, which you have not", tool.name)))
        }
        None => Ok(()),
    }
}
