//! Searching sessions, with the command and with the tool.

use crate::{Agent, ROWS, assert_in_order, content, says};
use plugd_tests::{Hold, Model, Reply, Sandbox, Signal, signal, wait_until};
use serde_json::{Value, json};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

const MARCH_FIRST_NOON: u64 = 1_772_366_400_000;
const DAY: u64 = 86_400_000;
const NONE: [&str; 0] = [];

fn said(text: &str) -> (&'static str, Value) {
    ("user/message", json!({"message": {"role": "user", "content": content(text)}}))
}

/// Writes a log as another daemon would have, with a day between its events.
fn write(sandbox: &Sandbox, id: &str, workspace: Option<&str>, events: &[(&str, Value)]) {
    let workspace = workspace.map_or(sandbox.path("").canonicalize().unwrap(), Into::into);
    let mut log = json!({"version": 1, "id": id, "createdAt": 0, "workspace": workspace, "cwd": workspace}).to_string();
    for ((kind, data), seq) in events.iter().zip(0..) {
        log += &format!("\n{}", json!({"type": kind, "seq": seq, "time": MARCH_FIRST_NOON + seq * DAY, "data": data}));
    }
    fs::create_dir_all(sandbox.home().join("sessions")).unwrap();
    fs::write(sandbox.home().join(format!("sessions/{id}.jsonl")), log + "\n").unwrap();
}

#[track_caller]
fn search(sandbox: &Sandbox, args: &[&str]) -> Value {
    sandbox.plugd(&[&["sessions", "search", "--json"], args].concat()).json()
}

#[track_caller]
fn found(sandbox: &Sandbox, args: &[&str]) -> Vec<String> {
    let hits = search(sandbox, args)["hits"].take();
    hits.as_array().unwrap().iter().map(|hit| hit["session"].as_str().unwrap().into()).collect()
}

#[test]
fn the_command_finds_words_and_follows_the_logs() {
    let sandbox = Sandbox::bare().with_profile("headless").with("TZ", "UTC");
    let ran = json!({"callId": "1", "name": "bash", "arguments": json!({"command": "cd app\nmake"}).to_string()});
    let first = [said("The Parser drops a field"), ("tool/call", ran), said("Café NEAR the \u{1b}[2J zanzibar")];
    write(&sandbox, "one", None, &first);
    write(&sandbox, "two", None, &[said("用Rust修复数据库的锁，parser也要改")]);
    write(&sandbox, "far", Some("/elsewhere"), &[said("Another parser")]);
    // With no daemon, and then with one that remembers the lazy row.
    let printed = sandbox.plugd(&["sessions", "search", "zanzibar", "near"]).ok();
    assert_in_order(&printed, &["one", "2", "2026-03-03 12:00", "The Parser drops a field", "Café NEAR"]);
    assert!(!printed.contains('\u{1b}'));
    assert_eq!(found(&sandbox, &["make"]), ["one"]);
    let _daemon = sandbox.run();
    for (args, sessions) in [
        (&["锁"][..], &["two"][..]),
        (&["修复", "rust"], &["two"]),
        (&["数据库，ＲＵＳＴ"], &["two"]),
        (&["据数"], &[]),
        (&["pars", "cafe"], &["one"]),
        (&["NEAR(", "\"field", "drops\"a*"], &["one"]),
        (&["field OR rust"], &[]),
        (&["text:field"], &[]),
        (&["parser", "--tool", "bash"], &["one"]),
        (&["parser", "--in", "/elsewhere"], &["far"]),
        (&["another"], &[]),
        (&["another", "--all"], &["far"]),
        (&["make", "--since", "2026-03-02", "--until", "2026-03-02"], &["one"]),
        (&["make", "--since", "2026-03-02T12:00:01Z"], &[]),
        (&["make", "--until", "2026-03-01"], &[]),
        (&["make", "--since", "100y"], &["one"]),
    ] {
        assert_eq!(found(&sandbox, args), sessions, "{args:?}");
    }
    assert_eq!(search(&sandbox, &["parser", "--limit", "1"])["total"], 2);
    for bad in [&["*"][..], &["make", "--since", "soon"], &["make", "--limit", "0"]] {
        sandbox.plugd(&[&["sessions", "search"], bad].concat()).fails_with("INVALID_ARGS");
    }

    let index = sandbox.home().join("search/index.sqlite");
    assert_eq!(index.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    write(&sandbox, "one", None, &[&first[..], &[said("Lately")]].concat());
    assert_eq!(search(&sandbox, &["lately"])["hits"][0]["seq"], 3);
    write(&sandbox, "one", None, &[said("Redacted")]);
    fs::remove_file(sandbox.home().join("sessions/two.jsonl")).unwrap();
    assert_eq!(found(&sandbox, &["parser"]), NONE);
    let whole = fs::read(&index).unwrap();
    assert!(["zanzibar", "rust", "数据库"].iter().all(|word| !String::from_utf8_lossy(&whole).contains(word)));

    let of_another_version = [&whole[..63], &[99], &whole[64..]].concat();
    for spoiled in [b"no database".repeat(99), whole[..whole.len() / 2].into(), of_another_version] {
        fs::write(&index, spoiled).unwrap();
        assert_eq!(found(&sandbox, &["redacted"]), ["one"]);
    }
    assert_eq!(search(&sandbox, &["--rebuild"]), json!({"sessions": 2}));

    write(&sandbox, "torn", None, &[said("Before"), said("Middle"), said("After")]);
    let torn = sandbox.home().join("sessions/torn.jsonl");
    fs::write(&torn, fs::read_to_string(&torn).unwrap().replace("Middle", "\"")).unwrap();
    let partly = search(&sandbox, &["before"]);
    assert!(partly["total"] == 1 && partly["notes"][0].as_str().unwrap().contains("torn.jsonl:3"), "{partly}");
    write(&sandbox, "torn", None, &[said("Before"), said("Middle"), said("After")]);
    let mended = search(&sandbox, &["after"]);
    assert_eq!((&mended["total"], &mended["notes"]), (&json!(1), &json!([])));
}

#[test]
fn a_model_searches_its_own_workspace_and_hears_no_echo() {
    let asks = |arguments: Value| Reply::new().call("session_search", arguments);
    let heron = || asks(json!({"query": "heron"}));
    let replies = [heron(), heron(), asks(json!({"query": "heron", "all": true})), says("An egret, then.")];
    let agent = Agent::new(&format!("{ROWS}- {{ id: query, name: session-query }}"), Model::replying(replies));
    let sandbox = &agent.sandbox;
    write(sandbox, "old", None, &[said("The heron is grey")]);
    write(sandbox, "far", Some("/elsewhere"), &[said("The heron is private")]);
    agent.run("Which bird was it?");
    let results = agent.said(3, "tool");
    assert_in_order(&results[0], &["match: 1.", "old", "seq 0", "The heron is grey"]);
    assert_eq!(results[0], results[1]);
    assert!(results[2].contains("allWorkspaces") && !results[2].contains("private"), "{results:?}");
    sandbox.call("session_search", json!({"query": "heron", "workspace": "/elsewhere"})).fails_with("INVALID_ARGS");

    let pid = sandbox.pid("query");
    signal(pid, Signal::KILL);
    wait_until("a new process", || sandbox.row("query")["pid"].as_u64().is_some_and(|now| now != u64::from(pid)));
    sandbox.wait_for_state("query", "active");
    // The command has a daemon of its own, whose profile is `headless`.
    std::thread::scope(|threads| {
        threads.spawn(|| assert!(sandbox.call("session_search", json!({"query": "egret"})).ok().contains(&agent.id)));
        sandbox.write("other/cordis.yml", "[]");
        let elsewhere = sandbox
            .program(plugd_tests::program("plugd"))
            .current_dir(sandbox.path("other"))
            .args(["sessions", "search", "--all", "--rebuild", "egret"])
            .output()
            .unwrap();
        assert!(String::from_utf8_lossy(&elsewhere.stdout).contains(&agent.id), "{elsewhere:?}");
    });
}

#[test]
fn meaning_finds_what_shares_no_word_and_is_never_needed() {
    let (is_down, slow) = (Arc::new(AtomicBool::new(false)), Hold::new());
    let (down, hold) = (Arc::clone(&is_down), slow.clone());
    let endpoint = Model::answering(move |request| {
        let asked = request.json();
        if down.load(Ordering::Relaxed) || request.body.contains("Indigestible") {
            return Reply::error(400, "no, not even with sk-embed-secret");
        }
        let vector = |text: &Value| {
            let is_feline = ["kitten", "cat"].iter().any(|word| text.as_str().unwrap().contains(word));
            if is_feline == (asked["model"] == "small") { [0.9, -0.1] } else { [-0.1, 0.9] }
        };
        let items = asked["input"].as_array().unwrap().iter().enumerate().rev();
        let data = Vec::from_iter(items.map(|(index, text)| json!({"index": index, "embedding": vector(text)})));
        let reply = if request.body.contains("Sluggish") { Reply::raw([" "]).hold(&hold) } else { Reply::raw([" "]) };
        reply.bytes(json!({"data": data}).to_string())
    });
    let sandbox = Sandbox::bare().with_profile("headless").with("EMBEDDINGS_API_KEY", "sk-embed-secret");
    let start = |model: &str| {
        let embeddings = json!({"baseUrl": format!("{}/v1", endpoint.url()), "model": model});
        let patch = json!([{"id": "session-query", "config": {"embeddings": embeddings}}]);
        fs::create_dir_all(sandbox.home()).unwrap();
        fs::write(sandbox.home().join("cordis.patch.yml"), patch.to_string()).unwrap();
        sandbox.run()
    };
    write(&sandbox, "both", None, &[said("The cat sleeps")]);
    write(&sandbox, "meant", None, &[said("Feed the kitten"), said("Indigestible")]);
    write(&sandbox, "neither", None, &[said("Pay the rent")]);
    write(&sandbox, "far", Some("/elsewhere"), &[said("A private cat")]);
    let settles = || wait_until("the vectors", || search(&sandbox, &["cat"])["notes"] == json!([]));
    let daemon = start("small");
    settles();
    assert_eq!(found(&sandbox, &["cat"]), ["both", "meant"]);
    let first = endpoint.request(0);
    assert_eq!((&*first.path, first.header("authorization")), ("/v1/embeddings", Some("Bearer sk-embed-secret")));
    assert!(endpoint.requests().iter().all(|request| !request.body.contains("private")));

    write(&sandbox, "late", None, &[said("Sluggish kitten")]);
    assert!(search(&sandbox, &["cat"])["notes"][0].as_str().unwrap().contains("not embedded yet"));
    slow.release();
    settles();
    assert_eq!(search(&sandbox, &["cat"])["total"], 3);

    is_down.store(true, Ordering::Relaxed);
    let plain = search(&sandbox, &["cat"]);
    assert_eq!(plain["total"], 1);
    assert_in_order(plain["notes"][0].as_str().unwrap(), &["words alone", "not even with [hidden]"]);
    is_down.store(false, Ordering::Relaxed);

    // By the first model's vectors, this one's cat would be the rent.
    drop(daemon);
    let _daemon = start("large");
    settles();
    let sessions = found(&sandbox, &["cat"]);
    assert!(sessions.len() == 3 && !sessions.contains(&"neither".into()), "{sessions:?}");
}
