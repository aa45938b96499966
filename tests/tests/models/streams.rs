//! What both formats must do with a reply.

use crate::rig::*;
use plugd_tests::{Hold, Reply, Signal, wait_until};
use serde_json::json;

const RAW: &str = r#"{ "n": 12345678901234567890.10, "é": "🦀" }"#;

fn everything() -> Reply {
    let reply = Reply::new().reasoning("Hm, ").reasoning("思考").text("Sûre 🦀").text("\r\ndata: x\n\n");
    reply.call("first", RAW).call("second", "{\"cut").call("third", "").usage(7, 5).cached(3)
}

#[test]
fn a_reply_has_its_blocks_in_order_and_its_arguments_as_written() {
    for format in FORMATS {
        let streamed = Rig::new(format).stream(everything());
        let calls =
            [call("call_0_0", "first", RAW), call("call_0_1", "second", "{\"cut"), call("call_0_2", "third", "")];
        assert_eq!(streamed.blocks[..2], [reasoning("Hm, 思考"), text("Sûre 🦀\r\ndata: x\n\n")]);
        assert_eq!(streamed.blocks[2..], calls);
        assert_eq!(["inputTokens", "outputTokens", "cacheReadTokens"].map(|name| &streamed.usage[name]), [7, 5, 3]);
        assert_eq!(streamed.finish["reason"], json!({"kind": "tool-calls"}));
    }
}

#[test]
fn a_reply_reads_the_same_however_it_is_split_and_its_lines_end() {
    let mut random = fastrand::Rng::with_seed(10);
    for format in FORMATS {
        let rig = Rig::new(format);
        let (whole, body) = (rig.stream(everything()), String::from_utf8(everything().body(format)).unwrap());
        for round in 0..18 {
            let body = format!("\u{feff}: hello\n\n{body}").replace('\n', ["\n", "\r\n", "\r"][round % 3]);
            let (longest, mut rest, mut pieces) = ([1, 7, 300][round / 3 % 3], body.as_bytes(), Vec::new());
            while !rest.is_empty() {
                pieces.push(rest.split_off(..random.usize(1..=longest.min(rest.len()))).unwrap());
            }
            assert_eq!(rig.stream(Reply::raw(pieces)), whole, "{format:?}, round {round}");
        }
    }
}

#[test]
fn a_reply_that_is_cut_anywhere_is_never_taken_for_whole() {
    let mut random = fastrand::Rng::with_seed(11);
    for format in FORMATS {
        let (rig, body) = (Rig::new(format), String::from_utf8(everything().body(format)).unwrap());
        let reason = body.find("_reason\":\"tool_").unwrap();
        for round in 0..12 {
            let start = Reply::raw([&body.as_bytes()[..random.usize(..reason)]]);
            let streamed = rig.stream(if round % 2 == 0 { start } else { start.cut() });
            assert_eq!(streamed.failure()["code"], "TRANSPORT", "{format:?}, round {round}");
        }
    }
}

#[test]
fn a_reply_says_whether_it_was_finished() {
    for rig in FORMATS.map(Rig::new) {
        assert_eq!(rig.stream(Reply::new().text("a")).finish["reason"]["kind"], "stop");
        assert_eq!(rig.stream(Reply::new().call("a", "{").out_of_tokens()).finish["reason"]["kind"], "max-tokens");
    }
}

#[test]
fn cancelling_closes_the_connection() {
    for rig in FORMATS.map(Rig::new) {
        rig.model.queue(Reply::new().text("so far").hold(&Hold::new()));
        let caller = rig.start(json!({}));
        assert!(!rig.model.request(0).hung_up());
        caller.signal(Signal::INT);
        wait_until("the adapter to hang up", || rig.model.request(0).hung_up());
        assert_eq!(rig.stream(Reply::new().text("next")).blocks, [text("next")]);
    }
}

#[test]
fn a_slow_reply_holds_up_no_other() {
    let (rig, hold) = (Rig::new(FORMATS[0]), Hold::new());
    rig.model.queue(Reply::new().hold(&hold).text("slow"));
    let mut slow = rig.start(json!({}));
    rig.model.request(0);
    assert_eq!(rig.stream(Reply::new().text("quick")).blocks, [text("quick")]);
    hold.release();
    assert!(slow.finish().ok().contains("slow"));
}

#[test]
fn a_history_gives_the_same_bytes_after_a_restart() {
    for rig in FORMATS.map(Rig::new) {
        let tools = json!([{"name": "x", "description": "", "parameters": {"properties": {"z": {}, "a": {}}}}]);
        let request = json!({"system": "Be brief.", "tools": tools, "messages": untidy_history()});
        rig.sent(request.clone());
        rig.sandbox.plugd(&["restart", "llm"]).ok();
        rig.sent(request);
        assert_eq!(rig.model.request(0).body, rig.model.request(1).body);
        assert!(rig.model.request(0).body.contains(r#"{"z":{},"a":{}}"#));
    }
}
