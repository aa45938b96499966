//! Changes to the text of files that people also edit. Whatever is not the subject of a change stays byte for byte.

mod braces;
pub mod bundle_list;
pub mod patch_file;
pub mod row_config;

/// The byte order mark if there is one, and the rest.
fn split_mark(text: &str) -> (&str, &str) {
    text.split_at(if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 })
}
