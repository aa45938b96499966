//! The interactive prompt. Whatever goes wrong with one line, the next goes to the same session.

use super::conversation::Conversation;
use super::editor::Editor;
use super::slash::{self, OWN_COMMANDS};
use super::transcript::Transcript;
use super::turn::{self, Steering};
use crate::cli::hosting::Signals;
use crate::cli::output::{self, BAD, DIM, WARY, painted};
use crate::cli::{Failure, Result, failed, sessions};
use plugd_proto::Code;
use plugd_proto::agent::agents::Status;
use plugd_proto::agent::commands::{COMMANDS, Listed};
use plugd_proto::agent::events::{AssistantMessage, Data, Event, ToolCall, ToolResult, TurnEnd, UserMessage};
use plugd_proto::agent::sessions::{Read, SESSIONS};
use plugd_proto::wire::Empty;

/// On resuming, how many messages and calls are shown, and how many events back they are looked for.
const TAIL: usize = 12;
const TAIL_REACH: u64 = 10_000;

pub async fn converse(conversation: &mut Conversation<'_>, status: &Status, signals: &mut Signals) -> Result {
    let editor = Editor::new()?;
    greet(status);
    if conversation.has_turns {
        signals.unless(show_tail(conversation)).await??;
    }
    while !signals.was_terminated() {
        let listing = signals.unless(conversation.daemon.call::<Vec<Listed>>(COMMANDS, "list", Empty {}));
        let commands = listing.await.flatten().unwrap_or_default();
        let names = slash::names(&commands).map(Into::into).collect();
        let Some(line) = editor.read(names, signals).await? else { return Ok(()) };
        let name = slash::command_name(&line, &commands);
        if name == Some("exit") {
            return Ok(());
        }
        if line.trim().is_empty() {
            continue;
        }
        // A command that is not listed may be a secret one that is mistyped, or whose plugin is down.
        if name.is_none_or(|name| commands.iter().any(|it| it.name == name && !it.description.secret)) {
            editor.remember(&line).await;
        }
        if let Err(failure) = obey(conversation, &line, name, signals).await {
            report(conversation, &failure).await;
        }
        output::remark("");
    }
    Err(Failure::Interrupted)
}

fn greet(Status { header, model, .. }: &Status) {
    output::remark(&painted(&format!("Session {} with {model}. /help lists the commands.", header.id), DIM));
}

async fn show_tail(Conversation { daemon, session, .. }: &Conversation<'_>) -> Result {
    let from = sessions::position(daemon, session).await?.next.saturating_sub(TAIL_REACH);
    let types = [UserMessage::TYPE, AssistantMessage::TYPE, ToolCall::TYPE, ToolResult::TYPE, TurnEnd::TYPE];
    let recent = Read { session: session.clone(), from, types: Some(types.map(Into::into).into()), ..Read::default() };
    let is_from_plugin = |event: &Event| matches!(event.read(), Ok(Some(UserMessage { source: Some(_), .. })));
    let mut tail = Vec::new();
    let keep_last = |batch: plugd_proto::Json| {
        tail.extend(batch.decode::<Vec<Event>>().map_err(failed)?.into_iter().filter(|it| !is_from_plugin(it)));
        tail.drain(..tail.len().saturating_sub(TAIL));
        Ok(())
    };
    daemon.stream(SESSIONS, "read", recent, keep_last).await?;
    let mut transcript = Transcript::recorded();
    tail.iter().try_for_each(|event| transcript.show(event))?;
    output::remark("");
    Ok(())
}

async fn obey(conversation: &mut Conversation<'_>, line: &str, command: Option<&str>, signals: &mut Signals) -> Result {
    let status = signals.unless(conversation.reopen()).await??;
    let message = match command {
        None => Some(line.into()),
        Some("new") => {
            greet(&signals.unless(conversation.renew(status)).await??);
            None
        }
        Some(name) => {
            let reply = signals.unless(conversation.command(line)).await??;
            if !reply.text.is_empty() {
                output::content(&reply.text)?;
            }
            if name == "help" {
                output::content(&OWN_COMMANDS.map(|(name, purpose)| format!("/{name} {purpose}.")).join(" "))?;
            }
            reply.prompt
        }
    };
    match message {
        Some(message) => turn::run(conversation, message, Steering::On, signals).await,
        None => Ok(()),
    }
}

async fn report(conversation: &Conversation<'_>, failure: &Failure) {
    if matches!(failure, Failure::Interrupted) {
        return output::remark(&painted("Cancelled.", WARY));
    }
    output::remark(&painted(failure.message(), BAD));
    if failure.is(Code::PluginCrashed.as_str()) || !conversation.daemon.is_alive().await {
        output::remark("What you have seen is saved. Your next message goes on with the same session.");
    }
}
