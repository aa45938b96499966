use crate::*;
use plugd_tests::Hold;
use std::fs;
use std::path::PathBuf;

fn rows() -> String {
    format!("{ROWS}- {{ id: schedule, name: schedule, config: {{ minEverySeconds: 60, maxPerSession: 4 }} }}")
}

fn scheduling() -> Agent {
    Agent::new(&rows(), Model::answering(|_| says("Done.")))
}

/// Has the model make these calls, and gives the texts of their results.
fn results(agent: &Agent, tool: &str, arguments: &[Value]) -> Vec<String> {
    agent.model.queue(arguments.iter().fold(Reply::new(), |reply, arguments| reply.call(tool, arguments)));
    let before = agent.logged("tool/result", "").len();
    agent.run("Go.");
    let texts = agent.logged("tool/result", "/message/content/0/content/0/text");
    texts[before..].iter().map(|text| text.as_str().unwrap().into()).collect()
}

fn result(agent: &Agent, tool: &str, arguments: Value) -> Value {
    results(agent, tool, &[arguments])[0].parse().unwrap()
}

fn file(agent: &Agent) -> PathBuf {
    agent.sandbox.home().join(format!("schedules/{}.json", agent.id))
}

fn stored(agent: &Agent) -> Value {
    fs::read_to_string(file(agent)).map_or(Value::Null, |text| text.parse().unwrap())
}

/// Makes the first schedule overdue by years, and gives the record.
fn backdate(agent: &Agent, due: &str) -> Value {
    let mut record = stored(agent);
    record["schedules"][0]["scheduledAt"] = json!(due);
    fs::write(file(agent), record.to_string()).unwrap();
    record
}

#[track_caller]
fn wait_for_next(agent: &Agent, due: &str) {
    wait_until("the schedule to move on", || stored(agent)["schedules"][0]["scheduledAt"] != due);
    wait_until("the agent to be idle", || agent.ask("running", json!({})).json() == json!([]));
}

fn fired(agent: &Agent) -> usize {
    agent.logged("inbox/inserted", "/source").iter().filter(|source| *source == "schedule").count()
}

#[test]
fn a_daemon_that_a_client_started_leaves_an_overdue_schedule_for_one_that_lasts() {
    let mut agent = scheduling();
    result(&agent, "schedule_create", json!({"prompt": "P", "after_seconds": 600}));
    agent.daemon.signal(plugd_tests::Signal::TERM);
    agent.daemon.finish();
    let overdue = backdate(&agent, "2020-01-01T00:00:00Z");
    agent.sandbox.plugd(&["agent", "--profile", "default", "Something else."]).ok();
    assert_eq!((stored(&agent), fired(&agent)), (overdue, 0));
    agent.daemon = agent.sandbox.run_all();
    wait_until("the schedule to fire", || fired(&agent) == 1);
}

#[test]
fn schedules_are_checked_listed_and_deleted_and_go_with_their_session() {
    let mut agent = scheduling();
    let local = |date, time, zone| json!({"prompt": "P", "at": {"date": date, "time": time, "time_zone": zone}});
    let cases = [
        (json!({"prompt": "P"}), "exactly one"),
        (json!({"prompt": "P", "after_seconds": 9, "every_seconds": 90}), "exactly one"),
        (json!({"prompt": " ", "after_seconds": 9}), "empty"),
        (json!({"prompt": "P", "every_seconds": 59}), "60 or more"),
        (json!({"prompt": "P", "at": "2020-01-01T00:00:00Z"}), "has passed"),
        (json!({"prompt": "P", "at": "2090-01-01T00:00:00"}), "offset"),
        (local("2090-01-01", "09:00", "Mars/Olympus"), "time_zone is not valid"),
        (local("2090-01-01", "09:00+02:00", "UTC"), "no offset"),
        (local("2090-03-12", "02:30", "America/New_York"), "skip"),
        (local("2090-07-01", "09:00", "Europe/Berlin"), "2090-07-01T07:00:00Z"),
        (json!({"prompt": "P", "at": "2090-01-01T09:00:00+08:00"}), "2090-01-01T01:00:00Z"),
        (json!({"prompt": "P", "daily": {"time": "09:00", "time_zone": "Asia/Tokyo"}}), "T00:00:00Z"),
        (json!({"prompt": "P", "every_seconds": 600}), "everySeconds"),
        (json!({"prompt": "P", "after_seconds": 600}), "has 4 schedules"),
    ];
    let (arguments, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    let texts = results(&agent, "schedule_create", &arguments);
    assert_eq!(texts.len(), expected.len());
    texts.iter().zip(expected).for_each(|(text, piece)| assert_in_order(text, &[piece]));
    agent.sandbox.call("schedule_list", json!({})).fails_with("NO_SESSION");

    agent.kill("schedule");
    let listed = result(&agent, "schedule_list", json!({}));
    assert_eq!(listed, json!(texts[9..13].iter().map(|it| it.parse().unwrap()).collect::<Vec<Value>>()));
    let chosen = json!({"id": listed[0]["id"]});
    let other = agent.sandbox.plugd(&["service", "agents", "create", "{}"]).json();
    let own = std::mem::replace(&mut agent.id, other["header"]["id"].as_str().unwrap().into());
    assert_eq!(result(&agent, "schedule_delete", chosen.clone())["deleted"], false);
    agent.id = own;
    assert_eq!(result(&agent, "schedule_delete", chosen)["deleted"], true);
    assert_eq!(stored(&agent)["schedules"].as_array().unwrap().len(), 3);

    fs::remove_file(agent.sandbox.home().join(format!("sessions/{}.jsonl", agent.id))).unwrap();
    agent.sandbox.plugd(&["restart", "schedule"]).ok();
    wait_until("its schedules to go", || !file(&agent).exists());
}

#[test]
fn a_busy_session_gets_its_prompt_afterwards() {
    let (agent, hold) = (scheduling(), Hold::new());
    agent.model.queue(Reply::new().call("schedule_create", json!({"prompt": "Stretch.", "after_seconds": 1})));
    agent.model.queue(says("Busy").hold(&hold).call("schedule_list", json!({})));
    agent.send("followup", "Go.");
    agent.model.request(1);
    backdate(&agent, "2020-01-01T00:00:00Z");
    agent.sandbox.plugd(&["restart", "schedule"]).ok();
    wait_until("it to try", || agent.sandbox.plugd(&["logs", "schedule", "--wire"]).ok().contains(r#""running":true"#));
    assert_eq!(fired(&agent), 0);
    hold.release();
    agent.wait_for_endings(&["completed", "completed"]);
    assert_in_order(&agent.model.request(3).body, &["You are tested.", "overdue", "Done.", "came due", "Stretch."]);
    wait_until("it to be forgotten", || !file(&agent).exists());
    assert_eq!(fired(&agent), 1);
}

#[test]
fn a_missed_repeat_fires_once_whatever_crashes_and_however_many_daemons_run() {
    let mut agent = scheduling();
    result(&agent, "schedule_create", json!({"prompt": "Report.", "every_seconds": 1_000_000_000}));
    let due = "1900-01-01T00:00:00Z";
    let unrecorded = backdate(&agent, due);
    agent.kill("daemon");
    wait_for_next(&agent, due);
    assert_eq!(fired(&agent), 1);

    // As if it had died between sending and recording.
    let recorded = stored(&agent);
    fs::write(file(&agent), unrecorded.to_string()).unwrap();
    agent.kill("schedule");
    wait_for_next(&agent, due);
    assert_eq!((fired(&agent), stored(&agent)), (1, recorded));

    // As if the daemon had died between storing the message and starting its turn.
    agent.sandbox.plugd(&["stop", "schedule"]).ok();
    agent.ask("close", json!({})).ok();
    let log = agent.sandbox.home().join(format!("sessions/{}.jsonl", agent.id));
    let text = fs::read_to_string(&log).unwrap();
    let sent = text.find("came due").unwrap();
    fs::write(&log, &text[..=sent + text[sent..].find('\n').unwrap()]).unwrap();
    fs::write(file(&agent), unrecorded.to_string()).unwrap();
    agent.sandbox.plugd(&["start", "schedule"]).ok();
    wait_for_next(&agent, due);
    agent.wait_for_endings(&["completed"; 2]);
    assert_eq!(fired(&agent), 1);

    agent.sandbox.write("second.yml", rows());
    agent.sandbox.config = "second.yml";
    let _second = agent.sandbox.run_all();
    let due = "1901-01-01T00:00:00Z";
    backdate(&agent, due);
    let restarts = ["plugd.yml", "second.yml"].map(|config| {
        agent.sandbox.config = config;
        agent.sandbox.spawn(&["restart", "schedule"])
    });
    restarts.into_iter().for_each(|mut restart| drop(restart.finish().ok()));
    wait_for_next(&agent, due);
    agent.wait_for_endings(&["completed"; 3]);
    assert_eq!(fired(&agent), 2);
}
