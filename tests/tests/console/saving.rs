//! The rules of `save_config` and `save_key`, through the control socket.

use plugd_tests::{Model, Reply, Sandbox, repository};
use serde_json::{Value, json};
use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

const PATCH: &str = "\u{feff}# Mine\r
- id: tunable\r
  config:\r
    # Be polite.\r
    greeting: Hi  # short\r
    limit: !!js 2 + 3\r
    apiKey: hush-key\r
    pin: hush-pin\r
    folder: ${SPOT}/notes\r
    headers: {Authorization: Bearer hush-header}\r
# The end\r
";

/// A profile whose patch file configures the row `tunable`.
pub fn tunable(more_rows: &str) -> Sandbox {
    let plugin = repository("tests/tests/console/fixtures/tunable.py");
    let rows = format!("- {{id: tunable, name: {}}}\n{more_rows}", json!(plugin));
    let sandbox = Sandbox::new(&rows).with_profile("default").with("SPOT", "hush-spot");
    sandbox.plugd(&["dump-config"]).ok();
    fs::write(patch_file(&sandbox), PATCH).unwrap();
    sandbox
}

fn patch_file(sandbox: &Sandbox) -> PathBuf {
    sandbox.home().join("profiles/default/cordis.patch.yml")
}

pub fn patch(sandbox: &Sandbox) -> String {
    fs::read_to_string(patch_file(sandbox)).unwrap()
}

pub fn settings(sandbox: &Sandbox) -> Value {
    sandbox.call("settings", json!({})).json()
}

fn mode(file: PathBuf) -> u32 {
    file.metadata().unwrap().permissions().mode() & 0o777
}

fn ask(sandbox: &Sandbox, method: &str, params: Value) -> Result<Value, String> {
    let mut files = fs::read_dir(sandbox.home().join("run")).unwrap().map(|it| it.unwrap().path());
    let socket = files.find(|path| path.extension().is_some_and(|it| it == "sock")).unwrap();
    let (mut stream, mut reply) = (UnixStream::connect(socket).unwrap(), String::new());
    let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string();
    let head = "POST / HTTP/1.0\r\nhost: localhost\r\ncontent-type: application/json";
    write!(stream, "{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).unwrap();
    stream.read_to_string(&mut reply).unwrap();
    assert!(!reply.contains("hush"), "a secret came back: {reply}");
    let reply: Value = serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).unwrap();
    reply["error"]["message"].as_str().map_or(Ok(reply["result"].clone()), |message| Err(message.into()))
}

/// The params that save a row's config with these keys changed.
fn edit(sandbox: &Sandbox, id: &str, changes: Value) -> Value {
    let mut read = ask(sandbox, "config", json!({"id": id})).unwrap();
    read["config"].as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    json!({"id": id, "config": read["config"], "version": read["version"]})
}

fn save(sandbox: &Sandbox, id: &str, changes: Value) -> Result<Value, String> {
    ask(sandbox, "save_config", edit(sandbox, id, changes))
}

#[test]
fn a_save_changes_only_its_own_lines_and_what_was_typed_stays_text() {
    let sandbox = tunable("- {id: store, name: example-store}");
    let _daemon = sandbox.run_all();
    assert_eq!(save(&sandbox, "tunable", json!({"greeting": "Ahoy"})).unwrap()["saved"]["changed"], json!(["tunable"]));
    assert_eq!(patch(&sandbox), PATCH.replace("Hi ", "Ahoy "));
    assert_eq!(mode(patch_file(&sandbox)), 0o600);

    for text in ["${SPOT} $${SPOT}", "!!js 1 + 1", "a\n- id: store\n  disabled: true # '\"", "007"] {
        save(&sandbox, "tunable", json!({"greeting": text, "retry": {"times": 2, "pauses": [0.5]}})).unwrap();
        assert_eq!(settings(&sandbox)["greeting"], text);
        assert_eq!(edit(&sandbox, "tunable", json!({}))["config"]["greeting"], text);
    }
    let now = settings(&sandbox);
    let kept = json!([now["limit"], now["apiKey"], now["pin"], now["folder"], now["retry"]["pauses"]]);
    assert_eq!(kept, json!([5, "hush-key", "hush-pin", "hush-spot/notes", [0.5]]));

    for capacity in [1, 2] {
        save(&sandbox, "store", json!({"capacity": capacity})).unwrap();
    }
    assert!(patch(&sandbox).ends_with("# The end\r\n- id: store\r\n  config:\r\n    capacity: 2\r\n"));
}

#[test]
fn a_config_between_braces_is_replaced_where_it_stands() {
    let sandbox = tunable("");
    let _daemon = sandbox.run_all();
    let new = r#"{"apiKey": "new", "limit": !!js "3 + 4"}"#;
    for (before, old, after) in [
        ("- {id: tunable, config: ", "{apiKey: 'hush} #x', limit: !!js 3 + 4}", ", timeoutMs: 900} # mine\n"),
        ("[\n  {\"id\": \"tunable\",\n   \"config\": ", "{apiKey: hush,\n    limit: !!js 3 + 4}", "}\n]\n"),
    ] {
        fs::write(patch_file(&sandbox), [before, old, after].concat()).unwrap();
        save(&sandbox, "tunable", json!({"apiKey": "new"})).unwrap();
        assert_eq!(patch(&sandbox), [before, new, after].concat());
        assert_eq!(settings(&sandbox)["limit"], 7);
    }
    let commented = "- {id: tunable, config: { # first\n    # second\n    apiKey: 'a #hush', # third\n    limit: 2}}\n";
    fs::write(patch_file(&sandbox), commented).unwrap();
    save(&sandbox, "tunable", json!({"apiKey": "new"})).unwrap();
    let saved = patch(&sandbox);
    assert!(
        ["# first", "# second", "# third"].iter().all(|it| saved.contains(it)) && !saved.contains("hush"),
        "{saved}"
    );
}

#[test]
fn a_url_that_signs_in_is_a_secret() {
    let sandbox = tunable("");
    let headers = json!({
        "hosts": "mongodb://me:hush@one.test:1,two.test:2/db",
        "port": "https://me:hush@one.test:${PORT:-1}/",
        "user": "https://hush@one.test/",
        "query": "https://one.test/?page=1&api_key=hush",
        "open": "https://one.test/@me?page=1 ssh://git@one.test/ https://one.test or me@one.test",
    });
    fs::write(patch_file(&sandbox), json!([{"id": "tunable", "config": {"headers": headers}}]).to_string()).unwrap();
    let _daemon = sandbox.run_all();
    assert_eq!(edit(&sandbox, "tunable", json!({}))["config"]["headers"]["open"], headers["open"]);
}

#[test]
fn a_refused_save_changes_nothing() {
    let sandbox = tunable("- example-store\n- {id: later, name: example-greet}");
    fs::write(sandbox.home().join("cordis.patch.yml"), "- {id: later, config: {a: 1}}").unwrap();
    let _daemon = sandbox.run_all();
    let moved = json!({"greeting": {"$written": "secret", "at": ["apiKey"]}});
    for (id, changes, cause) in [
        ("tunable", json!({"limit": 0}), "invalid config"),
        ("tunable", json!({"mood": "broken"}), "it will not run with ${secret}"),
        ("tunable", moved, "cannot be moved"),
        ("tunable", json!({"folder": {"$written": "variable", "text": "${ABSENT}"}}), "ABSENT is not set"),
        ("example-store", json!({"capacity": 1}), "add `id: example-store`"),
        ("later", json!({"a": 2}), "would override it"),
    ] {
        let refusal = save(&sandbox, id, changes).unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
        assert_eq!(patch(&sandbox), PATCH);
    }
    assert_eq!(settings(&sandbox)["mood"], "calm");
    assert!(!sandbox.plugd(&["logs", "--wire"]).ok().contains("hush"));

    let stale = edit(&sandbox, "tunable", json!({"greeting": "Old"}));
    fs::write(patch_file(&sandbox), PATCH.replace("hush-key", "hush-newer")).unwrap();
    assert!(ask(&sandbox, "save_config", stale).unwrap_err().contains("has changed since"));

    sandbox.write("plugd.yml", sandbox.lines("plugd.yml").join("\n") + "\n- {id: extra, name: todo}");
    let (mut params, before) = (edit(&sandbox, "tunable", json!({"greeting": "New"})), patch(&sandbox));
    params["accept"] = ask(&sandbox, "save_config", params.clone()).unwrap()["waiting"].take();
    assert_eq!((&params["accept"], patch(&sandbox)), (&json!(["added: extra"]), before));
    assert_eq!(ask(&sandbox, "save_config", params).unwrap()["saved"]["added"], json!(["extra"]));
}

#[test]
fn with_no_profile_it_shows_the_config_and_says_where_to_edit() {
    let row = "- {id: vault, name: '${REPOSITORY}/tests/tests/console/fixtures/vault.js', config: {doors: {a: hush}}}";
    let sandbox = Sandbox::new(row).with_node();
    let _daemon = sandbox.run_all();
    assert_eq!(edit(&sandbox, "vault", json!({}))["config"]["doors"]["a"]["$written"], "secret");
    let refusal = save(&sandbox, "vault", json!({})).unwrap_err();
    assert!(refusal.contains("no profile") && refusal.contains("plugd.yml:1"), "{refusal}");
}

#[test]
fn a_stored_key_goes_only_to_its_own_server() {
    let [own, other] = [(); 2].map(|()| Model::answering(|_| Reply::new().text("Done.")));
    let sandbox = Sandbox::bare().with_profile("headless");
    let daemon = sandbox.run_all();
    let store = |params: Value| ask(&sandbox, "save_key", params);
    let sent = |sandbox: &Sandbox, model: &Model| {
        let number = model.requests().len();
        sandbox.plugd(&["agent", "Hello"]).ok();
        model.request(number).header("authorization").map(String::from)
    };
    let entered = json!({"provider": "openai", "key": " hush-key\n", "baseUrl": own.url()});
    store(entered.clone()).unwrap();
    assert_eq!(sent(&sandbox, &own).unwrap(), "Bearer hush-key");
    let file = sandbox.home().join("credentials/openai.json");
    assert_eq!(mode(file.clone()), 0o600);
    assert_eq!(ask(&sandbox, "keys", json!({})).unwrap()[2]["hasKey"], true);
    for command in [&["logs", "--wire"][..], &["dump-config"], &["ps", "--json"]] {
        assert!(!sandbox.plugd(command).ok().contains("hush"));
    }
    let has_it = |id| fs::read_to_string(format!("/proc/{}/environ", sandbox.pid(id))).unwrap().contains("hush");
    assert_eq!(["llm-openai", "llm-deepseek", "agent"].map(has_it), [true, false, false]);

    store(json!({"provider": "openai", "baseUrl": other.url()})).unwrap();
    assert_eq!(sent(&sandbox, &other), None);
    store(json!({"provider": "openai"})).unwrap();
    assert!(!file.exists());
    assert!(store(json!({"provider": "unknown", "baseUrl": own.url()})).unwrap_err().contains("no row"));
    store(entered).unwrap();
    drop(daemon);

    assert_eq!(sent(&sandbox, &own).unwrap(), "Bearer hush-key");
    let sandbox = sandbox.with_model(&other);
    assert_eq!(sent(&sandbox, &other), None);
    let sandbox = sandbox.with("OPENAI_API_KEY", "from-outside");
    assert_eq!(sent(&sandbox, &other).unwrap(), "Bearer from-outside");
}
