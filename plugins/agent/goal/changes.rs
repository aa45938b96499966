//! The changes that a goal allows, whoever asks for them.

use super::state::{Blocker, Goal, Held, Phase};
use plugd_sdk::{Code, Fault, Result};

const USUAL_ROUNDS: u64 = 32;
const MAX_ROUNDS: u64 = 1000;
const MAX_TEXT_BYTES: usize = 16 << 10;

pub enum Update {
    Edit { objective: Option<String>, rounds: Option<u64> },
    Pause,
    Resume,
    Complete,
    Block { code: &'static str, reason: String },
}

impl Held<'_> {
    pub fn goal(&self) -> Result<Goal> {
        self.state.current.goal.clone().ok_or_else(|| Fault::coded("NO_GOAL", "this session has no goal"))
    }

    pub async fn create(&mut self, objective: &str, rounds: Option<u64>) -> Result<()> {
        if self.goal().is_ok_and(|goal| goal.phase != Phase::Complete) {
            let advice = "edit, resume or complete it, or drop it with /goal clear";
            return Err(Fault::coded("GOAL_EXISTS", format!("this session has an unfinished goal; {advice}")));
        }
        let goal = Goal {
            id: format!("goal-{:08x}", fastrand::u32(..)),
            revision: 1,
            objective: checked_text("the objective", objective)?,
            phase: Phase::Active,
            rounds_started: 0,
            max_goal_rounds: checked_rounds(rounds.unwrap_or(USUAL_ROUNDS))?,
            blocked_reason: None,
        };
        self.store(Some(goal), true).await
    }

    pub async fn update(&mut self, update: Update) -> Result<()> {
        let mut goal = self.goal()?;
        if goal.phase == Phase::Complete {
            return Err(Fault::coded("GOAL_COMPLETE", "the goal is complete; further work needs a new one"));
        }
        let mut armed = false;
        match update {
            Update::Edit { objective, rounds } => {
                goal.objective = checked_text("the objective", &objective.unwrap_or(goal.objective))?;
                goal.max_goal_rounds = checked_rounds(rounds.unwrap_or(goal.max_goal_rounds))?;
                armed = self.state.is_armed(self.session);
            }
            Update::Resume if goal.rounds_started >= goal.max_goal_rounds => {
                let advice = "raise max_goal_rounds first, as /goal rounds COUNT does";
                return Err(Fault::coded("OUT_OF_ROUNDS", format!("the goal has had all of its rounds; {advice}")));
            }
            Update::Resume => (goal.phase, goal.blocked_reason, armed) = (Phase::Active, None, true),
            Update::Pause => (goal.phase, goal.blocked_reason) = (Phase::Paused, None),
            Update::Complete => (goal.phase, goal.blocked_reason) = (Phase::Complete, None),
            Update::Block { code, reason } => {
                let blocker = Blocker { code: code.into(), message: checked_text("blocked_reason", &reason)? };
                (goal.phase, goal.blocked_reason) = (Phase::Blocked, Some(blocker));
            }
        }
        goal.revision += 1;
        self.store(Some(goal), armed).await
    }
}

fn checked_text(name: &str, text: &str) -> Result<String> {
    match text.trim() {
        "" => Err(Code::InvalidArgs.fault(format!("{name} is empty"))),
        text if text.len() > MAX_TEXT_BYTES => {
            Err(Code::TooLarge.fault(format!("{name} is over {} KiB", MAX_TEXT_BYTES >> 10)))
        }
        text => Ok(text.into()),
    }
}

fn checked_rounds(rounds: u64) -> Result<u64> {
    let refusal = || Code::InvalidArgs.fault(format!("a goal has from 1 to {MAX_ROUNDS} rounds"));
    (1..=MAX_ROUNDS).contains(&rounds).then_some(rounds).ok_or_else(refusal)
}
