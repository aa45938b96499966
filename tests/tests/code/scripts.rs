//! The language, what a script can reach, and what it is told of its mistakes.

use crate::{CODE, assert_has, call, run, workshop};

#[test]
fn typescript_calls_tools_and_gives_what_it_logs_and_returns() {
    let code = "interface Sum { total: number }
        const twice = async <T extends number>(n: T): Promise<Sum> => ({ total: await tools.add({ a: n, b: n }) });
        console.log('é', [1], new Map([['k', 2n]]), undefined);
        return (await twice(21)) satisfies Sum; // the answer";
    assert_eq!(call(&workshop(""), code, &[]).ok(), "é [1] [[\"k\",2]] undefined\n{\"total\":42}");
}

#[test]
fn a_script_reaches_nothing_else_and_keeps_nothing() {
    let sandbox = workshop("");
    let mut client = sandbox.mcp(&CODE);
    let code = "globalThis.kept = 1; return ['require', 'process', 'fetch', 'setTimeout', 'std', 'os'].filter(it => it in globalThis)";
    assert_eq!(run(&mut client, code), "[]");
    assert_eq!(run(&mut client, "return typeof kept"), "undefined");
    sandbox.write("module.js", "export const a = 1");
    assert_has(&run(&mut client, "return await import('./module.js')"), "SCRIPT_ERROR: ReferenceError");
    assert_has(&run(&mut client, "await tools.run_code({code: '', description: ''})"), "cannot call run_code");
    assert_eq!(run(&mut client, ""), "(the script logged and returned nothing)");
}

#[test]
fn errors_quote_the_lines_as_they_were_written() {
    let sandbox = workshop("");
    let mut client = sandbox.mcp(&CODE);
    let code =
        "type A = {\r\n  b?: { c: 1 }\r\n};\r\nconst get = (a: A) => a.b!.c;\r\nconsole.log('before');\r\nget({});";
    let expected = "SCRIPT_ERROR: TypeError: cannot read property 'c' of undefined
  at line 4: const get = (a: A) => a.b!.c;
  at line 6: get({});\n\nOutput:\nbefore";
    assert_eq!(run(&mut client, code), expected);
    for (code, start, end) in [
        ("1;\nconst a: = 2;", "SCRIPT_SYNTAX: ", "at line 2: const a: = 2;"),
        ("1;\n\nenum A { B }", "SCRIPT_SYNTAX: ", "at line 3: enum A { B }"),
        (
            "1;\nawait tools.refuse()",
            "SCRIPT_ERROR: tools.refuse failed: NOT_TODAY: come",
            "line 2: await tools.refuse()",
        ),
        ("throw {a: 1}", "SCRIPT_ERROR: ", "{\"a\":1}"),
        ("const a = {}; a.a = a; return a", "SCRIPT_ERROR: TypeError", "circular reference"),
        ("await new Promise(() => {})", "SCRIPT_ERROR: ", "nothing is left to settle"),
    ] {
        let said = run(&mut client, code);
        assert!(said.starts_with(start) && said.ends_with(end), "{said}");
    }
}

#[test]
fn big_integers_stay_exact_or_are_refused() {
    let sandbox = workshop("");
    let mut client = sandbox.mcp(&CODE);
    let code = "const a = await tools.add({a: 9007199254740993n, b: 0}); return [typeof a, await tools.add({a, b: 2})]";
    assert_eq!(run(&mut client, code), "[\"bigint\",9007199254740995]");
    assert_has(&run(&mut client, "await tools.add({a: 9007199254740993, b: 0})"), "use a bigint");
    assert_has(&run(&mut client, "await tools.add({a: 0 / 0, b: 0})"), "\"a\" is NaN");
}
