//! `goal`: an objective in a session's log, which gets the agent turn after turn until it is met.

mod changes;
mod command;
mod state;
mod tools;

use super::commands::log;
use super::turns::text_message;
use changes::Update;
use plugd_sdk::agent::events::UserMessage;
use plugd_sdk::agent::hooks::{NEXT_TURN, NextTurn, Place, Sequel};
use plugd_sdk::{Call, Command, Listener, Plugin, Result};
use state::{Goal, Held, Round, State};

/// If the plugin dies in here, it is asked again, and finds in the log whether the round was counted.
async fn next_round(NextTurn { place, concluded }: NextTurn, call: Call) -> Result<Option<Sequel>> {
    let Place { session, turn, .. } = place;
    // Most sessions have no goal, and need not wait for the lock.
    if !State::of(&call, &session).await?.is_armed(&session) {
        return Ok(None);
    }
    let mut held = Held::of(&call, &session).await?;
    if !held.state.is_armed(&session) {
        return Ok(None);
    }
    if concluded {
        return held.update(Update::Pause).await.map(|()| None);
    }
    let mut goal = held.goal()?;
    if held.state.round_turn != Some(turn + 1) {
        if goal.rounds_started >= goal.max_goal_rounds {
            let reason = "It is out of rounds. /goal rounds COUNT and /goal resume give it more.".into();
            return held.update(Update::Block { code: "round-limit", reason }).await.map(|()| None);
        }
        log(&call, &session, Round { turn: turn + 1 }).await?;
        goal.rounds_started += 1;
    }
    let input = UserMessage { message: text_message(reminder(&goal)), source: Some("goal".into()), queued: None };
    Ok(Some(Sequel { input: Some(input) }))
}

/// A message leaves the prompt as it is, and so keeps the provider's cache.
fn reminder(Goal { id, revision, objective, rounds_started, max_goal_rounds, .. }: &Goal) -> String {
    let last = match rounds_started >= max_goal_rounds {
        true => " This is the last round, so tell the user what is left undone.",
        false => "",
    };
    format!(
        "Round {rounds_started} of {max_goal_rounds} for this goal:\n\n{objective}\n\nGo on with it. Once you have \
         checked that all of it is done, call update_goal with goal_id {id}, revision {revision} and the action \
         complete. If you cannot go on without the user, use the action blocked.{last}"
    )
}

pub fn main() -> std::io::Result<()> {
    let command = Command::new("goal", "Keeps the agent at work until an objective is met.", command::run);
    let plugin = Plugin::new("goal").with(command.hint(command::HINT)).with(Listener::new(NEXT_TURN, next_round));
    tools::all().into_iter().fold(plugin, Plugin::with).run()
}
