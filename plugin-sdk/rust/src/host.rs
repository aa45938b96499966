//! Answers the daemon's requests.

use crate::body::catch_panic;
use crate::call::{CURRENT, Running};
use crate::generation::{Generation, Tables};
use crate::registration::Setup;
use crate::stream::Inbox;
use crate::{Call, Code, Context, Fault, Json, Plugin, Registration, Result, Tool};
use futures_util::FutureExt;
use parking_lot::Mutex;
use plugd_proto::rpc::{self, Handler, Id, Peer, Responder};
use plugd_proto::wire::{self, Addressed, Effects, Empty, Method, Notice};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::value::RawValue;
use std::sync::Arc;
use std::sync::atomic::Ordering;

type Generations = Arc<Mutex<FxHashMap<u64, Arc<Generation>>>>;

pub(crate) struct Host {
    plugin: Plugin,
    peer: Peer,
    generations: Generations,
}

impl Host {
    pub fn new(plugin: Plugin, peer: Peer) -> Self {
        Self { plugin, peer, generations: Generations::default() }
    }

    fn generation(&self, id: u64) -> Result<Arc<Generation>> {
        let generation = self.generations.lock().get(&id).cloned();
        generation.ok_or_else(|| Code::StaleGeneration.fault(format!("generation {id} is not applied")))
    }

    /// Runs `work` for the generation that the request is addressed to.
    fn serve<M, Fut>(&self, params: &RawValue, responder: Responder, work: impl FnOnce(M, Call) -> Fut + Send + 'static)
    where
        M: Method<Result: Send> + Send + 'static,
        Fut: Future<Output = Result<M::Result>> + Send,
    {
        let read = || {
            let Addressed { address, params } = rpc::params(params)?;
            Ok((self.generation(address.generation)?, address.context, params))
        };
        match read() {
            Ok((generation, caller, params)) => spawn(generation, Some(caller), responder, |call| work(params, call)),
            Err(fault) => responder.fail(&fault),
        }
    }

    fn apply(&self, apply: wire::Apply, responder: Responder) {
        let (fixed, setup) = match &apply.part {
            None => (self.plugin.fixed.clone(), self.plugin.setup.clone()),
            Some(part) => match self.setup_of(part) {
                Ok(setup) => (Vec::new(), Some(setup)),
                Err(fault) => return responder.fail(&fault),
            },
        };
        let generation = Arc::new(Generation {
            id: apply.generation,
            peer: self.peer.clone(),
            row: apply.row,
            workspace: apply.workspace.into(),
            disposed: Default::default(),
            tables: Mutex::default(),
        });
        let generations = Arc::clone(&self.generations);
        generations.lock().insert(generation.id, Arc::clone(&generation));
        spawn(generation, None, responder, async move |call| {
            let applying = catch_panic(register_all(&call, fixed, setup, &apply.config));
            let applied = call.until_cancelled(applying).await.flatten();
            if applied.is_err() {
                generations.lock().remove(&call.generation.id);
                call.generation.dispose(&call).await;
            }
            applied
        });
    }

    fn setup_of(&self, part: &wire::PartOf) -> Result<Setup> {
        let parent = self.generation(part.generation)?;
        let setup = parent.tables.lock().parts.get(&part.name).map(|part| Arc::clone(&part.setup));
        setup.ok_or_else(|| gone("part", &part.name))
    }

    fn dispose(&self, dispose: &wire::Dispose, responder: Responder) {
        let Some(generation) = self.generations.lock().remove(&dispose.generation) else {
            return responder.ok(&Empty {});
        };
        spawn(generation, None, responder, async |call| {
            call.generation.dispose(&call).await;
            Ok(Empty {})
        });
    }
}

impl Handler for Host {
    fn request(&self, method: &str, params: &RawValue, responder: Responder) {
        match method {
            wire::Execute::NAME => self.serve(params, responder, async |execute: wire::Execute, call| {
                call.running.call_ids.get_or_init(|| (execute.call_id, execute.root_call_id));
                tool(&call, &execute.name)?.execute(&execute.arguments, call).await
            }),
            wire::Render::NAME => self.serve(params, responder, async |render: wire::Render, call| {
                let nested = render.call.root_call_id.is_some();
                tool(&call, &render.call.name)?.result_of(&render.call.arguments, render.value, nested)
            }),
            wire::Finalize::NAME => self.serve(params, responder, async |finalize: wire::Finalize, call| {
                Ok(tool(&call, &finalize.call.name)?.finalize(&finalize))
            }),
            wire::Present::NAME => self.serve(params, responder, async |present: wire::Present, call| {
                tool(&call, &present.name)?.present(&present)
            }),
            wire::Serve::NAME => self.serve(params, responder, async |serve: wire::Serve, call| {
                let service = find(&call, |tables| tables.services.get(&serve.service).cloned());
                let service = service.ok_or_else(|| gone("service", &serve.service))?;
                let missing = || Fault::no_such_method(&format!("{}.{}", serve.service, serve.method));
                service.methods.get(&serve.method).ok_or_else(missing)?(&serve.params, call).await
            }),
            wire::Event::NAME => self.serve(params, responder, async |event: wire::Event, call| {
                // One that was undone after the dispatch began has nothing to say.
                match find(&call, |tables| tables.listeners.get(&event.listener).cloned()) {
                    Some(listener) => Ok(wire::Verdict { value: listener(&event.payload, call).await? }),
                    None => Ok(wire::Verdict::default()),
                }
            }),
            wire::WriteSection::NAME => self.serve(params, responder, async |section: wire::WriteSection, call| {
                let write = find(&call, |tables| tables.sections.get(&section.name)?.write.clone());
                Ok(write.ok_or_else(|| gone("section", &section.name))?(&Json::default(), call).await?.decode()?)
            }),
            wire::RunJob::NAME => self.serve(params, responder, async |job: wire::RunJob, call| {
                find(&call, |tables| tables.jobs.remove(&job.handle)).ok_or_else(|| gone("job", &job.id))?(call).await
            }),
            wire::Describe::NAME => responder.ok(&self.plugin.description),
            wire::Apply::NAME => match rpc::params(params) {
                Ok(apply) => self.apply(apply, responder),
                Err(fault) => responder.fail(&fault),
            },
            wire::Dispose::NAME => match rpc::params(params) {
                Ok(dispose) => self.dispose(&dispose, responder),
                Err(fault) => responder.fail(&fault),
            },
            wire::Ping::NAME => responder.ok(&Empty {}),
            _ => responder.fail(&Fault::no_such_method(method)),
        }
    }

    fn notification(&self, method: &str, params: &RawValue) {
        if method == wire::Chunk::NAME
            && let Ok(chunk) = rpc::params::<wire::Chunk>(params)
            && let Ok(id) = chunk.id.decode()
            && let Some(inbox) = self.peer.attachment::<Inbox>(id)
            && !inbox.accept(chunk.data)
        {
            self.peer.abort(id, Code::Overloaded.fault("the stream's chunks came faster than they were read"));
        }
    }

    fn stray(&self, _: &Peer, _: &[u8], fault: Fault) {
        eprintln!("could not read a message from the daemon: {fault}");
    }
}

fn spawn<T: Serialize + Send, Fut>(
    generation: Arc<Generation>,
    caller: Option<Json>,
    mut responder: Responder,
    work: impl FnOnce(Call) -> Fut + Send + 'static,
) where
    Fut: Future<Output = Result<T>> + Send,
{
    let &Id::Number(id) = responder.id() else {
        return responder.fail(&Code::InvalidFrame.fault("the daemon numbers its requests"));
    };
    let running = Arc::new(Running { id, context: caller, ..Running::default() });
    responder.cancel_with(&running.cancellation);
    let call = Call(Context { generation, running: Arc::clone(&running), narrow: None, detached: false });
    let mut serving = Box::pin(CURRENT.scope(Arc::clone(&running), async move {
        let outcome = catch_panic(work(call)).await;
        running.answered.store(true, Ordering::Relaxed);
        responder.respond(outcome);
    }));
    // Work that never waits needs no task.
    if serving.as_mut().now_or_never().is_none() {
        tokio::spawn(serving);
    }
}

async fn register_all(
    context: &Context,
    fixed: Vec<Registration>,
    setup: Option<Setup>,
    config: &Json,
) -> Result<Effects> {
    let mut effects = Effects::default();
    fixed.iter().try_for_each(|registration| context.generation.record(registration, &mut effects))?;
    if let Some(setup) = setup {
        setup(context.clone(), config).await?;
    }
    Ok(effects)
}

fn find<T>(call: &Call, find: impl FnOnce(&mut Tables) -> Option<T>) -> Option<T> {
    find(&mut call.generation.tables.lock())
}

fn tool(call: &Call, name: &str) -> Result<Arc<Tool>> {
    let tool = find(call, |tables| tables.tools.get(name).cloned());
    tool.ok_or_else(|| Code::UnknownTool.fault(gone("tool", name).message))
}

fn gone(kind: &str, name: &str) -> Fault {
    Fault::new(format!("the {kind} {name:?} is no longer registered"))
}
