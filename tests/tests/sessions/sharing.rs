use crate::Store;
use plugd_tests::{Signal, signal, wait_until};
use serde_json::json;

#[test]
fn one_daemon_writes_until_it_releases_and_any_reads() {
    let first = Store::new();
    let (second, id) = (first.neighbour(), first.create());
    first.append(&id, &[0]).ok();
    second.call("release", json!({"session": id})).ok();
    second.append(&id, &[9]).fails_with("SESSION_BUSY");
    assert_eq!(second.data(&id), [0]);
    first.append(&id, &[1]).ok();
    assert_eq!(second.data(&id), [0, 1]);
    first.call("release", json!({"session": id})).ok();
    second.append(&id, &[2]).ok();
    second.call("release", json!({"session": id})).ok();
    first.append(&id, &[3]).ok();
    assert_eq!(first.data(&id), [0, 1, 2, 3]);
}

#[test]
fn a_claim_outlasts_the_plugin_and_ends_with_the_daemon() {
    let first = Store::new();
    let (second, id) = (first.neighbour(), first.create());
    first.sandbox.plugd(&["restart", "sessions"]).ok();
    second.call("claim", json!({"session": id})).fails_with("SESSION_BUSY");
    first.append(&id, &[0]).ok();

    let killed = first.sandbox.pid("sessions");
    signal(killed, Signal::KILL);
    wait_until("a new process", || {
        first.sandbox.row("sessions")["pid"].as_u64().is_some_and(|pid| pid != u64::from(killed))
    });
    second.call("claim", json!({"session": id})).fails_with("SESSION_BUSY");
    first.append(&id, &[1]).ok();

    first.daemon.signal(Signal::KILL);
    wait_until("the session to be free", || second.append(&id, &[2]).status == Some(0));
    assert_eq!(second.data(&id), [0, 1, 2]);
}
