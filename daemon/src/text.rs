//! Wording and hashing that several stages share.

pub use plugd_proto::nearest;
use sha2::{Digest, Sha256};
use std::borrow::Cow;
use std::ffi::OsStr;

/// A sentence's tail that suggests the nearest candidate, or nothing.
pub fn did_you_mean<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest(wanted, candidates).map(|best| format!("; did you mean {best:?}?")).unwrap_or_default()
}

/// At most the first `bytes` of `text`.
pub fn cut(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// Spells out the characters that a terminal would act on, or that reorder what a person reads. Keeps line breaks.
pub fn harmless(text: &str) -> Cow<'_, str> {
    let acts = |c: char| {
        c.is_control() && !matches!(c, '\n' | '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(acts) {
        return text.into();
    }
    let spell = |c: char| if acts(c) { format!("\\u{:04x}", c as u32) } else { c.into() };
    text.replace("\r\n", "\n").chars().map(spell).collect::<String>().into()
}

/// One word for a shell, in a command that a person may paste.
pub fn shell_word(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref().to_string_lossy();
    shlex::try_quote(&harmless(&word)).unwrap_or_default().into()
}

/// A URL without the parts that may hold credentials.
pub fn public_url(url: &str) -> String {
    let url = url.split(['?', '#']).next().unwrap_or_default();
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + 3));
    let authority = rest.split('/').next().unwrap_or_default();
    format!("{scheme}{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
}

/// The first `digits` hex digits of the SHA-256 of `bytes`.
pub fn digest(bytes: impl AsRef<[u8]>, digits: usize) -> String {
    Sha256::digest(bytes).iter().take(digits / 2).map(|byte| format!("{byte:02x}")).collect()
}

/// 256 bits that cannot be guessed, as hex.
pub fn random_token() -> String {
    let mut bytes = [0; 32];
    rustix::rand::getrandom(&mut bytes, rustix::rand::GetRandomFlags::empty()).expect("the kernel has randomness");
    digest(bytes, 64)
}
