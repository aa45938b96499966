use crate::sandbox;
use plugd_tests::{Model, Reply, repository};

/// A block whose info string has `file=NAME` is written there. In a `console` block, each `$ ` line is run, and must
/// print the lines under it; `…` stands for anything.
#[test]
fn the_tutorial_does_what_it_says() {
    let model = Model::replying([
        Reply::new().call("top_words", r#"{"text": "to be or not to be", "count": 2}"#),
        Reply::new().text(r#"The top two words are "to" and "be"."#),
    ]);
    let page = std::fs::read_to_string(repository("docs/tutorial.md")).unwrap();
    let sandbox = sandbox("").with_model(&model);
    let mut commands = 0;
    for block in page.split("```").skip(1).step_by(2) {
        let (info, body) = block.split_once('\n').unwrap();
        if let Some((_, file)) = info.split_once("file=") {
            sandbox.write(file, body);
        }
        for step in format!("\n{body}").split("\n$ ").skip(1).filter(|_| info == "console") {
            let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
            let output = sandbox.program("sh").args(["-c", &format!("exec 2>&1; {command}")]).output().unwrap();
            let printed = String::from_utf8(output.stdout).unwrap();
            let pieces = expected.lines().flat_map(|line| line.split('…'));
            let found = pieces.into_iter().try_fold(&*printed, |rest, piece| Some(rest.split_once(piece.trim())?.1));
            assert!(found.is_some(), "`{command}` should print\n{expected}\nbut printed\n{printed}");
            commands += 1;
        }
    }
    assert!(commands >= 5);
    assert!(model.request(1).last_message()["content"].as_str().unwrap().contains(r#""be""#));
}
