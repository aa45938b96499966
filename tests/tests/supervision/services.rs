//! Services across processes.

use crate::rig::*;
use serde_json::{Value, json};

fn pair() -> Rig {
    Rig::new(&[dependent("user", "s"), provider("a", "s")])
}

fn who_provides(rig: &Rig, row: &str) -> Value {
    rig.steps(row, json!([{"call": ["s", ["row"]]}]))
}

#[test]
fn a_call_runs_in_the_provider_and_brings_back_its_value_or_its_fault() {
    let rig = pair();
    assert_eq!(rig.steps("user", json!([{"call": ["s", ["pid"]]}])), rig.pid("a"));
    assert_has(
        &rig.attempt("user", json!([{"call": ["s", [{"fail": "no luck"}]]}])).fails_with("ASKED_TO_FAIL"),
        "no luck",
    );
    rig.attempt("user", json!([{"call": ["absent", []]}])).fails_with("UNKNOWN_SERVICE");
}

#[test]
fn a_stream_brings_every_chunk_in_order_before_its_end() {
    let rig = pair();
    let stream = |count: u64, last: Value| rig.steps("user", json!([{"stream": ["s", [{"count": count}, last]]}]));
    assert_eq!(stream(5000, json!("row")), json!([Vec::from_iter(0..5000), "a"]));
    assert_eq!(stream(2, json!({"fail": ""})), json!([[0, 1], "ASKED_TO_FAIL"]));
    assert_eq!(stream(0, json!({"exit": 1})), json!([[], "PLUGIN_CRASHED"]));
}

#[test]
fn a_client_calls_a_service_and_gets_every_chunk_and_then_the_answer_or_the_fault() {
    let rig = pair();
    let run = |steps: Value| rig.plugd(&["service", "s", "run", &steps.to_string()]);
    let expected: String = (0..5000).map(|number| format!("{number}\n")).collect();
    assert_eq!(run(json!([{"count": 5000}, "row"])).ok(), expected + "\"a\"");
    run(json!([{"fail": "no luck"}])).fails_with("ASKED_TO_FAIL");
    rig.plugd(&["service", "absent", "run"]).fails_with("UNKNOWN_SERVICE");
}

#[test]
fn dropping_a_stream_cancels_it() {
    let rig = pair();
    assert_eq!(rig.steps("user", json!([{"peek": ["s", [{"count": 1}, {"waitFor": "never"}]]}])), 0);
    rig.wait_for_note("cancelled never");
}

#[test]
fn a_cancellation_or_a_crash_of_the_caller_reaches_the_innermost_call() {
    let rig = Rig::new(&[provider("a", "s"), provider("b", "t"), plain("user")]);
    let mut client = rig.mcp(&[]);
    let mut nest = |file: &str| {
        let call =
            client.start_call("user", json!({"steps": [{"call": ["s", [{"call": ["t", [{"waitFor": file}]]}]]}]}));
        rig.wait_for_note(&format!("waiting for {file}"));
        call
    };
    let (first, _) = (nest("first"), nest("second"));
    cancel(&mut client, first);
    rig.wait_for_note("cancelled first");
    assert_eq!(rig.count("cancelled second"), 0);
    rig.attempt("user", json!([{"exit": 1}])).fails_with("PLUGIN_CRASHED");
    rig.wait_for_note("cancelled second");
}

#[test]
fn withdrawing_disposes_the_dependents_first_and_providing_brings_them_back() {
    let farewell = json!([{"call": ["s", [{"note": "farewell"}]]}]);
    let rig = Rig::new(&[provider("a", "s"), graph("user", json!({"inject": ["s"], "dispose": farewell}))]);
    rig.take_journal();
    rig.steps("a", json!([{"withdraw": "s"}, {"note": "withdrawn"}]));
    assert_eq!(rig.journal(), ["farewell", "dispose user", "withdrawn"]);
    assert_eq!(rig.row("user")["waitingFor"], json!(["s"]));
    rig.steps("a", json!([{"provide": "s"}]));
    assert_eq!(who_provides(&rig, "user"), "a");
}

#[test]
fn a_lookup_finds_a_name_or_a_family_as_it_is_now() {
    let rig = Rig::new(&[provider("a", "llm/a"), provider("b", "llm/b"), provider("c", "llms"), plain("user")]);
    let look = || rig.steps("user", json!([{"each": [{"lookUp": "llm/*"}, {"lookUp": "llm/a"}, {"lookUp": "llm"}]}]));
    assert_eq!(look(), json!([["llm/a", "llm/b"], ["llm/a"], []]));
    rig.operate("stop", "a");
    assert_eq!(look(), json!([["llm/b"], [], []]));
    assert_eq!(rig.count("dispose user"), 0);
}

#[test]
fn a_part_comes_and_goes_with_its_service_while_the_rest_stays() {
    let rig = Rig::new(&[provider("a", "s"), graph("host", json!({"parts": {"extra": ["s"]}}))]);
    assert_eq!(who_provides(&rig, "extra"), "a");
    rig.take_journal();
    rig.operate("stop", "a");
    assert_eq!(rig.tool_names(), ["host"]);
    assert_has(&rig.plugd(&["ps"]).ok(), "its part \"extra\" is pending: waiting for s");
    rig.operate("start", "a");
    assert_eq!(rig.take_journal(), ["dispose extra", "dispose a", "apply a", "apply extra"]);
    rig.operate("restart", "host");
    assert_eq!(rig.journal(), ["dispose extra", "dispose host", "apply host", "apply extra"]);
}

#[test]
fn a_second_provider_fails_and_names_the_first() {
    let rig = Rig::new(&[provider("first", "s"), provider("second", "s"), dependent("user", "s")]);
    assert_has(rig.wait_for_state("second", "failed")["error"].as_str().unwrap(), "\"first\"");
    assert_eq!(who_provides(&rig, "user"), "first");
}

#[test]
fn a_provider_is_swapped_by_stop_and_start_while_calls_wait() {
    let rig = Rig::new(&[provider("a", "s"), with(provider("b", "s"), "disabled", true), dependent("user", "s")]);
    let (pid, mut client) = (rig.pid("user"), rig.mcp(&[]));
    rig.operate("stop", "a");
    let waiting = client.start_call("user", json!({"steps": [{"call": ["s", ["row"]]}]}));
    catch_up(&mut client);
    rig.operate("start", "b");
    assert_eq!((answer(&mut client, waiting), rig.pid("user")), ("\"b\"".into(), pid));
}

#[test]
fn a_group_is_operated_as_one() {
    let rig = Rig::new(&[json!({"id": "both", "group": [dependent("user", "s"), provider("a", "s")]}), plain("other")]);
    rig.operate("stop", "both");
    assert_eq!(rig.tool_names(), ["other"]);
    rig.operate("start", "both");
    assert_eq!(rig.tool_names(), ["a", "other", "user"]);
    rig.operate("restart", "both");
    assert_eq!(["a", "user", "other"].map(|id| rig.row(id)["restarts"].take()), [1, 1, 0]);
}

#[test]
fn isolate_gives_a_private_slot_that_never_falls_back() {
    let rig = Rig::new(&[
        provider("shared", "s"),
        dependent("outside", "s"),
        json!({"id": "box", "isolate": {"s": true}, "group": [provider("private", "s"), dependent("inside", "s")]}),
        with(provider("labelled", "s"), "isolate", json!({"s": "label"})),
        with(dependent("alike", "s"), "isolate", json!({"s": "label"})),
        with(dependent("alone", "s"), "isolate", json!({"s": true})),
    ]);
    assert_eq!(["outside", "inside", "alike"].map(|row| who_provides(&rig, row)), ["shared", "private", "labelled"]);
    assert_has(&rig.wait_for_state("alone", "pending")["notes"].to_string(), "`isolate` keeps the two apart");
}

#[test]
fn runaway_nesting_fails_the_call_and_spares_the_plugin() {
    let rig = pair();
    let pid = rig.pid("a");
    assert_has(&rig.attempt("user", json!([{"recurse": "s"}])).fails_with("TOO_LARGE"), "nested");
    assert_eq!(rig.steps("a", json!(["pid"])), pid);
}
