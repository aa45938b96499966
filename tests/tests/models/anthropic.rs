//! Anthropic's Messages.

use crate::rig::*;
use plugd_tests::Format::Anthropic;
use plugd_tests::Reply;
use serde_json::{Value, json};

fn cached(mut block: Value) -> Value {
    block["cache_control"] = json!({"type": "ephemeral"});
    block
}

fn used(id: &str, name: &str, input: Value) -> Value {
    json!({"type": "tool_use", "id": id, "name": name, "input": input})
}

#[test]
fn a_request_has_the_documented_shape() {
    let rig = Rig::new(Anthropic);
    let request = json!({
        "model": "claude-opus-5-5", "system": "Be brief.", "stop": ["x"], "reasoningEffort": "low",
        "tools": [{"name": "look", "description": "Looks.", "parameters": {"type": "object", "properties": {}}}],
        "messages": [
            user("Hi"),
            assistant(&[text("Yes?")]),
            user("Look"),
            assistant(&[call("a", "look", "{\"x\":1}"), call("b", "look", "{}")]),
            result("a", &[image("image/png")]),
            result("b", &[text("dark")]),
            user("And?"),
        ],
    });
    let shown =
        json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "iVBORw0KGgoA"}});
    let expected = json!({
        "model": "claude-opus-5-5", "stream": true, "max_tokens": 32000, "stop_sequences": ["x"],
        "thinking": {"type": "adaptive", "display": "summarized"}, "output_config": {"effort": "low"},
        "tools": [{"name": "look", "description": "Looks.", "input_schema": {"type": "object", "properties": {}}}],
        "system": [cached(text("Be brief."))],
        "messages": [
            user("Hi"),
            assistant(&[text("Yes?")]),
            {"role": "user", "content": [cached(text("Look"))]},
            assistant(&[used("a", "look", json!({"x": 1})), used("b", "look", json!({}))]),
            {"role": "user", "content": [
                {"type": "tool_result", "tool_use_id": "a", "content": [shown]},
                {"type": "tool_result", "tool_use_id": "b", "content": [text("dark")]},
                cached(text("And?")),
            ]},
        ],
    });
    assert_eq!(rig.sent(request), expected);
    let request = rig.model.request(0);
    assert_eq!((&*request.path, request.header("anthropic-version")), ("/v1/messages", Some("2023-06-01")));
}

#[test]
fn an_untidy_history_makes_a_valid_request() {
    let rig = Rig::new(Anthropic);
    let invalid = |arguments| json!({"invalid_arguments": arguments});
    let missing = text("This call has no result. It may or may not have run.");
    let expected = json!([
        {"role": "user", "content": [text("The result of an earlier tool call:"), cached(text("old"))]},
        assistant(&[used("f_x_0", "no_such", invalid("{\"a\":")), used("call-1", "x", json!({})), used("c", "x", invalid("[]"))]),
        {"role": "user", "content": [
            {"type": "tool_result", "tool_use_id": "f_x_0", "content": [text("first")]},
            {"type": "tool_result", "tool_use_id": "call-1"},
            {"type": "tool_result", "tool_use_id": "c", "content": [missing], "is_error": true},
            cached(text("wait")),
        ]},
    ]);
    assert_eq!(rig.sent(json!({"messages": untidy_history()}))["messages"], expected);

    let go_on = json!({"role": "user", "content": [cached(text("Continue."))]});
    let alone = assistant(&[text("Half a")]);
    assert_eq!(rig.sent(json!({"messages": [alone]}))["messages"], json!([go_on, alone, go_on]));
}

#[test]
fn thinking_goes_back_signed_until_something_before_it_changes() {
    let rig = Rig::new(Anthropic);
    let redacted = json!({"type": "redacted_thinking", "data": "opaque"});
    let start = json!({"type": "content_block_start", "index": 9, "content_block": redacted});
    let reply =
        Reply::new().bytes(format!("data: {start}\n\n")).reasoning("").text("Well.").reasoning("hm").call("x", "{}");
    let first = rig.stream(reply);
    assert_eq!(first.blocks, [text("Well."), reasoning("hm"), call("call_0_0", "x", "{}")]);

    let history = |opening| json!([user(opening), first.message(), result("call_0_0", &[])]);
    let thought = |text, signature| json!({"type": "thinking", "thinking": text, "signature": signature});
    let (said, used) = (text("Well."), used("call_0_0", "x", json!({})));
    let replayed = |request| rig.sent(request)["messages"][1]["content"].clone();
    let signed = json!([redacted, thought("", "signature-0"), said, thought("hm", "signature-2"), used]);
    assert_eq!(replayed(json!({"messages": history("Hi")})), signed);
    assert_eq!(replayed(json!({"messages": history("A summary")})), json!([said, used]));
    assert_eq!(replayed(json!({"messages": history("Hi"), "system": "Plan first."})), json!([said, used]));
}

#[test]
fn usage_adds_up_and_a_refusal_is_a_failure() {
    let rig = Rig::new(Anthropic);
    let first =
        json!({"input_tokens": 1, "cache_read_input_tokens": 2, "cache_creation_input_tokens": 3, "output_tokens": 1});
    let last = json!({"input_tokens": null, "output_tokens": 5, "output_tokens_details": {"thinking_tokens": 4}});
    let streamed = rig.stream(events([
        json!({"type": "message_start", "message": {"usage": first}}),
        json!({"type": "a_new_event"}),
        json!({"type": "message_delta", "delta": {"stop_reason": "refusal"}, "usage": last}),
    ]));
    let counts =
        json!({"inputTokens": 1, "outputTokens": 5, "cacheReadTokens": 2, "cacheWriteTokens": 3, "reasoningTokens": 4});
    assert_eq!((&streamed.usage, &streamed.failure()["code"]), (&counts, &json!("INVALID_REQUEST")));

    let stray = json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "a"}});
    assert_eq!(rig.stream(events([stray])).failure()["code"], "MALFORMED_RESPONSE");
}
