//! Searching many sessions through the command, with a daemon running.

use crate::commands::run;
use crate::{heading, history, millis};
use plugd_tests::Sandbox;
use std::time::Instant;

/// A debug build only shows that this works.
const SESSIONS: usize = if cfg!(debug_assertions) { 100 } else { 1000 };

pub fn search() {
    let sandbox = Sandbox::bare().with_profile("headless");
    let _daemon = sandbox.run();
    let bytes: u64 = (0..SESSIONS).map(|number| history::write_varied(&sandbox, number as u64).bytes).sum();
    heading(&format!("Searching {SESSIONS} sessions, of {} MB", bytes / 1_000_000), &["Search", "Matches", "ms"]);
    let started = Instant::now();
    run(&sandbox, &["sessions", "search", "absent"]);
    println!("| The first, which builds the index | 0 | {:.0} |", started.elapsed().as_secs_f64() * 1e3);
    for (name, words) in [
        ("No match: what catching up costs", "absent".into()),
        ("A rare word", history::word(5001)),
        ("Two usual words", format!("{} {}", history::word(301), history::word(701))),
        ("A Chinese word", history::word(500)),
        ("The commonest word", history::word(1)),
    ] {
        let matches = sandbox.plugd(&["sessions", "search", "--json", &words]).json()["total"].take();
        assert_eq!(matches == 0, words == "absent");
        println!("| {name} | {matches} | {:.1} |", millis(|| run(&sandbox, &["sessions", "search", &words])));
    }
}
