use plugd_tests::Sandbox;

fn tools(sandbox: &Sandbox, preset: &str) -> Vec<String> {
    sandbox.mcp(&["--preset", preset]).tool_names()
}

#[test]
fn standard_has_the_tools_of_a_config_file_and_minimal_has_few() {
    let sandbox = Sandbox::new("- example-greet").with_profile("headless");
    let _daemon = sandbox.run_all();
    let standard = tools(&sandbox, "standard");
    assert!(["greet", "grep", "bash"].iter().all(|name| standard.contains(&name.to_string())), "{standard:?}");
    assert_eq!(tools(&sandbox, "minimal"), ["bash", "edit", "job_kill", "job_list", "job_output", "read", "write"]);
    assert!(sandbox.plugd(&["prompt", "--preset", "standard"]).ok().contains("You are a coding agent"));
}

#[test]
fn a_patch_changes_a_preset() {
    let patch = "- {id: minimal, preset: {prompt: Only look., restrict: {allow: [read]}}}";
    let sandbox = Sandbox::bare().with_profile("headless");
    sandbox.write("../home/cordis.patch.yml", patch);
    let _daemon = sandbox.run_all();
    assert_eq!(tools(&sandbox, "minimal"), ["read"]);
    let prompt = sandbox.plugd(&["prompt", "--preset", "minimal"]).ok();
    assert!(prompt.contains("Only look.") && !prompt.contains("coding agent"), "{prompt}");
}

#[test]
fn a_profile_of_dsh_gets_the_same_rows() {
    let sandbox = Sandbox::bare();
    let manifest = r#"{"dsh": {"profile": {"bundles": ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-headless"]}}}"#;
    sandbox.write("../home/profiles/theirs/package.json", manifest);
    let rows = |profile| sandbox.plugd(&["--profile", profile, "dump-config", "--json"]).json();
    assert_eq!(rows("theirs"), rows("headless"));
}
