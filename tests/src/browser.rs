//! Real Chromium, driven through Playwright. A selector is one of Playwright's, such as `role=button[name="Stop"]`.

use crate::{PATIENCE, node_peers, repository, wait_for};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

pub struct Browser {
    driver: Child,
    outcomes: BufReader<ChildStdout>,
    /// Script errors, dialogs and breaches of the content security policy fail a test, unless it collects them here.
    pub mishaps: Option<Vec<String>>,
}

impl Browser {
    #[track_caller]
    pub fn open(url: &str) -> Self {
        let path = std::env::var_os("PATH").unwrap();
        let chromium = std::env::split_paths(&path).map(|folder| folder.join("chromium")).find(|it| it.exists());
        let mut driver = Command::new("node")
            .args([repository("tests/peers/browser.mjs"), node_peers(), chromium.expect("the tests need chromium")])
            .arg((PATIENCE / 2).as_millis().to_string())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut browser = Self { outcomes: BufReader::new(driver.stdout.take().unwrap()), driver, mishaps: None };
        browser.run(&format!("await page.goto({}, {{waitUntil: 'commit'}})", json!(url)));
        browser
    }

    /// Runs the body of an async function of Playwright's `page`, and gives what it returns.
    #[track_caller]
    pub fn run(&mut self, script: &str) -> Value {
        writeln!(self.driver.stdin.as_ref().unwrap(), "{}", json!(script)).unwrap();
        let mut line = String::new();
        self.outcomes.read_line(&mut line).unwrap();
        let mut outcome: Value = serde_json::from_str(&line).expect("the browser ended");
        let mishaps: Vec<String> = serde_json::from_value(outcome["mishaps"].take()).unwrap();
        match &mut self.mishaps {
            Some(collected) => collected.extend(mishaps),
            None => assert!(mishaps.is_empty(), "the page went wrong: {mishaps:#?}"),
        }
        assert!(outcome["error"].is_null(), "{script}\n{}", outcome["error"].as_str().unwrap());
        outcome["value"].take()
    }

    #[track_caller]
    fn on(&mut self, selector: &str, action: &str) -> Value {
        self.run(&format!("return page.locator({}).{action}", json!(selector)))
    }

    #[track_caller]
    pub fn click(&mut self, selector: &str) {
        self.on(selector, "click()");
    }

    #[track_caller]
    pub fn fill(&mut self, selector: &str, text: &str) {
        self.on(selector, &format!("fill({})", json!(text)));
    }

    /// Waits until something that matches is visible.
    #[track_caller]
    pub fn see(&mut self, selector: &str) {
        self.on(selector, "filter({visible: true}).first().waitFor()");
    }

    /// Waits until nothing that matches is visible.
    #[track_caller]
    pub fn lose(&mut self, selector: &str) {
        self.on(selector, "filter({visible: true}).first().waitFor({state: 'detached'})");
    }

    /// Waits until the one match shows `wanted`, and gives all of its text.
    #[track_caller]
    pub fn read(&mut self, selector: &str, wanted: &str) -> String {
        wait_for(&format!("{selector} to show {wanted:?}"), || {
            self.on(selector, "innerText()").as_str().filter(|text| text.contains(wanted)).map(Into::into)
        })
    }

    #[track_caller]
    pub fn count(&mut self, selector: &str) -> u64 {
        self.on(selector, "count()").as_u64().unwrap()
    }
}

impl Drop for Browser {
    /// Waiting closes the driver's input, and at that it closes the browser.
    fn drop(&mut self) {
        let _ = self.driver.wait();
    }
}
