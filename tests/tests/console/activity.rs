//! The views of calls, approvals and jobs.

use crate::{Console, MARKUP};
use plugd_tests::{Sandbox, text};
use serde_json::{Value, json};

const SECRET: &str = "hunter2-hunter2";

/// `work` needs approval, and `look` is denied if its arguments say `forbidden`.
fn open(place: &str) -> Console {
    let rules = json!([
        {"action": "ask", "tool": "work", "reason": MARKUP},
        {"action": "deny", "tool": "look", "arguments": {"*": "forbidden"}, "reason": MARKUP},
    ]);
    let rows = json!([
        {"id": "kit", "command": ["sdk-policy"], "config": {"kit": true}, "env": {"KEY": "${KEY}"}},
        {"id": "warden", "name": "rules", "config": {"rules": rules}},
        "jobs",
    ]);
    Console::open(Sandbox::new(&rows.to_string()).with("KEY", SECRET), place)
}

#[test]
fn a_person_sees_exactly_what_waits_and_answers_it() {
    let Console { browser, sandbox, .. } = &mut open("approvals");
    browser.see("text=Nothing waits for approval");
    let card = |word: &str| format!("role=group[name='Approval of work'] >> internal:has-text=\"{word}\"i");
    let exact = r#"{"command": "first\nrm \u202etxt.exe\u200b", "id": 12345678901234567891}"#;
    let mut first = sandbox.spawn(&["call", "work", exact]);
    let shown = browser.read(&card("first"), "first\nrm ⟨U+202E⟩txt.exe⟨U+200B⟩");
    assert!(["12345678901234567891", "warden", MARKUP, " left"].iter().all(|it| shown.contains(it)), "{shown}");
    let mut second = sandbox.spawn(&["call", "work", &json!({"second": MARKUP, MARKUP: 1}).to_string()]);
    assert_eq!(browser.read(&card("second"), MARKUP).matches(MARKUP).count(), 3);
    assert_eq!(browser.run("return page.title()"), "(2) Approvals · plugd");
    browser.read("role=link[name=/Approvals/]", "2");

    // The second card takes the first one's place, and at that very moment it is clicked.
    browser.run(
        "await page.evaluate(() => new MutationObserver((_, observer) => {
            observer.disconnect()
            document.querySelector('.approval button').click()
        }).observe(document.querySelector('.approvals'), {childList: true}))",
    );
    browser.click(&format!("{} >> role=button[name='Approve']", card("first")));
    first.finish().ok();
    browser.lose(&card("first"));
    browser.click("role=button[name='Deny']");
    second.finish().fails_with("DENIED");
    assert_eq!(sandbox.lines("ran").len(), 1);

    let _third = sandbox.spawn(&["call", "work", r#"{"third": true}"#]);
    browser.see(&card("third"));
    sandbox.plugd(&["deny", sandbox.plugd(&["approvals", "--json"]).json()[0]["id"].as_str().unwrap()]).ok();
    browser.see("text=Nothing waits for approval");
    assert_eq!(browser.run("return page.title()"), "Approvals · plugd");
}

#[test]
fn a_denied_call_stands_out_of_a_flood_with_its_gate_and_stages() {
    let mut console = open("calls");
    let Console { browser, sandbox, .. } = &mut console;
    // The charts have axes once the first batch has come.
    browser.see("role=img[name='Latency, over time'] >> text=now");
    browser.read("role=figure >> nth=0", "Calls a second\n0");
    let mut client = sandbox.mcp(&[]);
    let denied = json!({"path": format!("forbidden {SECRET} {MARKUP}"), "rest": "x".repeat(5000)});
    let arguments = |index| if index == 300 { denied.clone() } else { json!({}) };
    let calls: Vec<u64> = (0..400).map(|index| client.start_call("look", arguments(index))).collect();
    calls.into_iter().for_each(|id| drop(client.reply(id)));
    client.call(MARKUP, json!({}));
    browser.read("role=group[name='Recent calls']", MARKUP);
    browser.see("text=/\\d+ left out/");

    browser.click("role=link[name=/look.*denied/]");
    let detail = browser.read("role=region[name='The call']", "Gate\nwarden");
    let wanted = [&format!("DENIED: {MARKUP}"), &format!("forbidden ${{KEY}} {MARKUP}"), "This is the start of"];
    assert!(wanted.iter().all(|it| detail.contains(it)), "{detail}");
    browser.see("role=list[name='Stages'] >> text=/Guards\\s*[\\d.]+ .?s/");

    console.go("jobs");
    console.browser.see("text=No jobs");
    console.go("calls");
    let browser = &mut console.browser;
    browser.fill("role=searchbox", "denied");
    browser.lose("role=link[name=/ ok /]");
    assert_eq!(browser.count("role=group[name='Recent calls'] >> role=link"), 1);
    browser.fill("role=searchbox", "");
    browser.click("role=button[name='By plugin']");
    browser.see("role=row[name=/^kit 400 1 /]");
}

#[test]
fn a_job_is_looked_at_and_killed_without_taking_anything_from_its_owner() {
    let Console { browser, sandbox, .. } = &mut open("jobs");
    let mut owner = sandbox.mcp(&[]);
    let output = format!("{MARKUP} {SECRET}\n");
    owner.call("start", json!({"label": MARKUP, "chunks": [output], "until": "never"}));
    browser.read("role=list[name='Jobs']", MARKUP);
    browser.click("text=Recent output");
    browser.read("role=log", &format!("{MARKUP} ${{KEY}}"));
    browser.click("role=button[name='Kill work-1']");
    browser.see("text='killed'");
    assert_eq!(owner.notification("notifications/message")["data"]["status"], "killed");
    let read: Value = owner.call("job_output", json!({"job_id": "work-1"}));
    assert_eq!(text(&read), format!("{output}[status: killed, an operator killed it]"));

    owner.call("start", json!({"until": "never"}));
    browser.see("role=button[name='Kill work-2']");
    sandbox.plugd(&["jobs", "kill", "work-2"]).ok();
    browser.lose("role=button[name='Kill work-2']");
    assert!(sandbox.plugd(&["jobs", "kill", "work-3"]).is_refused().contains("no job"));
}
