//! Reading a session's log to its end, a page at a time.

use plugd_sdk::agent::events::Event;
use plugd_sdk::agent::sessions::{PAGE_BYTES, Position, Read, SESSIONS};
use plugd_sdk::{Context, Fault};

/// Visits the events of these types, starting at `from`. Gives the `seq` that the log's next event will get.
pub async fn read_to_end<E: From<Fault>>(
    context: &Context,
    session: &str,
    from: u64,
    types: &[&str],
    mut visit: impl FnMut(&Event) -> Result<(), E>,
) -> Result<u64, E> {
    let types = Some(types.iter().map(|name| name.to_string()).collect());
    let mut page = Read { session: session.into(), from, types, max_bytes: Some(PAGE_BYTES), ..Read::default() };
    loop {
        let mut stream = context.stream(SESSIONS, "read", &page).await?;
        while let Some(events) = stream.next::<Vec<Event>>().await? {
            events.iter().try_for_each(&mut visit)?;
        }
        match stream.finish::<Position>().await? {
            Position { rest: Some(rest), .. } => page.from = rest,
            Position { next, .. } => return Ok(next),
        }
    }
}
