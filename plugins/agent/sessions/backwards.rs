//! The lines of a part of a file, from the last to the first.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

const BLOCK: usize = 8 << 10;

pub struct Backwards<'a> {
    file: &'a File,
    unread: Range<u64>,
    /// What follows `unread`, and has not been given yet.
    buffer: Vec<u8>,
}

impl<'a> Backwards<'a> {
    pub fn new(file: &'a File, part: Range<u64>) -> Self {
        Self { file, unread: part, buffer: Vec::new() }
    }

    /// Where the line begins, and its text with its line break.
    pub fn previous(&mut self) -> io::Result<Option<(u64, Vec<u8>)>> {
        loop {
            let before_last = &self.buffer[..self.buffer.len().saturating_sub(1)];
            let start = before_last.iter().rposition(|byte| *byte == b'\n').map(|at| at + 1);
            if let Some(start) = start.or(self.unread.is_empty().then_some(0)) {
                let line = self.buffer.split_off(start);
                return Ok((!line.is_empty()).then(|| (self.unread.end + start as u64, line)));
            }
            // Doubling keeps the work on a long line in proportion to it.
            let length = (self.unread.end - self.unread.start).min(self.buffer.len().max(BLOCK) as u64);
            self.unread.end -= length;
            let mut block = vec![0; length as usize];
            self.file.read_exact_at(&mut block, self.unread.end)?;
            block.append(&mut self.buffer);
            self.buffer = block;
        }
    }
}
