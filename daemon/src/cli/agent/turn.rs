//! Running a turn: showing its events, and passing on what the person does meanwhile.

use super::conversation::Conversation;
use super::transcript::Transcript;
use super::{question, slash};
use crate::cli::client::{approval, keyboard, next_update};
use crate::cli::hosting::Signals;
use crate::cli::output::{self, DIM, painted};
use crate::cli::{Failure, Result, failed};
use crate::home::Home;
use crate::serve::control::{ControlClient, ServiceUpdate};
use plugd_proto::agent::agents::{AGENTS, Delivery, Run, Send};
use plugd_proto::agent::events::{Data, Ending, Event, TurnEnd, TurnStart, UserMessage};
use plugd_proto::agent::llm::Block;
use plugd_proto::wire::ApprovalRequest;
use plugd_proto::{Fault, Json};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;

/// Whether lines that are typed during the turn go to the model.
#[derive(Clone, Copy, PartialEq)]
pub enum Steering {
    On,
    Off,
}

struct Turn<'a> {
    conversation: &'a Conversation<'a>,
    transcript: Transcript,
    steering: Steering,
    /// Messages that were sent during the turn, and that the loop has not taken yet.
    unheard: Vec<Vec<Block>>,
    /// The ids of the approvals that were put to the person.
    asked: HashSet<String>,
    has_started: bool,
    is_cancelled: bool,
}

#[derive(Deserialize)]
struct Approvals {
    added: Vec<ApprovalRequest>,
}

/// Succeeds only if the turn completes. A signal cancels it, and a second one stops waiting for its end.
pub async fn run(
    conversation: &mut Conversation<'_>,
    text: String,
    steering: Steering,
    signals: &mut Signals,
) -> Result {
    let (transcript, unheard, asked) = (Transcript::live(), Vec::new(), HashSet::new());
    let mut turn = Turn { conversation, transcript, steering, unheard, asked, has_started: false, is_cancelled: false };
    let mut outcome = turn.follow(vec![Block::Text { text }], signals).await;
    while outcome.is_ok() && !std::mem::take(&mut turn.unheard).is_empty() {
        outcome = turn.follow(Vec::new(), signals).await;
    }
    let outcome = outcome.and(turn.transcript.finish());
    conversation.has_turns |= turn.has_started;
    outcome
}

impl Turn<'_> {
    async fn follow(&mut self, content: Vec<Block>, signals: &mut Signals) -> Result {
        let Conversation { daemon, session, flags, .. } = self.conversation;
        let run = Run { session: session.clone(), content, source: None, max_steps: flags.max_steps };
        // A subagent that runs as a job is outside this call, whose updates do not have its questions.
        let (mut approvals, nested) = (daemon.client.watch_approvals().await?, format!("{session}/"));
        let mut updates = daemon.begin(AGENTS, "run", run).await?;
        let mut reader_left = std::pin::pin!(output::reader_left());
        loop {
            let update = tokio::select! {
                update = next_update(&mut updates) => update?,
                Some(Ok(change)) = approvals.next() => {
                    for request in change.decode::<Approvals>().map_err(failed)?.added {
                        if request.context.session.as_ref().is_some_and(|it| it.starts_with(&nested)) {
                            self.ask_once(&request, signals).await?;
                        }
                    }
                    continue;
                }
                () = signals.next() => {
                    self.interrupt(signals).await?;
                    continue;
                }
                () = &mut reader_left, if !self.is_cancelled => {
                    self.cancel(signals).await?;
                    continue;
                }
                line = keyboard::lines(), if self.steering == Steering::On => {
                    match line {
                        Some(line) => self.steer(line).await?,
                        None => self.steering = Steering::Off,
                    }
                    continue;
                }
            };
            match update {
                ServiceUpdate::Chunk(chunk) => {
                    let event: Event = chunk.decode().map_err(failed)?;
                    self.has_started = true;
                    if let Err(failure) = self.show(&event) {
                        return signals.unless(self.conversation.tell("cancel")).await?.and(Err(failure));
                    }
                    // The signal came before there was a turn to cancel.
                    if self.is_cancelled && event.r#type == TurnStart::TYPE {
                        signals.unless(self.conversation.tell("cancel")).await??;
                    }
                }
                ServiceUpdate::Approval(request) => self.ask_once(&request, signals).await?,
                _ if self.is_cancelled => return Err(Failure::Interrupted),
                ServiceUpdate::Answer(end) => return verdict(end.decode().map_err(failed)?),
                ServiceUpdate::Fault(fault) => return Err(fault.into()),
            }
        }
    }

    fn show(&mut self, event: &Event) -> Result {
        #[derive(Serialize)]
        struct Line<'a> {
            session: &'a str,
            #[serde(flatten)]
            event: &'a Event,
        }
        if let Ok(Some(UserMessage { message, source: None, .. })) = event.read()
            && let Some(heard) = self.unheard.iter().position(|content| *content == message.content)
        {
            self.unheard.remove(heard);
        }
        match self.conversation.invocation.json {
            true => output::content(Json::of(&Line { session: &self.conversation.session, event }).text()),
            false => self.transcript.show(event),
        }
    }

    async fn interrupt(&mut self, signals: &mut Signals) -> Result {
        if keyboard::is_attended() {
            // A terminal that has gone must not keep the turn from being cancelled.
            let _ = self.transcript.end_echo();
        }
        self.cancel(signals).await
    }

    /// Returns once the turn's end is stored.
    async fn cancel(&mut self, signals: &mut Signals) -> Result {
        if std::mem::replace(&mut self.is_cancelled, true) {
            return Err(Failure::Interrupted);
        }
        signals.unless(self.conversation.tell("cancel")).await?
    }

    async fn ask_once(&mut self, request: &ApprovalRequest, signals: &mut Signals) -> Result {
        if self.is_cancelled || !self.asked.insert(request.id.clone()) {
            return Ok(());
        }
        match signals.unless(self.ask(request)).await {
            Ok(outcome) => outcome,
            Err(_) => self.interrupt(signals).await,
        }
    }

    async fn ask(&mut self, request: &ApprovalRequest) -> Result {
        let Conversation { daemon, invocation, .. } = self.conversation;
        let is_only_daemon = Home::open().is_ok_and(|home| home.running().len() == 1);
        let flags = if is_only_daemon { String::new() } else { format!(" {}", invocation.choice()?.flags()) };
        self.transcript.end_line()?;
        match approval::ask(&daemon.client, request, &question::describe(request), &flags).await {
            Some(words) => self.steer(words).await,
            None => Ok(()),
        }
    }

    async fn steer(&mut self, text: String) -> Result {
        if text.is_empty() {
            return Ok(());
        }
        if slash::command_name(&text, &[]).is_some() {
            output::remark(&painted("Commands run only at the prompt. Ctrl-C cancels the turn.", DIM));
            return Ok(());
        }
        let Conversation { daemon, session, .. } = self.conversation;
        let content = vec![Block::Text { text }];
        self.unheard.push(content.clone());
        // If the turn has just ended, `Steer` would start one that nobody is shown.
        let send = Send { session: session.clone(), content, delivery: Delivery::Inject, source: None };
        daemon.call::<Json>(AGENTS, "send", send).await?;
        output::remark(&painted("The model will read that at its next step.", DIM));
        Ok(())
    }
}

fn verdict(TurnEnd { reason, error, .. }: TurnEnd) -> Result {
    let (code, message) = match reason {
        Ending::Completed => return Ok(()),
        Ending::Aborted => ("ABORTED", "the turn was cancelled"),
        Ending::Blocked => ("BLOCKED", "a plugin stopped the turn"),
        Ending::Error => ("FAILED", "the turn failed"),
        Ending::MaxTokens => ("MAX_TOKENS", "the reply was cut off at the model's limit"),
        Ending::MaxSteps => ("MAX_STEPS", "the turn reached its limit of steps"),
        Ending::Interrupted => ("INTERRUPTED", "the loop died during the turn"),
    };
    let error = error.unwrap_or_else(|| Fault::new(message));
    Err(Fault::coded(error.code.unwrap_or(code.into()), error.message).into())
}
