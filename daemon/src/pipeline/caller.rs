//! Who is calling, and on whose behalf.

use super::budget::Pause;
use super::{Frame, Purpose};
use crate::daemon::Daemon;
use crate::mcp::{RpcError, Severity};
use crate::registry::{Awaited, Generation, Listener, ListenerKey, Scope, scope_of};
use crate::settings::millis;
use crate::text::did_you_mean;
use futures_util::future::BoxFuture;
use plugd_proto::rpc::Lane;
use plugd_proto::wire::{ApprovalRequest, CallContext, Narrowing, Progress};
use plugd_proto::{Code, Fault, Json, Members};
use std::path::{Component, Path};
use std::sync::Arc;
use std::time::Duration;
use tokio_util::sync::CancellationToken;

const MAX_NESTING: u32 = 64;

/// What a call and all that it causes have in common.
pub struct Origin {
    pub context: CallContext,
    /// The context, encoded once for all the requests that carry it.
    pub encoded: Json,
    /// Every one of them restricts. The last is the one that the context names.
    pub presets: Vec<Arc<Scope>>,
}

/// Where word of a call goes before its answer.
pub trait Updates: Send + Sync {
    fn wants_progress(&self) -> bool {
        true
    }

    fn progress(&self, _progress: Progress) {}

    /// Says whether the chunk could be taken.
    fn chunk(&self, _data: Json) -> bool {
        true
    }

    fn awaits_approval(&self, _request: &ApprovalRequest) {}

    /// What an MCP client has declared that it can be asked. The methods below are also for MCP clients alone.
    fn capabilities(&self) -> Members {
        Members::default()
    }

    /// Puts questions, each with a `method` and `params`, and returns the answers under the same keys.
    fn ask(&self, _questions: Members) -> BoxFuture<'_, Result<Members, RpcError>> {
        Box::pin(async { Err(Fault::no_such_method("ask").to_rpc()) })
    }

    fn log_level(&self) -> Option<Severity> {
        None
    }

    fn log(&self, _message: &Members) {}
}

/// What a call hands down to those it causes, even through an event that is delivered later.
#[derive(Clone)]
pub struct Lineage {
    pub origin: Arc<Origin>,
    /// The listeners that are running further up. Their own calls do not visit them.
    skipped: Option<Arc<Vec<ListenerKey>>>,
    depth: u32,
    /// The id of the outermost tool call.
    pub root_call: Option<u64>,
    /// Whether a client or an agent chose the call, and not a plugin in the course of its own work.
    pub(super) direct: bool,
}

#[derive(Clone)]
pub struct Caller {
    pub daemon: &'static Daemon,
    pub lineage: Lineage,
    /// The request that this call is made for.
    pub parent: Option<Arc<Frame>>,
    /// The plugin that makes it, unless it is a client's.
    pub plugin: Option<Arc<Generation>>,
    pub cancellation: CancellationToken,
    pub updates: Option<Arc<dyn Updates>>,
    /// A time budget shorter than the usual one.
    pub limit: Option<Duration>,
}

impl Origin {
    pub fn new(
        daemon: &Daemon,
        client: String,
        session: Option<String>,
        preset: Option<&str>,
    ) -> Result<Arc<Self>, Fault> {
        let cwd = daemon.choice.workspace.to_string_lossy().into_owned();
        let presets = preset.map(|name| find_preset(daemon, name)).into_iter().collect::<Result<_, _>>()?;
        Ok(Self::of(CallContext { client, session, preset: preset.map(Into::into), cwd }, presets))
    }

    /// For what a row does on its own account, or with no row, the daemon.
    pub fn own(daemon: &Daemon, generation: Option<&Generation>) -> Arc<Self> {
        let row = generation.map(Generation::row);
        let client = row.map_or("plugd".into(), |row| format!("plugin:{}", row.id));
        let preset = row.and_then(|row| daemon.registry.scope(row.preset.as_ref()?));
        let cwd = daemon.choice.workspace.to_string_lossy().into_owned();
        let context = CallContext { client, session: None, preset: preset.as_ref().map(|it| it.name.to_string()), cwd };
        Self::of(context, Vec::from_iter(preset))
    }

    pub fn of(context: CallContext, presets: Vec<Arc<Scope>>) -> Arc<Self> {
        Arc::new(Self { encoded: Json::of(&context), context, presets })
    }

    pub fn inner_session(&self, name: &str) -> String {
        self.context.session.as_ref().map_or_else(|| name.into(), |outer| format!("{outer}/{name}"))
    }

    fn narrowed(&self, daemon: &Daemon, narrowing: Narrowing) -> Result<Arc<Self>, Fault> {
        let (mut context, mut presets) = (self.context.clone(), self.presets.clone());
        if let Some(session) = narrowing.session {
            context.session = Some(self.inner_session(&session));
        }
        if let Some(name) = narrowing.preset.filter(|name| presets.iter().all(|preset| *preset.name != **name)) {
            presets.push(find_preset(daemon, &name)?);
            context.preset = Some(name);
        }
        if let Some(cwd) = narrowing.cwd {
            let inner = Path::new(&context.cwd).join(&cwd);
            if !inner.starts_with(&context.cwd) || inner.components().any(|part| part == Component::ParentDir) {
                return Err(Code::InvalidParams.fault(format!("the folder {cwd:?} is not inside {:?}", context.cwd)));
            }
            context.cwd = inner.to_string_lossy().into_owned();
        }
        Ok(Self::of(context, presets))
    }
}

fn find_preset(daemon: &Daemon, name: &str) -> Result<Arc<Scope>, Fault> {
    let presets = daemon.registry.presets();
    presets.iter().find(|preset| *preset.name == *name).cloned().ok_or_else(|| {
        let suggestion = did_you_mean(name, presets.iter().map(|preset| &*preset.name));
        Code::InvalidParams.fault(format!("there is no preset {name:?}{suggestion}"))
    })
}

impl Lineage {
    pub fn new(origin: Arc<Origin>) -> Self {
        Self { origin, skipped: None, depth: 0, root_call: None, direct: true }
    }

    pub fn reaches(&self, listener: &Listener) -> bool {
        scope_of(&listener.row, &self.origin.presets).is_some()
            && !self.skipped.as_ref().is_some_and(|skipped| skipped.contains(&listener.key))
    }
}

impl Caller {
    /// A client's call, or the daemon's own.
    pub fn new(daemon: &'static Daemon, lineage: Lineage) -> Self {
        Self {
            daemon,
            lineage,
            parent: None,
            plugin: None,
            cancellation: CancellationToken::new(),
            updates: None,
            limit: None,
        }
    }

    pub fn from_origin(daemon: &'static Daemon, origin: Arc<Origin>) -> Self {
        Self::new(daemon, Lineage::new(origin))
    }

    /// A plugin's call: nested in `parent`, or on its own account.
    pub fn from_plugin(
        daemon: &'static Daemon,
        plugin: Arc<Generation>,
        parent: Option<Arc<Frame>>,
        narrowing: Option<Narrowing>,
    ) -> Result<Self, Fault> {
        let mut lineage =
            parent.as_ref().map_or_else(|| Lineage::new(Origin::own(daemon, Some(&plugin))), |it| it.lineage.clone());
        lineage.depth += 1;
        if lineage.depth > MAX_NESTING {
            return Err(Code::TooLarge.fault(format!("calls are nested more than {MAX_NESTING} deep")));
        }
        match parent.as_ref().map(|parent| &parent.purpose) {
            Some(Purpose::Listener(listener, _)) => {
                Arc::make_mut(lineage.skipped.get_or_insert_default()).push(listener.key.clone())
            }
            Some(Purpose::Tool(_, call_id)) => _ = lineage.root_call.get_or_insert(*call_id),
            _ => {}
        }
        // An agent names its session for each call that its model makes.
        lineage.direct = narrowing.as_ref().is_some_and(|it| it.session.is_some() || it.preset.is_some());
        let limit = narrowing.as_ref().and_then(|narrowing| narrowing.timeout_ms).map(millis);
        if let Some(narrowing) = narrowing {
            lineage.origin = lineage.origin.narrowed(daemon, narrowing)?;
        }
        let cancellation = parent.as_ref().map_or(&plugin.ended, |parent| parent.nested_calls()).child_token();
        Ok(Self { daemon, lineage, parent, plugin: Some(plugin), cancellation, updates: None, limit })
    }

    pub fn origin(&self) -> &Origin {
        &self.lineage.origin
    }

    pub fn ancestors(&self) -> impl Iterator<Item = &Frame> {
        self.parent.iter().flat_map(|parent| parent.chain())
    }

    /// The way to whoever made the outermost call.
    pub fn client(&self) -> Option<&Arc<dyn Updates>> {
        self.parent.as_ref().map_or(self.updates.as_ref(), |parent| parent.client())
    }

    /// A parent that waits for a nested call holds up other work, so nested calls never wait for room.
    pub fn lane(&self) -> Lane {
        if self.parent.is_some() { Lane::Reserve } else { Lane::Normal }
    }

    /// Stops the clocks of all the requests that wait for this call.
    pub fn pause(&self) -> Vec<Pause<'_>> {
        self.parent.as_ref().map(|parent| parent.pause()).unwrap_or_default()
    }

    pub fn descends_from(&self, purpose: impl Fn(&Purpose) -> bool) -> bool {
        self.ancestors().any(|frame| purpose(&frame.purpose))
    }
}

impl Awaited for Caller {
    fn session(&self) -> Option<&str> {
        self.origin().session()
    }

    fn is_awaited(&self) -> bool {
        self.plugin.as_ref().is_some_and(|plugin| !plugin.is_open())
            || self.ancestors().any(|frame| !frame.generation.is_open() || matches!(frame.purpose, Purpose::Job(_)))
    }
}
