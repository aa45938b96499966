//! Reading a log. No lock is needed, because nothing before its [`Tail`] ever changes.

use super::backwards::Backwards;
use super::format::{Line, Opening, VERSION};
use plugd_sdk::agent::sessions::{Header, SESSION_DAMAGED, SESSION_TOO_NEW};
use plugd_sdk::{Empty, Fault, Result};
use std::fmt::Display;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const MAX_HEADER_BYTES: u64 = 1 << 20;

pub struct Log {
    pub file: File,
    pub path: PathBuf,
    pub header: Header,
    /// Where the events begin.
    pub start: u64,
}

/// The end of the last whole append.
#[derive(Clone, Copy)]
pub struct Tail {
    pub end: u64,
    pub next: u64,
}

impl Log {
    pub fn new(file: File, path: PathBuf, id: &str) -> Result<Self> {
        let mut line = Vec::new();
        let start = BufReader::new((&file).take(MAX_HEADER_BYTES)).read_until(b'\n', &mut line)? as u64;
        let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&line);
        let damaged = |_| Fault::coded(SESSION_DAMAGED, format!("{}:1: this is no session's header", path.display()));
        let version = serde_json::from_slice::<Opening<Empty>>(line).map_err(damaged)?.version;
        if version > VERSION {
            let why = format!("has format {version}, and this plugd reads only {VERSION}: use a newer plugd");
            return Err(Fault::coded(SESSION_TOO_NEW, format!("{} {why}", path.display())));
        }
        // A copy that somebody has made of the file is a session of its own.
        let header = Header { id: id.into(), ..serde_json::from_slice::<Opening>(line).map_err(damaged)?.header };
        Ok(Self { file, path, header, start })
    }

    pub fn tail(&self) -> Result<Tail> {
        let state = || self.file.metadata().and_then(|it| Ok((it.len(), it.modified()?)));
        loop {
            let before = state()?;
            let tail = self.tail_within(before.0);
            // A writer may have cut off a torn append while this was reading it.
            if tail.is_ok() || state()? == before {
                return tail;
            }
        }
    }

    fn tail_within(&self, length: u64) -> Result<Tail> {
        let mut lines = Backwards::new(&self.file, self.start..length);
        while let Some((at, text)) = lines.previous()? {
            match Line::parse(&text) {
                Ok(line) if line.more => {}
                Ok(line) => return Ok(Tail { end: at + text.len() as u64, next: line.seq.saturating_add(1) }),
                Err(_) if !text.ends_with(b"\n") || text.trim_ascii().is_empty() => {}
                Err(error) => return Err(self.unreadable(at, None, &error)),
            }
        }
        Ok(Tail { end: self.start, next: 0 })
    }

    /// Where an event begins, by bisection.
    pub fn find(&self, seq: u64, tail: Tail) -> Result<u64> {
        if seq == 0 || seq >= tail.next {
            return Ok(if seq == 0 { self.start } else { tail.end });
        }
        let (mut low, mut high) = (self.start, tail.end);
        loop {
            let mut lines = Backwards::new(&self.file, low..low.midpoint(high));
            // The middle may fall within a line.
            lines.previous()?;
            match previous_event(&mut lines)? {
                Some((found, place)) if found < seq => low = place.end,
                Some((_, place)) => high = place.start,
                None => break,
            }
        }
        let mut lines = Backwards::new(&self.file, low..high);
        while let Some((found, place)) = previous_event(&mut lines)? {
            if found < seq {
                return Ok(place.end);
            }
        }
        Ok(low)
    }

    /// Visits the events of wanted types among `seqs`, the first of which begins at `at`, until `visit` gives false.
    pub fn scan(
        &self,
        at: u64,
        seqs: Range<u64>,
        wants: impl Fn(&[u8]) -> bool,
        mut visit: impl FnMut(Line) -> Result<bool>,
    ) -> Result<()> {
        let mut reader = BufReader::with_capacity(16 << 10, &self.file);
        let (mut end, mut text) = (reader.seek(SeekFrom::Start(at))?, Vec::new());
        for due in seqs {
            text.clear();
            while text.trim_ascii_start().is_empty() {
                text.clear();
                if reader.read_until(b'\n', &mut text)? == 0 {
                    return Err(self.damaged(end, Some(due), format_args!("the log ends before event {due}")));
                }
                end += text.len() as u64;
            }
            if Line::glance(&text).is_some_and(|(r#type, seq)| seq == due && !wants(r#type)) {
                continue;
            }
            let at = end - text.len() as u64;
            let line = Line::parse(&text).map_err(|error| self.unreadable(at, Some(due), &error))?;
            if line.seq != due {
                return Err(self.damaged(at, Some(due), format_args!("event {} stands where {due} should", line.seq)));
            }
            if wants(line.r#type.as_bytes()) && !visit(line)? {
                break;
            }
        }
        Ok(())
    }

    fn unreadable(&self, at: u64, seq: Option<u64>, error: &serde_json::Error) -> Fault {
        let error = error.to_string();
        self.damaged(
            at,
            seq,
            format_args!("this is no event ({})", error.split(" at line ").next().unwrap_or_default()),
        )
    }

    fn damaged(&self, at: u64, seq: Option<u64>, why: impl Display) -> Fault {
        let mut file = &self.file;
        let before =
            file.rewind().map_or(0, |()| BufReader::new(file.take(at)).split(b'\n').map_while(Result::ok).count());
        let (id, seq) = (&self.header.id, seq.unwrap_or(before.saturating_sub(1) as u64));
        let advice = format!("Mend it, or keep what is before it with `plugd sessions fork {id} --before {seq}`");
        Fault::coded(SESSION_DAMAGED, format!("{}:{}: {why}. {advice}", self.path.display(), before + 1))
    }
}

/// The `seq` and the place of the next line back that has one.
fn previous_event(lines: &mut Backwards) -> Result<Option<(u64, Range<u64>)>> {
    while let Some((at, text)) = lines.previous()? {
        if let Some(seq) = Line::glance(&text).map(|(_, seq)| seq).or_else(|| Some(Line::parse(&text).ok()?.seq)) {
            return Ok(Some((seq, at..at + text.len() as u64)));
        }
    }
    Ok(None)
}
