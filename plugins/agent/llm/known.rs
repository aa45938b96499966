//! What plugd knows of providers and their models without asking them.

pub struct Provider {
    pub name: &'static str,
    pub base_url: &'static str,
    pub model: &'static str,
}

/// In the order in which they are chosen.
pub const PROVIDERS: [Provider; 3] = [
    Provider { name: "deepseek", base_url: "https://api.deepseek.com", model: "deepseek-flash" },
    Provider { name: "anthropic", base_url: "https://api.anthropic.com", model: "claude-opus-5-5" },
    // The latest that may reason while it has tools.
    Provider { name: "openai", base_url: "https://api.openai.com/v1", model: "gpt-5.5" },
];

/// By the start of a model's name. The first match counts.
const CONTEXT_WINDOWS: &[(&str, u64)] = &[
    ("deepseek-flash", 1_000_000),
    ("deepseek-v4", 1_000_000),
    ("claude-", 200_000),
    // They have more, but the smallest of them reads no more than this.
    ("gpt-5", 272_000),
    ("gpt-6", 272_000),
    ("gpt-4.1", 1_000_000),
    ("gpt-4o", 128_000),
];

pub fn context_window(model: &str) -> Option<u64> {
    let listed = CONTEXT_WINDOWS.iter().find(|(start, _)| model.starts_with(start)).map(|known| known.1);
    if thinks_adaptively(model) { Some(1_000_000) } else { listed }
}

/// Whether it is a Claude of version 4.6 or later, in a name such as `claude-opus-4-6` or `claude-opus-4-20250514`.
pub fn thinks_adaptively(model: &str) -> bool {
    let mut words = model.strip_prefix("claude-").unwrap_or_default().split('-').skip_while(|word| word.len() > 2);
    let mut number = || words.next().and_then(|word| word.parse::<u8>().ok());
    (number(), number()) >= (Some(4), Some(6))
}

/// Chat Completions refuses tools for these unless their reasoning is turned off.
pub fn cannot_reason_with_tools(model: &str) -> bool {
    model.starts_with("gpt-5.6") || model.starts_with("gpt-6")
}

pub fn sees_images(model: &str) -> bool {
    !model.starts_with("deepseek-v4-pro")
}

/// Whether OpenAI serves it, wherever the request is sent first.
pub fn is_from_openai(model: &str) -> bool {
    let version = model.strip_prefix("gpt-").or(model.strip_prefix('o'));
    version.is_some_and(|version| version.starts_with(|first: char| first.is_ascii_digit()))
}
