//! A reply as a stream of OpenAI's Chat Completions, with DeepSeek's field for reasoning.

use super::reply::{Part, Piece, Reply, halves};
use serde_json::{Value, json};

pub(super) fn pieces(reply: &Reply, request: usize) -> Vec<Piece> {
    let event = |choices: Value, usage: Value| {
        let chunk = json!({
            "id": format!("chatcmpl-{request}"), "object": "chat.completion.chunk", "created": 1, "model": "scripted",
            "choices": choices, "usage": usage,
        });
        Piece::Bytes(format!("data: {chunk}\n\n").into())
    };
    let delta = |delta: Value| event(json!([{"index": 0, "delta": delta, "finish_reason": null}]), Value::Null);
    let (mut pieces, mut calls) = (vec![delta(json!({"role": "assistant", "content": ""}))], 0);
    for part in &reply.parts {
        match part {
            Part::Text(text) => pieces.push(delta(json!({"content": text}))),
            Part::Reasoning(text) => pieces.push(delta(json!({"content": null, "reasoning_content": text}))),
            Part::Call { name, arguments } => {
                let (id, function) = (format!("call_{request}_{calls}"), json!({"name": name, "arguments": ""}));
                let start = json!({"index": calls, "id": id, "type": "function", "function": function});
                let rest = halves(arguments).map(|half| json!({"index": calls, "function": {"arguments": half}}));
                pieces.extend([start].into_iter().chain(rest).map(|call| delta(json!({"tool_calls": [call]}))));
                calls += 1;
            }
            Part::Piece(piece) => pieces.push(piece.clone()),
        }
    }
    let reason = match calls {
        _ if reply.out_of_tokens => "length",
        0 => "stop",
        _ => "tool_calls",
    };
    let prompt = reply.input_tokens + reply.cached_tokens;
    let usage = json!({
        "prompt_tokens": prompt, "completion_tokens": reply.output_tokens, "total_tokens": prompt + reply.output_tokens,
        "prompt_tokens_details": {"cached_tokens": reply.cached_tokens},
    });
    pieces.push(event(json!([{"index": 0, "delta": {}, "finish_reason": reason}]), Value::Null));
    pieces.extend([event(json!([]), usage), Piece::Bytes("data: [DONE]\n\n".into())]);
    pieces
}
