//! The answer to `tools/list`, made once for each change and shared by all clients with the same view.

use super::{Session, View, search, tools};
use crate::compose::Protocol;
use crate::mcp::era::Era;
use crate::registry::Tool;
use parking_lot::Mutex;
use plugd_proto::{Json, Members};
use serde::Serialize;
use std::collections::HashMap;

/// The version of the registry's list, and the answer for it.
type Kept = (u64, Json);

#[derive(Default)]
pub(super) struct Catalogue(Mutex<HashMap<(View, Era), Kept>>);

#[derive(Serialize)]
pub(super) struct Page {
    pub tools: Vec<Members>,
}

impl Catalogue {
    pub fn list(&self, session: &Session, era: Era) -> Json {
        let (version, key) = (*session.daemon().registry.watch_list().borrow(), (session.view.clone(), era));
        let make = || {
            let tools = match session.origin().presets.iter().any(|preset| preset.is_searched()) {
                true => search::definitions(),
                false => tools::visible(session).iter().map(|tool| entry(session, tool, era)).collect(),
            };
            Json::of(&Page { tools })
        };
        if session.daemon().registry.has_own_tools(session.origin().context.session.as_deref()) {
            return make();
        }
        let mut kept = self.0.lock();
        if let Some((_, page)) = kept.get(&key).filter(|(kept, _)| *kept == version) {
            return page.clone();
        }
        kept.entry(key).insert_entry((version, make())).get().1.clone()
    }
}

pub(super) fn entry(session: &Session, tool: &Tool, era: Era) -> Members {
    let chain = session.daemon().registry.chain(tool);
    let wrapped = tool.row.protocol == Protocol::Mcp && !chain.execute.is_empty();
    let mut listing = tool.listing(wrapped || !chain.post_execute.is_empty());
    if session.only.is_some() {
        listing.set("name", Json::of(&tool.definition.name));
    }
    // Only the modern era has structured output that is not an object.
    if era == Era::Legacy && !tool.structured {
        listing.remove("outputSchema");
    }
    listing
}
