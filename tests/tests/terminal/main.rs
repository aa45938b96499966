//! `plugd agent`, against a scripted model.

mod endings;
mod interactive;
mod output;
mod resuming;
mod screen;
mod starting;

use plugd_tests::{Model, Reply, Running, Sandbox, Signal, signal, wait_until};
use serde_json::Value;
use std::fs::{self, File};

const GREET: &str = "- { id: greet, name: example-greet }\n";
const ASK: &str = "- { name: rules, config: { rules: [{ action: ask, tool: greet }] } }\n";

fn agent(rows: &str, replies: impl IntoIterator<Item = Reply>) -> (Sandbox, Model) {
    let model = Model::replying(replies);
    (Sandbox::new(rows).with_model(&model), model)
}

fn says(text: &str) -> Reply {
    Reply::new().text(text)
}

fn greets(name: &str) -> Reply {
    Reply::new().call("greet", serde_json::json!({"name": name}))
}

/// Starts `plugd agent` with its output in the files `stdout` and `stderr`.
fn start(sandbox: &Sandbox, args: &[&str]) -> Running {
    let file = |name| File::create(sandbox.path(name)).unwrap();
    Running::new(sandbox.command(&[&["agent"], args].concat()).stdout(file("stdout")).stderr(file("stderr")))
}

fn read(sandbox: &Sandbox, file: &str) -> String {
    String::from_utf8_lossy(&fs::read(sandbox.path(file)).unwrap()).into()
}

#[track_caller]
fn wait_for_text(sandbox: &Sandbox, file: &str, text: &str) {
    wait_until(&format!("{text:?} in {file}"), || read(sandbox, file).contains(text));
}

fn service(sandbox: &Sandbox, method: &str, params: Value) -> Vec<Value> {
    let lines = sandbox.plugd(&["--profile", "headless", "service", "sessions", method, &params.to_string()]).ok();
    let lists = lines.lines().filter_map(|line| serde_json::from_str::<Vec<Value>>(line).ok());
    lists.flatten().collect()
}

/// The latest first.
fn session_ids(sandbox: &Sandbox) -> Vec<String> {
    service(sandbox, "list", serde_json::json!({})).iter().map(|it| it["id"].as_str().unwrap().into()).collect()
}

/// How each turn of the latest session ended.
fn endings(sandbox: &Sandbox) -> Vec<String> {
    let read = serde_json::json!({"session": session_ids(sandbox)[0], "types": ["turn/end"]});
    service(sandbox, "read", read).iter().map(|it| it["data"]["reason"].as_str().unwrap().into()).collect()
}

/// A plugin's parent is its keeper, and the keeper's is the daemon.
fn kill_daemon(sandbox: &Sandbox) {
    let parent = |pid: u32| {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
        status.lines().find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok()).unwrap()
    };
    let daemon: u32 = parent(parent(sandbox.pid("agent")));
    assert!(fs::read_to_string(format!("/proc/{daemon}/cmdline")).unwrap().contains("__serve"));
    signal(daemon, Signal::KILL);
}
