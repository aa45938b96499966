//! What an extension may be.

use plugd_sdk::wire::{Effects, ToolDefinition};
use plugd_sdk::{Code, Fault, Json, Result};

const MAX_NAME_BYTES: usize = 32;
const MAX_SOURCE_BYTES: usize = 64 << 10;
const MAX_TOOLS: usize = 32;
const MAX_DEFINITIONS_BYTES: usize = 64 << 10;

pub fn check_source(name: &str, source: &str) -> Result<()> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    // Python ends a line at a lone carriage return, and the marks of direction reorder what a person reads.
    let misleads = |character: char| match character {
        '\t' | '\n' => false,
        '\u{61c}' | '\u{2028}'..='\u{202e}' => true,
        // A terminal shows nothing for these, so a string could hold a whole program unseen.
        '\u{200b}'..='\u{200f}' | '\u{2060}'..='\u{206f}' | '\u{e0000}'..='\u{e0fff}' => true,
        _ => character.is_control(),
    };
    if !(1..=MAX_NAME_BYTES).contains(&name.len()) || !name.bytes().all(is_plain) {
        Err(Code::InvalidArgs.fault(format!("a name has 1 to {MAX_NAME_BYTES} letters, digits, _ and -")))
    } else if source.len() > MAX_SOURCE_BYTES {
        Err(Code::TooLarge.fault(format!("the source is over {} KiB long", MAX_SOURCE_BYTES >> 10)))
    } else if let Some(character) = source.replace("\r\n", "\n").chars().find(|it| misleads(*it)) {
        Err(Code::InvalidArgs.fault(format!("the source has {character:?}, which could hide code; use an escape")))
    } else if source.contains("# /// script") {
        // The host would install them outside the sandbox.
        Err(Code::InvalidArgs.fault("an extension cannot have inline dependencies; use the standard library"))
    } else {
        Ok(())
    }
}

/// Of each tool it keeps only what says how to call it. What a tool claims to be, such as read-only, counts for nothing.
pub fn tools_of(effects: Effects) -> Result<Vec<ToolDefinition>> {
    let Effects { tools, services, listeners, sections, parts } = effects;
    let others = [
        (listeners.len(), "a gate or a listener"),
        (services.len(), "a service"),
        (sections.len(), "a section"),
        (parts.len(), "a part"),
    ];
    if let Some((_, kind)) = others.iter().find(|(count, _)| *count > 0) {
        return Err(Fault::new(format!("an extension can declare only tools, and this one declares {kind}")));
    }
    let bare = |ToolDefinition { name, description, parameters, .. }| ToolDefinition {
        name,
        description,
        parameters,
        ..ToolDefinition::default()
    };
    let tools: Vec<_> = tools.into_iter().map(bare).collect();
    if !(1..=MAX_TOOLS).contains(&tools.len()) || Json::of(&tools).text().len() > MAX_DEFINITIONS_BYTES {
        let size = MAX_DEFINITIONS_BYTES >> 10;
        return Err(Fault::new(format!("an extension has 1 to {MAX_TOOLS} tools, defined in at most {size} KiB")));
    }
    Ok(tools)
}
