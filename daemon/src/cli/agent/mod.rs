//! `plugd agent`: a terminal for the service `agents`. The agent itself is plugins, and this is only their client.

mod arguments;
mod conversation;
mod editor;
mod interactive;
mod question;
mod readiness;
mod resume;
mod slash;
pub(super) mod transcript;
mod turn;
mod width;

use super::hosting::Signals;
use super::{Failure, Invocation, Result};
use conversation::Conversation;
use turn::Steering;

pub(super) use arguments::AgentFlags;

pub(super) async fn run(mut invocation: Invocation, mut flags: AgentFlags) -> Result {
    let task = flags.take_task(invocation.limits.max_frame)?;
    if task.is_none() && invocation.json {
        return Err(Failure::Usage("--json needs a task".into()));
    }
    if invocation.default_to_headless() {
        readiness::note_plugins_left_out();
    }
    let mut signals = Signals::new()?;
    let daemon = signals.unless(readiness::connect(&invocation)).await??;
    let mut conversation = Conversation::new(&invocation, &flags, daemon);
    let outcome = async {
        let status = signals.unless(conversation.begin()).await??;
        match task {
            Some(task) => turn::run(&mut conversation, task, Steering::Off, &mut signals).await,
            None => interactive::converse(&mut conversation, &status, &mut signals).await,
        }
    };
    let outcome = outcome.await;
    signals.unless(conversation.leave()).await?;
    outcome
}
