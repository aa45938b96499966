//! A reply as a stream of Anthropic's Messages.

use super::reply::{Part, Piece, Reply, halves};
use serde_json::{Value, json};

#[derive(Default)]
struct Writer {
    pieces: Vec<Piece>,
    index: usize,
    /// The type of the block that is being written.
    open: Option<Value>,
}

impl Writer {
    fn event(&mut self, data: Value) {
        let name = data["type"].as_str().unwrap();
        self.pieces.push(Piece::Bytes(format!("event: {name}\ndata: {data}\n\n").into()));
    }

    fn delta(&mut self, delta: Value) {
        self.event(json!({"type": "content_block_delta", "index": self.index, "delta": delta}));
    }

    /// Starts a block, unless one of its type is open.
    fn open(&mut self, block: Value) {
        if self.open.as_ref() != Some(&block["type"]) {
            self.close();
            self.open = Some(block["type"].clone());
            self.event(json!({"type": "content_block_start", "index": self.index, "content_block": block}));
        }
    }

    fn close(&mut self) {
        let Some(kind) = self.open.take() else { return };
        if kind == "thinking" {
            self.delta(json!({"type": "signature_delta", "signature": format!("signature-{}", self.index)}));
        }
        self.event(json!({"type": "content_block_stop", "index": self.index}));
        self.index += 1;
    }
}

pub(super) fn pieces(reply: &Reply, request: usize) -> Vec<Piece> {
    let (mut writer, mut calls) = (Writer::default(), 0);
    writer.event(json!({"type": "message_start", "message": {
        "id": format!("msg_{request}"), "type": "message", "role": "assistant", "model": "scripted", "content": [],
        "stop_reason": null, "stop_sequence": null,
        "usage": {"input_tokens": reply.input_tokens, "cache_read_input_tokens": reply.cached_tokens, "output_tokens": 1},
    }}));
    writer.event(json!({"type": "ping"}));
    for part in &reply.parts {
        match part {
            Part::Text(text) => {
                writer.open(json!({"type": "text", "text": ""}));
                writer.delta(json!({"type": "text_delta", "text": text}));
            }
            Part::Reasoning(text) => {
                writer.open(json!({"type": "thinking", "thinking": "", "signature": ""}));
                writer.delta(json!({"type": "thinking_delta", "thinking": text}));
            }
            Part::Call { name, arguments } => {
                let id = format!("call_{request}_{calls}");
                writer.open(json!({"type": "tool_use", "id": id, "name": name, "input": {}}));
                for half in halves(arguments) {
                    writer.delta(json!({"type": "input_json_delta", "partial_json": half}));
                }
                writer.close();
                calls += 1;
            }
            Part::Piece(piece) => writer.pieces.push(piece.clone()),
        }
    }
    writer.close();
    let reason = match calls {
        _ if reply.out_of_tokens => "max_tokens",
        0 => "end_turn",
        _ => "tool_use",
    };
    let (delta, usage) = (json!({"stop_reason": reason}), json!({"output_tokens": reply.output_tokens}));
    writer.event(json!({"type": "message_delta", "delta": delta, "usage": usage}));
    writer.event(json!({"type": "message_stop"}));
    writer.pieces
}
