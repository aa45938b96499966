//! Rows that name dsh's own packages, rewritten as what does the same job here.

use super::fields::Fields;
use super::{Node, Problem};

const SCOPE: &str = "@deepseek-ai/";
const MCP_CLIENT_KEYS: &[&str] = &[
    "transport",
    "serverName",
    "command",
    "args",
    "env",
    "cwd",
    "url",
    "headers",
    "toolCallTimeoutMs",
    "failOnStartupError",
    "reconnect",
];
const RECONNECT_KEYS: &[&str] = &["enabled", "initialDelayMs", "maxDelayMs", "maxAttempts"];
const PROMPT_KEYS: &[&str] = &["persona", "includeHarnessIdentity", "includeRuntimeContext", "toolOrder"];
/// What dsh gives a call to an MCP server.
const MCP_TIMEOUT_MS: &str = "60000";

/// The row as plugd would have it, or none if the daemon itself does the package's job. Any other row is unchanged.
pub(super) fn translate(row: Node) -> Result<Option<Node>, Problem> {
    let place = row.place;
    let package = row.get("name").and_then(Node::text).and_then(|name| name.strip_prefix(SCOPE)).unwrap_or_default();
    let config = |known: &[&str]| {
        let given = row.get("config").cloned().unwrap_or(Node::map(place, []));
        Fields::of(given, &format!("the config of {package}"), known)
    };
    let equivalent = match package {
        "dsh-commands" | "dsh-llm" | "dsh-tool-call-timeout-policy" => return Ok(None),
        "dsh-tools" => {
            let wanted = "native; code mode is a preset here, with `through: run_code`";
            let mut config = config(&["mode", "maxParallelSubCalls"])?;
            return config.read("mode", wanted, |mode| (mode.text()? == "native").then_some(())).map(|_| None);
        }
        "dsh-system-prompt" => match config(PROMPT_KEYS)?.take("persona") {
            Some(text) => {
                vec![("name", Node::string(place, "persona")), ("config", Node::map(place, [("text", text)]))]
            }
            None => return Ok(None),
        },
        "dsh-mcp-client" => mcp_client(config(MCP_CLIENT_KEYS)?)?,
        _ => return Ok(Some(row)),
    };
    let mut translated = Node::map(place, equivalent);
    for (key, value) in row.entries().iter().filter(|(key, _)| key != "name" && key != "config") {
        translated.set(key, value.clone());
    }
    Ok(Some(translated))
}

fn mcp_client(mut config: Fields) -> Result<Vec<(&'static str, Node)>, Problem> {
    let place = config.place;
    let name = config.text("serverName")?.ok_or_else(|| config.problem("dsh-mcp-client needs a \"serverName\""))?;
    let keys = config.read("transport", "stdio or streamable-http", |transport| match transport.text()? {
        "stdio" => Some(&["command", "args", "env", "cwd"][..]),
        "streamable-http" => Some(&["url", "headers"][..]),
        _ => None,
    })?;
    let keys = keys.ok_or_else(|| config.problem("dsh-mcp-client needs a \"transport\""))?;
    let server = keys.iter().filter_map(|key| Some((*key, config.take(key).filter(|it| it.text() != Some(""))?)));
    let mut row = vec![
        ("mcp", Node::map(place, server)),
        ("prefix", Node::string(place, format!("mcp__{name}__"))),
        ("timeoutMs", config.take("toolCallTimeoutMs").unwrap_or(Node::string(place, MCP_TIMEOUT_MS))),
    ];
    if let Some(reconnect) = config.take("reconnect")
        && Fields::of(reconnect, "\"reconnect\"", RECONNECT_KEYS)?.flag("enabled")? == Some(false)
    {
        row.push(("restart", Node::string(place, "never")));
    }
    Ok(row)
}

/// Tutorials list these packages without the quotes that YAML wants around an `@`. Gives the text with this line mended.
pub(super) fn with_quotes(text: &str, line: u64) -> Option<String> {
    let start: usize = text.split_inclusive('\n').take(line.saturating_sub(1) as usize).map(str::len).sum();
    let (lead, rest) = text[start..].lines().next()?.split_once(SCOPE)?;
    let is_name = matches!(lead.split_whitespace().collect::<Vec<_>>()[..], ["-"] | ["name:"] | ["-", "name:"]);
    let from = start + lead.len();
    let to = from + SCOPE.len() + rest.find(char::is_whitespace).unwrap_or(rest.len());
    is_name.then(|| format!("{}'{}'{}", &text[..from], &text[from..to], &text[to..]))
}
