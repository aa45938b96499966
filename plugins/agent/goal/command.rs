//! `/goal`: the person's way to the goal.

use super::changes::Update;
use super::state::{Goal, Held, Phase};
use plugd_sdk::agent::agents::{AGENTS, Open};
use plugd_sdk::agent::commands::{Invocation, Reply};
use plugd_sdk::{Call, Code, Json, Result};

pub const HINT: &str = "[OBJECTIVE|edit OBJECTIVE|rounds COUNT|pause|resume|clear]";

pub async fn run(Invocation { session, input }: Invocation, call: Call) -> Result<Reply> {
    // A turn that a crash left open must end first, or its end would stop the rounds that this starts.
    let _ = call.call::<Json>(AGENTS, "open", Open { session: session.clone(), model: None }).await;
    let mut held = Held::of(&call, &session).await?;
    let (word, rest) = input.split_once(char::is_whitespace).unwrap_or((&input, ""));
    let (word, rest) = (word.to_ascii_lowercase(), rest.trim());
    let mut prompt = None;
    match (word.as_str(), rest, rest.parse::<u64>().ok()) {
        ("", ..) => {}
        ("clear", "", _) => held.store(None, false).await?,
        ("pause", "", _) => held.update(Update::Pause).await?,
        ("resume", "", _) => {
            held.update(Update::Resume).await?;
            prompt = Some(format!("Go on with the goal: {}", held.goal()?.objective));
        }
        ("edit", ..) => held.update(Update::Edit { objective: Some(rest.into()), rounds: None }).await?,
        // No objective is as short as that, so a count that is none gets the error of one that is out of range.
        ("rounds", _, count) if !rest.contains(char::is_whitespace) => {
            held.update(Update::Edit { objective: None, rounds: count.or(Some(0)) }).await?;
        }
        _ => {
            require_way_out(&call).await?;
            held.create(&input, None).await?;
            prompt = Some(input.clone());
        }
    }
    let text = match held.goal() {
        Ok(goal) => describe(&goal, held.state.is_armed(&session)),
        Err(_) => "There is no goal. /goal OBJECTIVE sets one.".into(),
    };
    Ok(Reply { text, prompt })
}

/// A model that cannot end the goal would spend every round.
async fn require_way_out(call: &Call) -> Result<()> {
    let refusal =
        || Code::InvalidArgs.fault("this session's preset hides update_goal, so a goal could not be completed");
    call.tools().await?.iter().any(|tool| tool.name == "update_goal").then_some(()).ok_or_else(refusal)
}

fn describe(goal: &Goal, is_armed: bool) -> String {
    let Goal { objective, rounds_started, max_goal_rounds, .. } = goal;
    let standing = match goal.phase {
        Phase::Active if is_armed => "active",
        Phase::Active => "stopped until /goal resume",
        Phase::Paused => "paused until /goal resume",
        Phase::Blocked => "blocked",
        Phase::Complete => "complete",
    };
    let reason = goal.blocked_reason.as_ref().map(|it| format!("\n{}", it.message)).unwrap_or_default();
    format!("Goal: {objective}\nIt is {standing}, after {rounds_started} of {max_goal_rounds} rounds.{reason}")
}
