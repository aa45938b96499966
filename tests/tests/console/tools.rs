//! The Tools view: finding a tool, and calling it from its form.

use crate::{Console, MARKUP};
use plugd_tests::{Sandbox, repository, wait_until};
use serde_json::json;

const CALL: &str = "role=button[name='Call']";
const RESULT: &str = "role=region[name='Result']";
const SEARCH: &str = "role=searchbox[name='Search tools']";
const TEXT: &str = "role=textbox[name=/text/i]";

pub fn showcase() -> Sandbox {
    let (fixture, example) = (repository("tests/fixtures/showcase.py"), repository("plugins/examples/card/dice.py"));
    Sandbox::new(&json!([{"name": fixture, "env": {"MARKUP": MARKUP}}, {"name": example}]).to_string())
}

#[test]
fn a_tool_is_called_from_its_form_and_what_it_says_stays_text() {
    let mut console = Console::open(showcase(), "tools");
    let Console { browser, sandbox, .. } = &mut console;
    browser.click("role=link[name=/^say/]");
    browser.read("role=list[name='Tools']", MARKUP);
    browser.read(".tool-detail .markdown", &format!("Gives its text back. {MARKUP}"));
    browser.fill(TEXT, MARKUP);
    browser.click(CALL);
    browser.read("role=region[name='Value']", &format!(r#""text": "{MARKUP}""#));
    browser.read("role=region[name='Content']", &format!("It says: {MARKUP}"));
    browser.read(".tool-card .long-text >> nth=0", MARKUP);
    assert_eq!(browser.count("#injected, main img"), 0);

    // The tool makes "secret" of this, and policy replaces the content.
    browser.fill(TEXT, "terces");
    browser.click(CALL);
    browser.read("role=region[name='Card']", "[redacted]");
    assert!(!browser.read(RESULT, "Withheld").contains("secret"));

    browser.fill(TEXT, "please");
    browser.click(CALL);
    browser.click(&format!("{RESULT} >> role=button[name='Approve']"));
    browser.read("role=region[name='Content']", "It says: please");

    browser.click("role=link[name=/^dawdle/]");
    browser.click("role=form[name='Call dawdle'] >> role=button[name='Call']");
    browser.read(RESULT, "one of four");
    browser.click("role=button[name='Cancel']");
    browser.read(RESULT, "The call was cancelled");
    wait_until("the tool to be cancelled", || sandbox.path("cancelled").exists());

    browser.click("role=link[name=/^roll/]");
    browser.click("role=form[name='Call roll'] >> role=button[name='Call']");
    browser.run("await page.frameLocator('iframe').getByText(/Total: [1-9]/).waitFor()");

    sandbox.call("grow", json!({})).ok();
    browser.see("text=10,004 tools");
    assert!(browser.count("role=listitem") < 60);
    browser.run("await page.getByRole('link', {name: /^say/}).press('End'); await page.keyboard.press('Enter')");
    browser.see("role=heading[name='t9999']");
    browser.fill(SEARCH, "SHOWCASE number 4321.");
    browser.see("text=1 of 10,004 tools");
    browser.see("role=link[name=/^t4321/]");

    console.go(&format!("tools/{}", MARKUP.replace('/', "%2F")));
    console.browser.read(".tool-detail", &format!("There is no tool {MARKUP}"));
    console.restart_daemon();
    console.browser.see("text=/ of 4 tools/");
}
