//! Chat Completions, and the ways in which its servers differ.

use crate::rig::*;
use plugd_tests::Format::OpenAi;
use plugd_tests::Reply;
use serde_json::{Value, json};

fn delta(delta: Value) -> Value {
    json!({"choices": [{"delta": delta}]})
}

fn stop(reason: &str) -> Value {
    json!({"choices": [{"finish_reason": reason}]})
}

fn called(id: &str, name: &str, arguments: &str) -> Value {
    json!({"type": "function", "id": id, "function": {"name": name, "arguments": arguments}})
}

#[test]
fn a_request_has_the_documented_shape() {
    let rig = Rig::with(OpenAi, json!({"maxTokens": 9, "body": {"top_k": 3, "temperature": 1}}));
    let tool = json!({"name": "look", "description": "Looks.", "parameters": {"type": "object", "properties": {}}});
    let messages = [
        user("Hi"),
        assistant(&[text("Well."), call("a", "look", "{ \"x\": 1.0 }"), call("b", "look", "{}")]),
        result("a", &[image("image/png")]),
        result("b", &[text("dark"), image("image/svg+xml")]),
    ];
    let request =
        json!({"system": "Be brief.", "tools": [tool], "messages": messages, "temperature": 0.5, "stop": ["x"]});
    let shown = json!({"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgoA"}});
    let expected = json!({
        "model": "m", "stream": true, "stream_options": {"include_usage": true},
        "max_tokens": 9, "top_k": 3, "temperature": 0.5, "stop": ["x"],
        "tools": [{"type": "function", "function": tool}],
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "Hi"},
            {"role": "assistant", "content": "Well.", "tool_calls": [called("a", "look", "{ \"x\": 1.0 }"), called("b", "look", "{}")]},
            {"role": "tool", "tool_call_id": "a", "content": "[An image, shown below.]"},
            {"role": "tool", "tool_call_id": "b", "content": "dark\n[An image (image/svg+xml) that you cannot be shown.]"},
            {"role": "user", "content": [text("The images in the result of look (a):"), shown]},
        ],
    });
    assert_eq!(rig.sent(request), expected);
    assert_eq!(rig.model.request(0).path, "/v1/chat/completions");

    let newer = rig.sent(json!({"model": "gpt-5.6-sol", "tools": [tool]}));
    assert_eq!(
        ["max_completion_tokens", "max_tokens", "reasoning_effort"].map(|name| &newer[name]),
        [&json!(9), &Value::Null, &json!("none")]
    );
}

#[test]
fn an_untidy_history_makes_a_valid_request() {
    let calls = [
        called("f_x_0", "no_such", r#"{"invalid_arguments":"{\"a\":"}"#),
        called("call-1", "x", "{}"),
        called("c", "x", r#"{"invalid_arguments":"[]"}"#),
    ];
    let expected = json!([
        {"role": "user", "content": "The result of an earlier tool call:\nold"},
        {"role": "assistant", "content": "", "tool_calls": calls},
        {"role": "tool", "tool_call_id": "f_x_0", "content": "first"},
        {"role": "tool", "tool_call_id": "call-1", "content": ""},
        {"role": "tool", "tool_call_id": "c", "content": "This call has no result. It may or may not have run."},
        {"role": "user", "content": "wait"},
    ]);
    assert_eq!(Rig::new(OpenAi).sent(json!({"messages": untidy_history()}))["messages"], expected);
}

#[test]
fn reasoning_goes_back_in_the_field_that_it_came_in() {
    let rig = Rig::new(OpenAi);
    for field in ["reasoning", "reasoning_content"] {
        let reply = rig.stream(events([delta(json!({field: "hm"})), delta(json!({"content": "Yes."})), stop("stop")]));
        let sent = rig.sent(json!({"messages": [user("Hi"), reply.message(), user("And?")]}));
        assert_eq!(sent["messages"][1], json!({"role": "assistant", "content": "Yes.", field: "hm"}));
    }
}

#[test]
fn deepseek_gets_reasoning_with_every_reply_and_counts_its_cache() {
    let rig = Rig::with(OpenAi, json!({"provider": "deepseek"}));
    let messages = [
        user("Hi"),
        assistant(&[text("Yes?")]),
        user("Go"),
        assistant(&[reasoning("hm"), call("a", "x", "{}")]),
        result("a", &[]),
    ];
    let usage = json!({
        "prompt_tokens": 10, "prompt_cache_hit_tokens": 8, "prompt_cache_miss_tokens": 2,
        "completion_tokens": 5, "completion_tokens_details": {"reasoning_tokens": 4},
    });
    let streamed =
        rig.ask(json!({"messages": messages}), events([stop("insufficient_system_resource"), json!({"usage": usage})]));
    assert_eq!([1, 3].map(|index| rig.model.request(0).messages()[index]["reasoning_content"].clone()), ["", "hm"]);
    let counts =
        json!({"inputTokens": 2, "outputTokens": 5, "cacheReadTokens": 8, "cacheWriteTokens": 0, "reasoningTokens": 4});
    assert_eq!((&streamed.usage, &streamed.failure()["code"]), (&counts, &json!("SERVER")));
}

#[test]
fn parallel_calls_are_told_apart_however_they_are_numbered() {
    let rig = Rig::new(OpenAi);
    let piece = |index: Option<u8>, id: Option<&str>, name: Option<&str>, arguments: &str| {
        delta(json!({"tool_calls": [{"index": index, "id": id, "function": {"name": name, "arguments": arguments}}]}))
    };
    let (a, b, x, y) = (Some("a"), Some("b"), Some("x"), Some("y"));
    let interleaved = vec![
        piece(Some(0), a, x, "{"),
        piece(Some(1), b, y, "["),
        piece(Some(0), None, None, "}"),
        piece(Some(1), b, y, "]"),
    ];
    let all_zero = vec![piece(Some(0), a, x, "{}"), piece(Some(0), b, y, "["), piece(Some(0), Some(""), Some(""), "]")];
    for pieces in [interleaved, all_zero, vec![piece(None, a, x, "{}"), piece(None, b, y, "[]")]] {
        let streamed = rig.stream(events(pieces.into_iter().chain([stop("stop")])));
        assert_eq!(streamed.blocks, [call("a", "x", "{}"), call("b", "y", "[]")]);
        assert_eq!(streamed.finish["reason"]["kind"], "tool-calls");
    }
    let without_ids = events([piece(Some(0), None, x, "{}"), piece(Some(1), None, y, "{}")]).bytes("data: [DONE]\n\n");
    assert_eq!(rig.stream(without_ids).blocks, [call("call_1_0", "x", "{}"), call("call_1_1", "y", "{}")]);
    let nameless = events([piece(Some(0), a, None, "{}"), stop("tool_calls")]);
    assert_eq!(rig.stream(nameless).failure()["code"], "MALFORMED_RESPONSE");
    assert_eq!(rig.stream(Reply::raw(["data: [DONE]\n\n"])).failure()["code"], "TRANSPORT");
}

#[test]
fn a_local_server_is_asked_which_model_it_has() {
    let rig = Rig::new(OpenAi);
    let models = json!([{"id": "nomic-embed"}, {"id": "a.gguf", "meta": {"n_ctx": 4096}}, {"id": "mock/b", "max_model_len": 99}]);
    rig.model.clone().listing(models);
    assert_eq!(rig.describe(json!({})), json!({"model": "a.gguf", "contextWindow": 4096}));
    assert_eq!(rig.describe(json!({"model": "b"})), json!({"model": "mock/b", "contextWindow": 99}));
    assert_eq!(rig.describe(json!({"model": "other"})), json!({"model": "other"}));

    let rig = Rig::with(OpenAi, json!({"model": "mine", "contextWindow": 7}));
    assert_eq!(rig.describe(json!({})), json!({"model": "mine", "contextWindow": 7}));
}

#[test]
fn a_schema_with_branches_becomes_one_object() {
    let branches =
        json!([{"properties": {"do": {"const": "add"}, "n": {}}}, {"properties": {"do": {"const": "list"}}}]);
    let tool = json!({"name": "x", "description": "", "parameters": {"title": "X", "oneOf": branches}});
    let properties = json!({"do": {"anyOf": [{"const": "add"}, {"const": "list"}]}, "n": {}});
    let sent = Rig::new(OpenAi).sent(json!({"tools": [tool]}));
    assert_eq!(
        sent["tools"][0]["function"]["parameters"],
        json!({"title": "X", "type": "object", "properties": properties})
    );
}

#[test]
fn a_model_that_refuses_images_gets_a_note() {
    let messages = json!([{"role": "user", "content": [image("image/png")]}]);
    let sent = Rig::with(OpenAi, json!({"images": false})).sent(json!({"messages": messages}));
    assert_eq!(sent["messages"][0]["content"], "[An image (image/png) that you cannot be shown.]");
}

#[test]
fn an_image_goes_as_the_type_that_it_really_has() {
    let labelled_png = |data| json!({"type": "image", "data": data, "mimeType": "image/png"});
    let messages = json!([{"role": "user", "content": [labelled_png("/9j/4AAQ"), labelled_png("PGh0bWw+")]}]);
    let parts = &Rig::new(OpenAi).sent(json!({"messages": messages}))["messages"][0]["content"];
    assert_eq!(parts[0]["image_url"]["url"], "data:image/jpeg;base64,/9j/4AAQ");
    assert_eq!(parts[1], text("[An image (image/png) that you cannot be shown.]"));
}

#[test]
fn every_array_in_a_schema_has_items() {
    let schema = |list: serde_json::Value| {
        let data = json!({"type": "object", "default": {"type": "array"}});
        let nested = json!({"anyOf": [{"type": "array", "items": list}]});
        json!({"type": "object", "properties": {"type": list, "nested": nested, "data": data}, "$defs": {"List": list}})
    };
    let tool = json!({"name": "x", "description": "", "parameters": schema(json!({"type": ["array", "null"]}))});
    let sent = Rig::new(OpenAi).sent(json!({"tools": [tool]}));
    assert_eq!(sent["tools"][0]["function"]["parameters"], schema(json!({"type": ["array", "null"], "items": {}})));
}
