//! A real model, served by llama.cpp, calls a plugin's tool through `plugd agent`. See docs/models.md.

use crate::rig::{assistant, call, result, text, user};
use plugd_tests::{Running, Sandbox, installed_by, repository, wait_for};
use serde_json::json;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

const ROWS: &str = "
- name: ${REPOSITORY}/tests/tests/models/fixtures/weather.py
- { id: forecast, preset: { prompt: Use the tool., restrict: { allow: [get_weather] } } }
- name: llm-openai
  config: { provider: llama, baseUrl: '${LLAMA_URL}', maxTokens: 64, body: { temperature: 0 } }
";

fn fixture(name: &str) -> PathBuf {
    repository("tests/tests/models/fixtures").join(name)
}

/// Gives the server and its address.
fn serve(model: &Path, logs: &Sandbox) -> (Running, String) {
    let mut command = Command::new("llama-server");
    command.args(["--host", "127.0.0.1", "--port", "0", "--ctx-size", "4096", "--parallel", "1", "--threads", "1"]);
    command.arg("--model").arg(model).args(["--jinja", "--chat-template-file"]).arg(fixture("tools.jinja"));
    let mut server = Running::new(command.stderr(File::create(logs.path("llama.log")).unwrap()));
    let url = wait_for("llama-server to load the model", || {
        assert!(!server.has_ended(), "llama-server ended: {:#?}", logs.lines("llama.log"));
        logs.lines("llama.log").iter().find_map(|line| Some(line.split_once("server is listening on ")?.1.to_owned()))
    });
    (server, url)
}

#[test]
#[ignore = "needs llama-server, and downloads a model"]
fn a_real_model_calls_a_tool_of_a_plugin() {
    Command::new("llama-server").arg("--version").output().expect("this test needs llama.cpp's llama-server on PATH");
    let recipe = format!(
        "python3 -m venv . && bin/pip install gguf==0.19.0 huggingface_hub==2.9.0 numpy==2.4.6 && bin/python '{}' small.gguf",
        fixture("to_gguf.py").display()
    );
    let sandbox = Sandbox::new(ROWS).with_profile("headless");
    let (_server, url) = serve(&installed_by("small-model", &recipe).join("small.gguf"), &sandbox);
    let sandbox = sandbox.with("LLAMA_URL", &url);
    let _daemon = sandbox.run_all();

    // So small a model calls a tool only once it has seen that done.
    let sessions =
        |method, params: serde_json::Value| sandbox.plugd(&["service", "sessions", method, &params.to_string()]).json();
    let session = sessions("create", json!({"cwd": sandbox.path(""), "preset": "forecast"}))["id"].clone();
    let outcome = json!({"callId": "a", "name": "get_weather", "message": result("a", &[text("sunny")])});
    let example = json!([
        {"type": "user/message", "data": {"message": user("What is the weather in London?")}},
        {"type": "assistant/message", "data": {"message": assistant(&[call("a", "get_weather", r#"{"city":"London"}"#)])}},
        {"type": "tool/result", "data": outcome},
        {"type": "assistant/message", "data": {"message": assistant(&[text("It is sunny in London.")])}},
    ]);
    sessions("append", json!({"session": session, "events": example}));

    let output = sandbox.plugd(&["agent", "--resume", session.as_str().unwrap(), "What is the weather in Paris?"]);
    println!("{output:#?}");
    assert_eq!(sandbox.lines("asked.txt"), ["Paris"]);
    assert!(output.ok().contains("foggy"));
}
