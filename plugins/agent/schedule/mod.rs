//! `schedule`: a session has itself sent a prompt later, once or again and again.

mod clock;
mod request;
mod rule;
mod store;

use super::errands::records::Records;
use super::errands::{end_of, is_gone};
use jiff::Timestamp;
use plugd_sdk::agent::sessions::innermost;
use plugd_sdk::{Call, Code, Context, Fault, Plugin, Result, Tool};
use request::Request;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use store::{Entry, Schedule, Store};
use tokio::sync::Notify;

const MAX_PROMPT_BYTES: usize = 16 << 10;
const CREATE: &str = "Has a prompt sent to you in this session later, once or repeatedly. Give exactly one of \
    after_seconds, at, every_seconds and daily. Ask the user for their time zone if you need it and do not know it.";
const LIST: &str = "Lists this session's schedules, and when each is next due.";
const DELETE: &str = "Deletes one of this session's schedules.";

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Config {
    /// The shortest period of a repeat.
    min_every_seconds: u32,
    /// How many schedules one session may have.
    max_per_session: usize,
    /// How many schedules all the sessions of a workspace may have.
    max_per_workspace: usize,
}

impl Default for Config {
    fn default() -> Self {
        Self { min_every_seconds: 300, max_per_session: 32, max_per_workspace: 256 }
    }
}

#[derive(Deserialize, JsonSchema)]
struct All {}

#[derive(Deserialize, JsonSchema)]
struct Chosen {
    /// As schedule_create or schedule_list gave it.
    id: String,
}

#[derive(Serialize, JsonSchema)]
struct Listed {
    #[serde(flatten)]
    schedule: Schedule,
    /// `scheduled` or `overdue`.
    state: &'static str,
}

#[derive(Serialize, JsonSchema)]
struct Deleted {
    id: String,
    /// False if this session has no such schedule.
    deleted: bool,
}

struct Scheduler {
    context: Context,
    config: Config,
    store: Store,
    added: Notify,
}

fn listed(schedule: Schedule) -> Listed {
    Listed { state: if schedule.scheduled_at > Timestamp::now() { "scheduled" } else { "overdue" }, schedule }
}

/// The caller's session, and the end of its log. That it has a log makes its id safe in a path.
async fn own_session(call: &Call) -> Result<(String, u64)> {
    let outside = || Fault::coded("NO_SESSION", "schedules belong to an agent's session, and this call is in none");
    let session = innermost(&call.caller().session.ok_or_else(outside)?).to_owned();
    let end = end_of(call, &session).await.map_err(|fault| if is_gone(&fault) { outside() } else { fault })?;
    Ok((session, end))
}

impl Scheduler {
    async fn create(self: Arc<Self>, request: Request, call: Call) -> Result<Listed> {
        let prompt = request.prompt.trim().to_owned();
        if prompt.is_empty() {
            return Err(Code::InvalidArgs.fault("the prompt is empty"));
        }
        if prompt.len() > MAX_PROMPT_BYTES {
            return Err(Code::TooLarge.fault(format!("the prompt is over {} KiB", MAX_PROMPT_BYTES >> 10)));
        }
        let (rule, scheduled_at) = request.timing(Timestamp::now(), self.config.min_every_seconds)?;
        // Its session ends with its task, and nobody would see it being woken.
        if call.caller().session.is_some_and(|session| innermost(&session) != session) {
            return Err(Code::Denied.fault("a subagent cannot set a schedule; ask for one in your answer"));
        }
        let (session, from) = own_session(&call).await?;
        let _lock = self.store.records.lock().await?;
        let mut entries = self.store.load(&session)?;
        for (owner, count, limit) in [
            ("session", entries.len(), self.config.max_per_session),
            ("workspace", self.store.count()?, self.config.max_per_workspace),
        ] {
            if count >= limit {
                return Err(Code::Overloaded.fault(format!("this {owner} has {limit} schedules, and may have no more")));
            }
        }
        let schedule = Schedule { id: format!("{:012x}", fastrand::u64(..1 << 48)), prompt, rule, scheduled_at };
        entries.push(Entry { schedule: schedule.clone(), workspace: self.store.workspace.clone(), from });
        self.store.save(&session, entries)?;
        self.added.notify_one();
        Ok(listed(schedule))
    }

    async fn list(self: Arc<Self>, _: All, call: Call) -> Result<Vec<Listed>> {
        let (session, _) = own_session(&call).await?;
        Ok(self.store.load(&session)?.into_iter().map(|it| listed(it.schedule)).collect())
    }

    async fn delete(self: Arc<Self>, Chosen { id }: Chosen, call: Call) -> Result<Deleted> {
        let (session, _) = own_session(&call).await?;
        let _lock = self.store.records.lock().await?;
        let mut entries = self.store.load(&session)?;
        let deleted = entries.extract_if(.., |it| it.schedule.id == id).count() > 0;
        self.store.save(&session, entries).map(|()| Deleted { id, deleted })
    }
}

async fn apply(context: Context, config: Config) -> Result<()> {
    let workspace = context.describe_workspace().await?;
    let store = Store { records: Records(workspace.home.join("schedules")), workspace: workspace.root };
    let scheduler = Arc::new(Scheduler { context: context.detached(), config, store, added: Notify::new() });
    macro_rules! tool {
        ($method:ident, $description:expr) => {{
            let scheduler = Arc::clone(&scheduler);
            let body = move |arguments, call| Arc::clone(&scheduler).$method(arguments, call);
            Tool::new(concat!("schedule_", stringify!($method)), $description, body)
        }};
    }
    for tool in [tool!(create, CREATE), tool!(list, LIST).read_only(), tool!(delete, DELETE)] {
        context.register(tool).await?;
    }
    if workspace.lasting {
        tokio::spawn(context.disposed().clone().run_until_cancelled_owned(scheduler.keep_time()));
    }
    Ok(())
}

pub fn main() -> std::io::Result<()> {
    Plugin::new("schedule").no_gates().apply(apply).run()
}
