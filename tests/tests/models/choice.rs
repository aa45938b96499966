//! Which model an agent gets, for what its user typed.

use plugd_tests::{Model, Output, Sandbox};
use serde_json::json;

fn headless(rows: &str) -> Sandbox {
    Sandbox::new(rows).with_profile("headless")
}

fn create(sandbox: &Sandbox, model: Option<&str>) -> Output {
    sandbox.plugd(&["service", "agents", "create", &json!({"model": model}).to_string()])
}

#[test]
fn a_choice_is_a_provider_a_model_or_both() {
    let local = Model::replying([]).listing(json!([{"id": "small"}, {"id": "Qwen/Qwen3"}, {"id": "openai/gpt-oss"}]));
    let gateway = Model::replying([]).listing(json!([{"id": "claude-haiku-4-5"}, {"id": "claude-opus-5-5"}]));
    let sandbox = headless("").with_model(&local).with("ANTHROPIC_BASE_URL", &gateway.url());
    let _daemon = sandbox.run_all();
    for (wanted, chosen) in [
        (None, "anthropic/claude-opus-5-5"),
        (Some("openai"), "openai/small"),
        (Some("openai/unlisted/one"), "openai/unlisted/one"),
        (Some("Qwen/Qwen3"), "openai/Qwen/Qwen3"),
        (Some("openai/gpt-oss"), "openai/openai/gpt-oss"),
        (Some("gpt-alias"), "openai/gpt-alias"),
    ] {
        assert_eq!(create(&sandbox, wanted).json()["model"], chosen);
    }
    assert_eq!(create(&sandbox, Some("claude-haiku-4-5")).json()["contextWindow"], 200_000);
    assert!(create(&sandbox, Some("deepseek/x")).fails_with("NO_ADAPTER").contains("set DEEPSEEK_API_KEY"));
}

#[test]
fn a_provider_that_the_user_added_comes_first() {
    let model = Model::replying([]);
    let rows = json!([{"name": "llm-openai", "config": {"provider": "mine", "baseUrl": model.url()}}]);
    let sandbox = headless(&rows.to_string()).with_model(&model);
    let _daemon = sandbox.run_all();
    assert_eq!(create(&sandbox, None).json()["model"], "mine/scripted");
}

#[test]
fn with_no_model_ready_it_says_what_to_set() {
    let sandbox = headless("").with("OPENAI_BASE_URL", "localhost:8080");
    let _daemon = sandbox.run_all();
    let error = create(&sandbox, None).fails_with("NO_ADAPTER");
    for advice in ["set DEEPSEEK_API_KEY", "set ANTHROPIC_API_KEY", "a whole http or https URL"] {
        assert!(error.contains(advice), "{error}");
    }
}
