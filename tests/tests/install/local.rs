//! Adding files, folders, tarballs and what is built in.

use crate::rig::*;
use plugd_tests::{Sandbox, repository};
use serde_json::json;
use std::fs;

#[test]
fn a_dsh_package_is_mounted_live_as_a_bundle_and_removed_without_a_trace() {
    let rig = Rig::of(Sandbox::bare().with_node());
    let (before, _daemon) = (rig.snapshot(), rig.run_all());
    let folder = repository("tests/tests/install/fixtures/greet");
    let said = rig.add(folder.to_str().unwrap()).ok();
    assert_eq!(said, "Added dsh-greeter 0.1.0 to the profile default, live.\n  rows:  greeter\n  tools: greet");
    assert_eq!(rig.plugd(&["call", "greet", r#"{"name": "Ada"}"#]).ok(), "Hello, Ada!");
    assert!(rig.plugd(&["dump-config"]).ok().contains("dsh-greeter"));
    assert!(rig.add(folder.to_str().unwrap()).is_refused().contains("plugd plugin update dsh-greeter"));

    rig.plugd(&["plugin", "remove", "dsh-greeter"]).ok();
    assert!(rig.rows().is_empty());
    assert_eq!(rig.snapshot(), before);
    assert!(folder.join("greeter.js").exists());
}

#[test]
fn a_file_is_proved_with_no_daemon_and_found_from_any_folder() {
    let rig = Rig::new();
    rig.write("my ${odd} 插件/hello.py", plugin("hello", "hi"));
    let report = rig.plugd(&["plugin", "add", "my ${odd} 插件/hello.py", "--json"]).json();
    assert_eq!((&report["tools"], &report["daemons"]), (&json!(["hello"]), &json!(0)));
    assert_eq!(rig.plugd(&["--workspace", "/", "call", "hello"]).ok(), "hi");
}

#[test]
fn a_folder_is_linked_so_edits_show() {
    let rig = Rig::new();
    rig.package("words", "1", &plugin("word", "one"));
    rig.add("./words").ok();
    rig.package("words", "2", &plugin("word", "another"));
    assert_eq!(rig.answer("word"), "another");
    let listed = &rig.list()[0];
    assert_eq!([&listed["version"], &listed["kind"], &listed["row"]], ["2", "folder", "words"]);
}

#[test]
fn a_built_in_plugin_takes_its_config() {
    let rig = Rig::new();
    rig.write("hello.py", plugin("hello", "hi"));
    rig.add("hello.py").ok();
    rig.plugd(&["plugin", "add", "rules", "--with", r#"{"rules": [{"action": "deny"}]}"#]).ok();
    rig.plugd(&["call", "hello"]).fails_with("DENIED");
    assert!(rig.add("rulez").is_refused().contains("did you mean \"rules\""));
}

#[test]
fn what_does_not_load_changes_nothing_with_or_without_a_daemon() {
    let rig = Rig::new();
    rig.tarball("broken", "1", BROKEN);
    rig.write("needy/plugd-plugin.yml", "bundle: patch.yml");
    rig.write("needy/patch.yml", "- insert: [{id: needy, name: audit, inject: [weather]}]");
    rig.write("empty/README", "");
    rig.write("torn.tgz", "not a tarball");
    rig.write("sly/package.json", r#"{"name": "../../escape", "main": "index.js"}"#);
    let before = rig.snapshot();
    for live in [false, true] {
        let _daemon = live.then(|| rig.run_all());
        let causes = [
            ("broken.tgz", "this version is broken"),
            ("./needy", "weather"),
            ("./empty", "plugd-plugin.yml"),
            ("torn.tgz", "cannot unpack"),
            ("./sly", "cannot be a plugin's name"),
        ];
        for (source, cause) in causes {
            let said = rig.add(source).fails_with("FAILED");
            assert!(said.contains(cause), "{said}");
            assert_eq!(rig.snapshot(), before, "{source}");
        }
        assert!(!live || rig.rows().is_empty());
    }
    assert!(rig.add("gone.py").is_refused().contains("cannot read gone.py"));
    assert!(rig.plugd(&["-c", "plugd.yml", "plugin", "add", "audit"]).is_refused().contains("--profile"));
}

#[test]
fn a_tarball_cannot_write_outside_its_folder() {
    let rig = Rig::new();
    rig.write("escaped", "");
    rig.shell("tar -czPf sly.tgz --transform 's,^,../../../,' escaped");
    let before = rig.snapshot();
    rig.add("sly.tgz").fails_with("FAILED");
    assert_eq!(rig.snapshot(), before);
}

#[test]
fn a_record_of_another_format_is_refused() {
    let rig = Rig::new();
    fs::write(rig.profile("installed.json"), r#"{"version": 2, "packages": []}"#).unwrap();
    assert!(rig.add("audit").is_refused().contains("version 2"));
}

#[test]
fn a_built_in_bundle_comes_and_goes() {
    let rig = Rig::new();
    let before = rig.snapshot();
    assert_ne!(rig.plugd(&["plugin", "add", "base", "--json"]).json()["rows"], json!([]));
    assert!(fs::read_to_string(rig.profile("package.json")).unwrap().contains("\"base\""));
    rig.plugd(&["plugin", "remove", "base"]).ok();
    assert_eq!(rig.snapshot(), before);
}
