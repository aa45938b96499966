//! The forms: one made from any schema, a row's config, and a provider's key.

use crate::saving::{patch, settings, tunable};
use crate::{Console, MARKUP};
use plugd_tests::{Browser, Model, Reply, Sandbox};
use serde_json::json;

const SAVE: &str = "role=button[name='Save']";

fn field(name: &str) -> String {
    format!("role=textbox[name='{name}']")
}

/// Connects anew, and keeps each frame that the page receives.
fn record(browser: &mut Browser) {
    browser.run(
        "page.got = []; page.on('websocket', (it) => it.on('framereceived', (frame) => page.got.push(frame.payload)))",
    );
    browser.run("await page.reload()");
    browser.see("role=navigation[name='Views']");
}

/// Has the page show only the element that `script` gives.
fn show(browser: &mut Browser, script: &str) {
    let script = format!("(async () => document.querySelector('main').replaceChildren({script}))()");
    browser.run(&format!("await page.evaluate({})", json!(script)));
}

fn assert_no_secret_came(browser: &mut Browser) {
    let frames = browser.run("return page.got.join()").to_string();
    assert!(frames.contains("saved") && !frames.contains("hush"), "{frames}");
}

#[test]
fn a_config_is_changed_from_its_form_and_no_secret_reaches_the_page() {
    let mut console = Console::open(tunable(""), "plugins/tunable");
    let Console { browser, sandbox, .. } = &mut console;
    sandbox.wait_for_state("tunable", "active");
    record(browser);
    browser.click("role=button[name='Config']");
    let before = patch(sandbox);
    browser.run("await page.getByRole('combobox', {name: 'mood'}).selectOption('broken')");
    browser.click(SAVE);
    browser.see("text=it will not run");
    browser.run("await page.getByRole('combobox', {name: 'mood'}).selectOption('calm')");
    browser.click("role=button[name='Replace limit']");
    browser.fill(&field("limit"), "0");
    browser.click(SAVE);
    browser.see("text=limit must be at least 1");
    assert_eq!(patch(sandbox), before);

    browser.fill(&field("limit"), "9007199254740993");
    browser.fill(&field("greeting"), MARKUP);
    browser.click("role=button[name='Set retry']");
    browser.fill(&field("times"), "3");
    browser.click("role=button[name='Edit as JSON']");
    browser.click("role=button[name='Edit as a form']");
    browser.click(SAVE);
    browser.see("text='Saved.'");
    let now = settings(sandbox);
    let used = json!([now["limit"], now["greeting"], now["retry"]["times"], now["apiKey"]]);
    assert_eq!(used, json!([9_007_199_254_740_993_u64, MARKUP, 3, "hush-key"]));
    assert_eq!(browser.count("#injected"), 0);
    assert_no_secret_came(browser);

    let schema = json!({"type": "object", "required": ["name"], "properties": {
        "name": {"type": "string"}, "next": {"$ref": "#"}, "loop": {"$ref": "#/properties/loop"}, "on": {"type": "boolean"},
        "tags": {"type": "array", "items": {"type": "string"}}, "note": {"type": ["string", "null"]},
    }});
    let given = json!({"extra": [1], "name": "a\r\nb", "note": null, "on": "maybe"});
    show(
        browser,
        &format!("(window.form = (await import('./ui/form/form.js')).schemaForm({schema}, {given})).element"),
    );
    browser.click("role=button[name='Edit as JSON']");
    browser.click("role=button[name='Edit as a form']");
    assert_eq!(browser.run("return page.evaluate('form.read()')"), given);
    browser.click("role=button[name='Add to tags']");
    browser.fill(&field("tags 1"), "red");
    assert_eq!(browser.run("return page.evaluate('form.read().tags')"), json!(["red"]));
    browser.click("role=button[name='Set next']");
    let refusal = browser.run("return page.evaluate('form.read()').catch(String)").to_string();
    assert!(refusal.contains("name is required"), "{refusal}");
}

#[test]
fn a_key_that_is_entered_reaches_the_server_and_can_be_removed() {
    let model = Model::replying([Reply::new().text("Done.")]);
    let mut console = Console::open(Sandbox::bare().with_profile("headless"), "plugins");
    let Console { browser, sandbox, .. } = &mut console;
    record(browser);
    show(browser, "(await import('./views/chat/key.js')).keyForm('openai', () => {})");
    browser.fill("[aria-label='API key']", "hush-key");
    browser.fill(&field("Base URL"), &model.url());
    browser.run("await page.keyboard.press('Enter')");
    browser.see("text='Saved.'");
    sandbox.plugd(&["agent", "Hello"]).ok();
    assert_eq!(model.request(0).header("authorization"), Some("Bearer hush-key"));

    browser.click(SAVE);
    browser.see("text=must be typed again");
    browser.click("role=button[name='Remove the key']");
    browser.lose("role=button[name='Remove the key']");
    assert!(!sandbox.home().join("credentials/openai.json").exists());
    assert_no_secret_came(browser);
}
