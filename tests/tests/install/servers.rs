//! `plugin add --mcp`.

use crate::rig::*;
use plugd_tests::{Sandbox, program};
use serde_json::json;
use std::fs;

#[test]
fn a_command_is_mounted_in_every_daemon_of_the_profile() {
    let rig = Rig::new();
    std::os::unix::fs::symlink(program("echo-server"), rig.path("my server")).unwrap();
    let (before, _daemon) = (rig.snapshot(), rig.run_all());
    let mut elsewhere = plugd_tests::McpClient::spawn(rig.command(&["--workspace", "/", "mcp"]));
    elsewhere.initialize();
    let report = rig.plugd(&["plugin", "add", "--json", "--mcp", "far", "--", "./my server"]).json();
    assert!(report["daemons"] == 2 && report["tools"].as_array().unwrap().contains(&json!("far__echo")), "{report}");

    rig.plugd(&["plugin", "remove", "far"]).ok();
    assert!(
        rig.plugd(&["plugin", "add", "--mcp", "far", "--", "no-such-program"])
            .fails_with("FAILED")
            .contains("no-such-program")
    );
    assert_eq!((rig.snapshot(), rig.rows()), (before, vec![]));
}

#[test]
fn a_url_is_mounted_and_its_key_stays_a_variable() {
    let far = Sandbox::new("- name: ./hello.py");
    far.write("hello.py", plugin("hello", "from afar"));
    let (_far, token) = (far.run_all(), far.token());
    let rig = Rig::of(Sandbox::bare().with("FAR_KEY", &token));
    rig.plugd(&["plugin", "add", "--mcp", "far", &far.url(), "--header", "Authorization: Bearer ${FAR_KEY}"]).ok();
    assert_eq!(rig.answer("far__hello"), "from afar");
    assert!(!fs::read_to_string(rig.profile("cordis.patch.yml")).unwrap().contains(&token));
}
