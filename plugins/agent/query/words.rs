//! Words, as the index keeps them and as a search asks for them.

use plugd_sdk::{Code, Result};

const MAX_QUERY_BYTES: usize = 1024;
const MAX_WORDS: usize = 32;
/// A shorter word would be the start of too many others.
const MIN_PREFIX_LETTERS: usize = 3;
const SNIPPET_CHARACTERS: usize = 160;
/// How many of them come before the match.
const LEAD_CHARACTERS: usize = 30;

/// Thai, Lao, kana, Han and Hangul, whose words are not set off by spaces.
fn is_unspaced(letter: char) -> bool {
    matches!(letter as u32, 0xE00..=0xEFF | 0x3040..=0x30FF | 0x3400..=0x9FFF | 0xAC00..=0xD7AF | 0xF900..=0xFAFF
        | 0xFF66..=0xFF9F | 0x20000..=0x3FFFF)
}

/// Makes a token of each such character. A word of any length is then a phrase, and no dictionary is needed.
pub fn segment(text: &str) -> String {
    let mut segmented = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '"' | '\0' => segmented.push(' '),
            // The full-width forms of ASCII.
            '０'..='９' | 'Ａ'..='Ｚ' | 'ａ'..='ｚ' => segmented.push(char::from((letter as u32 - 0xFEE0) as u8)),
            _ if is_unspaced(letter) => segmented.extend([' ', letter, ' ']),
            _ => segmented.push(letter),
        }
    }
    segmented
}

/// Lower case, with every character where it was.
fn folded(text: &str) -> String {
    let fold = |letter: char| letter.to_lowercase().next().filter(|it| it.len_utf8() == letter.len_utf8());
    text.chars().map(|letter| fold(letter).unwrap_or(letter)).collect()
}

pub struct Words(Vec<String>);

impl Words {
    pub fn new(query: &str) -> Result<Self> {
        let words = query.split(|it: char| it.is_whitespace() || "，。、；：？！".contains(it));
        let words = words.map(|word| word.trim_matches(|it: char| !it.is_alphanumeric()));
        let words = Vec::from_iter(words.filter(|word| !word.is_empty()).take(MAX_WORDS + 1));
        if query.len() > MAX_QUERY_BYTES || words.len() > MAX_WORDS {
            return Err(Code::TooLarge.fault(format!("a search takes {MAX_WORDS} words and {MAX_QUERY_BYTES} bytes")));
        }
        if words.is_empty() {
            return Err(Code::InvalidArgs.fault("give a word to search for"));
        }
        Ok(Self(words.into_iter().map(folded).collect()))
    }

    /// An FTS5 query for each. [`segment`] leaves no quote, so nothing in a word is syntax.
    pub fn phrases(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|word| {
            let last = word.chars().rev().take_while(|it| it.is_alphanumeric() && !is_unspaced(*it));
            format!("\"{}\"{}", segment(word), if last.count() >= MIN_PREFIX_LETTERS { "*" } else { "" })
        })
    }

    /// One line from around the longest word that is there, or else from the start.
    pub fn snippet(&self, text: &str) -> String {
        let folded = folded(text);
        let parts = self.0.iter().flat_map(|word| word.split(|it: char| !it.is_alphanumeric()).chain([&**word]));
        let found = parts.filter_map(|part| Some((part.len(), folded.find(part)?))).max();
        let before = &text[..found.map_or(0, |(_, at)| at)];
        let start = before.char_indices().nth_back(LEAD_CHARACTERS).map_or(0, |(at, _)| at);
        let mut letters = text[start..].split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
        let line = String::from_iter(letters.by_ref().take(SNIPPET_CHARACTERS));
        let dots = |is_cut| if is_cut { "…" } else { "" };
        format!("{}{line}{}", dots(start > 0), dots(letters.next().is_some()))
    }
}
