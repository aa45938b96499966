//! The preset `code` of the bundle `agent`, with a scripted model.

use crate::{assert_has, script};
use plugd_tests::{Model, Reply, Sandbox};

#[test]
fn a_model_sees_one_tool_and_reaches_the_others_through_it() {
    let code = "const { items } = await tools.glob({ pattern: '*.txt' });
        const files = await Promise.all(items.sort().map((file_path: string) => tools.read({ file_path })));
        return files.map(file => file.text.trim()).join('+')";
    let model = Model::replying([
        Reply::new().call("read", r#"{"file_path":"a.txt"}"#),
        Reply::new().call("run_code", script(code)),
        Reply::new().text("Done."),
    ]);
    let sandbox = Sandbox::new("").with_model(&model);
    sandbox.write("a.txt", "one\n");
    sandbox.write("b.txt", "two\n");
    let output = sandbox.plugd(&["agent", "--preset", "code", "Join them."]);
    assert_has(&output.stderr, "await tools.glob(");
    assert_eq!(output.ok(), "Done.");

    let (first, last) = (model.request(0).json(), model.request(2).json());
    let names: Vec<_> = first["tools"].as_array().unwrap().iter().map(|tool| &tool["function"]["name"]).collect();
    assert_eq!(names, ["run_code"]);
    assert_has(first["messages"][0]["content"].as_str().unwrap(), "  glob(args: {");
    assert_eq!((&first["messages"][0], &first["tools"]), (&last["messages"][0], &last["tools"]));
    assert_has(model.request(1).last_message()["content"].as_str().unwrap(), "called from inside run_code");
    assert_eq!(model.request(2).last_message()["content"], "one+two");
}
