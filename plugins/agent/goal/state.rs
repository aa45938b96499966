//! A session's goal, as its log has it.

use crate::agent::commands::log;
use crate::agent::digest::{Digest, Digests};
use plugd_sdk::agent::events::{Data, Ending, Event, TurnEnd, TurnStart, UserMessage};
use plugd_sdk::{Context, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::LazyLock;
use tokio::sync::{Mutex, MutexGuard};

static KNOWN: LazyLock<Digests<State>> = LazyLock::new(Digests::default);
static WRITING: Mutex<()> = Mutex::const_new(());

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Goal {
    pub id: String,
    pub revision: u64,
    pub objective: String,
    pub phase: Phase,
    pub rounds_started: u64,
    pub max_goal_rounds: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blocked_reason: Option<Blocker>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Active,
    Paused,
    Blocked,
    Complete,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Blocker {
    pub code: String,
    pub message: String,
}

/// The whole goal after a change, or none once it is cleared.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    pub goal: Option<Goal>,
    /// The session in which it drives rounds. A fork has another id, and so inherits no work.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub armed_in: Option<String>,
}

impl Data for Change {
    const TYPE: &str = "goal/change";
}

/// A round is spent on this turn.
#[derive(Serialize, Deserialize)]
pub struct Round {
    pub turn: u64,
}

impl Data for Round {
    const TYPE: &str = "goal/round";
}

#[derive(Clone, Default)]
pub struct State {
    pub current: Change,
    /// The turn of the last round.
    pub round_turn: Option<u64>,
    turn: Option<Turn>,
}

/// The turn that is open.
#[derive(Clone)]
struct Turn {
    number: u64,
    /// The `seq` after its opening messages so far, which are stored together.
    opening_end: Option<u64>,
    has_person: bool,
}

impl Digest for State {
    const TYPES: &[&str] = &[Change::TYPE, Round::TYPE, TurnStart::TYPE, TurnEnd::TYPE, UserMessage::TYPE];

    fn take(&mut self, event: &Event) -> Result<()> {
        if let Some(change) = event.read()? {
            self.current = change;
        } else if let Some(Round { turn }) = event.read()? {
            self.round_turn = Some(turn);
            self.current.goal.iter_mut().for_each(|goal| goal.rounds_started += 1);
        } else if let Some(TurnStart { turn }) = event.read()? {
            self.turn = Some(Turn { number: turn, opening_end: None, has_person: false });
        } else if let Some(TurnEnd { reason, .. }) = event.read()? {
            self.turn = None;
            self.current.armed_in.take_if(|_| reason != Ending::Completed);
        } else if let Some(turn) = self.turn.as_mut().filter(|turn| turn.opening_end.is_none_or(|end| end == event.seq))
            && let Some(UserMessage { source, .. }) = event.read()?
        {
            turn.opening_end = Some(event.seq + 1);
            turn.has_person |= source.is_none();
        }
        Ok(())
    }
}

impl State {
    pub async fn of(context: &Context, session: &str) -> Result<Self> {
        KNOWN.of(context, session).await
    }

    pub fn is_armed(&self, session: &str) -> bool {
        self.current.armed_in.as_deref() == Some(session)
    }

    pub fn is_persons_turn(&self) -> bool {
        self.turn.as_ref().is_some_and(|turn| turn.has_person && self.round_turn != Some(turn.number))
    }
}

/// A state that nothing else changes until this is dropped.
pub struct Held<'a> {
    pub state: State,
    pub session: &'a str,
    context: &'a Context,
    _writing: MutexGuard<'static, ()>,
}

impl<'a> Held<'a> {
    pub async fn of(context: &'a Context, session: &'a str) -> Result<Self> {
        let _writing = WRITING.lock().await;
        Ok(Self { state: State::of(context, session).await?, session, context, _writing })
    }

    pub async fn store(&mut self, goal: Option<Goal>, armed: bool) -> Result<()> {
        let change = Change { goal, armed_in: armed.then(|| self.session.into()) };
        log(self.context, self.session, change.clone()).await?;
        self.state.current = change;
        Ok(())
    }
}
