//! An extension's process, in its sandbox. This end plays the daemon to it, and grants none of its requests.

use super::{definition, pool, schemas};
use crate::confinement;
use parking_lot::Mutex;
use plugd_confine::{HOST_POLICY_VARIABLE, HOST_ROLE, Policy};
use plugd_proto::rpc::{Dialect, Failure, Handler, Options, Peer, Responder};
use plugd_sdk::wire::{Apply, Describe, Description, Method, ToolDefinition, ToolResult, VERSION};
use plugd_sdk::{Call, Code, Fault, Json, Result};
use rustix::process::{Pid, Signal, kill_process};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, ChildStderr, Command};
use tokio::sync::SemaphorePermit;
use tokio::time::timeout;

const FAILED: &str = "EXTENSION_FAILED";
const GENERATION: u64 = 1;
const LOAD_TIME: Duration = Duration::from_secs(30);
const STOP_TIME: Duration = Duration::from_secs(3);
const MAX_MEMORY_BYTES: u64 = 512 << 20;
const MAX_MESSAGE_BYTES: usize = 1 << 20;
const MAX_PRINTED_BYTES: usize = 8 << 10;
const VARIABLES: [&str; 3] = ["HOME", "LANG", "PATH"];

fn strictest() -> Policy {
    Policy { memory_bytes: Some(MAX_MEMORY_BYTES), ..Policy::default() }
}

pub async fn check_sandbox() -> Result<()> {
    confinement::obstacle(&strictest()).await?.map_or(Ok(()), |cause| Err(Fault::coded(FAILED, cause)))
}

/// Dropping it kills all that is in the sandbox.
pub struct Process {
    child: Child,
    peer: Peer,
    /// The end of what it has printed during this call.
    printed: Arc<Mutex<Vec<u8>>>,
    _place: SemaphorePermit<'static>,
}

impl Process {
    pub async fn load(name: &str, source: &str, call: &Call) -> Result<(Self, Vec<ToolDefinition>)> {
        // The log may have been edited, and the host acts on a file's name and its opening lines outside the sandbox.
        definition::check_source(name, source)?;
        let workspace = call.describe_workspace().await?;
        // No tool reaches plugd's home. The sandbox keeps the file after its name there has gone.
        let folder = tempfile::Builder::new().prefix("extension-").tempdir_in(&workspace.home)?;
        let file = folder.path().join(format!("{name}.py"));
        // Behind the mark, Python refuses a `coding` line that would have it read other text than the person did.
        std::fs::write(&file, format!("\u{feff}{}", source.trim_start_matches('\u{feff}')))?;
        let (read, hidden) = (vec![workspace.root, file.clone()], vec![workspace.home.clone()]);
        let policy = Policy { read, hidden, ..strictest() };

        let mut command = Command::new("/proc/self/exe");
        command.arg(HOST_ROLE).arg(file).current_dir(call.caller().cwd).env_clear();
        command.envs(VARIABLES.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.env("PLUGD_HOME", workspace.home).env(HOST_POLICY_VARIABLE, serde_json::to_string(&policy)?);
        let process = Self::start(command, pool::place().await?)?;

        let late = |_| Fault::new(format!("it did not load within {} s", LOAD_TIME.as_secs()));
        let loading = call.until_cancelled(timeout(LOAD_TIME, process.apply(name, call.workspace()))).await?;
        match loading.map_err(late).and_then(|loaded| loaded) {
            Ok(tools) => Ok((process, tools)),
            Err(fault) => Err(process.explain(fault).await),
        }
    }

    fn start(mut command: Command, place: SemaphorePermit<'static>) -> Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.kill_on_drop(true).spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((input, output), errors) = pipes.expect("they are piped");
        let options = Options { max_frame: MAX_MESSAGE_BYTES, guarded: true, ..Options::trusting(Dialect::Plugin) };
        let (peer, printed) = (Peer::new(options), Arc::default());
        let (writer, reader, tail) = (peer.clone(), peer.clone(), Arc::clone(&printed));
        tokio::spawn(async move { writer.write_to(input).await });
        tokio::spawn(async move {
            let _ = tokio::join!(reader.read_from(output, Arc::new(Refuser)), keep_tail(errors, &tail));
            reader.close(0);
        });
        Ok(Self { child, peer, printed, _place: place })
    }

    async fn apply(&self, name: &str, workspace: &Path) -> Result<Vec<ToolDefinition>> {
        let description: Description = self.request(Describe::NAME, &Describe { protocol: VERSION }).await?;
        if !description.inject.is_empty() {
            return Err(Fault::new("an extension cannot inject services"));
        }
        let (config, workspace) = (Json::empty_object(), workspace.to_string_lossy().into());
        let apply = Apply { generation: GENERATION, row: name.into(), config, workspace, part: None };
        let tools = definition::tools_of(self.request(Apply::NAME, &apply).await?)?;
        schemas::check_parameters(&tools).await?;
        Ok(tools)
    }

    /// Only the text of the result is passed on, so that an extension cannot add messages or end the turn.
    pub async fn execute(&self, tool: &str, arguments: &Value, call: &Call) -> Result<String> {
        self.printed.lock().clear();
        let (context, id) = (call.caller(), call.call_id());
        let params =
            json!({"generation": GENERATION, "context": context, "name": tool, "arguments": arguments, "callId": id});
        match self.request::<ToolResult>("execute", &params).await {
            Ok(result) if !result.is_error => Ok(result.text()),
            Ok(result) => Err(self.explain(Fault::new(result.text())).await),
            Err(fault) => Err(self.explain(fault).await),
        }
    }

    async fn request<R: DeserializeOwned>(&self, method: &str, params: &(impl Serialize + Sync)) -> Result<R> {
        match self.peer.request(method, params).await {
            Err(Failure::Closed { .. }) => Err(Fault::new("its process ended")),
            answer => Ok(answer.map_err(Fault::from)?.decode()?),
        }
    }

    /// Adds what it has printed, which is where a traceback is.
    async fn explain(&self, fault: Fault) -> Fault {
        // That was written before the answer, and is read in the same turn of the runtime at the latest.
        tokio::task::yield_now().await;
        let printed = std::mem::take(&mut *self.printed.lock());
        Fault::coded(FAILED, format!("{fault}\n{}", String::from_utf8_lossy(&printed)).trim_end())
    }

    pub fn is_alive(&self) -> bool {
        !self.peer.is_closed()
    }

    /// The sandbox's launcher ends last, after all that was inside.
    pub async fn stop(mut self) {
        if let Some(launcher) = self.child.id().and_then(|pid| Pid::from_raw(pid as i32)) {
            let _ = kill_process(launcher, Signal::TERM);
            let _ = timeout(STOP_TIME, self.child.wait()).await;
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.peer.close(0);
    }
}

async fn keep_tail(mut errors: ChildStderr, tail: &Mutex<Vec<u8>>) {
    let mut buffer = vec![0; MAX_PRINTED_BYTES];
    while let Ok(count @ 1..) = errors.read(&mut buffer).await {
        let mut tail = tail.lock();
        tail.extend(&buffer[..count]);
        let excess = tail.len().saturating_sub(MAX_PRINTED_BYTES);
        tail.drain(..excess);
    }
}

struct Refuser;

impl Handler for Refuser {
    fn request(&self, _: &str, _: &RawValue, responder: Responder) {
        responder.fail(&Code::Denied.fault("an extension cannot make requests of plugd"));
    }

    fn notification(&self, _: &str, _: &RawValue) {}

    fn stray(&self, _: &Peer, _: &[u8], _: Fault) {}
}
