//! The model's way to the goal.

use super::changes::Update;
use super::state::{Goal, Held, State};
use crate::agent::plan::SESSION_ONLY;
use plugd_sdk::agent::sessions::innermost;
use plugd_sdk::{Call, Code, Empty, Fault, Result, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const CREATE: &str = "Sets this session's goal. After each turn you then get another, a round, until you mark the goal \
    complete or blocked. Use it only when the user asks for long work that one turn will not finish.";
const GET: &str = "Gives this session's goal, with the id and revision that update_goal needs. An active goal that is \
    disarmed gets no rounds until it is resumed.";
const UPDATE: &str = "Changes the goal. Mark it complete once you have checked that all of it is done, and blocked if \
    you cannot go on without the user. Edit or resume it only when the user asks.";

#[derive(Deserialize, JsonSchema)]
struct Create {
    /// What must be true in the end.
    objective: String,
    /// The most rounds that it may take.
    max_goal_rounds: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
struct Amend {
    goal_id: String,
    /// The current one.
    revision: u64,
    action: Action,
    /// For edit.
    objective: Option<String>,
    /// For edit.
    max_goal_rounds: Option<u64>,
    /// For blocked: what is in the way.
    blocked_reason: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Edit,
    Pause,
    Resume,
    Complete,
    Blocked,
}

#[derive(Serialize, JsonSchema)]
struct View {
    goal: Option<Goal>,
    /// `armed` if it drives rounds, or else `disarmed`.
    #[serde(skip_serializing_if = "Option::is_none")]
    activation: Option<&'static str>,
}

impl View {
    fn of(state: State, session: &str) -> Self {
        let activation = if state.is_armed(session) { "armed" } else { "disarmed" };
        Self { activation: state.current.goal.is_some().then_some(activation), goal: state.current.goal }
    }
}

impl Amend {
    fn into_update(self) -> Result<Update> {
        // Some models fill in every field, with "" or 0 for those that they do not mean.
        let [objective, reason] = [self.objective, self.blocked_reason].map(|text| text.filter(|it| !it.is_empty()));
        Ok(match (self.action, objective, self.max_goal_rounds.filter(|rounds| *rounds > 0), reason) {
            (Action::Edit, objective, rounds, None) if objective.is_some() || rounds.is_some() => {
                Update::Edit { objective, rounds }
            }
            (Action::Pause, None, None, None) => Update::Pause,
            (Action::Resume, None, None, None) => Update::Resume,
            (Action::Complete, None, None, None) => Update::Complete,
            (Action::Blocked, None, None, Some(reason)) => Update::Block { code: "model-reported", reason },
            _ => {
                let rule = "edit needs objective or max_goal_rounds, blocked needs blocked_reason, and no other \
                    action takes them";
                return Err(Code::InvalidArgs.fault(rule));
            }
        })
    }
}

fn sessions(call: &Call) -> Result<String> {
    call.caller().session.ok_or_else(|| Code::InvalidArgs.fault("only an agent's session can have a goal"))
}

fn require_person(held: &Held) -> Result<()> {
    let rule = "a goal can be created, edited or resumed only in a turn that the user began";
    held.state.is_persons_turn().then_some(()).ok_or_else(|| Fault::coded("NEEDS_PERSON", rule))
}

async fn create(create: Create, call: Call) -> Result<View> {
    let sessions = sessions(&call)?;
    let mut held = Held::of(&call, innermost(&sessions)).await?;
    require_person(&held)?;
    held.create(&create.objective, create.max_goal_rounds.filter(|rounds| *rounds > 0)).await?;
    Ok(View::of(held.state, held.session))
}

async fn get(_: Empty, call: Call) -> Result<View> {
    let sessions = sessions(&call)?;
    let session = innermost(&sessions);
    Ok(View::of(State::of(&call, session).await?, session))
}

async fn update(amend: Amend, call: Call) -> Result<View> {
    let sessions = sessions(&call)?;
    let mut held = Held::of(&call, innermost(&sessions)).await?;
    let Goal { id, revision, .. } = held.goal()?;
    if (&id, revision) != (&amend.goal_id, amend.revision) {
        let message = format!("the goal is now {id} at revision {revision}; read it with get_goal");
        return Err(Fault::coded("STALE_REVISION", message));
    }
    let update = amend.into_update()?;
    if matches!(update, Update::Edit { .. } | Update::Resume) {
        require_person(&held)?;
    }
    held.update(update).await?;
    Ok(View::of(held.state, held.session))
}

pub fn all() -> [Tool; 3] {
    let harmless = |tool: Tool| tool.annotate("destructiveHint", false).annotate("openWorldHint", false);
    [
        harmless(Tool::new("create_goal", CREATE, create)),
        Tool::new("get_goal", GET, get).annotate("readOnlyHint", true),
        // In plan mode too, the model must be able to end the rounds.
        harmless(Tool::new("update_goal", UPDATE, update)).annotate(SESSION_ONLY, true),
    ]
}
