//! A key goes to its provider, and nowhere else.

use crate::rig::*;
use plugd_tests::{Model, Reply, Running, Sandbox, wait_until};
use serde_json::json;
use std::fs::{self, File};

#[test]
fn a_key_that_the_server_echoes_is_hidden() {
    let echo = format!("{KEY} and gateway-secret are wrong");
    for (format, header, value) in
        [(FORMATS[0], "authorization", format!("Bearer {KEY}")), (FORMATS[1], "x-api-key", KEY.into())]
    {
        let rig = Rig::with(format, json!({"headers": {"X-Gateway": "Token gateway-secret"}}));
        for reply in [
            Reply::error(401, &echo).header("request-id", KEY),
            Reply::raw([&*echo]).status(500),
            Reply::raw(["x".repeat(1975) + KEY]).status(500),
            events([json!({"type": "error", "error": {"message": echo}})]),
        ] {
            let failure = rig.stream(reply).failure().to_string();
            assert!(
                failure.contains("[hidden]") && !failure.contains("sk-") && !failure.contains("secret"),
                "{failure}"
            );
        }
        let request = rig.model.request(0);
        assert_eq!(
            [request.header(header), request.header("x-gateway")],
            [Some(&*value), Some("Token gateway-secret")]
        );
    }
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = Model::replying([]);
    for rig in FORMATS.map(Rig::new) {
        let streamed = rig.stream(Reply::raw([""]).status(307).header("location", &elsewhere.url()));
        assert!(streamed.failure()["message"].as_str().unwrap().contains("no redirect is followed"));
    }
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn only_its_adapter_has_a_key_and_nothing_shows_it() {
    let model = Model::answering(|_| Reply::error(401, &format!("{KEY} is wrong")));
    let sandbox = Sandbox::new("").with_profile("headless");
    let sandbox = sandbox.with("DEEPSEEK_API_KEY", &format!("{KEY}\r\n")).with("DEEPSEEK_BASE_URL", &model.url());
    let _daemon = sandbox.run_all();
    for row in sandbox.rows().iter().filter(|row| row["pid"].is_u64()) {
        let environment = fs::read_to_string(format!("/proc/{}/environ", row["pid"])).unwrap();
        assert_eq!(environment.contains(KEY), row["id"] == "llm-deepseek", "{row}");
    }

    let wire = File::create(sandbox.path("wire.log")).unwrap();
    let _following = Running::new(sandbox.command(&["logs", "llm-deepseek", "--wire", "-f"]).stdout(wire));
    let mut shown = Vec::new();
    wait_until("the failure to show on the wire", || {
        shown.push(sandbox.plugd(&["agent", "Hi"]).fails_with("AUTH"));
        sandbox.lines("wire.log").concat().contains("is wrong")
    });
    assert_eq!(model.request(0).header("authorization"), Some(&*format!("Bearer {KEY}")));
    shown.extend([&["dump-config"][..], &["ps", "--json"]].map(|args| sandbox.plugd(args).ok()));
    assert!(!shown.concat().contains(KEY));
    let search = sandbox.program("grep").args(["-rlF", KEY, ".."]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&search.stdout), "");
    assert_eq!(search.status.code(), Some(1));
}
