//! Streaming the events of a log to a caller.

use super::folder::Folder;
use plugd_sdk::Result;
use plugd_sdk::agent::events::Event;
use plugd_sdk::agent::sessions::{Position, Read};

const BATCH_BYTES: usize = 256 << 10;
/// About what an event takes besides its type and data.
const FRAMING_BYTES: usize = 56;

pub fn read(folder: &Folder, query: &Read, send: impl Fn(&[Event]) -> Result<()>) -> Result<Position> {
    let log = folder.read(&query.session)?;
    let tail = log.tail()?;
    let wants = |r#type: &[u8]| {
        let is_among = |types: &[String]| types.iter().any(|it| it.as_bytes() == r#type);
        query.types.as_deref().is_none_or(is_among) && !is_among(&query.except)
    };
    let (mut batch, mut bytes, mut total, mut rest) = (Vec::new(), 0, 0, None);
    let scanned = log.scan(log.find(query.from, tail)?, query.from..tail.next, wants, |line| {
        let size = line.r#type.len() + line.data.get().len() + FRAMING_BYTES;
        if total > 0 && query.max_bytes.is_some_and(|limit| total + size > limit) {
            rest = Some(line.seq);
            return Ok(false);
        }
        if bytes > 0 && bytes + size > BATCH_BYTES {
            send(&std::mem::take(&mut batch))?;
            bytes = 0;
        }
        (bytes, total) = (bytes + size, total + size);
        batch.push(line.into_event());
        Ok(true)
    });
    // The events before any damage are sent too.
    if !batch.is_empty() {
        send(&batch)?;
    }
    scanned.map(|()| Position { header: log.header, next: tail.next, rest })
}
