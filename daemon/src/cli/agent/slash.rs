//! Telling a slash command from a message.

use plugd_proto::agent::commands::Listed;
use std::path::Path;

/// The commands that are about this client, and what `/help` says of them.
pub const OWN_COMMANDS: [(&str, &str); 2] = [("new", "starts another session"), ("exit", "leaves, as Ctrl-D does")];

pub fn names(commands: &[Listed]) -> impl Iterator<Item = &str> {
    commands.iter().map(|it| &*it.name).chain(OWN_COMMANDS.map(|(name, _)| name))
}

/// None for a message, which may well begin with a path.
pub fn command_name<'a>(line: &'a str, commands: &[Listed]) -> Option<&'a str> {
    let word = line.split_whitespace().next()?;
    let name = word.strip_prefix('/')?;
    let is_name = name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    (names(commands).any(|known| known == name) || is_name && !Path::new(word).exists()).then_some(name)
}
