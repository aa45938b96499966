//! Fitting lines to the terminal.

use crate::text::harmless;
use unicode_width::UnicodeWidthChar;

/// For a log, or a terminal that does not tell.
const USUAL_COLUMNS: usize = 120;
const LEAST_ROOM: usize = 10;

/// The start of a line, in what `taken` columns leave of one row.
pub fn fit(line: &str, taken: usize) -> String {
    wrap(line, taken, 1).concat()
}

/// A line as rows that each leave `taken` columns free. If it needs more than `most`, the last ends in an ellipsis.
pub fn wrap(line: &str, taken: usize, most: usize) -> Vec<String> {
    let columns = rustix::termios::tcgetwinsize(std::io::stderr()).map_or(0, |size| size.ws_col.into());
    // The last column is kept for the ellipsis.
    let room = if columns == 0 { USUAL_COLUMNS } else { columns }.saturating_sub(taken + 1).max(LEAST_ROOM);
    let (mut rows, mut row, mut used) = (Vec::new(), String::new(), 0);
    for c in harmless(line).chars() {
        let width = if c == '\t' { 8 } else { c.width().unwrap_or(0) };
        if used + width > room {
            if rows.len() + 1 == most {
                row.push('…');
                break;
            }
            rows.push(std::mem::take(&mut row));
            used = 0;
        }
        row.push(c);
        used += width;
    }
    rows.push(row);
    rows
}
