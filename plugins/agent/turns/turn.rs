//! A turn: steps, for as long as results or steering await the model.

use super::content::{checked_entries, text_message};
use super::driver::{Driver, Halt, cancelled};
use super::history::SETTING;
use plugd_sdk::agent::agents::Delivery;
use plugd_sdk::agent::events::{Data, Ending, TurnEnd, TurnStart, UserMessage};
use plugd_sdk::agent::hooks::{self, Entry, NextTurn, PreStep, Sequel, Trouble};
use plugd_sdk::{Fault, Json, Result};

impl Driver<'_> {
    /// Gives the input of the next turn, if a listener has one. It fails only if the log cannot be written. Any other
    /// trouble is how the turn ends.
    pub async fn turn(&mut self, input: Option<UserMessage>, max_steps: u64) -> Result<Option<UserMessage>> {
        let turn = self.log().await.history.turn + 1;
        (self.place.turn, self.place.step, self.summary_failed) = (turn, 0, false);
        self.record(TurnStart { turn }).await?;
        let outcome = self.steps(input, max_steps.max(1)).await;
        let sequel = outcome.as_ref().ok().cloned().flatten();
        let (reason, error) = match outcome {
            Ok(_) => (Ending::Completed, None),
            Err(Halt(Ending::Error, _)) if self.lease.stop.is_cancelled() => (Ending::Aborted, Some(cancelled())),
            Err(Halt(reason, fault)) => (reason, Some(fault)),
        };
        let (end, mut log) = (TurnEnd { turn, reason, error }, self.log().await);
        let closing = log.history.closing(&end);
        log.append(closing).await?;
        if let (Ending::Error, Some(error)) = (reason, end.error) {
            self.agent.emit(hooks::ERROR, Trouble { place: self.place.clone(), error }).await;
        }
        Ok(sequel)
    }

    async fn steps(&mut self, mut input: Option<UserMessage>, max_steps: u64) -> Result<Option<UserMessage>, Halt> {
        for step in 1..=max_steps {
            self.place.step = step;
            self.admit(input.take()).await?;
            // A listener may have taken away all that there was to answer.
            let has_question = self.log().await.history.transcript.awaits_reply();
            if has_question && self.ask_and_act().await? {
                continue;
            }
            if !self.is_steered().await {
                let stopping = self.context.serial::<Json>(hooks::TURN_STOPPING, &self.place);
                if let Err(fault) = self.unless_stopped(stopping).await? {
                    self.agent.warn(hooks::TURN_STOPPING, &fault);
                }
            }
            if !self.is_steered().await {
                return Ok(self.sequel().await?);
            }
        }
        Err(Halt(Ending::MaxSteps, Fault::new(format!("the turn has reached its step limit, {max_steps}"))))
    }

    /// It is asked for inside the turn, so that the log shows a cancellation or a crash that keeps it from running.
    async fn sequel(&self) -> Result<Option<UserMessage>> {
        let log = self.log().await;
        if log.history.inbox.wakes() {
            return Ok(None);
        }
        let question = NextTurn { place: self.place.clone(), concluded: log.history.transcript.awaits_reply() };
        drop(log);
        let answer = self.unless_stopped(self.context.refine(hooks::NEXT_TURN, question)).await?;
        let Sequel { input } = answer.map_err(|fault| hook_failure(hooks::NEXT_TURN, fault))?;
        Ok(input.map(|UserMessage { message, source, .. }| UserMessage {
            message,
            source: source.or_else(|| Some(self.context.row().into())),
            queued: None,
        }))
    }

    /// Says whether the results of calls await the model.
    async fn ask_and_act(&mut self) -> Result<bool, Halt> {
        let answer = self.ask().await?;
        Ok(self.run_calls(answer).await?)
    }

    async fn is_steered(&self) -> bool {
        self.log().await.history.inbox.has(Delivery::Steer)
    }

    /// Logs what is new in this step, as the listeners of `agent/pre-step` leave it.
    async fn admit(&self, input: Option<UserMessage>) -> Result<(), Halt> {
        let mut offered = self.log().await.history.inbox.for_step(self.place.step == 1 && input.is_none());
        offered.extend(input);
        let proposal = PreStep { place: self.place.clone(), entry: Entry::Enter { messages: offered.clone() } };
        let entry = self.unless_stopped(self.context.refine(hooks::PRE_STEP, proposal)).await?;
        let mut log = self.log().await;
        let entered = match entry {
            Ok(Entry::Enter { messages }) => {
                checked_entries(messages).map_err(|fault| hook_failure(hooks::PRE_STEP, fault).into())
            }
            Ok(Entry::Reject { reason }) => {
                let reason = reason.unwrap_or_else(|| format!("a listener of {} rejected the step", hooks::PRE_STEP));
                Err(Halt(Ending::Blocked, Fault::new(reason)))
            }
            Err(fault) if self.lease.stop.is_cancelled() => return Err(fault.into()),
            Err(fault) => Err(hook_failure(hooks::PRE_STEP, fault).into()),
        };
        let messages = entered.as_deref().unwrap_or_default();
        if entered.is_ok() {
            let message = text_message(self.setting());
            let is_news = log.history.setting.as_ref().is_none_or(|told| !told.means_the_same(&Json::of(&message)));
            let setting = (is_news && !messages.is_empty()).then(|| UserMessage {
                message,
                source: Some(SETTING.into()),
                queued: None,
            });
            log.append(setting.iter().chain(messages).map(Data::draft).collect()).await?;
        }
        let is_entered = |offer: &UserMessage| messages.iter().any(|message| message.queued == offer.queued);
        let (claimed, left_out) = offered.into_iter().partition(is_entered);
        self.agent.tell_of_mail(hooks::CLAIMED, claimed).await;
        self.agent.discard(&mut log, left_out).await?;
        entered.map(drop)
    }

    /// It goes in a message, since in the system prompt a new day would cost the whole cached prefix.
    pub fn setting(&self) -> String {
        let today = jiff::ZonedDateTime::now().date();
        format!("Your working folder is {}. Today is {today}.", Json::of(&self.header.setting.cwd))
    }
}

pub fn hook_failure(event: &str, fault: Fault) -> Fault {
    Fault { message: format!("a listener of {event} failed: {}", fault.message), ..fault }
}
