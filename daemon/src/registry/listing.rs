//! What a caller can see: tools, services, listeners and sections.

use super::{Chain, Listeners, Registry, Scope, Section, State, Subject, Tool};
use crate::compose::{Row, ServiceKey};
use crate::lifecycle::UnitId;
use std::sync::Arc;
use std::sync::atomic::Ordering;

impl Registry {
    pub fn is_listed(&self, unit: UnitId) -> bool {
        self.state.read().is_listed(unit)
    }

    /// The tools that are listed under these presets, by name.
    pub fn tools(&self, presets: &[Arc<Scope>]) -> Vec<Arc<Tool>> {
        let state = self.state.read();
        let visible = state.index.tools.values().filter_map(|namesakes| state.visible_tool(namesakes, presets));
        let mut tools: Vec<_> = visible.filter(|tool| state.is_listed(tool.unit)).cloned().collect();
        tools.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        tools
    }

    /// The names of the services that exist for `row`.
    pub fn services(&self, row: Option<&Row>) -> Vec<String> {
        let state = self.state.read();
        let exists = |(key, unit): &(&ServiceKey, &UnitId)| {
            state.is_listed(**unit) && ServiceKey::seen_by(row, &key.name) == **key
        };
        let mut names: Vec<String> =
            state.index.services.iter().filter(exists).map(|(key, _)| key.name.to_string()).collect();
        names.sort_unstable();
        names
    }

    /// The event's listeners, in order.
    pub fn listeners(&self, event: &str) -> Listeners {
        self.state.read().index.listeners(event)
    }

    /// The listeners that a call to `tool` visits. Kept with the tool, so that a filter costs a call nothing.
    pub fn chain(&self, tool: &Tool) -> Arc<Chain> {
        let version = self.stages_version.load(Ordering::Relaxed);
        let mut kept = tool.chain.lock();
        kept.take_if(|chain| chain.version != version);
        Arc::clone(kept.get_or_insert_with(|| Arc::new(self.chain_for(&tool.subject()))))
    }

    pub fn chain_for(&self, subject: &Subject) -> Chain {
        Chain::new(self.stages_version.load(Ordering::Relaxed), subject, |event| self.listeners(event))
    }

    pub fn is_current(&self, chain: &Chain) -> bool {
        chain.version == self.stages_version.load(Ordering::Relaxed)
    }

    /// The sections that are in force under these presets, in order. A preset's own hides a shared namesake.
    pub fn sections(&self, presets: &[Arc<Scope>]) -> Vec<Arc<Section>> {
        let state = self.state.read();
        let visible = |namesakes: &Vec<Arc<Section>>| {
            let present = namesakes.iter().filter(|section| state.is_listed(section.unit));
            let ranked = present.filter_map(|section| Some((scope_of(&section.row, presets)?, section)));
            ranked.max_by_key(|(scope, _)| *scope).map(|(_, section)| Arc::clone(section))
        };
        let mut sections: Vec<_> = state.index.sections.values().filter_map(visible).collect();
        let place = |section: &Section| (state.index.places.get(&section.row.index), section.place);
        sections.sort_by(|a, b| a.definition.order.total_cmp(&b.definition.order).then(place(a).cmp(&place(b))));
        sections
    }
}

impl State {
    pub(super) fn is_listed(&self, unit: UnitId) -> bool {
        self.units.get(&unit).is_some_and(|unit| unit.access.listed)
    }

    /// The tool of the nearest scope, unless a preset that does not own it hides it.
    pub(super) fn visible_tool<'a>(&self, namesakes: &'a [Arc<Tool>], presets: &[Arc<Scope>]) -> Option<&'a Arc<Tool>> {
        let in_scope = namesakes.iter().filter_map(|tool| Some((scope_of(&tool.row, presets)?, tool)));
        let (_, tool) = in_scope.max_by_key(|(scope, _)| *scope)?;
        is_visible(&tool.row, &tool.name, presets).then_some(tool)
    }
}

/// 0 for a shared row, its preset's place in `presets` counted from 1, or none if it belongs to another preset.
pub fn scope_of(row: &Row, presets: &[Arc<Scope>]) -> Option<usize> {
    let Some(own) = &row.preset else { return Some(0) };
    presets.iter().position(|preset| preset.name == *own).map(|position| position + 1)
}

/// Whether these presets would show the name, if it were the row's. A preset does not hide what it owns.
pub fn is_visible(row: &Row, name: &str, presets: &[Arc<Scope>]) -> bool {
    let admits = |scope| presets.iter().zip(1..).all(|(preset, level)| preset.admits(name, level == scope));
    scope_of(row, presets).is_some_and(admits)
}
