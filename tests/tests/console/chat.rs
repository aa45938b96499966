//! Chat, with the scripted model.

use crate::{Console, MARKUP};

use plugd_tests::{Browser, Hold, Model, Reply, Running, Sandbox, Signal, program, signal, wait_until};
use serde_json::{Value, json};

const MESSAGE: &str = "role=textbox[name='Message']";
const CONVERSATION: &str = "role=region[name='Conversation']";
const CHAT_LINK: &str = "role=link[name='Chat']";
const ROWS: &str = "
- { id: greet, name: example-greet }
- { id: rules, name: rules, config: { rules: [{ action: ask, tool: greet }] } }
";
/// Reloads the page, and keeps from it the event that has the word `lost`.
const LOSING_AN_EVENT: &str = "
await page.routeWebSocket(/api/, (socket) => socket.connectToServer().onMessage((message) => {
  if (/watch_events.*lost,/.test(message) && !page.hasLost) page.hasLost = true
  else socket.send(message)
}))
await page.reload()";

fn web(model: &Model) -> Sandbox {
    Sandbox::new(ROWS).with_profile("web").with_model(model)
}

#[track_caller]
fn say(browser: &mut Browser, text: &str) {
    browser.fill(MESSAGE, text);
    browser.run("await page.keyboard.press('Enter')");
    browser.run("await page.waitForFunction(() => document.querySelector('textarea')?.value === '')");
}

fn session(browser: &mut Browser) -> String {
    browser.see(CONVERSATION);
    browser.run("return page.url().split('/').at(-1)").as_str().unwrap().into()
}

#[test]
fn a_conversation_streams_asks_plans_and_stops() {
    let (streaming, never) = (Hold::new(), Hold::new());
    let todos =
        json!({"todos": [{"content": "Greet", "status": "completed"}, {"content": MARKUP, "status": "pending"}]});
    let model = Model::replying([
        Reply::new().reasoning("Hm.").text("I will **greet** ").hold(&streaming).call("greet", json!({"name": MARKUP})),
        Reply::new().call("todo_write", todos),
        Reply::new().text(&format!("Said {MARKUP}")).usage(1200, 34),
        Reply::new()
            .call("exit_plan_mode", json!({"plan": "## Two steps\n\nFirst this.\n\n[unseen]: <> (Then that.)"})),
        Reply::new().text("Starting").hold(&never),
    ]);
    let sandbox = web(&model);
    sandbox.write("app/src/main.rs", "");
    let mut console = Console::open(sandbox, "chat");
    let browser = &mut console.browser;
    browser.fill("role=combobox[name='Working folder']", "..");
    browser.fill(MESSAGE, "Lost?");
    browser.click("role=button[name='Send']");
    browser.see("text=it is not inside");
    console.go("chat/new");
    let browser = &mut console.browser;
    assert_eq!(browser.run("return page.locator('textarea').inputValue()"), "Lost?");
    browser.fill("role=combobox[name='Working folder']", "app/");
    browser.run("await page.locator('option[value=\"app/src/\"]').waitFor({state: 'attached'})");
    say(browser, MARKUP);

    browser.see("strong:text-is('greet')");
    browser.see("role=navigation[name='Chats'] >> text=running");
    say(browser, "And be kind.");
    browser.read("role=list[name='Waiting messages']", "And be kind.");
    streaming.release();
    browser.click("role=button[name='Approve']");
    browser.read(CONVERSATION, &format!("Said {MARKUP}"));
    browser.click(".tool-card[data-state=done] > summary >> nth=0");
    browser.read(CONVERSATION, &format!("Hello, {MARKUP}"));
    browser.read("role=list[name='Todo list']", MARKUP);
    browser.read("role=navigation[name='Chats']", MARKUP);
    browser.see("text=/app · standard · 1,200 tokens in, 34 out/");
    assert_eq!(model.request(1).last_message()["content"], "And be kind.");
    assert_eq!(browser.count("#injected, img[src=x]"), 0);

    browser.fill(MESSAGE, "/pl");
    browser.see("role=option[name=/plan/]");
    browser.run("await page.keyboard.press('Tab'); await page.keyboard.type('tidy up\\n')");
    browser.see("text='Plan mode'");
    browser.see("role=group[name=/Approval/] >> role=heading[name='Two steps']");
    browser.click("text='As written'");
    browser.read("role=group[name=/Approval/]", "Then that.");
    browser.click("role=button[name='Approve']");
    browser.lose("text='Plan mode'");
    browser.read(CONVERSATION, "Starting");
    browser.click("role=button[name='Stop']");
    browser.read(CONVERSATION, "Stopped.");
    wait_until("the request to be closed", || model.request(4).hung_up());
}

#[test]
fn a_turn_outlasts_a_reload_and_goes_on_after_a_crash_or_in_another_daemon() {
    let (first, second, never) = (Hold::new(), Hold::new(), Hold::new());
    let model = Model::replying([
        Reply::new().text("One, ").hold(&first).text("lost, ").hold(&second).text("two, ").hold(&never),
        Reply::new().text("three.").hold(&never),
        Reply::new().text("From the terminal").hold(&never),
    ]);
    let mut console = Console::open(web(&model), "chat");
    say(&mut console.browser, "Count.");
    let id = session(&mut console.browser);
    console.browser.read(CONVERSATION, "One,");
    console.browser.run(LOSING_AN_EVENT);
    console.browser.read(CONVERSATION, "One,");
    first.release();
    wait_until("the event to be lost", || console.browser.run("return page.hasLost") == true);
    second.release();
    console.browser.read(CONVERSATION, "One, lost, two,");

    console.restart_daemon();
    let Console { browser, sandbox, .. } = &mut console;
    browser.read(CONVERSATION, "This turn was interrupted");
    browser.click("role=button[name='Go on']");
    browser.read(CONVERSATION, "three.");
    signal(sandbox.pid("agent"), Signal::KILL);
    let live = browser.read(CONVERSATION, "three.\n\nThis turn was interrupted");
    assert_eq!((live.matches("One, lost, two,").count(), live.matches("Count.").count()), (1, 1));
    assert_eq!(browser.count(CHAT_LINK), 1);
    browser.see("role=button[name='Go on']");
    let live = browser.read(CONVERSATION, "Go on");
    browser.run("await page.reload()");
    browser.read(CONVERSATION, &live);

    let mut terminal = sandbox.program(program("plugd"));
    terminal.args(["agent", "--resume", &id, "Go."]);
    let _terminal = Running::captured(terminal);
    model.request(2);
    browser.run("await page.reload()");
    browser.see("text=Another plugd holds this session");
    browser.click("role=button[name='Fork']");
    browser.lose("text=Another plugd holds this session");
    browser.read(CONVERSATION, "One, lost, two,");
    assert_ne!(session(browser), id);
}

#[test]
fn a_long_session_opens_at_its_end_and_there_is_no_chat_without_an_agent() {
    let sandbox = Sandbox::new("[]").with_profile("web");
    let workspace = sandbox.path("").canonicalize().unwrap();
    let header = json!({"version": 1, "id": "0123456789ab", "createdAt": 1, "workspace": workspace, "cwd": workspace});
    let event = |seq: u64| -> (&str, Value) {
        let message =
            |role| json!({"message": {"role": role, "content": [{"type": "text", "text": format!("No. {seq}.")}]}});
        match seq {
            0 => ("todo/write", json!({"todos": [{"content": "Set long ago", "status": "pending"}]})),
            _ if seq % 10 == 1 => ("user/message", message("user")),
            _ if seq % 10 == 9 => ("assistant/message", message("assistant")),
            _ => ("assistant/chunk", json!({"chunks": [{"type": "text-delta", "index": 0, "text": "x"}]})),
        }
    };
    let line = |seq| {
        let (kind, data) = event(seq);
        format!("{{\"type\":\"{kind}\",\"seq\":{seq},\"time\":1,\"data\":{data}}}\n")
    };
    let lines: String = (0..100_000).map(line).collect();
    sandbox.write("../home/sessions/0123456789ab.jsonl", format!("{header}\n{lines}"));
    let mut console = Console::open(sandbox, "chat/0123456789ab");
    let Console { browser, sandbox, .. } = &mut console;
    browser.read(CONVERSATION, "No. 99999.");
    browser.read("role=list[name='Todo list']", "Set long ago");
    let shown = browser.count("role=article");
    assert!(shown <= 200, "{shown}");
    browser.click("role=button[name='Show earlier messages']");
    browser.see(&format!("role=article >> nth={shown}"));
    assert_eq!(browser.count("text='No. 99001.'"), 1);
    browser.run("await page.getByRole('button', {name: 'New chat'}).press('Enter')");
    browser.see("text=No model is ready");

    sandbox.plugd(&["stop", "agent"]).ok();
    browser.lose(CHAT_LINK);
    browser.run("await page.reload(); await page.waitForURL(/#.plugins/)");
    assert_eq!(browser.count(CHAT_LINK), 0);
}
