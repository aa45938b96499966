//! The search box in the list of chats.

use crate::{Console, MARKUP};
use plugd_tests::{Model, Reply, Sandbox};

const BOX: &str = "role=searchbox[name='Search chats']";
const MATCHES: &str = "role=list[name='Matching chats']";

#[test]
fn a_chat_is_found_by_what_was_said_in_it() {
    let model = Model::replying([Reply::new().text(&format!("数据库 {MARKUP}")), Reply::new().text("Paid.")]);
    let sandbox = Sandbox::new("[]").with_profile("web").with_model(&model);
    for task in ["What broke?", "Pay the rent."] {
        sandbox.plugd(&["agent", task]).ok();
    }
    let mut console = Console::open(sandbox, "chat");
    let browser = &mut console.browser;
    browser.fill(BOX, "数据");
    assert!(browser.read(MATCHES, MARKUP).contains("What broke?"));
    browser.lose("role=link[name=/Pay the rent/]");
    browser.click(&format!("{MATCHES} >> role=link"));
    browser.read("role=region[name='Conversation']", "数据库");
    browser.fill(BOX, "absent");
    browser.see("text=No chat matches");
    browser.fill(BOX, "");
    browser.see("role=link[name=/Pay the rent/]");
}
