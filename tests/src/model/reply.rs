//! What the scripted model is to answer.

use super::{Format, anthropic, openai};
use parking_lot::{Condvar, Mutex};
use serde_json::json;
use std::sync::Arc;
use std::time::Duration;

/// Its parts are sent in the order in which they were added. Text that follows text is one more delta of the same block.
#[derive(Clone, Default)]
pub struct Reply {
    pub(super) parts: Vec<Part>,
    pub(super) status: Option<u16>,
    pub(super) headers: Vec<(String, String)>,
    pub(super) input_tokens: u64,
    pub(super) output_tokens: u64,
    pub(super) cached_tokens: u64,
    pub(super) out_of_tokens: bool,
    is_raw: bool,
}

#[derive(Clone)]
pub(super) enum Part {
    Text(String),
    Reasoning(String),
    Call { name: String, arguments: String },
    Piece(Piece),
}

#[derive(Clone)]
pub(super) enum Piece {
    Bytes(Vec<u8>),
    Hold(Hold),
    Cut,
}

/// A point at which a reply waits for the test.
#[derive(Clone, Default)]
pub struct Hold(Arc<(Mutex<bool>, Condvar)>);

impl Hold {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn release(&self) {
        *self.0.0.lock() = true;
        self.0.1.notify_all();
    }

    pub(super) fn is_released_within(&self, time: Duration) -> bool {
        let mut released = self.0.0.lock();
        self.0.1.wait_while_for(&mut released, |released| !*released, time);
        *released
    }
}

impl Reply {
    pub fn new() -> Self {
        Self::default()
    }

    /// An HTTP error, with a body that both formats read.
    pub fn error(status: u16, message: &str) -> Self {
        let body = json!({"type": "error", "error": {"type": "scripted_error", "message": message}});
        Self::raw([body.to_string()]).status(status).header("content-type", "application/json")
    }

    /// A body of exactly these pieces, each in an HTTP chunk of its own.
    pub fn raw(pieces: impl IntoIterator<Item = impl Into<Vec<u8>>>) -> Self {
        pieces.into_iter().fold(Self { is_raw: true, ..Self::default() }, Self::bytes)
    }

    pub fn text(self, text: &str) -> Self {
        self.then(Part::Text(text.into()))
    }

    pub fn reasoning(self, text: &str) -> Self {
        self.then(Part::Reasoning(text.into()))
    }

    /// `arguments` is JSON or any text. The id is `call_R_N`, for the Nth call in the reply to request R, both from 0.
    pub fn call(self, name: &str, arguments: impl ToString) -> Self {
        self.then(Part::Call { name: name.into(), arguments: arguments.to_string() })
    }

    /// Puts these bytes into the stream as they are.
    pub fn bytes(self, bytes: impl Into<Vec<u8>>) -> Self {
        self.then(Part::Piece(Piece::Bytes(bytes.into())))
    }

    /// Waits here until `hold` is released, or the client hangs up.
    pub fn hold(self, hold: &Hold) -> Self {
        self.then(Part::Piece(Piece::Hold(hold.clone())))
    }

    /// Drops the connection here.
    pub fn cut(self) -> Self {
        self.then(Part::Piece(Piece::Cut))
    }

    pub fn usage(self, input_tokens: u64, output_tokens: u64) -> Self {
        Self { input_tokens, output_tokens, ..self }
    }

    /// Input tokens that came from the cache, on top of those in [`Self::usage`].
    pub fn cached(self, cached_tokens: u64) -> Self {
        Self { cached_tokens, ..self }
    }

    /// Ends as a reply does that has reached its limit of tokens.
    pub fn out_of_tokens(self) -> Self {
        Self { out_of_tokens: true, ..self }
    }

    pub fn status(self, status: u16) -> Self {
        Self { status: Some(status), ..self }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_lowercase(), value.into()));
        self
    }

    /// The whole body, for a test to alter or split.
    pub fn body(&self, format: Format) -> Vec<u8> {
        let bytes = |piece| if let Piece::Bytes(bytes) = piece { bytes } else { Vec::new() };
        self.pieces(format, 0).into_iter().flat_map(bytes).collect()
    }

    pub(super) fn pieces(&self, format: Format, request: usize) -> Vec<Piece> {
        let piece = |part: &Part| if let Part::Piece(piece) = part { Some(piece.clone()) } else { None };
        match format {
            _ if self.is_raw => self.parts.iter().filter_map(piece).collect(),
            Format::OpenAi => openai::pieces(self, request),
            Format::Anthropic => anthropic::pieces(self, request),
        }
    }

    fn then(mut self, part: Part) -> Self {
        self.parts.push(part);
        self
    }
}

/// Real servers send a call's arguments in fragments.
pub(super) fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2)).into()
}
