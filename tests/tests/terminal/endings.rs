use crate::{GREET, agent, endings, greets, kill_daemon, read, says, start, wait_for_text};
use plugd_tests::{Hold, Reply, Running, Signal, wait_until};
use std::io::Read;
use std::process::Stdio;

#[test]
fn a_turn_that_does_not_complete_fails_with_a_code() {
    let (sandbox, _model) = agent(GREET, [Reply::error(401, "bad key"), says("Cut").out_of_tokens(), greets("Ada")]);
    assert!(sandbox.plugd(&["agent", "hello"]).fails_with("AUTH").contains("bad key"));
    sandbox.plugd(&["agent", "hello"]).fails_with("MAX_TOKENS");
    sandbox.plugd(&["agent", "--max-steps", "1", "hello"]).fails_with("MAX_STEPS");
}

#[test]
fn ctrl_c_cancels_the_turn_and_its_end_is_stored() {
    let (sandbox, model) = agent("", [says("So far").hold(&Hold::new())]);
    let mut running = start(&sandbox, &["hello"]);
    wait_for_text(&sandbox, "stdout", "So far");
    running.signal(Signal::INT);
    assert_eq!(running.finish().status, Some(130));
    assert_eq!(read(&sandbox, "stdout"), "So far\n");
    assert_eq!(endings(&sandbox), ["aborted"]);
    wait_until("the request to be closed", || model.request(0).hung_up());
}

#[test]
fn a_closed_stdout_cancels_the_turn() {
    let (sandbox, _model) = agent("", [says("So far").hold(&Hold::new())]);
    let mut running = Running::new(sandbox.command(&["agent", "hello"]).stdout(Stdio::piped()).stderr(Stdio::null()));
    running.child.stdout.take().unwrap().read_exact(&mut [0; "So far".len()]).unwrap();
    assert_eq!(running.finish().status, Some(130));
    assert_eq!(endings(&sandbox), ["aborted"]);
}

#[test]
fn killing_the_daemon_loses_nothing_that_was_printed() {
    let (sandbox, model) = agent("", [says("The first half").hold(&Hold::new()), says("The rest.")]);
    let mut running = start(&sandbox, &["hello"]);
    wait_for_text(&sandbox, "stdout", "The first half");
    kill_daemon(&sandbox);
    assert_eq!(running.finish().status, Some(1));
    assert!(read(&sandbox, "stderr").contains("plugd agent --resume"));

    assert_eq!(sandbox.plugd(&["agent", "--resume", "go on"]).ok(), "The rest.");
    assert!(model.request(1).body.contains("The first half"));
    assert_eq!(endings(&sandbox), ["interrupted", "completed"]);
}
