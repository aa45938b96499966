//! What the stages share, and the daemon's own start and end.

use crate::compose::{Composition, Row, Secrets};
use crate::configure::config::Schemas;
use crate::home::Home;
use crate::logs::Logs;
use crate::mcp::Switchboard;
use crate::pipeline::{Approvals, Audience, Feeds, Frame, Intake, Jobs, Traffic};
use crate::process;
use crate::registry::Registry;
use crate::reload::Reloader;
use crate::settings::{Choice, Limits};
use crate::supervise::{Mailbox, Message, Supervisor};
use crate::text::did_you_mean;
use parking_lot::Mutex;
use plugd_proto::wire::{SessionEnded, event};
use plugd_proto::{Code, Json};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use tokio::time::{Instant, timeout};

/// For calls whose bodies were ended at shutdown to get through the rest of the pipeline.
const LAST_STAGES: Duration = Duration::from_millis(300);

/// There is one for the life of the process, so tasks borrow it for `'static`.
pub struct Daemon {
    pub choice: Choice,
    /// With no links.
    pub home: PathBuf,
    /// What the rows in force were read from, and what the last reload read.
    pub sources: Mutex<BTreeSet<PathBuf>>,
    pub limits: Limits,
    pub secrets: Arc<Secrets>,
    pub started: Instant,
    pub logs: Logs,
    pub supervisor: Mailbox,
    pub registry: Registry,
    pub config_schemas: Schemas,
    pub intake: Intake,
    pub feeds: Feeds,
    pub audience: Audience,
    pub approvals: Approvals,
    pub jobs: Jobs,
    pub traffic: Traffic,
    pub mcp: Switchboard,
    /// Unset in a daemon that only tries its rows.
    pub reloader: OnceLock<Reloader>,
    /// Whether it runs until it is stopped.
    pub lasting: AtomicBool,
}

impl Daemon {
    /// Starts every row, and returns without waiting for them.
    pub fn start(home: &Home, choice: Choice, limits: Limits, composition: &Composition) -> &'static Self {
        process::raise_file_limit();
        let (supervisor, inbox) = Mailbox::new();
        let memory_folder = home.memory_folder(&choice);
        let daemon = Box::leak(Box::new(Self {
            logs: Logs::new(Arc::clone(&composition.secrets)),
            registry: Registry::default(),
            config_schemas: Schemas::default(),
            choice,
            home: home.real_path(),
            sources: composition.sources.clone().into(),
            limits,
            secrets: Arc::clone(&composition.secrets),
            reloader: OnceLock::new(),
            lasting: AtomicBool::new(false),
            started: Instant::now(),
            supervisor,
            intake: Intake::default(),
            feeds: Feeds::default(),
            audience: Audience::default(),
            approvals: Approvals::default(),
            jobs: Jobs::default(),
            traffic: Traffic::default(),
            mcp: Switchboard::default(),
        }));
        tokio::spawn(Supervisor::start(daemon, composition, memory_folder).run(inbox));
        daemon
    }

    /// The row with this id, or the rows of the group with it.
    pub fn rows_called(&self, id: &str) -> Result<Vec<Arc<Row>>, String> {
        let rows = self.registry.rows();
        let named = |row: &&Arc<Row>| row.id == id || row.groups.iter().any(|group| group == id);
        Some(rows.iter().filter(named).cloned().collect::<Vec<_>>()).filter(|found| !found.is_empty()).ok_or_else(
            || {
                let ids = rows.iter().flat_map(|row| row.groups.iter().chain([&row.id])).map(String::as_str);
                format!("there is no row {id:?}{}", did_you_mean(id, ids))
            },
        )
    }

    /// Waits for the rows that are on their first start, until `limit` after the daemon's own.
    pub async fn wait_for_boot(&self, limit: Duration) {
        let _ = tokio::time::timeout_at(self.started + limit, self.registry.booted()).await;
    }

    /// For a session that is sure to get its [`Self::end_session`].
    pub fn begin_session(&self, session: &str) {
        self.supervisor.send(Message::SessionBegan(session.into()));
    }

    /// Ends what a client's session owned.
    pub fn end_session(&'static self, session: &str) {
        self.jobs.release(session);
        self.supervisor.send(Message::SessionEnded(session.into()));
        self.feeds.announce(self, event::SESSION_ENDED, &Json::of(&SessionEnded { session: session.into() }));
    }

    /// Refuses new calls, gives the running ones `drain`, and then disposes and ends every plugin.
    pub async fn shut_down(&self, drain: Duration) {
        self.approvals.close();
        if timeout(drain, self.intake.close()).await.is_err() {
            // They are ended while the observers still run, so that they are recorded too.
            for generation in self.registry.generations() {
                for (id, _) in Frame::all_in(&generation).iter().filter(|(_, frame)| frame.purpose.is_for_client()) {
                    generation.link.peer.abort(*id, Code::Aborted.fault("the daemon is shutting down"));
                }
            }
            let _ = timeout(LAST_STAGES, self.intake.close()).await;
        }
        self.feeds.flush(None).await;
        self.supervisor.shut_down().await;
    }
}
