//! A session's events, for people to read: as they happen, or from its log.

mod answer;
mod cards;

use super::width;
use crate::cli::Result;
use crate::cli::output::{self, DIM, STRONG, WARY, painted};
use answer::Answer;
use plugd_proto::agent::events::{
    AssistantChunks, AssistantMessage, Compaction, Ending, Event, Retry, ToolCall, ToolResult, TurnEnd, UserMessage,
};
use plugd_proto::agent::llm::{Block, Chunk};
use std::io::Write;

pub struct Transcript {
    is_live: bool,
    answer: Answer,
    /// Whether this reply's reasoning has come in chunks.
    has_reasoned: bool,
    is_in_reasoning: bool,
    /// The id and the lines of a call, while they are the last that were shown.
    last_call: Option<(String, String)>,
}

impl Transcript {
    /// Replies go to stdout and the rest to stderr. What the person wrote, and how a turn ended, is left to the caller.
    pub fn live() -> Self {
        Self::new(true)
    }

    /// Everything goes to stdout.
    pub fn recorded() -> Self {
        Self::new(false)
    }

    fn new(is_live: bool) -> Self {
        Self { is_live, answer: Answer::new(is_live), has_reasoned: false, is_in_reasoning: false, last_call: None }
    }

    /// Passes over an event that it does not know.
    pub fn show(&mut self, event: &Event) -> Result {
        if let Ok(Some(AssistantChunks { chunks })) = event.read() {
            chunks.iter().try_for_each(|chunk| self.chunk(chunk))
        } else if let Ok(Some(AssistantMessage { message, .. })) = event.read() {
            self.reply(&message.content)
        } else if let Ok(Some(call)) = event.read::<ToolCall>() {
            let lines = cards::call(&call);
            self.note(&lines)?;
            self.last_call = Some((call.call_id, lines));
            Ok(())
        } else if let Ok(Some(result)) = event.read::<ToolResult>() {
            let above = self.last_call.take().filter(|(id, _)| *id == result.call_id).map(|(_, lines)| lines);
            self.note(&cards::result(&result, above.as_deref()))
        } else if let Ok(Some(message)) = event.read() {
            self.message(message)
        } else if let Ok(Some(Retry { delay_ms, failure, .. })) = event.read() {
            self.answer.retry()?;
            let (cause, seconds) = (failure.message.lines().next().unwrap_or_default(), delay_ms as f64 / 1000.0);
            self.note(&painted(&format!("Trying again in {seconds:.1}s, after {}: {cause}", failure.code), WARY))
        } else if let Ok(Some(Compaction { .. })) = event.read() {
            self.note(&painted("The earlier conversation was summarised, to fit the model's context.", DIM))
        } else if let Ok(Some(end)) = event.read() {
            self.turn_end(&end)
        } else {
            Ok(())
        }
    }

    /// Makes way for a line of someone else's.
    pub fn end_line(&mut self) -> Result {
        self.end_reasoning()?;
        self.answer.end_line()
    }

    /// Ends the line on which the terminal has echoed `^C`.
    pub fn end_echo(&mut self) -> Result {
        if self.is_in_reasoning || self.answer.is_in_shown_line() { self.end_line() } else { self.aside("\n") }
    }

    /// Fails if stdout, being no terminal, holds a last reply that is not the model's.
    pub fn finish(&mut self) -> Result {
        self.end_reasoning()?;
        self.answer.close()?;
        self.answer.verdict()
    }

    fn chunk(&mut self, chunk: &Chunk) -> Result {
        match chunk {
            Chunk::TextDelta { text, .. } if !text.is_empty() => self.end_reasoning().and(self.answer.push(text)),
            Chunk::ReasoningDelta { text, .. } => self.reasoning(text),
            _ => Ok(()),
        }
    }

    fn reply(&mut self, content: &[Block]) -> Result {
        if !self.has_reasoned {
            for block in content {
                if let Block::Reasoning { text } = block {
                    self.reasoning(text)?;
                }
            }
        }
        self.has_reasoned = false;
        self.end_reasoning()?;
        self.answer.complete(&text_of(content))
    }

    fn reasoning(&mut self, text: &str) -> Result {
        if text.is_empty() {
            return Ok(());
        }
        self.answer.end_line()?;
        (self.has_reasoned, self.is_in_reasoning) = (true, !text.ends_with('\n'));
        self.aside(&painted(text, DIM))
    }

    fn end_reasoning(&mut self) -> Result {
        if std::mem::take(&mut self.is_in_reasoning) { self.aside("\n") } else { Ok(()) }
    }

    fn message(&mut self, UserMessage { message, source, queued }: UserMessage) -> Result {
        let text = text_of(&message.content);
        match source {
            // What plugins add to a step, such as today's date, is no news to the person.
            Some(_) if self.is_live && queued.is_none() => Ok(()),
            Some(source) => {
                let line = format!("[{source}] {}", text.trim().lines().next().unwrap_or_default());
                self.note(&painted(&width::fit(&line, 0), DIM))
            }
            None if self.is_live => Ok(()),
            None => self.note(&format!("\n{}", painted(&format!("> {}", text.replace('\n', "\n> ")), STRONG))),
        }
    }

    fn turn_end(&mut self, end: &TurnEnd) -> Result {
        self.answer.close()?;
        if self.is_live || end.reason == Ending::Completed {
            return Ok(());
        }
        let cause = end.error.as_ref().map(|error| format!(" ({error})")).unwrap_or_default();
        self.note(&painted(&format!("The turn ended: {}{cause}", plugd_proto::Json::of(&end.reason)), WARY))
    }

    fn note(&mut self, lines: &str) -> Result {
        self.last_call = None;
        self.end_line()?;
        if lines.is_empty() { Ok(()) } else { self.aside(&format!("{lines}\n")) }
    }

    fn aside(&self, text: &str) -> Result {
        if !self.is_live {
            return output::text(text);
        }
        let _ = anstream::stderr().write_all(text.as_bytes());
        Ok(())
    }
}

fn text_of(content: &[Block]) -> String {
    let text = |block: &Block| match block {
        Block::Text { text } => text.clone(),
        Block::ToolResult { content, .. } => text_of(content),
        _ => String::new(),
    };
    content.iter().map(text).collect()
}
