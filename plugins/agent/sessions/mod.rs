//! `sessions-jsonl`: the service `sessions`, with a file of JSON lines for each.

mod backwards;
mod claims;
mod folder;
mod format;
mod listing;
mod log;
mod reading;
mod writer;
mod writers;

use folder::Folder;
pub(super) use folder::cannot;
use parking_lot::Mutex;
use plugd_sdk::agent::events::{Draft, Event};
use plugd_sdk::agent::sessions::{
    self, Append, Appended, Create, Fork, Header, Id, List, News, Position, Read, Revisions, Summary,
};
use plugd_sdk::{Call, Context, Empty, Fault, Level, Plugin, Result, Service, wire};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::runtime::Handle;
use tokio::task::spawn_blocking;
use writer::Writer;
use writers::Writers;

/// The daemon that has a session may be on its way out.
const BUSY_WAIT: Duration = Duration::from_secs(1);

#[derive(Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Config {
    /// The folder of the logs. Left out, it is `sessions` in plugd's home.
    path: Option<PathBuf>,
}

struct Store {
    folder: Folder,
    writers: Mutex<Writers>,
}

impl Store {
    async fn create(self: Arc<Self>, setting: Create, call: Call) -> Result<Header> {
        let header = self.folder.create(setting)?;
        self.writers.lock().claim(&self.folder, &header.id)?;
        announce(&call, &header, sessions::CREATED, [&header]).await;
        Ok(header)
    }

    async fn append(self: Arc<Self>, Append { session, events, sync }: Append, call: Call) -> Result<Appended> {
        // A write to the page cache is quicker than a hop to another thread, and this keeps appends in order.
        let write =
            |writer: &mut Writer| Ok((writer.append(&events)?, sync.then(|| writer.sync()), Arc::clone(&writer.log)));
        let (appended, sync, log) = self.with_writer(&session, write).await?;
        if let Some(sync) = sync {
            spawn_blocking(sync).await??;
        }
        let news = events.into_iter().zip(appended.seq..).map(|(Draft { r#type, data }, seq)| News {
            session: session.clone(),
            event: Event { r#type, seq, time: appended.time, data },
        });
        announce(&call, &log.header, sessions::EVENT, news).await;
        Ok(appended)
    }

    async fn read(self: Arc<Self>, query: Read, call: Call) -> Result<Position> {
        let send = move |events: &[Event]| Handle::current().block_on(call.send(events));
        spawn_blocking(move || reading::read(&self.folder, &query, send)).await?
    }

    async fn list(self: Arc<Self>, query: List, call: Call) -> Result<Vec<Summary>> {
        let skipped = move |fault: Fault| call.log(Level::Warn, format!("not listed: {}", fault.message));
        spawn_blocking(move || listing::list(&self.folder, &query, skipped)).await?
    }

    async fn revisions(self: Arc<Self>, _: Empty, _: Call) -> Result<Revisions> {
        spawn_blocking(move || listing::revisions(&self.folder)).await?
    }

    async fn resolve(self: Arc<Self>, start: Id, _: Call) -> Result<Id> {
        Ok(Id { session: spawn_blocking(move || self.folder.complete(&start.session)).await?? })
    }

    async fn fork(self: Arc<Self>, fork: Fork, call: Call) -> Result<Header> {
        let header = spawn_blocking(move || self.folder.fork(&fork)).await??;
        announce(&call, &header, sessions::CREATED, [&header]).await;
        Ok(header)
    }

    async fn claim(self: Arc<Self>, id: Id, _: Call) -> Result<Empty> {
        self.with_writer(&id.session, |_| Ok(Empty {})).await
    }

    async fn release(self: Arc<Self>, id: Id, _: Call) -> Result<Empty> {
        self.writers.lock().release(&self.folder, &id.session).map(|()| Empty {})
    }

    async fn with_writer<T>(&self, id: &str, work: impl FnOnce(&mut Writer) -> Result<T>) -> Result<T> {
        let started = Instant::now();
        loop {
            match self.writers.lock().claim(&self.folder, id) {
                Err(fault)
                    if fault.code.as_deref() == Some(sessions::SESSION_BUSY) && started.elapsed() < BUSY_WAIT => {}
                claimed => return work(claimed?),
            }
            tokio::time::sleep(BUSY_WAIT / 50).await;
        }
    }
}

/// It cannot fail the call, whose work is stored. A listener that misses something reads the log.
async fn announce(
    call: &Call,
    header: &Header,
    event: &str,
    payloads: impl IntoIterator<Item = impl serde::Serialize>,
) {
    // The listeners in the session's preset hear it too, if this daemon has that preset.
    for preset in [header.setting.preset.clone(), None] {
        let herald = call.narrowed(wire::Narrowing { preset, ..wire::Narrowing::default() });
        let Ok(audience) = herald.request(&wire::LookUpEvent { event: event.into() }).await else { continue };
        if audience.others {
            for payload in payloads {
                let _ = herald.emit(event, payload).await;
            }
        }
        return;
    }
}

async fn apply(context: Context, config: Config) -> Result<()> {
    let workspace = context.describe_workspace().await?;
    let path = std::path::absolute(config.path.unwrap_or_else(|| workspace.home.join("sessions")))?;
    let folder = Folder { path, workspace: workspace.root.to_string_lossy().into() };
    let store = Arc::new(Store { writers: Mutex::new(Writers::new(&folder, workspace.pid)), folder });
    macro_rules! service {
        ($($method:ident),*) => {
            Service::new(sessions::SESSIONS)$(.method(stringify!($method), {
                let store = Arc::clone(&store);
                move |params, call| Arc::clone(&store).$method(params, call)
            }))*
        };
    }
    context.register(service!(create, append, read, list, revisions, resolve, fork, claim, release)).await?;
    context.on_dispose(async move |_| {
        store.writers.lock().close_all();
        Ok(())
    });
    Ok(())
}

pub fn main() -> std::io::Result<()> {
    Plugin::new("sessions-jsonl").provides([sessions::SESSIONS]).no_gates().apply(apply).run()
}
