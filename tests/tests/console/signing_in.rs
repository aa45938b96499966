//! The link that `plugd web` prints, and what follows when its token is wrong or revoked.

use crate::Console;
use plugd_tests::{Browser, Running, Sandbox, wait_for};
use std::fs::File;

const VIEWS: &str = "role=navigation[name='Views']";

#[test]
fn the_printed_link_signs_in_and_leaves_the_token_out_of_the_address_and_the_cookies() {
    let token = "a+token/with&odd=#characters";
    let sandbox = Sandbox::bare().with("PLUGD_TOKEN", token);
    let mut command = sandbox.command(&["web"]);
    command.stdout(File::create(sandbox.path("link")).unwrap()).stderr(File::create(sandbox.path("log")).unwrap());
    let _daemon = Running::new(&mut command);
    let link = wait_for("the link", || sandbox.lines("link").pop());
    assert_eq!(sandbox.plugd(&["web"]).ok(), link);
    sandbox.wait_for_state("agent", "active");

    let mut browser = Browser::open(&link);
    browser.see(VIEWS);
    let exposed = browser.run("return page.url() + JSON.stringify(await page.context().cookies())").to_string();
    assert!(!(exposed + &sandbox.lines("log").concat()).contains("characters"));
}

#[test]
fn it_outlasts_a_restart_of_the_daemon_but_not_a_revoked_token() {
    let mut console = Console::open(Sandbox::new("[]"), "plugins");
    console.restart_daemon();
    let Console { browser, sandbox, .. } = &mut console;
    browser.run("await page.reload()");
    browser.see(VIEWS);

    sandbox.plugd(&["token", "--revoke"]).ok();
    browser.see("text=the token is wrong or was revoked");
    browser.fill("role=textbox[name='Token']", &sandbox.token());
    browser.click("role=button[name='Sign in']");
    browser.see(VIEWS);
}

#[test]
fn other_commands_find_its_daemon_by_the_same_flags() {
    let sandbox = Sandbox::new("[{id: own, name: todo, disabled: true}]");
    let _daemon = sandbox.spawn(&["web"]);
    wait_for("`ps` to find the daemon", || sandbox.plugd(&["ps"]).status.filter(|status| *status == 0));
    assert_eq!(sandbox.row("own")["state"], "stopped");
    sandbox.plugd(&["restart", "agent"]).ok();
}
