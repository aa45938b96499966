//! Requests that leave out what the adapter has kept.

use crate::rig::*;
use plugd_tests::Reply;
use serde_json::{Value, json};

#[test]
fn a_request_with_a_memo_becomes_the_same_bytes_as_the_whole_one() {
    for format in FORMATS {
        let (rig, mut random) = (Rig::new(format), fastrand::Rng::with_seed(7));
        let untidy: Vec<Value> = serde_json::from_value(untidy_history()).unwrap();
        let (mut history, mut memo) = (vec![user("Hi")], Value::Null);
        for round in 0..20 {
            let reply = || Reply::new().reasoning("Hm.").text("So.").call("x", "{}");
            let kept = memo["messages"].as_u64().unwrap_or(0) as usize;
            let short = rig.ask(json!({"system": "S", "memo": memo["id"], "messages": history[kept..]}), reply());
            let whole = rig.ask(json!({"system": "S", "messages": history}), reply());
            let [with, without] = [0, 1].map(|which| rig.model.request(round * 2 + which));
            assert_eq!(with.body, without.body);
            assert_eq!(short.finish, whole.finish);
            history.push(short.message());
            history.extend((0..random.usize(..4)).map(|_| random.choice(&untidy).unwrap().clone()));
            memo = short.memo;
        }
        assert!(history.len() - memo["messages"].as_u64().unwrap() as usize <= 12, "{memo}");

        rig.sandbox.plugd(&["restart", "llm"]).ok();
        rig.start(json!({"memo": memo["id"]})).finish().fails_with("UNKNOWN_MEMO");
    }
}
