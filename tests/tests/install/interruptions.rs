//! Installs that are killed, and installs that meet.

use crate::rig::*;
use plugd_tests::{Running, Signal, wait_until};
use std::fs;

/// Says that it is loading, and goes on only when it is told to.
fn slow(tool: &str) -> String {
    let wait = "import os, time\nopen('loading', 'w').close()\nwhile not os.path.exists('go'): time.sleep(0.01)\n";
    wait.to_owned() + &plugin(tool, "slow")
}

fn until_loading(rig: &Rig, args: &[&str]) -> Running {
    let installer = rig.spawn(args);
    wait_until("the plugin to be loading", || fs::remove_file(rig.path("loading")).is_ok());
    installer
}

#[test]
fn an_interrupted_add_or_update_changes_nothing_and_is_swept() {
    let rig = Rig::new();
    rig.tarball("words", "1", &plugin("word", "one"));
    rig.add("words.tgz").ok();
    rig.tarball("words", "2", &slow("word"));
    rig.tarball("extra", "1", &slow("extra"));
    let before = rig.snapshot();
    for args in [["plugin", "add", "extra.tgz"], ["plugin", "update", "words"]] {
        for signal in [Signal::INT, Signal::KILL] {
            let mut installer = until_loading(&rig, &args);
            installer.signal(signal);
            installer.finish();
            if signal == Signal::KILL {
                assert_eq!(rig.answer("word"), "one");
                rig.plugd(&["plugin", "remove", "nothing"]).is_refused();
            }
            assert_eq!(rig.snapshot(), before, "{args:?} {signal:?}");
        }
    }
}

#[test]
fn an_edit_made_after_a_killed_add_is_kept() {
    let rig = Rig::new();
    rig.tarball("extra", "1", &slow("extra"));
    let read = || fs::read_to_string(rig.profile("cordis.patch.yml")).unwrap();
    let before = read();
    drop(until_loading(&rig, &["plugin", "add", "extra.tgz"]));
    fs::write(rig.profile("cordis.patch.yml"), format!("# mine\n{}", read())).unwrap();
    assert!(rig.list().is_empty());
    assert_eq!(read(), format!("# mine\n{before}"));
}

#[test]
fn a_second_install_waits_for_the_first() {
    let rig = Rig::new();
    rig.tarball("first", "1", &slow("first"));
    rig.tarball("second", "1", &plugin("second", "quick"));
    let mut first = until_loading(&rig, &["plugin", "add", "first.tgz"]);
    let log = fs::File::create(rig.path("second.log")).unwrap();
    let mut second =
        Running::new(rig.command(&["plugin", "add", "second.tgz"]).stdout(log.try_clone().unwrap()).stderr(log));
    wait_until("the second to wait", || rig.lines("second.log").iter().any(|line| line.starts_with("Waiting")));
    rig.write("go", "");
    first.finish().ok();
    second.finish().ok();
    assert_eq!([rig.answer("first"), rig.answer("second")], ["slow", "quick"]);
}

#[test]
fn an_install_does_not_let_through_a_change_that_waits_for_an_operator() {
    let rig = Rig::new();
    rig.write("policy.yml", "- {name: rules, config: {rules: [{action: deny}]}}");
    fs::write(rig.profile("cordis.patch.yml"), format!("- insert: [{{include: {:?}}}]\n", rig.path("policy.yml")))
        .unwrap();
    rig.write("hello.py", plugin("hello", "hi"));
    let _daemon = rig.run_all();
    rig.write("policy.yml", "[]");
    assert!(rig.add("hello.py").fails_with("FAILED").contains("waits for an operator"));
    assert_eq!(rig.rows()[0]["id"], "rules");
    rig.plugd(&["reload"]).ok();
    rig.add("hello.py").ok();
    assert_eq!(rig.answer("hello"), "hi");
}

#[test]
fn undoing_an_install_does_not_let_through_a_change_that_came_meanwhile() {
    let rig = Rig::new();
    rig.write("policy.yml", "- {name: rules, config: {rules: [{action: deny}]}}");
    fs::write(rig.profile("cordis.patch.yml"), format!("- insert: [{{include: {:?}}}]\n", rig.path("policy.yml")))
        .unwrap();
    let _daemon = rig.run_all();
    let server = "touch started; until [ -e go ]; do sleep 0.02; done; exit 1";
    let mut adding = rig.spawn(&["plugin", "add", "--mcp", "doomed", "--", "sh", "-c", server]);
    wait_until("the server to start", || rig.path("started").exists());
    rig.write("policy.yml", "[]");
    rig.write("go", "");
    adding.finish().fails_with("FAILED");
    assert_eq!(rig.rows()[0]["id"], "rules");
}

#[test]
fn an_interrupted_add_leaves_a_running_daemon_as_it_was() {
    let rig = Rig::new();
    rig.write("extra.py", slow("extra"));
    let _daemon = rig.run_all();
    let mut installer = until_loading(&rig, &["plugin", "add", "extra.py"]);
    installer.signal(Signal::INT);
    installer.finish();
    wait_until("the row to go", || rig.rows().is_empty());
}
