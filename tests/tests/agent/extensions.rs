//! Plugins that the model writes, under the bundle `creator`.

use super::{Agent, assert_in_order, says};
use plugd_tests::{Model, Reply, Sandbox, Signal, descendants, is_alive, signal, wait_for, wait_until};
use serde_json::{Value, json};

const SOURCE: &str = include_str!("fixtures/extension.py");
const ROWS: &str = "
- { id: fs, name: fs-local }
- { id: sessions, name: sessions-jsonl }
- { id: llm, name: llm-openai, env: { OPENAI_BASE_URL: '${OPENAI_BASE_URL}' } }
- { id: agent, name: agent-loop, config: { preset: creator } }
- { id: plan, name: plan-mode }
- { id: rules, name: rules, config: { rules: [{ action: deny, arguments: { '*': forbidden } }, { action: allow, tool: '*' }] } }
";

fn creator(settings: &str) -> Agent {
    let model = Model::replying([]);
    let sandbox = Sandbox::new(ROWS).with_model(&model).with_profile("default");
    let added = sandbox.plugd(&["plugin", "add", "creator"]).ok();
    assert_in_order(&added, &["tools: extension_call", "--preset creator"]);
    sandbox.write("../home/cordis.patch.yml", format!("- {{ id: extensions, {settings} }}"));
    sandbox.write("note.txt", "milk");
    Agent::of(sandbox.run_all(), sandbox, model)
}

impl Agent {
    fn will_call(&self, tool: &str, arguments: Value) {
        self.model.queue(Reply::new().call(tool, arguments));
        self.model.queue(says("Done."));
    }

    fn last_result(&self) -> String {
        self.said(self.model.requests().len() - 1, "tool").pop().unwrap()
    }

    fn result_of(&self, tool: &str, arguments: Value) -> String {
        self.will_call(tool, arguments);
        assert_eq!(self.run("Go.")["reason"], "completed");
        self.last_result()
    }

    fn use_extension(&self, tool: &str, arguments: Value) -> String {
        self.result_of("extension_call", json!({"name": "kit", "tool": tool, "arguments": arguments}))
    }

    fn read_note(&self) -> String {
        self.use_extension("read", json!({"path": "note.txt"}))
    }

    fn mount(&self, source: &str, answer: &str) -> String {
        let arguments = json!({"name": "kit", "source": source});
        self.will_call("extension_mount", arguments.clone());
        let mut run = self.start("Mount it.");
        let question = wait_for("the question", || self.sandbox.plugd(&["approvals", "--json"]).json().get(0).cloned());
        assert_eq!(question["arguments"], arguments);
        self.sandbox.plugd(&[answer, question["id"].as_str().unwrap()]).ok();
        run.finish();
        self.last_result()
    }

    fn extension_processes(&self) -> Vec<u32> {
        descendants(self.sandbox.pid("extensions"))
    }

    /// Has the extension start a process that would outlive it, and waits until `end` has ended them all.
    fn assert_ends_processes(&self, end: impl FnOnce()) {
        assert_eq!(self.use_extension("linger", json!({})), "started");
        let processes = self.extension_processes();
        assert!(processes.len() > 2);
        end();
        wait_until("its processes to end", || !processes.iter().any(|pid| is_alive(*pid)));
    }
}

#[test]
fn an_approved_extension_is_confined_and_lasts_as_long_as_its_session() {
    let mut agent = creator("env: { SOME_KEY: secret }");
    assert_in_order(&agent.mount(SOURCE, "deny"), &["DENIED"]);
    assert_in_order(&agent.read_note(), &["UNKNOWN_EXTENSION"]);
    assert_in_order(&agent.said(0, "system")[0], &["from plugd import tool"]);

    let tools = agent.mount(SOURCE, "approve");
    assert_in_order(&tools, &["read", "Has the name of a standard tool.", "path"]);
    assert!(!tools.contains("readOnlyHint"));
    assert_eq!([agent.read_note(), agent.read_note()], ["1: milk", "2: milk"]);
    assert_in_order(&agent.use_extension("read", json!({"path": 1})), &["INVALID_ARGS", "path"]);
    assert_in_order(&agent.use_extension("read", json!({"path": "forbidden"})), &["DENIED"]);

    let in_home = json!({"path": agent.sandbox.home().join("cordis.patch.yml")});
    assert_in_order(&agent.use_extension("read", in_home), &["Traceback", "with open(path)", "FileNotFoundError"]);
    assert_in_order(&agent.use_extension("write", json!({"path": "new.txt"})), &["Read-only file system"]);
    assert_in_order(&agent.use_extension("service", json!({})), &["cannot make requests"]);
    let (seen, network) = (agent.use_extension("surroundings", json!({})), std::fs::read_link("/proc/self/ns/net"));
    assert!(seen.contains("net:[") && !seen.contains(network.unwrap().to_str().unwrap()), "{seen}");
    assert!(seen.contains("PATH") && !seen.contains("SOME_KEY"), "{seen}");

    assert_in_order(&agent.use_extension("hoard", json!({"mebibytes": 600})), &["MemoryError"]);
    assert_in_order(&agent.use_extension("fill", json!({"path": "/tmp/big"})), &["No space left"]);
    assert_in_order(&agent.use_extension("fill", json!({"path": "/dev/big"})), &["Read-only file system"]);
    assert_in_order(&agent.use_extension("hoard", json!({"mebibytes": 300})), &["used over 512 MiB"]);

    agent.assert_ends_processes(|| signal(agent.sandbox.pid("extensions"), Signal::KILL));
    agent.sandbox.wait_for_state("extensions", "active");
    assert_eq!(agent.read_note(), "1: milk");
    agent.assert_ends_processes(|| drop(agent.sandbox.plugd(&["restart", "extensions"]).ok()));
    assert_eq!(agent.read_note(), "1: milk");

    let fork = agent.sandbox.plugd(&["service", "sessions", "fork", &json!({"session": agent.id}).to_string()]).json();
    let original = std::mem::replace(&mut agent.id, fork["id"].as_str().unwrap().into());
    assert_in_order(&agent.read_note(), &["UNKNOWN_EXTENSION"]);
    agent.id = original;

    agent.assert_ends_processes(|| drop(agent.ask("close", json!({})).ok()));
    assert_eq!(agent.result_of("extension_list", json!({})), "{}");
}

#[test]
fn an_extension_that_breaks_a_rule_or_fails_to_load_is_not_mounted() {
    let agent = creator("config: {}");
    let unasked = [
        ("../kit", SOURCE.into(), "a name has"),
        ("kit", "#".repeat(65_537), "TOO_LARGE"),
        ("kit", "# a comment\rprint()".into(), "could hide code"),
        ("kit", "hidden = '\u{e0041}'".into(), "could hide code"),
        ("kit", "# /// script\n# ///\n".into(), "inline dependencies"),
    ];
    for (name, source, cause) in unasked {
        assert_in_order(&agent.result_of("extension_mount", json!({"name": name, "source": source})), &[cause]);
    }
    assert_in_order(&agent.mount("x = 1 / 0", "approve"), &["Traceback", "x = 1 / 0", "ZeroDivisionError"]);
    assert_in_order(&agent.mount(&format!("# coding: utf-7\n{SOURCE}"), "approve"), &["encoding problem"]);
    let gate = "from plugd import guard\n@guard\ndef gate(tool): pass";
    assert_in_order(&agent.mount(gate, "approve"), &["only tools", "a gate"]);
    assert_eq!(agent.result_of("extension_list", json!({})), "{}");

    agent.mount(SOURCE, "approve");
    assert_in_order(&agent.use_extension("maze", json!({})), &["too complex"]);
    let plan = |active: bool| {
        let append = json!({"session": agent.id, "events": [{"type": "plan/mode", "data": {"active": active}}]});
        agent.sandbox.plugd(&["service", "sessions", "append", &append.to_string()]).ok();
    };
    plan(true);
    assert_in_order(&agent.read_note(), &["plan mode is on"]);
    plan(false);
    agent.assert_ends_processes(|| drop(agent.result_of("extension_unmount", json!({"name": "kit"}))));
    assert_in_order(&agent.read_note(), &["UNKNOWN_EXTENSION"]);
}

#[test]
fn a_process_ends_when_it_is_idle_or_its_call_is_cancelled() {
    let agent = creator("config: { idleMs: 1 }");
    let have_ended = || !agent.extension_processes().into_iter().any(is_alive);
    agent.mount(SOURCE, "approve");
    wait_until("the idle process to end", have_ended);
    assert_eq!(agent.read_note(), "1: milk");
    wait_until("the idle process to end", have_ended);

    agent.will_call("extension_call", json!({"name": "kit", "tool": "hang"}));
    let _run = agent.start("Go.");
    let is_sleep = |pid: &u32| std::fs::read(format!("/proc/{pid}/comm")).is_ok_and(|name| name == b"sleep\n");
    let sleeper = wait_for("the call to begin", || agent.extension_processes().into_iter().find(is_sleep));
    agent.ask("cancel", json!({})).ok();
    wait_until("the cancelled process to end", || !is_alive(sleeper) && have_ended());
}

#[test]
fn nothing_is_mounted_without_a_sandbox_or_past_the_limit() {
    let programs = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink("/bin/true", programs.path().join("python3")).unwrap();
    let agent = creator(&format!("env: {{ PATH: {:?} }}", programs.path()));
    let unasked = agent.result_of("extension_mount", json!({"name": "kit", "source": SOURCE}));
    assert_in_order(&unasked, &["the sandbox cannot be enforced"]);

    let (source, tools) = ("# /// script\n# ///\n", json!([{"name": "read", "description": ""}]));
    let data = |number| json!({"session": agent.id, "name": format!("kit{number}"), "source": source, "tools": tools});
    let events: Vec<_> = (0..8).map(|number| json!({"type": "extension/mounted", "data": data(number)})).collect();
    let append = json!({"session": agent.id, "events": events});
    agent.sandbox.plugd(&["service", "sessions", "append", &append.to_string()]).ok();
    assert_in_order(&agent.result_of("extension_mount", json!({"name": "kit", "source": SOURCE})), &["OVERLOADED"]);
    let from_the_log = agent.result_of("extension_call", json!({"name": "kit0", "tool": "read"}));
    assert_in_order(&from_the_log, &["cannot have inline dependencies"]);
}
