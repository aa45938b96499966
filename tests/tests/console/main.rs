//! The console, in real Chromium. Each test has a daemon of its own, on loopback.

mod activity;
mod cards;
mod chat;
mod forms;
mod plugins;
mod saving;
mod searching;
mod signing_in;
mod store;
mod tools;

use plugd_tests::{Browser, Running, Sandbox};

/// Text that would run a script, load a picture or make an element, if it were taken for markup.
const MARKUP: &str = "<img src=x onerror=alert(1)><b id=injected>bold</b><script>alert(2)</script>";

struct Console {
    browser: Browser,
    daemon: Running,
    sandbox: Sandbox,
}

impl Console {
    /// Runs the daemon, signs in, and goes to `place`, such as `plugins/store`.
    fn open(sandbox: Sandbox, place: &str) -> Self {
        let daemon = sandbox.run();
        let link = format!("{}#token={}", sandbox.url().trim_end_matches("mcp"), sandbox.token());
        let mut console = Self { browser: Browser::open(&link), daemon, sandbox };
        console.browser.see("role=navigation[name='Views']");
        console.go(place);
        console
    }

    fn go(&mut self, place: &str) {
        self.browser.run(&format!("await page.evaluate(() => location.hash = '#/{place}')"));
    }

    /// Kills the daemon, and runs it again on the same port.
    fn restart_daemon(&mut self) {
        let url = self.sandbox.url();
        self.daemon.signal(plugd_tests::Signal::KILL);
        self.browser.see("text=Reconnecting");
        self.daemon = self.sandbox.run_with(&["--listen", url.split('/').nth(2).unwrap()]);
        self.browser.lose("text=Reconnecting");
    }
}
