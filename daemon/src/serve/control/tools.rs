//! The list of tools: in full, or in brief and kept up to date.

use super::ToolInfo;
use crate::pipeline::Caller;
use crate::registry::Tool;
use crate::schema::in_proportion;
use crate::text::cut;
use jsonrpsee::SubscriptionSink;
use jsonrpsee::core::SubscriptionResult;
use serde::Serialize;
use serde_json::value::to_raw_value;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

const MAX_DESCRIPTION_BYTES: usize = 1000;
/// Changes that come this close together are sent as one.
const PAUSE: Duration = Duration::from_millis(200);

pub(super) fn info(tool: &Arc<Tool>) -> ToolInfo {
    let public = tool.public_definition();
    ToolInfo {
        name: public.name,
        description: public.description,
        row: tool.row.id.clone(),
        parameters: public.parameters.unwrap_or_default(),
        output: public.output,
        annotations: public.annotations,
        timeout_ms: tool.timeout.as_millis() as u64,
    }
}

#[derive(Serialize)]
struct Difference<'a> {
    changed: Vec<Brief<'a>>,
    removed: Vec<&'a str>,
}

#[derive(Serialize)]
struct Brief<'a> {
    name: &'a str,
    row: &'a str,
    description: &'a str,
}

pub(super) async fn watch(sink: SubscriptionSink, caller: Caller) -> SubscriptionResult {
    let (mut list, mut known) = (caller.daemon.registry.watch_list(), Arc::<[_]>::default());
    loop {
        list.mark_unchanged();
        let tools: Arc<[_]> = caller.tools().into();
        let before = std::mem::replace(&mut known, Arc::clone(&tools));
        let most_bytes = tools.len() * MAX_DESCRIPTION_BYTES;
        sink.send(in_proportion(most_bytes, move || to_raw_value(&difference(&before, &tools))).await?).await?;
        tokio::select! {
            _ = list.changed() => tokio::time::sleep(PAUSE).await,
            () = sink.closed() => return Ok(()),
        }
    }
}

fn difference<'a>(before: &'a [Arc<Tool>], now: &'a [Arc<Tool>]) -> Difference<'a> {
    let mut left: HashMap<_, _> = before.iter().map(|tool| (&*tool.name, tool)).collect();
    let is_new = |tool: &&Arc<Tool>| left.remove(&*tool.name).is_none_or(|known| !Arc::ptr_eq(known, tool));
    let brief = |tool: &'a Arc<Tool>| Brief {
        name: &tool.name,
        row: &tool.row.id,
        description: cut(&tool.definition.description, MAX_DESCRIPTION_BYTES),
    };
    let changed = now.iter().filter(is_new).map(brief).collect();
    Difference { changed, removed: left.into_keys().collect() }
}
