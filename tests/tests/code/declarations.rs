//! The TypeScript that is written from the tools' schemas.

use crate::{CODE, assert_has, description, run, with_server};
use plugd_tests::McpClient;
use serde_json::{Value, json};

/// The declarations, once the script engine has shown that they parse and hold nothing but types.
fn declared(client: &mut McpClient) -> String {
    let whole = description(client);
    let block = whole.split_once("```ts\n").unwrap().1.split_once("\n```").unwrap().0;
    assert_eq!(run(client, &format!("{block}\nreturn 'only types'")), "only types");
    block.into()
}

#[test]
fn schemas_become_types() {
    let node = json!({"type": "object", "properties": {"kids": {"type": "array", "items": {"$ref": "#/$defs/Node"}}}});
    let sandbox = with_server(json!([{
        "name": "walk-tree",
        "description": "Ends */ }; throw 1; /*\n```\nhere.",
        "inputSchema": {
            "type": "object",
            "required": ["root"],
            "$defs": {"Node": node},
            "properties": {
                "root": {"$ref": "#/$defs/Node"},
                "mode": {"enum": ["a\"b", 1, null], "description": "How. **/", "default": 1},
                "odd name": {"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": ["integer", "null"]}}]},
                "pair": {"type": "array", "prefixItems": [{"const": true}, {"$ref": "#"}]},
                "both": {"allOf": [{"$ref": "#/$defs/Node"}, {"type": "object", "additionalProperties": {"type": "number"}}]},
                "lost": {"$ref": "other.json"},
            },
        },
        "outputSchema": {"type": "object", "$defs": {"Node": {"type": "string"}}, "properties": {"last": {"$ref": "#/$defs/Node"}}},
    }]));
    let block = declared(&mut sandbox.mcp(&CODE));
    for part in [
        "  /** Ends *\\/ }; throw 1; /* ``` here. */\n  \"srv__walk-tree\"(args: { root: Node$srv__walk$tree; ",
        r#"/** How. **\/ Default: 1. */ mode?: "a\"b" | 1 | null; "odd name"?: string | Array<number | null>; "#,
        "pair?: [true, Root$srv__walk$tree]; both?: (Node$srv__walk$tree) & ({ [key: string]: number }); lost?: unknown }",
        "Promise<{ last?: _2Node$srv__walk$tree }>;",
        "type Node$srv__walk$tree = { kids?: Node$srv__walk$tree[] };",
        "type _2Node$srv__walk$tree = string;",
    ] {
        assert_has(&block, part);
    }
}

#[test]
fn thousands_of_tools_take_a_bounded_text_and_can_be_looked_up() {
    let schema = json!({"type": "object", "properties": {"path": {"type": "string"}}});
    let tool = |n| json!({"name": format!("t{n}"), "description": format!("Does job{n}."), "inputSchema": schema});
    let mut tools: Vec<Value> = (1000..4000).map(tool).collect();
    let many: Vec<usize> = (0..10_000).collect();
    tools.push(json!({"name": "huge", "inputSchema": {"type": "object", "properties": {"pick": {"enum": many}}}}));
    let sandbox = with_server(tools.into());
    let mut client = sandbox.mcp(&CODE);
    let block = declared(&mut client);
    assert!(block.len() < 80_000 && !block.contains("t3999"), "{}", block.len());
    assert_has(&block, "srv__huge(args: { pick?: unknown })");
    assert_has(&block, "$describe(nameOrWords: string)");
    assert_has(&run(&mut client, "return tools.$describe('JOB3999 does')"), "srv__t3999(args: { path?: string })");
    assert_has(&run(&mut client, "return tools.srv__t3999({path: 'far'})"), r#""path":"far""#);
}
