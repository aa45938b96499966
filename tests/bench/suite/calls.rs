//! What a call costs, by the way that it comes and by what it meets.

use crate::load::{BUSY, ECHO_PLUGIN, ECHO_SERVER, HUGE, LARGE, Load, Rounds, SINGLE, Target, compare};
use crate::{chart, heading, median, peers};

/// Prints a line for each target. The first is the baseline.
pub fn table(title: &str, targets: &[(impl AsRef<str>, Target)], load: Load) -> Vec<Rounds> {
    heading(&format!("{title}: {}", load.name), &["Setup", "Calls/s", "Share of the first", "p50 µs", "CPU µs a call"]);
    let reports = compare(&targets.iter().map(|(_, target)| target).collect::<Vec<_>>(), load, 0.5);
    for ((name, _), rounds) in targets.iter().zip(&reports) {
        let [rate, p50, cpu] = ["calls_per_s", "p50_us", "cpu_us_per_call"].map(|field| rounds.median(field));
        let share = rounds.ratio(&reports[0], "calls_per_s");
        println!("| {} | {rate:.0} | {share:.2} | {p50:.0} | {cpu:.1} |", name.as_ref());
    }
    reports
}

pub fn gateways() {
    let mut targets = vec![("plugd", Target::plugd(ECHO_SERVER).over_http()), (peers::RUST_PROXY, peers::rust_proxy())];
    targets.extend(peers::scripted_gateways());
    let reports = table("Gateways over HTTP", &targets, BUSY);
    let rates: Vec<_> = targets.iter().zip(&reports).map(|((name, _), it)| (*name, it.median("calls_per_s"))).collect();
    let path = plugd_tests::programs().join("gateways.svg");
    std::fs::write(&path, chart::bars(&format!("Calls a second over HTTP: {}, one core", BUSY.name), &rates)).unwrap();
    eprintln!("wrote {}", path.display());
}

pub fn routes() {
    let modern = |target: Target| target.with(&["--era", "modern"]);
    let far = Target::plugd(ECHO_SERVER);
    let (url, token) = (far.sandbox.url(), far.sandbox.token());
    let remote = format!("- {{id: far, mcp: {{url: '{url}', headers: {{Authorization: Bearer {token}}}}}}}");
    let relay = "- {command: [bench-plugin, relay]}\n- {command: [bench-plugin, mirror]}";
    let targets = [
        ("`echo-server` alone", Target::stdio("", &["echo-server"])),
        ("stdio", Target::plugd(ECHO_SERVER)),
        ("stdio, 2026-07-28", modern(Target::plugd(ECHO_SERVER))),
        ("HTTP", Target::plugd(ECHO_SERVER).over_http()),
        ("HTTP, 2026-07-28", modern(Target::plugd(ECHO_SERVER).over_http())),
        ("stdio, to a Rust plugin", Target::plugd(ECHO_PLUGIN)),
        ("stdio, to a Rust plugin that calls a service", Target::plugd(relay)),
        ("stdio, to a second plugd over HTTP", Target::plugd(&remote)),
    ];
    for load in [BUSY, SINGLE, LARGE, HUGE] {
        table("Routes", &targets, load);
    }
}

pub fn shapes() {
    let targets = [
        ("One string", Target::plugd(ECHO_PLUGIN)),
        ("A tree of small objects, checked against its schema", Target::plugd(ECHO_PLUGIN).with(&["--shape", "tree"])),
    ];
    table("Arguments", &targets, Load { name: "1 KiB, 32 in flight", in_flight: 32, bytes: 1 << 10 });
    table("Arguments", &targets, LARGE);
}

pub fn gates() {
    let gated = |count: usize, row: &str| {
        let gates: String = (0..count).map(|index| format!("- {{id: gate{index}, {row}}}\n")).collect();
        Target::plugd(&format!("{ECHO_SERVER}{gates}"))
    };
    let mut targets = vec![
        ("No gate".to_owned(), Target::plugd(ECHO_SERVER)),
        ("1 whose filter does not match".to_owned(), gated(1, "command: [bench-plugin, gate, 'other_*']")),
    ];
    for (language, row) in [
        ("Rust", "command: [bench-plugin, gate, '*']"),
        ("JavaScript", "name: '${REPOSITORY}/tests/bench/plugins/gate.js'"),
        ("Python", "name: '${REPOSITORY}/tests/bench/plugins/gate.py'"),
    ] {
        targets.extend([1, 10].map(|count| (format!("{count} in {language}"), gated(count, row))));
    }
    table("Gates, each in a process of its own", &targets, BUSY);
}

pub fn crowds() {
    let padded = |tools: usize| {
        Target::plugd(&format!("- {{id: e, mcp: {{command: echo-server, args: [--tools, {}]}}}}", tools - 3))
    };
    let idle: String =
        (0..200).map(|index| format!("- {{id: p{index}, command: [bench-plugin, link, s{index}]}}\n")).collect();
    let targets = [
        ("10 tools", padded(10)),
        ("10,000 tools", padded(10_000)),
        ("200 more plugins", Target::plugd(&(idle + ECHO_SERVER))),
    ];
    table("Crowds", &targets, BUSY);
    let listing = |tools| padded(tools).with(&["--tool", "list"]);
    table(
        "`tools/list`",
        &[("10 tools", listing(10)), ("10,000 tools", listing(10_000))],
        Load { name: "1 in flight", ..SINGLE },
    );

    let clients = |count: &str| Target::plugd(ECHO_SERVER).over_http().with(&["--sessions", count]);
    let targets = [("1 client", clients("1")), ("1,000 clients", clients("1000"))];
    table("HTTP clients", &targets, Load { name: "64 B, 1,000 connections", in_flight: 1000, bytes: 64 });
}

pub fn neighbours() {
    heading("Small calls beside 16 MiB calls to another plugin", &["Setup", "Calls/s", "p99 µs", "Slowest, ms"]);
    let small = Target::plugd(&format!("{ECHO_SERVER}- example-greet")).with(&["--tool", "greet"]);
    let mut large = small.sandbox.program("mcpload");
    large.args([
        "--bytes",
        &HUGE.bytes.to_string(),
        "--seconds",
        "60",
        "--stdio",
        "--",
        "plugd",
        "-c",
        "plugd.yml",
        "mcp",
    ]);
    for (name, neighbour) in [("Alone", None), ("Beside them", Some(large))] {
        let _running = neighbour.map(plugd_tests::Running::captured);
        let reports: Vec<_> = (0..5).map(|_| small.start(SINGLE, 1.0).finish().json()).collect();
        let [rate, p99, max] = ["calls_per_s", "p99_us", "max_us"]
            .map(|field| median(reports.iter().map(|it| it[field].as_f64().unwrap())));
        println!("| {name} | {rate:.0} | {p99:.0} | {:.1} |", max / 1e3);
    }
}
