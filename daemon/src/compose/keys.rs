//! Every key of a row, once: the reader checks against these tables, and the JSON Schema is made from them.

use Shape::*;
use serde_json::{Map, Value, json};

/// A name, what its value looks like, and what it means.
pub(super) struct Key(&'static str, Shape, &'static str);

enum Shape {
    Any,
    Flag,
    Count,
    Text,
    /// A list of strings, or one alone.
    Texts,
    TextMap,
    OneOf(&'static [&'static str]),
    Keys(&'static [Key]),
    /// `true`, or the rows of a group.
    Rows,
    FlagOr(&'static Shape),
}

const ENV: Key = Key("env", TextMap, "Variables for its process.");
const ENV_FILE: Key = Key("envFile", Texts, "Files of NAME=value lines for its process.");
const CWD: Key = Key("cwd", Text, "The folder that it works in. The default is the workspace.");

#[rustfmt::skip]
pub(super) const ROW: &[Key] = &[
    Key("id", Text, "Its name in commands and patches. The default comes from what it runs."),
    Key("name", Text, "A built-in plugin, an installed package, or the path of a file or folder."),
    Key("command", Texts, "A program that speaks the plugin protocol, and its arguments."),
    Key("mcp", Keys(MCP), "An MCP server."),
    Key("config", Any, "The plugin's own settings."),
    ENV,
    ENV_FILE,
    Key("credentials", Text, "The provider whose stored key its process gets."),
    CWD,
    Key("disabled", Flag, "It is listed but not started."),
    Key("inject", Any, "Services that it needs, besides those that the plugin declares."),
    Key("optional", Flag, "Calls go on without its gates while it is down. For an include: the file may be absent."),
    Key("gates", Flag, "False promises that it registers no gate, so that calls need not wait for it."),
    Key("restart", OneOf(&["always", "on-failure", "never"]), "When it is started again after it ends."),
    Key("overlap", Flag, "Two of its processes may run at once during a restart."),
    Key("lazy", Flag, "It runs only while it is in use."),
    Key("idleTimeoutMs", Count, "How long a process of a lazy or per-client row may go unused."),
    Key("perClient", Flag, "Each client gets a process of its own."),
    Key("maxClients", Count, "The most processes that a per-client row may have."),
    Key("timeoutMs", Count, "The time budget of its tools, services and listeners."),
    Key("startTimeoutMs", Count, "The time for each step of its start."),
    Key("prefix", Text, "What goes before the names of its tools."),
    Key("tools", Keys(FILTER), "Which of an MCP server's tools are mounted, by the server's own names."),
    Key("group", Rows, "The rows of a group."),
    Key("isolate", Any, "Service names for which it has a slot of its own."),
    Key("process", OneOf(&["shared"]), "The group's JavaScript plugins run in one process."),
    Key("preset", FlagOr(&Keys(PRESET)), "Makes it a named view of the tools and the prompt."),
    Key("era", OneOf(&["legacy", "modern"]), "The era of MCP to speak to the server."),
    Key("roots", Flag, "The server is given the workspace as its root."),
    Key("watch", Texts, "Files and folders whose change restarts it under `plugd run --watch`."),
    Key("sandbox", Keys(SANDBOX), "Confines its process."),
    Key("include", Text, "A file of rows, or an editor's file of MCP servers."),
];

pub(super) const MCP: &[Key] = &[
    Key("type", OneOf(&["stdio", "http", "streamable-http", "sse"]), "The transport. It is found out if left out."),
    Key("command", Texts, "The program."),
    Key("args", Texts, "Its arguments, which are never rewritten as paths."),
    ENV,
    ENV_FILE,
    CWD,
    Key("url", Text, "The endpoint of a remote server."),
    Key("headers", TextMap, "Sent with every request."),
    Key("oauth", Keys(OAUTH), "How `plugd login` presents itself."),
];

pub(super) const OAUTH: &[Key] = &[
    Key("clientId", Text, "A client that is already registered."),
    Key("clientSecret", Text, "That client's secret."),
    Key("clientMetadataUrl", Text, "The URL of a client metadata document."),
    Key("scopes", Texts, "The scopes to ask for."),
    Key("callbackPort", Count, "The loopback port that the browser returns to."),
    Key("allowPrivateAddresses", Flag, "The authorization server may be on a private address."),
];

pub(super) const SANDBOX: &[Key] = &[
    Key("read", Texts, "What it may read, besides the system's folders and its own code. The default is everything."),
    Key("write", Texts, "What it may write, besides a private /tmp."),
    Key("network", Flag, "It may use the network."),
];

pub(super) const PRESET: &[Key] = &[
    Key("prompt", Text, "Added to the system prompt."),
    Key("restrict", Keys(FILTER), "Which of the other rows' tools it sees."),
    Key("search", Flag, "MCP clients see search, describe and call tools in place of the list."),
    Key("through", Text, "The one tool that models and clients see. The others are called from inside it."),
];

pub(super) const FILTER: &[Key] =
    &[Key("allow", Texts, "Only these names or globs."), Key("deny", Texts, "None of these names or globs.")];

impl AsRef<str> for Key {
    fn as_ref(&self) -> &str {
        self.0
    }
}

/// Whether text that was left unexpanded would be an error under this key of a row.
pub(super) fn is_typed(name: &str) -> bool {
    ROW.iter().any(|Key(key, shape, _)| *key == name && matches!(shape, Flag | Count | OneOf(_)))
}

/// The JSON Schema of a file of rows or of patches.
pub fn schema() -> Value {
    let mut row = Keys(ROW).schema();
    row["properties"]["insert"] = json!({"$ref": "#/definitions/rows", "description": "In a patch: rows to add."});
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "plugd rows and patches",
        "anyOf": [{"$ref": "#/definitions/rows"}, {"type": "null"}],
        "definitions": {
            "rows": {"type": "array", "items": {"anyOf": [{"$ref": "#/definitions/row"}, {"type": "string"}]}},
            "row": row,
            "variable": {"type": "string", "pattern": "\\$\\{|process\\."},
        },
    })
}

impl Shape {
    fn schema(&self) -> Value {
        let scalar = || json!({"type": ["string", "number", "boolean"]});
        let or_variable = |schema: Value| json!({"anyOf": [schema, {"$ref": "#/definitions/variable"}]});
        match self {
            Any => json!({}),
            Flag => or_variable(json!({"type": "boolean"})),
            Count => or_variable(json!({"type": "integer", "minimum": 1})),
            OneOf(words) => or_variable(json!({"enum": words})),
            Text => json!({"type": ["string", "number"]}),
            Texts => json!({"type": ["array", "string"], "items": scalar()}),
            TextMap => json!({"type": "object", "additionalProperties": scalar()}),
            Rows => json!({"anyOf": [{"$ref": "#/definitions/rows"}, {"type": "boolean"}]}),
            FlagOr(shape) => json!({"anyOf": [shape.schema(), {"const": true}]}),
            Keys(keys) => {
                let property = |Key(name, shape, meaning): &Key| {
                    let mut schema = shape.schema();
                    schema["description"] = (*meaning).into();
                    (name.to_string(), schema)
                };
                let properties: Map<_, _> = keys.iter().map(property).collect();
                json!({"type": "object", "properties": properties, "additionalProperties": false})
            }
        }
    }
}
