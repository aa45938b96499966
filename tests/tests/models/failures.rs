//! Each way in which a request fails has the code that tells its caller what to do.

use crate::rig::*;
use plugd_tests::{Hold, Reply, Sandbox};
use serde_json::json;

#[test]
fn an_http_error_is_classified_and_tried_once() {
    let no_quota = json!({"error": {"message": "Check your plan.", "type": "insufficient_quota"}}).to_string();
    let cases = [
        (Reply::error(401, "who?"), "AUTH"),
        (Reply::error(402, "pay"), "QUOTA"),
        (Reply::raw([no_quota]).status(429), "QUOTA"),
        (Reply::error(400, "Your credit balance is too low"), "QUOTA"),
        (Reply::error(429, "slow down"), "RATE_LIMIT"),
        (Reply::error(529, "Overloaded"), "SERVER"),
        (Reply::raw(["<html>Bad gateway"]).status(502), "SERVER"),
        (Reply::error(400, "prompt is too long: 9 tokens > 8 maximum"), "CONTEXT_WINDOW_EXCEEDED"),
        (Reply::error(400, "This model's maximum context length is 8 tokens"), "CONTEXT_WINDOW_EXCEEDED"),
        (Reply::error(400, "request exceeds the available context size"), "CONTEXT_WINDOW_EXCEEDED"),
        (Reply::error(404, "no such model"), "INVALID_REQUEST"),
        (Reply::error(200, "in place of a stream"), "SERVER"),
        (Reply::raw(["<html>"]).header("content-type", "text/html"), "MALFORMED_RESPONSE"),
    ];
    for rig in FORMATS.map(Rig::new) {
        for (reply, code) in &cases {
            let streamed = rig.stream(reply.clone());
            assert_eq!(streamed.failure()["code"], *code, "{streamed:?}");
        }
        assert_eq!(rig.model.requests().len(), cases.len());
    }
}

#[test]
fn a_rate_limit_says_how_long_to_wait() {
    let limited = || Reply::error(429, "slow\ndown").header("x-request-id", "r1");
    for rig in FORMATS.map(Rig::new) {
        let expected = json!({
            "code": "RATE_LIMIT", "message": "mock: HTTP 429: slow down", "status": 429,
            "providerRetryAfterMs": 2000, "requestId": "r1",
        });
        assert_eq!(*rig.stream(limited().header("retry-after", "2")).failure(), expected);
        let wait = |reply| rig.stream(reply).failure()["providerRetryAfterMs"].as_u64();
        let after = |value| limited().header("retry-after", value).header("date", "Sun, 06 Nov 1994 08:49:37 GMT");
        assert_eq!(wait(after("2").header("retry-after-ms", "1500.5")), Some(1501));
        assert_eq!(wait(after("Sun, 06 Nov 1994 08:50:07 GMT")), Some(30_000));
        assert_eq!(wait(after("Sun, 06 Nov 1994 08:00:00 GMT")), Some(0));
        assert_eq!(["soon", "-1", "inf"].map(|value| wait(after(value))), [None; 3]);
    }
}

#[test]
fn trouble_in_mid_stream_keeps_what_came_before() {
    let error = |kind| format!("data: {}\n\n", json!({"type": "error", "error": {"type": kind, "message": "no"}}));
    for rig in FORMATS.map(Rig::new) {
        for (bytes, code) in [
            (error("overloaded_error").into_bytes(), "SERVER"),
            (error("rate_limit_error").into_bytes(), "RATE_LIMIT"),
            (b"data: {\"choices\n\n".into(), "MALFORMED_RESPONSE"),
            (b"data: 7\n\n".into(), "MALFORMED_RESPONSE"),
            (b"data: \xff\n\n".into(), "MALFORMED_RESPONSE"),
            ([b"data: ".to_vec(), vec![b'x'; 5 << 20]].concat(), "MALFORMED_RESPONSE"),
        ] {
            let streamed = rig.stream(Reply::new().text("so far").bytes(bytes).text("never"));
            assert_eq!((&streamed.failure()["code"], &*streamed.blocks), (&json!(code), &[text("so far")][..]));
        }
    }
}

#[test]
fn a_reply_that_is_too_large_is_refused() {
    let third = "x".repeat(3 << 20);
    for rig in FORMATS.map(Rig::new) {
        let streamed = rig.stream(Reply::new().text(&third).text(&third).text(&third));
        assert_eq!(streamed.failure()["code"], "MALFORMED_RESPONSE");
        let streamed = rig.stream((0..1025).fold(Reply::new(), |reply, _| reply.call("x", "")));
        assert_eq!((streamed.blocks.len(), &streamed.failure()["code"]), (1024, &json!("MALFORMED_RESPONSE")));
    }
}

#[test]
fn a_server_that_falls_silent_is_given_up_on() {
    for format in FORMATS {
        let streamed = Rig::with(format, json!({"silenceMs": 200})).stream(Reply::new().text("a").hold(&Hold::new()));
        assert_eq!(streamed.failure()["code"], "TRANSPORT");
        assert!(streamed.failure()["message"].as_str().unwrap().contains("timed out"), "{streamed:?}");
    }
}

#[test]
fn config_that_would_break_every_request_fails_the_row() {
    for (config, cause) in [("body: {stream: false}", "body cannot set"), ("headers: {'a b': c}", "the header")] {
        let sandbox = Sandbox::new(&format!("- {{name: llm-openai, config: {{{config}}}}}"));
        let output = sandbox.plugd(&["check"]);
        assert!(output.status != Some(0) && (output.stdout + &output.stderr).contains(cause));
    }
}
