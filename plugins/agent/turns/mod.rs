//! `agent-loop`: the service `agents`, which runs a model's turns on the sessions' logs.

mod agent;
mod calls;
mod compaction;
mod content;
mod driver;
mod history;
mod log;
mod mail;
mod request;
mod retries;
mod roster;
mod scope;
mod service;
mod sharing;
mod turn;

pub(super) use content::text_message;
use plugd_sdk::agent::agents::AGENTS;
use plugd_sdk::agent::hooks;
use plugd_sdk::agent::llm::Options;
use plugd_sdk::{Context, Empty, Listener, Plugin, Result, Service, wire};
use service::Agents;
use std::num::{NonZeroU64, NonZeroUsize};
use std::sync::Arc;

#[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Config {
    /// The preset of a session that is given none.
    preset: Option<String>,
    /// The model of a session that is given none.
    model: Option<String>,
    /// How many steps a turn may have.
    max_steps: NonZeroU64,
    /// How many concurrency-safe calls run at once.
    max_parallel_calls: NonZeroUsize,
    /// How often a request is made again after a failure that may pass.
    retries: u32,
    /// The wait before the first retry. It doubles with each.
    retry_delay_ms: u64,
    /// How many notices of jobs may wake an idle agent between two messages of a person.
    job_wakes: u64,
    /// How long an idle session may stay claimed, so that no other daemon can take it up.
    release_idle_ms: u64,
    temperature: Option<f64>,
    /// The most tokens of one reply.
    max_tokens: Option<u64>,
    reasoning_effort: Option<String>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            preset: Some("standard".into()),
            model: None,
            max_steps: NonZeroU64::new(200).expect("it is not zero"),
            max_parallel_calls: NonZeroUsize::new(10).expect("it is not zero"),
            retries: 5,
            retry_delay_ms: 500,
            job_wakes: 0,
            // Less than the second that another daemon waits for a session.
            release_idle_ms: 500,
            temperature: None,
            max_tokens: None,
            reasoning_effort: None,
        }
    }
}

impl Config {
    fn options(&self) -> Options {
        let Self { temperature, max_tokens, .. } = *self;
        Options { temperature, max_tokens, reasoning_effort: self.reasoning_effort.clone(), stop: Vec::new() }
    }
}

async fn apply(context: Context, config: Config) -> Result<()> {
    let agents = Arc::new(Agents::new(&context, config));
    macro_rules! bound {
        ($method:ident) => {{
            let agents = Arc::clone(&agents);
            move |params, call| Arc::clone(&agents).$method(params, call)
        }};
    }
    macro_rules! service {
        ($($method:ident),*) => { Service::new(AGENTS)$(.method(stringify!($method), bound!($method)))* };
    }
    context.register(service!(create, open, run, send, resume, wake, cancel, compact, close, running)).await?;
    context.register(Listener::observe(wire::event::JOB_DONE, bound!(note_job))).await?;
    tokio::spawn(context.disposed().clone().run_until_cancelled_owned(Arc::clone(&agents).share_idle_sessions()));
    context.on_dispose(|_| agents.stop_all());
    context.emit(hooks::LOOP_STARTED, Empty {}).await
}

pub fn main() -> std::io::Result<()> {
    Plugin::new("agent-loop").provides([AGENTS]).no_gates().apply(apply).run()
}
