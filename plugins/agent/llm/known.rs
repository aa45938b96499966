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
    Provider { name: "openai", base_url: "https://api.openai.com/v1", model: "gpt-5.5" },
];

/// By the start of a model's name. The first match counts.
const CONTEXT_WINDOWS: &[(&str, u64)] = &[
    ("deepseek-flash", 1_000_000),
    ("deepseek-v4", 1_000_000),
    ("claude-fable-5", 1_000_000),
    ("claude-opus-5", 1_000_000),
    ("claude-sonnet-5", 1_000_000),
    ("claude-haiku-5", 1_000_000),
    ("claude-", 200_000),
    ("gpt-5", 272_000),
    ("gpt-4.1", 1_000_000),
    ("gpt-4o", 128_000),
];

pub fn context_window(model: &str) -> Option<u64> {
    CONTEXT_WINDOWS.iter().find(|(start, _)| model.starts_with(start)).map(|known| known.1)
}

pub fn sees_images(model: &str) -> bool {
    !model.starts_with("deepseek-v4-pro")
}

/// Whether OpenAI serves it, wherever the request is sent first.
pub fn is_from_openai(model: &str) -> bool {
    let version = model.strip_prefix("gpt-").or(model.strip_prefix('o'));
    version.is_some_and(|version| version.starts_with(|first: char| first.is_ascii_digit()))
}
