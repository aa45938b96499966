//! The console: what the `web` profile takes to start, what watching costs a call, and how quick the page is under load.

use crate::load::{BUSY, ECHO_SERVER, Target};
use crate::machine::{Cores, own_memory_kib, pin};
use crate::targets::{Goal::AtMost, line};
use crate::{calls, commands, heading, median, peers};
use plugd_tests::{Browser, Running, Sandbox, Signal, newer_node, repository, wait_for, wait_until};
use std::fs::File;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Stdio;
use std::time::{Duration, Instant};

/// Each view, and what shows that it has its data.
const VIEWS: [(&str, &str); 5] = [
    ("calls", "[aria-label=\"Recent calls\"] a"),
    ("plugins", "[aria-label=\"Rows\"] tbody tr"),
    ("approvals", ".empty"),
    ("jobs", ".empty"),
    ("tools", "[role=listitem]"),
];

pub fn console() {
    launch();
    watching();
    page();
}

fn launch() {
    heading("The `web` profile", &["Work", "Against", "plugd", "Peer", "Ratio", "Target"]);
    let (own, other) = (Sandbox::bare(), Sandbox::bare());
    // The first round creates the profiles and fills the caches.
    let rounds: Vec<_> = (0..6).map(|_| [launch_plugd(&own), launch_dsh(&other)]).collect();
    for (figure, work, bound) in [(0, "Launch to ready, ms", 0.2), (1, "Memory of all processes, MiB", 0.5)] {
        let pairs = || rounds[1..].iter().map(|round| round.map(|figures| figures[figure]));
        let ratio = median(pairs().map(|[own, other]| own / other));
        line(work, "dsh", [0, 1].map(|side| median(pairs().map(|pair| pair[side]))), ratio, AtMost(bound));
    }
}

fn launch_plugd(sandbox: &Sandbox) -> [f64; 2] {
    let started = Instant::now();
    let link = File::create(sandbox.path("link")).unwrap();
    let daemon = Running::new(sandbox.command(&["web"]).stdout(link).stderr(Stdio::null()));
    let address = wait_for("the link", || Some(sandbox.lines("link").first()?.split('/').nth(2)?.to_owned()));
    // This returns when no row is on its first start.
    commands::run(sandbox, &["--profile", "web", "tools"]);
    wait_until("the page", || serves_page(&address));
    let ready = started.elapsed();
    let rows = sandbox.rows();
    assert!(
        rows.iter().all(|row| row["state"] == "active" || row["state"] == "idle" || row["disabled"] == true),
        "{rows:?}"
    );
    figures(ready, daemon)
}

fn launch_dsh(sandbox: &Sandbox) -> [f64; 2] {
    let (mut command, address) = peers::dsh_web(sandbox);
    let started = Instant::now();
    let daemon = Running::new(command.stdout(Stdio::null()));
    while !serves_page(&address) {
        assert!(started.elapsed() < plugd_tests::PATIENCE, "dsh did not serve its page");
        std::thread::sleep(Duration::from_millis(5));
    }
    figures(started.elapsed(), daemon)
}

/// Milliseconds, and the MiB that it holds a second later.
fn figures(ready: Duration, mut daemon: Running) -> [f64; 2] {
    std::thread::sleep(Duration::from_secs(1));
    let memory = own_memory_kib(daemon.pid()) / 1024.0;
    daemon.signal(Signal::TERM);
    daemon.finish();
    [ready.as_secs_f64() * 1e3, memory]
}

/// plugd's is the page for signing in, which has the status 401.
fn serves_page(address: &str) -> bool {
    let mut answer = String::new();
    let asked = TcpStream::connect(address).and_then(|mut stream| {
        stream.write_all(format!("GET / HTTP/1.1\r\nhost: {address}\r\nconnection: close\r\n\r\n").as_bytes())?;
        stream.read_to_string(&mut answer)
    });
    asked.is_ok() && answer.to_lowercase().contains("<!doctype html")
}

fn watching() {
    let targets = [("Nobody watches", Target::plugd(ECHO_SERVER)), ("One watcher", Target::plugd(ECHO_SERVER))];
    let sandbox = &targets[1].1.sandbox;
    let api = sandbox.url().replace("http", "ws").replace("/mcp", "/api");
    let mut watcher = sandbox.program(newer_node());
    watcher.arg(repository("tests/bench/console/watcher.mjs")).args([api, sandbox.token()]);
    let _watcher = Running::new(watcher.stdout(File::create(sandbox.path("counts")).unwrap()));
    wait_until("the first batch", || !sandbox.lines("counts").is_empty());
    calls::table("Watching the calls", &targets, BUSY);
    assert!(sandbox.lines("counts").iter().any(|count| count != "0"), "the watcher saw no call");
}

fn page() {
    // The browser and the load each need a core.
    pin(Cores::Two);
    heading("The page, with 200 plugins, 10,000 tools and full load", &["Action", "Median ms", "Slowest ms"]);
    let row = |index| format!("- {{id: p{index}, mcp: {{command: echo-server, args: [--tools, 47]}}}}\n");
    let target = Target::plugd(&(0..200).map(row).collect::<String>());
    let sandbox = &target.sandbox;
    assert_eq!(sandbox.tool_names().len(), 10_000);
    let mut browser = Browser::open(&format!("{}#token={}", sandbox.url().trim_end_matches("mcp"), sandbox.token()));
    browser.see("role=navigation[name='Views']");
    let mut load = target.start(BUSY, 120.0);
    let script = std::fs::read_to_string(repository("tests/bench/console/page.js")).unwrap();
    let times = browser.run(&format!("return page.evaluate({script}, {})", serde_json::json!(VIEWS)));
    assert!(!load.has_ended(), "the load ended early: {:?}", load.finish());
    for (action, times) in serde_json::from_value::<Vec<(String, Vec<f64>)>>(times).unwrap() {
        println!("| {action} | {:.0} | {:.0} |", median(times.clone()), times.into_iter().fold(0.0, f64::max));
    }
    pin(Cores::One);
}
