//! Updating from git and tarballs.

use crate::rig::*;
use crate::web::Web;
use plugd_tests::{McpClient, text, wait_until};
use serde_json::json;
use std::fs;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

#[test]
fn under_load_no_call_fails_and_a_bad_version_rolls_back() {
    let rig = Rig::new();
    rig.write("other.py", plugin("other", "other"));
    rig.add("other.py").ok();
    rig.add(&rig.commit("counter", "1", &plugin("version", "1"))).ok();
    let _daemon = rig.run_all();
    let (bystander, done, latest) = (rig.rows()[0]["pid"].clone(), AtomicBool::new(false), AtomicUsize::new(0));
    let load = || {
        let mut client = McpClient::spawn(rig.command(&["mcp"]));
        client.initialize();
        let mut seen = Vec::new();
        while !done.load(SeqCst) {
            let result = client.call("version", json!({}));
            seen.push(text(&result).parse().unwrap_or_else(|_| panic!("a call failed: {result}")));
            latest.store(*seen.last().unwrap(), SeqCst);
        }
        seen.dedup();
        seen
    };
    let update = || {
        for version in 1..=3 {
            if version > 1 {
                rig.commit("counter", &version.to_string(), &plugin("version", &version.to_string()));
                assert!(rig.plugd(&["plugin", "update", "counter"]).ok().contains(", live"));
            }
            wait_until("a call to this version", || latest.load(SeqCst) == version);
        }
        assert_eq!(fs::read_dir(rig.profile("store")).unwrap().count(), 1);
        let before = rig.snapshot();
        rig.commit("counter", "4", BROKEN);
        assert!(rig.plugd(&["plugin", "update", "counter"]).fails_with("FAILED").contains("this version is broken"));
        assert_eq!(rig.snapshot(), before);
    };
    std::thread::scope(|scope| {
        let load = scope.spawn(load);
        let updated = scope.spawn(update).join();
        done.store(true, SeqCst);
        assert_eq!(load.join().unwrap(), [1, 2, 3]);
        updated.unwrap();
    });
    assert_eq!((rig.answer("version"), &rig.rows()[0]["pid"]), ("3".into(), &bystander));
}

#[test]
fn a_tag_pins_and_a_new_source_moves_it() {
    let rig = Rig::new();
    let url = rig.commit("counter", "1", &plugin("version", "1"));
    rig.commit("counter", "2", &plugin("version", "2"));
    rig.commit("counter", "3", BROKEN);
    rig.add(&format!("{url}#v1")).ok();
    let before = rig.snapshot();
    assert!(rig.plugd(&["plugin", "update"]).ok().ends_with("is up to date."));
    rig.plugd(&["plugin", "update", "counter", &url]).fails_with("FAILED");
    assert_eq!(rig.snapshot(), before);

    rig.plugd(&["plugin", "update", "counter", &format!("{url}#v2")]).ok();
    assert_eq!(rig.answer("version"), "2");
    assert_eq!(rig.list()[0]["revision"], rig.shell("git -C counter rev-parse --short=12 v2"));
}

#[test]
fn credentials_in_a_url_are_never_shown() {
    let (rig, web) = (Rig::new(), Web::start());
    rig.tarball("words", "1", &plugin("word", "one"));
    let url = web.put("/words-1.0.tgz", fs::read(rig.path("words.tgz")).unwrap());
    let private = |url: &str| format!("{}?key=hunter2", url.replace("://", "://me:hunter2@"));
    let outputs = [
        rig.add(&private(&url)),
        rig.plugd(&["plugin", "list"]),
        rig.plugd(&["plugin", "update", "words", "--json"]),
        rig.add(&private(&format!("{}/gone.tgz", web.url))),
        rig.add(&private(&format!("{}/gone.git", web.url))),
    ];
    assert_eq!(outputs.each_ref().map(|output| output.status.unwrap()), [0, 0, 0, 1, 1], "{outputs:?}");
    assert!(!format!("{outputs:?}").contains("hunter2"), "{outputs:?}");
    assert_eq!(rig.list()[0]["source"], url);
}
