use crate::{says, session_ids};
use plugd_tests::{Model, Sandbox};

#[test]
fn resume_takes_the_latest_or_a_prefix_and_fork_leaves_the_original() {
    let model = Model::answering(|request| {
        // The first is the loop's own, about the folder and the date.
        let asked = request.messages().into_iter().filter(|message| message["role"] == "user").skip(1);
        says(&asked.map(|message| message["content"].as_str().unwrap().to_owned()).collect::<Vec<_>>().join(", "))
    });
    let sandbox = Sandbox::new("").with_model(&model);
    let asked_so_far = |args: &[&str]| sandbox.plugd(&[&["agent"], args].concat()).ok();
    asked_so_far(&["one"]);
    let first = session_ids(&sandbox).remove(0);
    asked_so_far(&["two"]);
    assert_eq!(asked_so_far(&["--resume", "a task"]), "two, a task");
    assert_eq!(asked_so_far(&["--resume", "continue"]), "two, a task, continue");
    assert_eq!(asked_so_far(&["--resume", &first[..6], "--fork", "aside"]), "one, aside");
    assert_eq!(asked_so_far(&["--resume", &first, "again"]), "one, again");

    sandbox.write("other/file", "");
    let elsewhere = sandbox.plugd(&["agent", "--workspace", "other", "--resume", &first, "hello"]);
    assert!(elsewhere.is_refused().contains("another workspace"));
}
