//! The service `llm/PROVIDER`, for any wire format.

use super::catalog::Catalog;
use super::endpoint::Endpoint;
use super::failure::{failure, malformed, request_id};
use super::format::{Format, MAX_BLOCKS, MAX_REPLY_BYTES, too_large};
use super::memo::{Memos, Written};
use super::settings::{Config, Settings};
use super::{known, schema};
use parking_lot::Mutex;
use plugd_http::events::{Bookmark, Events};
use plugd_sdk::agent::llm::{self, Chunk, Describe, Failure, Finish, Request, Streamed, UNKNOWN_MEMO, code};
use plugd_sdk::{Call, Context, Empty, Fault, Plugin, Result, Service};
use std::sync::Arc;

const MAX_EVENT_BYTES: usize = 4 << 20;

struct Adapter {
    endpoint: Endpoint,
    catalog: Catalog,
    reply_path: String,
    memos: Mutex<Memos>,
}

impl Adapter {
    async fn stream<F: Format>(&self, request: Request, call: &Call) -> Result<Streamed> {
        let settings = &self.endpoint.settings;
        let Request { model, system, mut tools, memo, messages, options } = request;
        let written = memo.map_or(Some(Written::default()), |id| self.memos.lock().take(&id));
        let mut written = written.ok_or_else(|| Fault::coded(UNKNOWN_MEMO, "send all of the messages"))?;
        tools.iter_mut().for_each(|tool| schema::fit(&mut tool.parameters));
        let messages = written.read(messages, settings.config.images.unwrap_or(known::sees_images(&model)));
        let request = Request { model, system, tools, memo: None, messages, options };
        let (body, mut reader) = F::ask(settings, &request, &mut written)?;
        written.settle(&request.messages);
        let mut request_id = None;
        // Dropping the response is what closes the connection.
        let read = call.until_cancelled(self.relay(body, &mut reader, &mut request_id, call)).await?;
        if let Some(usage) = reader.usage() {
            call.send(Chunk::Usage { usage }).await?;
        }
        let ended = read.and_then(|cause| {
            reader.finish().ok_or_else(|| failure(code::TRANSPORT, format!("the reply broke off: {cause}")))
        });
        let (reason, replay_state) = match ended {
            Ok((Finish::Error { failure }, _)) | Err(failure) => {
                let failure = Failure { request_id: failure.request_id.or(request_id), ..failure };
                (Finish::Error { failure: self.endpoint.publish(failure) }, None)
            }
            Ok(ending) => ending,
        };
        call.send(Chunk::Finish { reason, replay_state }).await?;
        Ok(Streamed { memo: self.memos.lock().keep(written) })
    }

    /// Passes the deltas on, and gives the cause of the stream's end.
    async fn relay(
        &self,
        body: Vec<u8>,
        reader: &mut impl Format,
        id: &mut Option<String>,
        call: &Call,
    ) -> Result<String, Failure> {
        let response = self.endpoint.post(&self.reply_path, body).await?;
        *id = request_id(response.headers());
        let mut events = Events::new(response, MAX_EVENT_BYTES, Bookmark::default());
        let (mut deltas, mut size) = (Vec::new(), 0);
        loop {
            let too_long = |_| malformed(format!("an event is over the limit of {MAX_EVENT_BYTES} bytes"));
            let event = match events.next().await.map_err(too_long)? {
                Ok(event) => event,
                Err(cause) => return Ok(cause),
            };
            let flow = reader.read(&event.data, &mut deltas);
            for delta in deltas.drain(..) {
                let (index, bytes) = measure(&delta);
                size += bytes;
                if size > MAX_REPLY_BYTES || index >= MAX_BLOCKS {
                    return Err(too_large());
                }
                call.send(delta).await.map_err(|fault| failure(code::TRANSPORT, fault.message))?;
            }
            if flow?.is_break() {
                events.release();
                return Ok("the server ended it without saying why".into());
            }
        }
    }

    async fn models(&self) -> Result<Vec<String>> {
        let listing = self.catalog.list(&self.endpoint).await.map_err(|failure| self.endpoint.publish(failure));
        let models = listing.map_err(|failure| Fault::coded(failure.code, failure.message))?;
        Ok(models.iter().map(|model| model.name.clone()).collect())
    }
}

/// A delta's block, and how much it adds.
fn measure(delta: &Chunk) -> (usize, usize) {
    match delta {
        Chunk::TextDelta { index, text } | Chunk::ReasoningDelta { index, text } => (*index, text.len()),
        Chunk::ToolCallDelta { index, id, name: Some(name), arguments_delta } => {
            (*index, id.len() + name.len() + arguments_delta.len())
        }
        Chunk::ToolCallDelta { index, arguments_delta, .. } => (*index, arguments_delta.len()),
        _ => (0, 0),
    }
}

async fn apply<F: Format>(context: Context, config: Config) -> Result<()> {
    let settings = Settings::new(config, F::PROVIDER)?;
    let (name, version) = (llm::adapter(&settings.provider), settings.base.as_ref().map_or("", F::version));
    let headers = F::headers(settings.key.as_deref().filter(|_| settings.base.is_ok()));
    let adapter = Arc::new(Adapter {
        endpoint: Endpoint::new(settings, headers)?,
        catalog: Catalog::new(format!("{version}{}", F::MODELS_PATH)),
        reply_path: format!("{version}{}", F::REPLY_PATH),
        memos: Mutex::default(),
    });
    let (describing, listing) = (Arc::clone(&adapter), Arc::clone(&adapter));
    let service = Service::new(&name)
        .method("describe", move |Describe { model }, call: Call| {
            let adapter = Arc::clone(&describing);
            async move { call.until_cancelled(adapter.catalog.describe(&adapter.endpoint, model)).await }
        })
        .method("models", move |_: Empty, call: Call| {
            let adapter = Arc::clone(&listing);
            async move { call.until_cancelled(adapter.models()).await? }
        })
        .method("stream", move |request, call: Call| {
            let adapter = Arc::clone(&adapter);
            async move { adapter.stream::<F>(request, &call).await }
        });
    context.register(service).await.map(drop)
}

pub fn run<F: Format>() -> std::io::Result<()> {
    Plugin::new(&format!("llm-{}", F::PROVIDER)).no_gates().apply(apply::<F>).run()
}
