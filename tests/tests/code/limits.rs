//! A script that runs away is stopped, and hurts no other.

use crate::{CODE, WORKSHOP, assert_has, call, preset, run, script, workshop};
use plugd_tests::{Sandbox, descendants, wait_until};
use serde_json::json;

#[test]
fn each_limit_stops_only_the_script_that_passes_it() {
    let sandbox = Sandbox::new(&format!("{WORKSHOP}{}", preset("{cpuSeconds: 1, memoryMb: 16}")));
    let mut client = sandbox.mcp(&CODE);
    let bystander = client.start_call("run_code", script("await tools.until_held(); return 'unhurt'"));
    for (code, cause) in [
        ("console.log('so far'); for (;;) try { for (;;); } catch {}", "computed for over 1 s\n\nOutput:\nso far"),
        ("/(a+)+$/.test('a'.repeat(60) + 'b')", "computed for over 1 s"),
        ("const all = []; for (;;) all.push('x'.repeat(1e5))", "ran out of its 16 MiB"),
        ("globalThis.all = []; for (;;) all.push(new ArrayBuffer(500))", "ran out of its 16 MiB"),
        ("const text = 'x'.repeat(1e5); for (;;) tools.mark({text})", "ran out of its 16 MiB"),
        ("new ArrayBuffer(1e9)", "ran out of its 16 MiB"),
        ("const f = () => f() + 1;\nf()", "recurses too deeply\n  at line 1"),
        (&"[".repeat(500_000), "nests too deeply"),
        (&" ".repeat((1 << 20) + 1), "over 1 MiB long"),
    ] {
        let said = run(&mut client, code);
        assert!(said.starts_with("SCRIPT_LIMIT: ") && said.contains(cause), "{cause}: {said}");
    }
    // By now it has waited for longer than its own second.
    sandbox.write("events", "");
    assert_eq!(plugd_tests::text(&client.reply(bystander)), "unhurt");
    assert_eq!(sandbox.row("run-code")["restarts"], 0);
}

#[test]
fn output_is_cut_with_a_note() {
    let sandbox = Sandbox::new(&preset("{maxOutputBytes: 9}"));
    let said =
        run(&mut sandbox.mcp(&CODE), "for (let i = 0; i < 1000; i++) console.log('abcde'); return 'é'.repeat(9)");
    assert_eq!(said, "abcde\nabc… [2 more bytes]\n[the log is cut here: only 9 bytes are kept]\néééé… [10 more bytes]");
}

#[test]
fn one_script_too_many_is_refused() {
    let sandbox = Sandbox::new(&format!("{WORKSHOP}{}", preset("{}")));
    let mut client = sandbox.mcp(&CODE);
    let ids: Vec<u64> = (0..32).map(|_| client.start_call("run_code", script("await tools.hold()"))).collect();
    wait_until("all to be running", || sandbox.lines("events").len() == 32);
    assert_has(&run(&mut client, "return 1"), "OVERLOADED: 32 scripts");
    ids.iter().for_each(|id| client.notify("notifications/cancelled", json!({"requestId": id})));
    let plugin = sandbox.pid("run-code");
    wait_until("room for another", || descendants(plugin).is_empty() && run(&mut client, "return 1") == "1");
}

#[test]
fn a_name_longer_than_any_tool_has_stays_in_the_script() {
    let code = "return tools['a'.repeat(70e6)]().catch((error) => error.code)";
    assert_eq!(call(&workshop(""), code, &[]).ok(), "UNKNOWN_TOOL");
}
