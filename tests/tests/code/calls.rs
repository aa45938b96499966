//! The calls that a script makes.

use crate::{CODE, assert_has, call, run, script, workshop};
use plugd_tests::{descendants, text, wait_for, wait_until};
use serde_json::{Value, json};

fn rule(action: &str) -> String {
    format!("- {{id: rules, name: rules, config: {{rules: [{{action: {action}, tool: mark, reason: it matters}}]}}}}\n")
}

#[test]
fn they_are_nested_in_the_outer_call() {
    let sandbox = workshop("");
    let caller: Value = serde_json::from_str(&run(&mut sandbox.mcp(&CODE), "return tools.whoami()")).unwrap();
    assert_eq!(json!([caller["client"], caller["preset"], caller["nested"]]), json!(["mcp:tests", "code", true]));
    assert!(caller["session"].is_string());
}

#[test]
fn a_failure_is_thrown_with_its_code_and_policy_applies() {
    let sandbox = workshop(&rule("deny"));
    let mut client = sandbox.mcp(&CODE);
    let code = "const calls = [tools.mark({text: 'a'}), tools.add({a: 'x'}), tools.ad(), tools.refuse()];
        return (await Promise.allSettled(calls)).map(it => it.reason.code).join()";
    assert_eq!(run(&mut client, code), "DENIED,INVALID_ARGS,UNKNOWN_TOOL,NOT_TODAY");
    assert!(sandbox.lines("events").is_empty());
    assert_eq!(run(&mut client, "return tools.secret()"), "[hidden]");
}

#[test]
fn one_waits_for_approval() {
    let sandbox = workshop(&rule("ask"));
    let mut client = sandbox.mcp(&CODE);
    for (verdict, expected) in [("deny", "DENIED"), ("approve", "approve")] {
        let code = format!("return tools.mark({{text: '{verdict}'}}).catch(error => error.code)");
        let id = client.start_call("run_code", script(&code));
        let waiting = wait_for("the question", || sandbox.plugd(&["approvals", "--json"]).json().get(0).cloned());
        assert_eq!(waiting["tool"], "mark");
        sandbox.plugd(&[verdict, waiting["id"].to_string().trim_matches('"')]).ok();
        assert_eq!(text(&client.reply(id)), expected);
    }
    assert_eq!(sandbox.lines("events"), ["approve"]);
}

#[test]
fn ten_run_at_once_and_an_unsafe_one_alone() {
    let code = "const safety = Array.from({length: 30}, (_, index) => index != 15 && index != 16);
        const counts = await Promise.all(safety.map(safe => tools.crowd({safe})));
        return [Math.max(...counts), counts[15], counts[16]]";
    assert_eq!(call(&workshop(""), code, &[]).ok(), "[10,1,1]");
}

#[test]
fn none_runs_on_after_the_result() {
    let sandbox = workshop("");
    let code = "tools.hold(); await tools.until_held(); tools.mark({text: 'late'}); return 'over'";
    let mut client = sandbox.mcp(&CODE);
    assert_eq!(run(&mut client, code), "[calls that were cancelled, since the script ended before they did: 2]\nover");
    assert_eq!(sandbox.lines("events"), ["holding", "released"]);
    let code = "[1, 2].forEach(async () => await tools.refuse()); await tools.whoami()";
    assert_eq!(run(&mut client, code), "[promises that failed and were never awaited: 2]");
}

#[test]
fn cancelling_ends_the_script_and_its_calls() {
    let sandbox = workshop("");
    let mut client = sandbox.mcp(&CODE);
    let code = "tools.hold(); await tools.until_held(); for (;;);";
    let id = client.start_call("run_code", script(code));
    wait_until("the inner call", || sandbox.lines("events") == ["holding"]);
    let plugin = sandbox.pid("run-code");
    assert_eq!(descendants(plugin).len(), 1);
    client.notify("notifications/cancelled", json!({"requestId": id}));
    wait_until("both to end", || sandbox.lines("events").len() == 2 && descendants(plugin).is_empty());
}

#[test]
fn the_result_carries_their_record_their_messages_and_the_end_of_the_turn() {
    let sandbox = workshop("");
    let _daemon = sandbox.run_all();
    let code = "await tools.wrap_up(); await tools.wrap_up(); for (let a = 0; a < 250; a++) await tools.add({a, b: 1})";
    let result = call(&sandbox, code, &["--json"]).json();
    assert_eq!(json!([result["additionalContexts"], result["concludesTurn"]]), json!([["one more thing"], true]));
    let (calls, count) = (result["meta"]["calls"].as_array().unwrap(), &result["meta"]["callCount"]);
    assert_eq!(
        json!([calls.len(), count, calls[2]["name"], calls[2]["arguments"]]),
        json!([200, 252, "add", r#"{"a":0,"b":1}"#])
    );

    let failed = call(&sandbox, "await tools.wrap_up(); await tools.refuse()", &["--json"]).stdout;
    let result: Value = serde_json::from_str(&failed).unwrap();
    assert_has(result["error"]["message"].as_str().unwrap(), "come back tomorrow");
    assert_eq!(json!([result["additionalContexts"], result["concludesTurn"]]), json!([["one more thing"], null]));
    assert_eq!(result["meta"]["calls"][1]["code"], "NOT_TODAY");
}
