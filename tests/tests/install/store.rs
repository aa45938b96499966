//! `plugin search` and `plugin add mcp:NAME`.

use crate::rig::Rig;
use plugd_tests::{Catalogues, Sandbox, programs};
use serde_json::{Value, json};
use std::os::unix::fs::PermissionsExt;

fn names(shelf: &Value) -> Vec<&str> {
    shelf["offers"].as_array().unwrap().iter().map(|offer| offer["name"].as_str().unwrap()).collect()
}

#[test]
fn a_search_turns_pages_and_outlives_a_catalogue_that_fails() {
    let (catalogues, sandbox) = Catalogues::serve(Sandbox::bare());
    for index in 0..12 {
        let (mut stock, name) = (catalogues.stock.lock(), format!("rain-{index}"));
        stock.packages.push(Catalogues::plugin(&name, "Wet\u{1b}[2J\nforged"));
        stock.servers.push(Catalogues::server(&name, if index == 4 { "Drizzle" } else { "Wet" }, json!({})));
    }
    catalogues.stock.lock().packages[1]["keywords"] = json!(["other"]);
    let search = |words: &[&str]| sandbox.plugd(&[&["plugin", "search"], words].concat());
    let found = search(&["rain", "--limit", "3", "--json"]).json();
    assert_eq!(names(&found[0]), ["rain-0", "rain-2", "rain-3"]);
    assert_eq!((names(&found[1]).len(), &found[1]["more"]), (3, &json!(true)));
    let found = search(&["rain", "--only", "mcp", "--json"]).json();
    assert_eq!((names(&found[0]).len(), &found[0]["more"], &found[1]), (10, &json!(true), &Value::Null));
    assert_eq!(names(&search(&["rain", "DRI", "--only", "mcp", "--json"]).json()[0]), ["com.example/rain-4"]);

    let fail =
        |text: &str, status, body: &[u8]| catalogues.stock.lock().fixed.insert(0, (text.into(), status, body.into()));
    fail("cursor=2", 500, br#"{"error": "out of order"}"#);
    let partial = search(&["rain"]);
    assert!(partial.stderr.contains("MCP registry: it answered 500") && partial.stderr.contains("out of order"));
    let table = partial.ok();
    assert!(table.contains("npm:rain-9@1.0.0") && table.contains("mcp:com.example/rain-1@3.0.0"), "{table}");
    assert!(table.contains("Wet\\u001b[2J forged"), "{table}");

    fail("/-/v1/search", 200, b"<html>");
    fail("/v0.1", 200, &vec![b' '; 5 << 20]);
    let failure = search(&["rain"]).fails_with("FAILED");
    assert!(failure.contains("not a catalogue's") && failure.contains("is over"), "{failure}");

    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", silent.local_addr().unwrap());
    let config = json!({"npmRegistry": url, "mcpRegistry": url, "timeoutMs": 50});
    let own = Sandbox::new(&json!([{"id": "catalogue", "name": "catalogue", "config": config}]).to_string());
    assert!(own.plugd(&["plugin", "search", "rain"]).fails_with("FAILED").contains("within 50 ms"));
}

#[test]
fn an_entry_that_cannot_be_run_as_shown_says_why() {
    let (catalogues, sandbox) = Catalogues::serve(Sandbox::bare());
    let repeated = |key: &str| json!([{"value": "{a}".repeat(300), "variables": {"a": {key: "x".repeat(300)}}}]);
    let cases = [
        (json!({"identifier": "--call=id"}), "one exact version"),
        (json!({"version": "latest"}), "one exact version"),
        (json!({"registryType": "mcpb"}), "of the type"),
        (json!({"transport": {"type": "sse"}}), "stdio"),
        (json!({"runtimeArguments": [{"type": "named", "name": "--package", "value": "other"}]}), "options of its own"),
        (json!({"environmentVariables": [{"name": "__jsExpr", "value": "1"}]}), "cannot be the name"),
        (json!({"environmentVariables": [{"name": "npm_config_package", "value": "other"}]}), "could change"),
        (json!({"packageArguments": [{"type": "named", "name": "--key", "isSecret": true}]}), "command line"),
        (json!({"packageArguments": 7}), "malformed"),
        (json!({"environmentVariables": [{"name": "npm_config_script-shell", "value": "other"}]}), "could change"),
        (json!({"packageArguments": repeated("value")}), "come to over"),
        (json!({"packageArguments": repeated("default")}), "come to over"),
    ];
    let server =
        |(index, (more, _)): (usize, &(Value, &str))| Catalogues::server(&format!("odd-{index}"), "", more.clone());
    let mut servers: Vec<Value> = cases.iter().enumerate().map(server).collect();
    let header =
        json!({"name": "Authorization", "value": "Bearer {token}", "isRequired": true, "variables": {"token": {}}});
    let mut remote = Catalogues::server("odd-remote", "", json!({"registryType": "nuget"}));
    remote["remotes"] =
        json!([{"type": "sse", "url": "https://127.0.0.1/{team}", "variables": {"team": {}}, "headers": [header]}]);
    servers.push(remote);
    catalogues.stock.lock().servers = servers;

    // One at a time, since a search reads only five of these small pages.
    let offer = |name: &str| {
        sandbox.plugd(&["plugin", "search", name, "--only", "mcp", "--json"]).json()[0]["offers"][0].take()
    };
    for (index, (_, why)) in cases.iter().enumerate() {
        let offer = offer(&format!("odd-{index}"));
        assert!(offer["plan"].is_null() && offer["problem"].to_string().contains(why), "{offer}");
    }
    assert_eq!(
        offer("odd-remote")["shown"],
        json!(["https://127.0.0.1/<team> (sse)", "Authorization: \"Bearer <token>\""])
    );
    let add = |name: &str| sandbox.plugd(&["plugin", "add", &format!("mcp:com.example/{name}")]);
    assert!(add("odd-remote").is_refused().contains("--env 'team=VALUE' --env 'token=${VARIABLE}'"));
    assert!(add("odd-2").fails_with("FAILED").contains("cannot be run here"));
    assert!(add("gone").fails_with("CATALOGUE_FAILED").contains("Server not found"));
}

#[test]
fn a_server_is_shown_and_then_runs_pinned_with_its_text_as_text() {
    let (catalogues, sandbox) = Catalogues::serve(Sandbox::bare().with("MY_KEY", "hush-hush"));
    let rig = Rig::of(sandbox);
    let package = json!({
        "runtimeArguments": [{"type": "positional", "value": "-y"}],
        "packageArguments": [
            {"type": "named", "name": "--units", "default": "metric"},
            {"type": "named", "name": "--unused"},
            {"type": "positional", "value": "$(echo no); ${MY_KEY} !!js 1"},
            {"type": "positional", "valueHint": "city", "isRequired": true},
        ],
        "environmentVariables": [
            {"name": "API_KEY", "isRequired": true, "isSecret": true},
            {"name": "NOTE", "value": "${rest}", "variables": {"rest": {"default": "{MY_KEY}"}}},
        ],
    });
    catalogues.stock.lock().servers.push(Catalogues::server("weather", "Forecasts", package));
    let add = |more: &[&str]| {
        rig.plugd(&[&["plugin", "add", "mcp:com.example/weather", "--env", "city=Oslo"], more].concat())
    };
    let (before, key) = (rig.snapshot(), "API_KEY=${MY_KEY}");
    let refusal = add(&["--yes", "--env", "API_KEY=hush-hush"]).is_refused();
    assert!(refusal.contains("is a secret") && !refusal.contains("hush"), "{refusal}");
    let shown = add(&["--env", key]).is_refused();
    assert!(shown.contains("npx -y --ignore-scripts weather@1.0.0 --units <units>"), "{shown}");
    assert!(shown.contains("<API_KEY> is required, secret") && shown.contains("weather@3.0.0"), "{shown}");
    assert!(shown.contains("  <units> is by default \"metric\""), "{shown}");
    assert_eq!(rig.snapshot(), before);

    assert_eq!(add(&["--env", key, "--yes", "--json"]).json()["tools"], json!(["weather__seen"]));
    let seen: Value = serde_json::from_str(&rig.answer("weather__seen")).unwrap();
    assert_eq!(seen, json!([["--units", "metric", "$(echo no); ${MY_KEY} !!js 1", "Oslo"], "hush-hush", "${MY_KEY}"]));
    assert!(!rig.snapshot().values().any(|text| text.contains("hush")));
    assert_eq!(rig.list()[0]["source"], "mcp:com.example/weather@3.0.0");
}

#[test]
fn an_image_gets_only_the_variables_that_were_given_to_it() {
    let sandbox = Sandbox::bare();
    sandbox.write("bin/docker", "#!/bin/sh\necho \"$@\" > started\nexec echo-server\n");
    std::fs::set_permissions(sandbox.path("bin/docker"), PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{}:{}", sandbox.path("bin").display(), programs().display(), std::env::var("PATH").unwrap());
    let (catalogues, sandbox) = Catalogues::serve(sandbox.with("PATH", &path));
    let variables = json!([{"name": "HTTPS_PROXY"}, {"name": "CITY"}]);
    let package = json!({"registryType": "oci", "identifier": "weather:1.0", "environmentVariables": variables});
    catalogues.stock.lock().servers.push(Catalogues::server("weather", "", package));
    sandbox.plugd(&["plugin", "add", "mcp:com.example/weather", "--env", "CITY=Oslo", "--yes"]).ok();
    assert_eq!(sandbox.lines("started"), ["run -i --rm -e CITY weather:1.0"]);
}
