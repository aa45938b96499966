use super::*;
use crate::agent::turns::content::text_message;
use fastrand::Rng;
use plugd_sdk::Fault;
use plugd_sdk::agent::agents::{Delivery, OUTCOME_UNKNOWN};
use plugd_sdk::agent::events::{Draft, Ending};
use plugd_sdk::agent::llm::{Block, Chunk, Failure, Message, Role};

#[derive(Default)]
struct Log {
    events: Vec<Event>,
    history: History,
}

impl Log {
    fn of(events: &[Event]) -> Self {
        let mut history = History::default();
        events.iter().for_each(|event| history.absorb(event).unwrap());
        Self { events: events.into(), history }
    }

    fn add(&mut self, drafts: impl IntoIterator<Item = Draft>) {
        for Draft { r#type, data } in drafts {
            self.events.push(Event { r#type, seq: self.history.next, time: 0, data });
            self.history.absorb(self.events.last().unwrap()).unwrap();
        }
    }

    /// What other plugins and senders may add at any moment.
    fn add_among_others(&mut self, random: &mut Rng, draft: Draft) {
        let delivery = random.choice([Delivery::Followup, Delivery::Steer, Delivery::Inject]).unwrap();
        self.add(match random.u8(..12) {
            0 => Some(Inserted { message: text_message("mail"), delivery, source: None }.draft()),
            1 => Some(UserMessage { message: text_message("note"), source: None, queued: None }.draft()),
            2 => Some(Draft { r#type: "goal/change".into(), data: Json::empty_object() }),
            _ => None,
        });
        self.add([draft]);
    }

    fn stream(&mut self, random: &mut Rng) {
        for index in 0..random.usize(..5) {
            let id = random.choice(["", "a", "b", "call_3_1"]).unwrap().into();
            let chunk = match random.u8(..4) {
                0 => Chunk::TextDelta { index, text: random.choice(["", " ", "word"]).unwrap().into() },
                1 => Chunk::ReasoningDelta { index, text: "hm".into() },
                _ => Chunk::ToolCallDelta { index, id, name: Some("tool".into()), arguments_delta: "{".into() },
            };
            self.add_among_others(random, AssistantChunks { chunks: vec![chunk] }.draft());
        }
    }

    /// Says whether it came to its end.
    fn step(&mut self, random: &mut Rng, first: bool) -> bool {
        let input = self.history.inbox.for_step(first);
        self.add(input.iter().map(Data::draft));
        if random.u8(..5) == 0 {
            let keep_from = random.u64(..=self.history.next);
            self.add([Compaction { message: text_message("summary"), keep_from, usage: Usage::default() }.draft()]);
        }
        self.stream(random);
        if random.u8(..5) == 0 {
            self.add([Retry { attempt: 1, delay_ms: 0, failure: Failure::default() }.draft()]);
            self.stream(random);
        }
        if random.u8(..8) == 0 {
            return false;
        }
        let message = self.history.reply.message(|id| self.history.transcript.has_call(id));
        self.add([AssistantMessage { message, usage: None, partial: false }.draft()]);
        let mut ids: Vec<String> = self.history.transcript.unanswered().map(|call| call.id.clone()).collect();
        for id in ids.clone() {
            let call = ToolCall { call_id: id, name: "tool".into(), arguments: "{".into(), card: None };
            self.add_among_others(random, call.draft());
        }
        random.shuffle(&mut ids);
        for id in ids {
            self.add_among_others(random, failed_call(&id, "tool", Fault::new("it ran")).draft());
        }
        true
    }

    fn random(random: &mut Rng) -> Self {
        let mut log = Self::default();
        for turn in 1..=3 {
            let input = UserMessage { message: text_message("task"), source: None, queued: None };
            log.add([TurnStart { turn }.draft(), input.draft()]);
            let whole = (0..random.u8(1..4)).all(|step| log.step(random, step == 0));
            let reason = if whole { Ending::Completed } else { Ending::Aborted };
            log.add(log.history.closing(&TurnEnd { turn, reason, error: None }));
        }
        log
    }
}

fn assert_valid(history: &History, seed: u64) {
    let (mut awaited, mut ids) = (std::collections::VecDeque::new(), std::collections::HashSet::new());
    for (index, message) in history.transcript.messages.iter().enumerate() {
        let Message { role, content, .. } = message.decode().unwrap();
        assert!(!content.is_empty() && (index > 0 || role == Role::User), "seed {seed}");
        match &content[..] {
            [Block::ToolResult { tool_call_id, .. }] => {
                assert_eq!(awaited.pop_front().as_ref(), Some(tool_call_id), "seed {seed}")
            }
            _ => assert!(awaited.is_empty(), "seed {seed}: {message} parts a call from its result"),
        }
        for block in content {
            if let Block::ToolCall { id, .. } = block {
                assert!(!id.is_empty() && ids.insert(id.clone()), "seed {seed}: the id {id:?}");
                awaited.push_back(id);
            }
        }
    }
    assert!(awaited.is_empty() && !history.is_open, "seed {seed}");
}

#[test]
fn any_prefix_of_a_log_recovers_to_a_valid_history() {
    for seed in 0..60 {
        let mut random = Rng::with_seed(seed);
        let whole = Log::random(&mut random).events;
        for length in 0..=whole.len() {
            let mut log = Log::of(&whole[..length]);
            let running = log.history.transcript.unanswered().filter(|call| call.started).count();
            // Recovery may be cut short too.
            let recovery = log.history.recovery();
            log.add(recovery[..random.usize(..=recovery.len())].to_vec());
            log.add(log.history.recovery());
            assert_valid(&log.history, seed);
            assert_eq!(log.events.iter().filter(|it| it.data.text().contains(OUTCOME_UNKNOWN)).count(), running);

            log.events.retain(|event| event.r#type != AssistantChunks::TYPE);
            assert_eq!(Log::of(&log.events).history.transcript.messages, log.history.transcript.messages);
        }
    }
}
