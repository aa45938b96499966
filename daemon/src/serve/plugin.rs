//! What a plugin asks of the daemon.

use crate::daemon::Daemon;
use crate::lifecycle::GenerationId;
use crate::link::Link;
use crate::logs::Source;
use crate::pipeline::{self, Caller, Frame, NextRequest, Purpose, ToolRequest, Updates};
use crate::registry::{Awaited, EffectSet, Generation};
use crate::supervise::Message;
use plugd_proto::rpc::{self, Handler, Id, Lane, Peer, Responder};
use plugd_proto::wire::{self, Citation, Method, Notice};
use plugd_proto::{Code, Fault, Json};
use serde_json::value::RawValue;
use std::sync::Arc;

pub struct PluginRequests {
    daemon: &'static Daemon,
    link: Arc<Link>,
}

/// A request that has been traced to its generation and its parent.
struct Traced<'a> {
    caller: Caller,
    generation: Arc<Generation>,
    params: &'a RawValue,
    responder: Responder,
}

impl PluginRequests {
    pub fn new(daemon: &'static Daemon, link: Arc<Link>) -> Self {
        Self { daemon, link }
    }

    fn trace(&self, params: &RawValue) -> Result<(Caller, Arc<Generation>), Fault> {
        let Citation { generation, parent, narrow } = rpc::params(params)?;
        let own =
            self.daemon.registry.generation(GenerationId(generation)).filter(|it| Arc::ptr_eq(&it.link, &self.link));
        let own = own.ok_or_else(|| Code::StaleGeneration.fault(format!("generation {generation} is over")))?;
        let find = |id| {
            self.link.peer.attachment(id).ok_or_else(|| Code::Aborted.fault(format!("the parent request {id} is over")))
        };
        Ok((Caller::from_plugin(self.daemon, Arc::clone(&own), parent.map(find).transpose()?, narrow)?, own))
    }

    fn frame(&self, id: &Json) -> Option<(u64, Arc<Frame>)> {
        let id = id.decode().ok()?;
        Some((id, self.link.peer.attachment(id)?))
    }

    fn take_notice(&self, method: &str, params: &RawValue) -> Result<(), Fault> {
        match method {
            wire::Log::NAME => {
                let wire::Log { level, message } = rpc::params(params)?;
                self.link.log.write(Source::Plugin, level, message.as_bytes(), message.len());
            }
            wire::Progress::NAME => {
                let progress: wire::Progress = rpc::params(params)?;
                std::iter::once(&progress.progress)
                    .chain(&progress.total)
                    .try_for_each(|it| it.decode::<f64>().map(drop))?;
                if let Some(updates) = self.frame(&progress.id).and_then(|(_, frame)| frame.updates.clone()) {
                    updates.progress(progress);
                }
            }
            wire::Chunk::NAME => {
                let chunk: wire::Chunk = rpc::params(params)?;
                if let Some((id, frame)) = self.frame(&chunk.id)
                    && !matches!(frame.purpose, Purpose::Listener(..))
                    && !frame.pass_on(chunk.data)
                {
                    self.link
                        .peer
                        .abort(id, Code::Overloaded.fault("the stream's chunks came faster than they were read"));
                }
            }
            _ => return Err(Fault::new("no notification has that name; a request needs an \"id\"")),
        }
        Ok(())
    }
}

impl Handler for PluginRequests {
    fn request(&self, method: &str, params: &RawValue, responder: Responder) {
        let Some(serve) = route(method) else { return responder.fail(&Fault::no_such_method(method)) };
        match self.trace(params) {
            Ok((caller, generation)) => serve(Traced { caller, generation, params, responder }),
            Err(fault) => responder.fail(&fault),
        }
    }

    fn notification(&self, method: &str, params: &RawValue) {
        if let Err(fault) = self.take_notice(method, params) {
            let text = format!("its notification {method:?} was ignored: {}", fault.message);
            self.link.log.write(Source::Plugd, wire::Level::Warn, text.as_bytes(), text.len());
        }
    }

    fn stray(&self, _: &Peer, line: &[u8], fault: Fault) {
        self.link.stray(line, fault);
    }
}

fn route(method: &str) -> Option<fn(Traced)> {
    Some(match method {
        wire::Effects::NAME => register,
        wire::Unregister::NAME => unregister,
        wire::Next::NAME => next,
        wire::ListTools::NAME => |request| {
            request.answer(|caller, _, wire::ListTools {}| {
                Ok(wire::ToolList { tools: caller.tools().iter().map(|tool| tool.public_definition()).collect() })
            });
        },
        wire::CallTool::NAME => |request| {
            request.spawn(async |caller, _, wire::CallTool { name, arguments }| {
                Ok(pipeline::call_tool(&caller, &ToolRequest { name, arguments, extras: Default::default() })
                    .await
                    .to_result())
            });
        },
        wire::PresentTool::NAME => |request| {
            request.spawn(async |caller, _, wire::PresentTool(present)| pipeline::present(&caller, &present).await)
        },
        wire::LookUp::NAME => |request| {
            request.answer(|caller, from, wire::LookUp { name }| {
                Ok(wire::ServiceList { services: pipeline::look_up(caller, from.row(), &name) })
            });
        },
        wire::CallService::NAME => |request| {
            request.spawn(async |caller, from, wire::CallService(call)| {
                pipeline::call_service(&caller, Some(from.row()), &call).await
            });
        },
        wire::LookUpEvent::NAME => |request| {
            request.answer(|caller, from, wire::LookUpEvent { event }| {
                Ok(wire::Audience { others: pipeline::is_heard_by_others(caller, &from, &event) })
            });
        },
        wire::Dispatch::NAME => |request| {
            request.spawn(async |caller, from, event: wire::Dispatch| pipeline::dispatch(&caller, &from, &event).await)
        },
        wire::Assemble::NAME => |request| {
            request.spawn(async |caller, _, wire::Assemble {}| {
                // A turn that starts with the daemon must get the same prompt as a later one.
                if caller.descends_from(|purpose| matches!(purpose, Purpose::Service(_))) && !caller.is_awaited() {
                    caller.daemon.wait_for_boot(caller.daemon.limits.list_wait).await;
                }
                pipeline::assemble(&caller).await
            });
        },
        wire::AskApproval::NAME => |request| {
            request.spawn(async |caller, from, question: wire::AskApproval| {
                Ok(caller.daemon.approvals.ask(&caller, from.row(), question).await)
            });
        },
        wire::StartJob::NAME => |request| {
            request.answer(|caller, from, start: wire::StartJob| caller.daemon.jobs.start(caller, from, start))
        },
        wire::ListJobs::NAME => |request| {
            request.answer(|caller, _, wire::ListJobs {}| Ok(wire::JobList { jobs: caller.daemon.jobs.list(caller) }))
        },
        wire::ReadJob::NAME => |request| {
            request.spawn(async |caller, _, read: wire::ReadJob| caller.daemon.jobs.read(&caller, &read).await)
        },
        wire::KillJob::NAME => {
            |request| request.answer(|caller, _, kill: wire::KillJob| caller.daemon.jobs.kill(caller, kill))
        }
        wire::EndSession::NAME => |request| {
            request.spawn(async |caller, _, wire::EndSession { session }| {
                let session = caller.origin().inner_session(&session);
                caller.daemon.end_session(&session);
                caller.daemon.jobs.released(&session).await;
                Ok(wire::Empty {})
            });
        },
        wire::DescribeWorkspace::NAME => |request| {
            request.answer(|caller, _, wire::DescribeWorkspace {}| Ok(pipeline::describe_workspace(caller.daemon)))
        },
        _ => return None,
    })
}

impl Traced<'_> {
    fn answer<M: Method>(self, work: impl FnOnce(&Caller, Arc<Generation>, M) -> Result<M::Result, Fault>) {
        self.responder.respond(rpc::params(self.params).and_then(|params| work(&self.caller, self.generation, params)));
    }

    fn spawn<M: Method, F>(self, work: impl FnOnce(Caller, Arc<Generation>, M) -> F)
    where
        F: Future<Output = Result<M::Result, Fault>> + Send + 'static,
    {
        let Self { mut caller, generation, params, mut responder } = self;
        let params = match rpc::params(params) {
            Ok(params) => params,
            Err(fault) => return responder.fail(&fault),
        };
        responder.cancel_with(&caller.cancellation);
        caller.updates = Some(Arc::new(Relay { peer: responder.peer().clone(), id: responder.id().clone() }));
        let working = work(caller, generation, params);
        tokio::spawn(async move { responder.respond(working.await) });
    }
}

fn register(Traced { caller, generation, params, responder }: Traced) {
    let prepare =
        |effects| EffectSet::prepare(&generation, effects).map_err(|cause| Code::InvalidRegistration.fault(cause));
    match rpc::params(params).and_then(prepare) {
        Ok(effects) => caller.daemon.supervisor.send(Message::Register(generation, effects, responder)),
        Err(fault) => responder.fail(&fault),
    }
}

fn unregister(Traced { caller, generation, params, responder }: Traced) {
    match rpc::params(params) {
        Ok(names) => caller.daemon.supervisor.send(Message::Unregister(generation, names, responder)),
        Err(fault) => responder.fail(&fault),
    }
}

fn next(Traced { caller, params, mut responder, .. }: Traced) {
    let Some(Purpose::Listener(_, Some(requests))) = caller.parent.as_ref().map(|parent| &parent.purpose) else {
        return responder.fail(&Code::InvalidParams.fault("the parent of \"next\" must be an event of a waterfall"));
    };
    responder.cancel_with(&caller.cancellation);
    match rpc::params(params) {
        Ok(wire::Next { payload }) => {
            _ = requests.send(NextRequest { payload, cancellation: caller.cancellation.clone(), responder })
        }
        Err(fault) => responder.fail(&fault),
    }
}

/// Passes a nested call's progress and chunks to the plugin that made it.
struct Relay {
    peer: Peer,
    id: Id,
}

impl Updates for Relay {
    fn progress(&self, progress: wire::Progress) {
        self.peer.notify(Lane::Normal, wire::Progress::NAME, &wire::Progress { id: self.id.to_json(), ..progress });
    }

    fn chunk(&self, data: Json) -> bool {
        self.peer.notify(Lane::Reserve, wire::Chunk::NAME, &wire::Chunk { id: self.id.to_json(), data })
    }
}
