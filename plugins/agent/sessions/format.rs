//! The lines of a log: a header, and then an event on each.

use plugd_sdk::agent::events::Event;
use plugd_sdk::agent::sessions::Header;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use std::borrow::Cow;
use std::io::{self, Write};

pub const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
pub struct Opening<H = Header> {
    pub version: u64,
    #[serde(flatten)]
    pub header: H,
}

#[derive(Serialize, Deserialize)]
pub struct Line<'a> {
    #[serde(borrow)]
    pub r#type: Cow<'a, str>,
    pub seq: u64,
    pub time: u64,
    /// Its append has more events, and counts only if the last of them is there.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub more: bool,
    #[serde(borrow)]
    pub data: &'a RawValue,
}

impl<'a> Line<'a> {
    pub fn parse(text: &'a [u8]) -> serde_json::Result<Self> {
        serde_json::from_slice(text)
    }

    /// The type and `seq` of a line that begins as this plugin writes it, with no look at the rest.
    pub fn glance(text: &'a [u8]) -> Option<(&'a [u8], u64)> {
        let text = text.strip_prefix(br#"{"type":""#)?;
        let (r#type, rest) = text.split_at(text.iter().position(|byte| matches!(byte, b'"' | b'\\'))?);
        let rest = rest.strip_prefix(br#"","seq":"#)?;
        let digits = &rest[..rest.iter().position(|byte| *byte == b',')?];
        Some((r#type, str::from_utf8(digits).ok()?.parse().ok()?))
    }

    pub fn into_event(self) -> Event {
        Event { r#type: self.r#type.into_owned(), seq: self.seq, time: self.time, data: self.data.into() }
    }
}

pub fn write_line(output: &mut impl Write, line: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *output, line)?;
    output.write_all(b"\n")
}
