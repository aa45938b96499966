//! Reading server-sent events.

use crate::explain;
use reqwest::Response;
use reqwest::header::{CONTENT_TYPE, HeaderValue};
use std::collections::VecDeque;
use std::time::Duration;

pub const MEDIA_TYPE: &str = "text/event-stream";
/// Room for the name of a field, on top of the limit on data.
const FIELD_NAME: usize = 16;

#[derive(Debug, Default, PartialEq)]
pub struct Event {
    pub name: Vec<u8>,
    pub data: Vec<u8>,
}

/// An event was over the limit.
pub struct TooLarge {
    pub limit: usize,
}

/// Where and when to take up a stream that has broken off.
#[derive(Clone, Default)]
pub struct Bookmark {
    pub id: Option<HeaderValue>,
    pub retry: Option<Duration>,
}

pub struct Events {
    response: Response,
    parser: Parser,
}

pub fn is_stream(response: &Response) -> bool {
    let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    kind.is_some_and(|kind| kind.to_ascii_lowercase().starts_with(MEDIA_TYPE))
}

impl Events {
    /// `limit` bounds one event.
    pub fn new(response: Response, limit: usize, bookmark: Bookmark) -> Self {
        Self { response, parser: Parser { limit, id: bookmark.id.clone(), bookmark, ..Parser::default() } }
    }

    pub fn bookmark(&self) -> Bookmark {
        self.parser.bookmark.clone()
    }

    /// The next event that has data, or why the stream is over.
    pub async fn next(&mut self) -> Result<Result<Event, String>, TooLarge> {
        loop {
            if let Some(event) = self.parser.ready.pop_front() {
                return Ok(Ok(event));
            }
            match self.response.chunk().await {
                Ok(Some(chunk)) => self.parser.feed(&chunk)?,
                Ok(None) => return Ok(Err("it closed the stream".into())),
                Err(error) => return Ok(Err(explain(error.without_url()))),
            }
        }
    }

    /// Reads to the end in the background, since only then does the connection go back to the pool.
    pub fn release(mut self) {
        let drain = async move { while let Ok(Some(_)) = self.response.chunk().await {} };
        tokio::spawn(tokio::time::timeout(Duration::from_secs(1), drain));
    }
}

#[derive(Default)]
struct Parser {
    limit: usize,
    line: Vec<u8>,
    after_carriage_return: bool,
    event: Event,
    /// It counts only once its event is whole, or taking the stream up again would skip that event.
    id: Option<HeaderValue>,
    bookmark: Bookmark,
    ready: VecDeque<Event>,
}

impl Parser {
    fn feed(&mut self, mut bytes: &[u8]) -> Result<(), TooLarge> {
        while !bytes.is_empty() {
            if std::mem::take(&mut self.after_carriage_return) {
                bytes = bytes.strip_prefix(b"\n").unwrap_or(bytes);
            }
            let end = memchr::memchr2(b'\n', b'\r', bytes);
            self.line.extend_from_slice(&bytes[..end.unwrap_or(bytes.len())]);
            if self.line.len() + self.event.data.len() > self.limit.saturating_add(FIELD_NAME) {
                return Err(TooLarge { limit: self.limit });
            }
            let Some(end) = end else { break };
            (self.after_carriage_return, bytes) = (bytes[end] == b'\r', &bytes[end + 1..]);
            let line = std::mem::take(&mut self.line);
            self.read_line(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line));
        }
        Ok(())
    }

    fn read_line(&mut self, line: &[u8]) {
        let (field, value) = memchr::memchr(b':', line).map_or((line, &[][..]), |at| (&line[..at], &line[at + 1..]));
        let value = value.strip_prefix(b" ").unwrap_or(value);
        match field {
            _ if line.is_empty() => {
                let mut event = std::mem::take(&mut self.event);
                event.data.pop();
                self.bookmark.id = self.id.clone();
                self.ready.extend((!event.data.trim_ascii().is_empty()).then_some(event));
            }
            b"data" => {
                self.event.data.extend_from_slice(value);
                self.event.data.push(b'\n');
            }
            b"event" => self.event.name = value.into(),
            b"id" => self.id = HeaderValue::from_bytes(value).ok().filter(|id| !id.is_empty()),
            b"retry" => {
                let millis = str::from_utf8(value).ok().and_then(|digits| digits.parse().ok());
                self.bookmark.retry = millis.map(Duration::from_millis).or(self.bookmark.retry);
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_reads_the_same_however_it_is_cut() {
        let stream =
            "\u{feff}data:a\r\ndata: b\r\n\r\n: hi\nid: 1\nretry: 5\ndata:\n\nevent: e\rdata: c\r\rid: 2\ndata: d\n";
        for size in 1..stream.len() {
            let mut parser = Parser { limit: 64, ..Parser::default() };
            assert!(stream.as_bytes().chunks(size).all(|chunk| parser.feed(chunk).is_ok()));
            let event = |name: &str, data: &str| Event { name: name.into(), data: data.into() };
            assert_eq!(parser.ready, [event("", "a\nb"), event("e", "c")]);
            assert_eq!(parser.bookmark.id.unwrap(), "1");
            assert_eq!(parser.bookmark.retry, Some(Duration::from_millis(5)));
        }
    }

    #[test]
    fn many_short_lines_count_toward_the_limit() {
        assert!(Parser { limit: 64, ..Parser::default() }.feed("data: x\n".repeat(50).as_bytes()).is_err());
    }
}
