//! `fs-tools`: the file tools, on whatever provides `fs`.

mod change;
mod read;
mod search;
mod seen;

use super::contract::SERVICE;
use plugd_sdk::wire::event::SESSION_ENDED;
use plugd_sdk::{Listener, Plugin, Section};

const PROMPT: &str = "Use read, glob and grep to look at files, and edit or write to change them, in preference to shell \
    commands. They work inside the workspace. Read a file before you change it, and again if you are told that it has \
    changed. Prefer edit to writing a whole file anew. Line numbers and notes in square brackets are not part of a file. \
    Line endings and encoding are kept for you.";

pub fn main() -> std::io::Result<()> {
    let tools = [read::tool(), change::write_tool(), change::edit_tool(), search::glob_tool(), search::grep_tool()];
    let plugin = Plugin::new("fs-tools").inject(["tools", "systemPrompt", SERVICE]);
    let plugin = tools.into_iter().fold(plugin, |plugin, tool| plugin.with(tool.annotate("openWorldHint", false)));
    plugin.with(Section::new("files", 100, PROMPT)).with(Listener::observe(SESSION_ENDED, seen::forget)).run()
}
