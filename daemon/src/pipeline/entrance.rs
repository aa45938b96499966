//! For a preset with `through`: one tool that clients and agents see, with all the others behind it.

use super::{Caller, Origin};
use crate::registry::Tool;
use std::sync::Arc;

impl Origin {
    /// The name of that tool.
    pub fn entrance(&self) -> Option<String> {
        self.presets.iter().rev().find_map(|preset| preset.through())
    }

    /// Leaves of `tools` those that clients and agents see.
    pub fn shown(&self, mut tools: Vec<Arc<Tool>>) -> Vec<Arc<Tool>> {
        if let Some(entrance) = self.entrance() {
            tools.retain(|tool| *tool.name == *entrance);
        }
        tools
    }
}

impl Caller {
    /// The only tool that it may call, unless it is past the entrance.
    pub fn entrance(&self) -> Option<String> {
        self.lineage.direct.then(|| self.origin().entrance())?
    }

    /// The tools that it may call, by name.
    pub fn tools(&self) -> Vec<Arc<Tool>> {
        let origin = self.origin();
        let tools = self.daemon.registry.tools_in(origin.context.session.as_deref(), &origin.presets);
        if self.lineage.direct { origin.shown(tools) } else { tools }
    }
}
