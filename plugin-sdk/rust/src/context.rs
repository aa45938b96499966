//! A plugin's way to the daemon, and through it to other plugins.

use crate::body::{self, encode};
use crate::call::{CURRENT, Running};
use crate::generation::Generation;
use crate::stream::Inbox;
use crate::{Call, CancellationToken, Effect, Json, Level, Registration, Result, Stream};
use plugd_proto::rpc::{Attachment, Lane, Reply};
use plugd_proto::wire::{self, Citation, Cited, Effects, Method, Mode, Narrowing, Notice};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::path::Path;
use std::sync::Arc;

/// A handle on one generation of the plugin. A request made while the plugin serves a call is nested in that call:
/// it has the same client, session and preset, and is cancelled with it.
#[derive(Clone)]
pub struct Context {
    pub(crate) generation: Arc<Generation>,
    /// The request that this handle was made for.
    pub(crate) running: Arc<Running>,
    pub(crate) narrow: Option<Arc<Narrowing>>,
    pub(crate) detached: bool,
}

impl Context {
    /// The id of the plugin's row.
    pub fn row(&self) -> &str {
        &self.generation.row
    }

    pub fn workspace(&self) -> &Path {
        &self.generation.workspace
    }

    /// The workspace, plugd's home and the paths that a model must not change unasked, as they are now.
    pub async fn describe_workspace(&self) -> Result<wire::Workspace> {
        self.request(&wire::DescribeWorkspace {}).await
    }

    /// Cancelled when this generation is disposed. Background tasks should end with it.
    pub fn disposed(&self) -> &CancellationToken {
        &self.generation.disposed
    }

    /// Adds a cleanup. They run newest first, and can still call the injected services.
    pub fn on_dispose<Fut>(&self, cleanup: impl FnOnce(Self) -> Fut + Send + 'static)
    where
        Fut: Future<Output = Result<()>> + Send + 'static,
    {
        self.generation.tables.lock().cleanups.push(Box::new(|context| Box::pin(cleanup(context))));
    }

    pub fn log(&self, level: Level, message: impl Into<String>) {
        self.generation.peer.notify(Lane::Normal, wire::Log::NAME, &wire::Log { level, message: message.into() });
    }

    /// A handle whose calls have a session, a preset, a working folder or a time budget of their own.
    /// What `narrowing` leaves out stays as this handle has it.
    pub fn narrowed(&self, narrowing: Narrowing) -> Self {
        let before = self.narrow.as_deref().cloned().unwrap_or_default();
        let narrowing = Narrowing {
            session: narrowing.session.or(before.session),
            preset: narrowing.preset.or(before.preset),
            cwd: narrowing.cwd.or(before.cwd),
            timeout_ms: narrowing.timeout_ms.or(before.timeout_ms),
        };
        Self { narrow: Some(Arc::new(narrowing)), ..self.clone() }
    }

    /// A handle whose requests are the plugin's own, nested in no call and not narrowed. They outlast a cancellation,
    /// so it can record how a cancelled call ended.
    pub fn detached(&self) -> Self {
        Self { narrow: None, detached: true, ..self.clone() }
    }

    /// Ends a session that was named with [`Self::narrowed`]: its jobs, and its processes of `perClient` rows.
    pub async fn end_session(&self, session: &str) -> Result<()> {
        self.request(&wire::EndSession { session: session.into() }).await.map(drop)
    }

    /// Registers a [`crate::Tool`], [`crate::Service`], [`crate::Listener`], [`crate::Section`] or [`crate::Part`].
    pub async fn register(&self, registration: impl Into<Registration>) -> Result<Effect> {
        let mut effects = Effects::default();
        self.generation.record(&registration.into(), &mut effects)?;
        let names = effects.names();
        self.request(&effects).await.inspect_err(|_| self.generation.forget(&names))?;
        Ok(Effect { context: self.clone(), names })
    }

    /// Calls a method of a service.
    pub async fn call<R: DeserializeOwned>(&self, service: &str, method: &str, params: impl Serialize) -> Result<R> {
        self.request_as(&service_call(service, method, &params)?).await
    }

    /// Calls a method that streams.
    pub async fn stream(&self, service: &str, method: &str, params: impl Serialize) -> Result<Stream> {
        let (inbox, chunks) = Inbox::new();
        let reply = self.send(&service_call(service, method, &params)?, Some(Arc::clone(&inbox) as _)).await;
        Ok(Stream::new(reply, inbox, chunks))
    }

    /// The services that exist now under a name, or in a family such as `llm/*`.
    pub async fn look_up(&self, name: &str) -> Result<Vec<String>> {
        Ok(self.request(&wire::LookUp { name: name.into() }).await?.services)
    }

    /// Queues an event for its listeners, without waiting for them.
    pub async fn emit(&self, event: &str, payload: impl Serialize) -> Result<()> {
        self.dispatch(event, Mode::Emit, &payload, None).await
    }

    /// Runs all the listeners together and waits for them.
    pub async fn parallel(&self, event: &str, payload: impl Serialize) -> Result<()> {
        self.dispatch(event, Mode::Parallel, &payload, None).await
    }

    /// Runs the listeners in turn until one returns something other than `null` or `false`.
    pub async fn serial<R: DeserializeOwned>(&self, event: &str, payload: impl Serialize) -> Result<Option<R>> {
        self.dispatch(event, Mode::Serial, &payload, None).await
    }

    /// A [`Self::waterfall`] whose innermost value is the payload. With no listener, it is one round trip.
    pub async fn refine<R: DeserializeOwned>(&self, event: &str, payload: impl Serialize) -> Result<R> {
        self.dispatch(event, Mode::Waterfall, &payload, None).await
    }

    /// Runs the listeners, each wrapping the later ones, around `innermost`.
    pub async fn waterfall<P, R, Fut>(
        &self,
        event: &str,
        payload: P,
        innermost: impl Fn(P, Call) -> Fut + Send + Sync + 'static,
    ) -> Result<R>
    where
        P: Serialize + DeserializeOwned,
        R: Serialize + DeserializeOwned,
        Fut: Future<Output = Result<R>> + Send + 'static,
    {
        struct Lent<'a>(&'a Generation, u64);
        impl Drop for Lent<'_> {
            fn drop(&mut self) {
                self.0.tables.lock().listeners.remove(&self.1);
            }
        }
        let lent = {
            let mut tables = self.generation.tables.lock();
            let handle = tables.new_handle();
            tables.listeners.insert(handle, body::mapped(innermost, |value| encode(&value).map(Some)));
            Lent(&self.generation, handle)
        };
        self.dispatch(event, Mode::Waterfall, &payload, Some(lent.1)).await
    }

    async fn dispatch<R>(&self, event: &str, mode: Mode, payload: &impl Serialize, innermost: Option<u64>) -> Result<R>
    where
        R: DeserializeOwned,
    {
        let dispatch =
            wire::Dispatch { event: event.into(), mode, payload: Json::encode(payload)?, innermost, others: false };
        self.request_as(&dispatch).await
    }

    pub async fn tools(&self) -> Result<Vec<wire::ToolDefinition>> {
        Ok(self.request(&wire::ListTools {}).await?.tools)
    }

    /// Calls a tool through the whole pipeline. A call that fails is a result with `is_error`.
    pub async fn execute(&self, name: &str, arguments: impl Serialize) -> Result<wire::ToolResult> {
        self.request(&wire::CallTool { name: name.into(), arguments: Json::encode(&arguments)? }).await
    }

    /// Like [`Self::execute`], but `stop` cancels the call. Unlike dropping it, this waits until the call has ended.
    pub async fn execute_until(
        &self,
        name: &str,
        arguments: impl Serialize,
        stop: &CancellationToken,
    ) -> Result<wire::ToolResult> {
        let call = wire::CallTool { name: name.into(), arguments: Json::encode(&arguments)? };
        let mut reply = self.send(&call, None).await;
        if let Some(answer) = stop.run_until_cancelled(&mut reply).await {
            return Ok(answer?.decode()?);
        }
        reply.ask_to_stop();
        Ok(reply.await?.decode()?)
    }

    /// The system prompt and the tool schemas that go with it.
    pub async fn prompt(&self) -> Result<wire::Prompt> {
        self.request(&wire::Assemble {}).await
    }

    /// Asks a person whether `tool` may go on with `arguments`.
    pub async fn ask_approval(&self, tool: &str, arguments: impl Serialize, reason: &str) -> Result<wire::Approval> {
        let (tool, arguments, reason) = (tool.into(), Json::encode(&arguments)?, Some(reason.into()));
        self.request(&wire::AskApproval { tool, arguments, reason }).await
    }

    /// Starts work that outlives the current call. What it passes to [`Call::send`] is the job's output, and its
    /// [`Call::cancellation`] fires when the job is killed.
    pub async fn start_job<Fut>(
        &self,
        kind: &str,
        label: &str,
        work: impl FnOnce(Call) -> Fut + Send + 'static,
    ) -> Result<wire::Job>
    where
        Fut: Future<Output = Result<wire::JobEnd>> + Send + 'static,
    {
        let handle = {
            let mut tables = self.generation.tables.lock();
            let handle = tables.new_handle();
            tables.jobs.insert(handle, Box::new(|call| Box::pin(work(call))));
            handle
        };
        let start = wire::StartJob { handle, kind: kind.into(), label: label.into(), output_limit_bytes: None };
        self.request(&start).await.inspect_err(|_| drop(self.generation.tables.lock().jobs.remove(&handle)))
    }

    /// Sends any request of the protocol, such as [`wire::ReadJob`]. Dropping the future cancels it.
    pub async fn request<M: Method>(&self, params: &M) -> Result<M::Result> {
        self.request_as(params).await
    }

    /// For a request whose answer is any JSON, read straight into the caller's type.
    pub(crate) async fn request_as<R: DeserializeOwned>(&self, params: &impl Method) -> Result<R> {
        Ok(self.send(params, None).await.await?.decode()?)
    }

    async fn send<M: Method>(&self, params: &M, attachment: Option<Attachment>) -> Reply {
        let peer = &self.generation.peer;
        if !peer.has_room(Lane::Normal) {
            peer.room().await;
        }
        // A handle kept from apply has no live request of its own, and takes that of the task it is used in.
        let parent = self.running.id_if_live().or_else(|| CURRENT.try_with(|running| running.id_if_live()).ok()?);
        let parent = parent.filter(|_| !self.detached);
        let citation = Citation { generation: self.generation.id, parent, narrow: self.narrow.as_deref().cloned() };
        peer.prepare().send(M::NAME, &Cited { citation, params }, attachment)
    }
}

fn service_call(service: &str, method: &str, params: &impl Serialize) -> Result<wire::CallService> {
    Ok(wire::CallService(wire::Serve { service: service.into(), method: method.into(), params: Json::encode(params)? }))
}
