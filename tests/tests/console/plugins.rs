//! The Plugins view: the table, the graph, and a row's detail.

use crate::{Console, MARKUP};
use plugd_tests::{Browser, Sandbox, wait_until};
use serde_json::{Value, json};

const HISTORY: &str = "role=list[name='Changes of state']";

fn row(id: &str, shape: Value) -> Value {
    json!({"id": id, "command": ["sdk-graph", shape.to_string()]})
}

fn button(name: &str) -> String {
    format!("role=button[name='{name}']")
}

fn node(id: &str, state: &str) -> String {
    format!("role=group[name='Dependency graph'] >> role=link[name='{id}, {state}']")
}

fn line(id: &str) -> String {
    format!("tr:has(th a:text-is('{id}'))")
}

fn history(browser: &mut Browser, id: &str) -> Vec<String> {
    browser.click(&format!("role=table >> role=link[name='{id}']"));
    browser.click(&format!("role=region[name='Row {id}'] >> {}", button("History")));
    serde_json::from_value(
        browser.run(&format!("return page.locator({:?}).allInnerTexts()", format!("{HISTORY} >> .badge"))),
    )
    .unwrap()
}

#[test]
fn a_restart_ripples_through_the_dependents_and_no_other_row() {
    let rows = json!([
        row("store", json!({"provides": ["data"]})),
        row("index", json!({"inject": ["data"], "provides": ["lookup"]})),
        row("search", json!({"inject": ["lookup"]})),
        row("apart", json!({})),
        row("orphan", json!({"inject": ["absent"]})),
        row("hen", json!({"inject": ["eggs"], "provides": ["hens"]})),
        row("egg", json!({"inject": ["hens"], "provides": ["eggs"]})),
    ]);
    let mut console = Console::open(Sandbox::new(&rows.to_string()), "plugins");
    console.sandbox.wait_for_state("search", "active");
    console.sandbox.wait_for_state("apart", "active");
    let Console { browser, sandbox, .. } = &mut console;
    browser.run("await page.reload()");
    assert!(browser.read(&line("store"), "iB").contains(&sandbox.pid("store").to_string()));
    browser.read(&line("orphan"), "Waiting for absent");
    browser.see("svg .missing:has-text('No row provides absent')");
    wait_until("the cycle to be drawn", || browser.count("svg .cycle") == 4);

    browser.click(&node("store", "active"));
    browser.run(
        "await page.evaluate(() => {
            window.drawn = new Set()
            const note = (changes) => changes.forEach(({target}) => drawn.add(target.ariaLabel))
            new MutationObserver(note).observe(document.querySelector('.canvas'), {subtree: true, attributeFilter: ['aria-label']})
        })",
    );
    browser.click(&button("Restart"));
    wait_until("the replay", || browser.run("return page.evaluate(() => drawn.has('search, loading'))") == true);
    let drawn: Vec<String> = serde_json::from_value(browser.run("return page.evaluate(() => [...drawn])")).unwrap();
    browser.read(&line("search"), "active");
    let place = |label: &str| drawn.iter().position(|it| it == label).unwrap_or_else(|| panic!("{label}: {drawn:?}"));
    assert!(
        ["search, pending", "index, pending", "store, loading", "index, loading", "search, loading"]
            .map(place)
            .is_sorted()
    );
    for id in ["index", "search"] {
        assert_eq!(history(browser, id), ["unloading", "pending", "loading", "active"]);
    }
    assert!(history(browser, "apart").is_empty());

    browser.click(&node("store", "active"));
    browser.click(&format!("role=region[name='Row store'] >> {}", button("Stop")));
    browser.read(&line("search"), "pending");
    browser.click(&button("Start"));
    browser.read(&line("search"), "active");

    browser.fill("role=searchbox", "lookup");
    browser.lose(&line("store"));
    browser.see(&line("index"));

    console.restart_daemon();
    console.sandbox.wait_for_state("store", "active");
    let pid = console.sandbox.pid("store");
    console.browser.see(&format!("role=region[name='Row store'] >> text=PID {pid}"));
    console.browser.read("role=log", &format!("active, pid {pid}"));
}

#[test]
fn it_asks_before_it_ends_work_lifts_a_gate_or_applies_a_change() {
    let mut rows = vec![
        row("worker", json!({})),
        json!({"id": "rules", "name": "rules", "config": {"rules": [{"action": "deny", "tool": "other"}]}}),
    ];
    let mut console = Console::open(Sandbox::new(&json!(rows).to_string()), "plugins/worker");
    let Console { browser, sandbox, .. } = &mut console;
    sandbox.call("worker", json!({"steps": ["job"]})).ok();
    let pid = sandbox.pid("worker");
    browser.click(&button("Restart"));
    browser.see("role=alert >> text=the restart was called off");
    assert_eq!(sandbox.pid("worker"), pid);
    browser.click(&button("Force the restart"));
    browser.see("text=1 restart");

    browser.click(&node("rules", "active"));
    browser.click(&format!("role=region[name='Row rules'] >> {}", button("Stop")));
    browser.see("text=Stopping it lifts its policy");
    assert_eq!(sandbox.row("rules")["state"], "active");
    browser.click(&button("Stop and lift the gate"));
    sandbox.wait_for_state("rules", "stopped");

    rows[1] = row("newcomer", json!({}));
    sandbox.write("plugd.yml", json!(rows).to_string());
    browser.click(&button("Apply the change"));
    browser.read(&line("newcomer"), "active");
    browser.see("text=There is no such row");
    sandbox.write("plugd.yml", "[{");
    browser.click(&button("Reload"));
    browser.see("role=alert >> text=the previous configuration is still running");
}

#[test]
fn markup_stays_text_and_the_log_is_bounded_and_holds_still_when_scrolled() {
    let rows = json!([
        {"id": "loud", "command": ["python3", "-S", "${REPOSITORY}/tests/fixtures/misbehaving.py"]},
        {"id": MARKUP, "command": ["python3", "-c", "exit(__import__('sys').argv[1])", MARKUP], "gates": false, "restart": "never"},
        row("waiter", json!({"inject": [MARKUP]})),
    ]);
    let mut console = Console::open(Sandbox::new(&rows.to_string()), "plugins");
    let Console { browser, sandbox, .. } = &mut console;
    browser.read(&line("waiter"), MARKUP);
    browser.click("role=table >> role=link[name=/onerror/]");
    browser.read("role=region >> .notice.bad", MARKUP);
    assert_eq!(browser.count("#injected"), 0);

    browser.click("role=table >> role=link[name='loud']");
    let shout =
        |text: &str, times: u32| sandbox.call("shout", json!({"text": format!("{text}\n"), "times": times})).ok();
    shout("filler", 2000);
    shout(MARKUP, 1);
    assert_eq!(browser.read("role=log", MARKUP).lines().count(), 500);
    browser.run("await page.getByRole('log').evaluate((log) => log.scrollTop = 0)");
    browser.see(&button("Follow"));
    shout("later", 1);
    browser.click(&button("All logs"));
    browser.read("role=log[name='Log of all rows']", "loud later");
    assert!(!browser.read("role=log[name='Log of loud']", MARKUP).contains("later"));
    browser.click(&button("Follow"));
    browser.read("role=log[name='Log of loud']", "later");
    browser.click("role=region >> role=checkbox[name='Wire frames']");
    browser.read("role=log[name='Log of loud']", "shouted");
    assert_eq!(browser.count("#injected"), 0);
}
