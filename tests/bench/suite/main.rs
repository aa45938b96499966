//! The benchmark. It prints Markdown tables; `docs/performance.md` has the method and the latest figures.

mod agent;
mod calls;
mod chart;
mod commands;
mod console;
mod files;
mod history;
mod load;
mod machine;
mod peers;
mod search;
mod supervision;
mod targets;

use std::process::ExitCode;
use std::time::Instant;

const PARTS: &[(&str, fn())] = &[
    ("targets", targets::targets),
    ("gateways", calls::gateways),
    ("routes", calls::routes),
    ("shapes", calls::shapes),
    ("gates", calls::gates),
    ("crowds", calls::crowds),
    ("neighbours", calls::neighbours),
    ("commands", commands::commands),
    ("files", files::files),
    ("agent", agent::agent),
    ("console", console::console),
    ("outages", supervision::outages),
    ("scale", supervision::scale),
];

fn main() -> ExitCode {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    if let Some(unknown) = wanted.iter().find(|name| PARTS.iter().all(|(known, _)| known != name)) {
        eprintln!(
            "there is no part {unknown:?}; the parts are {:?}",
            PARTS.iter().map(|part| part.0).collect::<Vec<_>>()
        );
        return ExitCode::from(2);
    }
    // Across cores, placement would matter more than code.
    machine::pin(machine::Cores::One);
    PARTS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|it| it == name)).for_each(|(_, run)| run());
    ExitCode::SUCCESS
}

fn heading(title: &str, columns: &[&str]) {
    println!("\n### {title}\n\n| {} |\n|---|{}", columns.join(" | "), "--:|".repeat(columns.len() - 1));
}

fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The median of five runs.
fn millis(mut work: impl FnMut()) -> f64 {
    median((0..5).map(|_| {
        let started = Instant::now();
        work();
        started.elapsed().as_secs_f64() * 1e3
    }))
}
