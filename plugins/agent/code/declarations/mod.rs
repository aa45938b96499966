//! The TypeScript declarations of the tools, as a model reads them.

mod types;

use plugd_sdk::wire::ToolDefinition;
use types::{Writer, comment, key};

const MAX_NAMES_BYTES: usize = 16_000;
const MAX_MATCHING_BYTES: usize = 40_000;

const GUIDE: &str = "\
The code for run_code is the body of an async function, in TypeScript whose types can be erased (no enum or namespace). \
It has `tools`, `console.log` and the language's built-ins, but no imports, files, network or timers, and keeps nothing between runs.
- You see only what it logs and returns.
- A call gives the tool's value, or its text if it has none. A failed call throws an error with `code` and `message`.
- Await every call: those still open when the script ends are cancelled. `Promise.all` runs calls together where that is safe.
- Integers past 2^53 are bigints, both ways.";

/// The section of the prompt. Its declarations take at most `budget` bytes.
pub fn manual(tools: &[ToolDefinition], budget: usize) -> String {
    format!("{GUIDE}\n\n```ts\n{}```", declare(tools.iter(), budget))
}

/// Declares the tool that is named `text`, or else those that have all its words in their name or description.
pub fn matching(tools: &[ToolDefinition], text: &str) -> String {
    if let Some(tool) = tools.iter().find(|tool| tool.name == text) {
        return declare([tool].into_iter(), usize::MAX);
    }
    let text = text.to_lowercase();
    let matches = |tool: &&ToolDefinition| {
        let known = format!("{} {}", tool.name, tool.description).to_lowercase();
        text.split_whitespace().take(32).all(|word| known.contains(word))
    };
    declare(tools.iter().filter(matches), MAX_MATCHING_BYTES)
}

/// Those that do not fit are only named, and those whose names do not fit are counted.
fn declare<'a>(tools: impl Iterator<Item = &'a ToolDefinition>, budget: usize) -> String {
    let (mut members, mut aliases, mut names, mut left_out) = (String::new(), String::new(), String::new(), 0);
    for tool in tools {
        let used = members.len() + aliases.len();
        let fits = |(member, own): &(String, String)| used + member.len() + own.len() <= budget;
        if let Some((member, own)) = (left_out == 0).then(|| declaration(tool)).filter(fits) {
            members += &member;
            aliases += &own;
            continue;
        }
        left_out += 1;
        if names.len() < MAX_NAMES_BYTES {
            names += &format!(" {}", tool.name);
        }
    }
    if left_out > 0 {
        let more = if names.len() < MAX_NAMES_BYTES { "" } else { " …" };
        members += &format!(
            "  /** Gives the declarations of tools, by a name or by words. {left_out} more can be called:{names}{more} */\n  \
             $describe(nameOrWords: string): Promise<string>;\n"
        );
    }
    format!("declare const tools: {{\n{members}}};\n{aliases}")
}

/// Its member of `tools`, and the named types that this refers to.
fn declaration(tool: &ToolDefinition) -> (String, String) {
    let mut writer = Writer::new(&tool.name);
    let [arguments, value] = [&tool.parameters, &tool.output].map(|schema| writer.root(schema.as_ref()));
    let comment = comment(&tool.description).map(|comment| format!("  {comment}\n")).unwrap_or_default();
    (format!("{comment}  {}(args: {arguments}): Promise<{value}>;\n", key(&tool.name)), writer.into_aliases())
}
