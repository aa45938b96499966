//! The cases of `tests/cases/pipeline.json`, whose outcomes were recorded from dsh.

use crate::differences::{Change, DIFFERENCES};
use crate::support::{fixture, json_lines, sandbox, with};
use plugd_sdk::wire::event;
use plugd_tests::{Sandbox, repository, text, wait_until};
use serde_json::{Value, json};

#[derive(Clone, Debug, PartialEq)]
struct Outcome {
    trace: Vec<String>,
    detached: Vec<String>,
    approved: bool,
    result: Value,
}

impl Outcome {
    fn detach(&mut self, labels: &[impl AsRef<str>]) {
        self.detached = self.trace.extract_if(.., |step| labels.iter().any(|label| label.as_ref() == step)).collect();
    }
}

fn cases() -> Vec<Value> {
    let file: Value = std::fs::read_to_string(repository("tests/cases/pipeline.json")).unwrap().parse().unwrap();
    file["cases"].as_array().unwrap().clone()
}

fn case(name: &str) -> Value {
    cases().into_iter().find(|case| case["name"] == name).unwrap_or_else(|| panic!("there is no case {name}"))
}

/// dsh's outcome in the shape of plugd's, less the content that only repeats the error.
fn recorded(case: &Value) -> Outcome {
    let (expect, mut result) = (&case["expect"], case["expect"]["result"].clone());
    if let Some(message) = expect["result"]["error"]["message"].as_str() {
        result["error"] = json!({"message": message, "code": expect["code"]});
        if result["content"] == json!([{"type": "text", "text": format!("Error: {message}")}]) {
            result["content"].take();
        }
    }
    let approved = expect["sessionEvents"][1] == "approval/decided=allowed-once" && expect["isError"] == false;
    Outcome { trace: serde_json::from_value(expect["trace"].clone()).unwrap(), detached: Vec::new(), approved, result }
}

fn expected(name: &str) -> Outcome {
    let mut outcome = recorded(&case(name));
    for (_, change, reason) in DIFFERENCES.iter().filter(|(names, ..)| names.contains(&name)) {
        let before = outcome.clone();
        match change {
            Change::Code(code) => outcome.result["error"]["code"] = json!(code),
            Change::Message(message) => outcome.result["error"]["message"] = json!(message),
            Change::Trace(trace) => outcome.trace = trace.iter().map(|step| step.to_string()).collect(),
            Change::Detached(labels) => outcome.detach(labels),
            Change::Like(other) => outcome = recorded(&case(other)),
        }
        assert_ne!(outcome, before, "{name} does not differ because {reason}");
    }
    if outcome.result["content"].is_null() {
        let error = &outcome.result["error"];
        let text = format!("{}: {}", error["code"].as_str().unwrap_or("Error"), error["message"].as_str().unwrap());
        outcome.result["content"] = json!([{"type": "text", "text": text}]);
    }
    outcome.result["error"].as_object_mut().into_iter().for_each(|error| error.retain(|_, it| !it.is_null()));
    outcome.result.as_object_mut().unwrap().retain(|_, it| !it.is_null());
    outcome
}

/// A row for the tool, one for each listener, and a preset in the agent's place.
fn stage(scenario: &Value) -> Sandbox {
    let row = |id: &str, config| fixture(id, with(config, json!({"abortAt": scenario["abortAt"]})));
    let mut rows = vec![row("tool", json!({"greet": scenario["tool"]}))];
    let kinds = ["pre", "guard", "around", "post", "result"].into_iter().zip(event::STAGES);
    for (key, (kind, stage)) in ["pre", "guards", "around", "post", "observers"].into_iter().zip(kinds) {
        for (index, written) in scenario[key].as_array().unwrap().iter().enumerate() {
            let script = match (written.get("reason"), written.get("throws")) {
                (Some(reason), _) => json!({"do": "return", "value": reason}),
                (_, Some(message)) => json!({"do": "throw", "message": message}),
                _ if stage == event::RESULT => json!({"do": "record"}),
                _ => written.clone(),
            };
            let listener = with(script, json!({"on": stage, "label": format!("{kind}:{index}")}));
            rows.push(row(&format!("{kind}-{index}"), json!({"listeners": [listener]})));
        }
    }
    let (approval, agent) = (&scenario["approval"], &scenario["agent"]);
    if let Some(answer) = approval.get("answer") {
        let listener = json!({"on": event::APPROVAL, "label": "approval", "do": "return", "value": answer});
        rows.push(row("answerer", json!({"listeners": [listener]})));
    }
    let shadow = |value| row("shadow", json!({"greet": {"body": {"do": "scoped", "value": value}}}));
    let preset = agent.get("restrict").map_or(json!(true), |restrict| json!({"restrict": restrict}));
    rows.push(json!({"id": "agent", "preset": preset, "group": Vec::from_iter(agent.get("shadowValue").map(shadow))}));
    let timeout = match approval.get("answer") {
        _ if approval["policy"] == "never" => "0",
        None => "50ms",
        Some(_) => "5m",
    };
    sandbox(&rows).with("PLUGD_APPROVAL_TIMEOUT", timeout)
}

fn observed(scenario: &Value, expected: &Outcome) -> Outcome {
    let sandbox = stage(scenario);
    let _daemon = sandbox.run_all();
    let mut client = sandbox.mcp(if scenario["agent"].is_null() { &[] } else { &["--preset", "agent"] });
    let call = json!({"jsonrpc": "2.0", "id": 100, "method": "tools/call", "params": scenario["call"]});
    let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 100}});
    let mut reply = None;
    match scenario["abortAt"].as_str() {
        Some("start") => client.send_line(&format!("{call}\n{cancel}")),
        Some(label) => {
            client.send_line(&call.to_string());
            wait_until(label, || sandbox.lines("trace").iter().any(|step| step == label));
            client.send_line(&cancel.to_string());
        }
        None => {
            client.send_line(&call.to_string());
            reply = Some(client.reply(100));
        }
    }
    let [record] = &json_lines(&sandbox, "records", 1)[..] else { panic!("the call was recorded twice") };
    reply.inspect(|reply| assert_eq!(text(reply), record["result"]["content"][0]["text"]));
    wait_until("the body to end", || expected.detached.iter().all(|step| sandbox.lines("trace").contains(step)));
    let (approved, mut result) = (record["ruling"] == "approved", record["result"].clone());
    // dsh has no such mark.
    result.as_object_mut().unwrap().remove("valueWithheld");
    let mut outcome = Outcome { trace: sandbox.lines("trace"), detached: Vec::new(), approved, result };
    outcome.detach(&expected.detached);
    outcome
}

#[test]
fn every_case_ends_as_in_dsh_but_for_the_listed_differences() {
    let mismatch = |case: &Value| {
        let expected = expected(case["name"].as_str().unwrap());
        let observed = observed(&case["scenario"], &expected);
        let show = |it: &Outcome| format!("{:?} {:?} approved={} {}", it.trace, it.detached, it.approved, it.result);
        (observed != expected)
            .then(|| format!("{}\n  got {}\n  not {}", case["name"], show(&observed), show(&expected)))
    };
    let mismatches: Vec<String> = cases().iter().filter_map(mismatch).collect();
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}

#[test]
fn every_listed_difference_is_of_a_case_that_exists() {
    let known: Vec<Value> = cases().iter().map(|case| case["name"].clone()).collect();
    for name in DIFFERENCES.iter().flat_map(|(names, ..)| *names) {
        assert!(known.contains(&json!(name)), "there is no case {name}");
    }
}
