//! What the agent's own machinery costs as a session grows, against a model that answers at once.

use crate::commands::run;
use crate::{heading, history, median, millis};
use plugd_tests::{Model, ModelRequest, Reply, Sandbox};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

const STEPS: usize = 21;
/// A debug build only shows that this works.
const LONG: usize = if cfg!(debug_assertions) { 10_000 } else { 100_000 };

pub fn agent() {
    crate::search::search();
    steps();
    resumes();
}

fn setup() -> (Model, Sandbox) {
    // The window is so wide that the loop never compacts of its own accord.
    let model = Model::answering(|_| Reply::new().text("Done.")).with_context_window(1 << 30);
    let sandbox = Sandbox::new("- example-greet").with_profile("headless").with_model(&model);
    (model, sandbox)
}

fn steps() {
    heading("A step of the agent", &["Log", "Request, KB", "Step, ms", "Bare request, ms", "Ratio"]);
    for (events, compacts) in [(0, false), (LONG / 100, false), (LONG / 10, false), (LONG, false), (LONG, true)] {
        let (model, sandbox) = setup();
        let session = history::write(&sandbox, events, compacts);
        (0..STEPS).for_each(|_| model.queue(Reply::new().call("greet", r#"{"name":"Ada"}"#)));
        run(&sandbox, &["agent", "--resume", &session.id, "Go on."]);
        let requests = model.requests();
        assert!(requests.len() == STEPS + 1 && requests[STEPS].last_message().to_string().contains("Ada!"));
        let step = median(requests.windows(2).map(|pair| (pair[1].arrived - pair[0].arrived).as_secs_f64() * 1e3));
        let middle = &requests[STEPS / 2];
        let (size, bare) = (middle.body.len() / 1000, send_again(&model, middle));
        let log = format!("{events} events{}", if compacts { ", compacted" } else { "" });
        println!("| {log} | {size} | {step:.2} | {bare:.2} | {:.1} |", step / bare);
    }
}

/// Over a connection that stays open, as the adapter's does.
fn send_again(model: &Model, ModelRequest { path, body, .. }: &ModelRequest) -> f64 {
    let request = format!("POST {path} HTTP/1.1\r\ncontent-length: {}\r\n\r\n{body}", body.len());
    let stream = TcpStream::connect(model.url().trim_start_matches("http://")).unwrap();
    stream.set_nodelay(true).unwrap();
    let mut lines = BufReader::new(&stream).lines().map(Result::unwrap);
    millis(|| {
        (&stream).write_all(request.as_bytes()).unwrap();
        assert!(lines.any(|line| line == "0") && lines.next().is_some());
    })
}

fn resumes() {
    heading("Resuming", &["Log", "MB", "`plugd agent --resume`, ms"]);
    for (events, compacts) in [(0, true), (LONG, true), (LONG, false), (LONG * 10, true)] {
        let (model, sandbox) = setup();
        let session = history::write(&sandbox, events, compacts);
        let time = millis(|| run(&sandbox, &["agent", "--resume", &session.id, "Go on."]));
        assert!(events == 0 || model.request(0).body.contains("why the parser drops"));
        let log = format!("{events} events{}", if compacts { "" } else { ", never compacted" });
        println!("| {log} | {:.0} | {time:.0} |", session.bytes as f64 / 1e6);
    }
}
