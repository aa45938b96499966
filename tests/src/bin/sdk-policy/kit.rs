//! Tools for policy to act on, and tools that use the daemon's services.

use crate::notes;
use plugd_sdk::wire::{self, JobEnd, Method, Narrowing};
use plugd_sdk::{Call, Context, Empty, Fault, Json, Result, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

#[derive(Deserialize, JsonSchema)]
struct Request {
    method: String,
    params: Json,
    #[serde(default)]
    narrow: Narrowing,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Work {
    label: Option<String>,
    chunks: Vec<String>,
    /// The job ends when this file exists.
    until: Option<String>,
    output: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Shown {
    title: String,
}

/// Its own record of having run is the file `ran`.
async fn work(arguments: Map<String, Value>, _: Call) -> Result<Map<String, Value>> {
    notes::append("ran", Json::of(&arguments));
    Ok(arguments)
}

async fn send(request: Request, call: Call) -> Result<Json> {
    async fn forward<M: Method>(context: Context, params: Json) -> Result<Json> {
        Ok(Json::of(&context.request(&params.decode::<M>()?).await?))
    }
    let context = call.narrowed(request.narrow);
    match &*request.method {
        wire::CallTool::NAME => forward::<wire::CallTool>(context, request.params).await,
        wire::ListTools::NAME => forward::<wire::ListTools>(context, request.params).await,
        wire::PresentTool::NAME => forward::<wire::PresentTool>(context, request.params).await,
        wire::AskApproval::NAME => forward::<wire::AskApproval>(context, request.params).await,
        other => Err(Fault::no_such_method(other)),
    }
}

async fn recurse(_: Empty, call: Call) -> Result<()> {
    call.execute("recurse", Empty {}).await?.error.map_or(Ok(()), Err)
}

async fn start(work: Work, call: Call) -> Result<String> {
    let label = work.label.clone().unwrap_or_else(|| "some work".into());
    let run = async move |job: Call| {
        for chunk in work.chunks {
            job.send(chunk).await?;
        }
        job.until_cancelled(notes::wait_for_file(work.until.as_deref()))
            .await
            .inspect_err(|_| notes::trace("stopped"))?;
        Ok(JobEnd { output: work.output, ..JobEnd::default() })
    };
    Ok(call.start_job("work", &label, run).await?.id)
}

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new("work", "Returns its arguments.", work),
        Tool::new("look", "The same, but read-only.", work).read_only(),
        Tool::new("send", "Makes a request of the daemon.", send),
        Tool::new("recurse", "Calls itself.", recurse),
        Tool::new("start", "Starts a job.", start),
        Tool::new("shown", "Has cards.", async |shown: Shown, _| Ok(shown.title))
            .concurrency_safe_if(|shown: Shown| shown.title == "safe")
            .presentation_meta(|_: Empty, title: String| json!({"length": title.len()}))
            .present_call(|shown: Shown| json!({"card": "generic", "title": shown.title}))
            .present_result(|_: Empty, result| json!({"card": "terminal", "output": result.text()})),
    ]
}
