//! A preset as callers hold it. Sessions outlast reloads, so what it allows is looked up each time.

use super::{Changes, Registry};
use crate::compose::Preset;
use parking_lot::RwLock;
use std::sync::Arc;

pub struct Scope {
    pub name: Arc<str>,
    /// Usually one. During a reload both the old and the new restrict, and a preset that was removed has none.
    presets: RwLock<Vec<Arc<Preset>>>,
}

impl Scope {
    /// Whether it lets a tool through. It never hides one of its `own`, until it is removed.
    pub fn admits(&self, tool: &str, own: bool) -> bool {
        let presets = self.presets.read();
        !presets.is_empty() && (own || presets.iter().all(|preset| preset.admits(tool)))
    }

    pub fn prompt(&self) -> Option<String> {
        self.presets.read().first()?.prompt.clone()
    }

    pub fn is_searched(&self) -> bool {
        self.presets.read().first().is_some_and(|preset| preset.search)
    }

    pub fn through(&self) -> Option<String> {
        self.presets.read().first()?.through.clone()
    }
}

impl Registry {
    /// The presets that callers can ask for.
    pub fn presets(&self) -> Vec<Arc<Scope>> {
        self.state.read().presets.clone()
    }

    /// For a row's own calls, which begin before its preset is offered and may go on after.
    pub fn scope(&self, name: &str) -> Option<Arc<Scope>> {
        self.state.read().scopes.get(name).cloned()
    }

    /// Has these restrict as well as the presets in force, so that nothing shows in between that both would hide.
    pub fn anticipate_presets(&self, presets: &[Arc<Preset>], changes: &mut Changes) {
        let scopes = &mut self.state.write().scopes;
        for preset in presets {
            let new = || Arc::new(Scope { name: Arc::clone(&preset.name), presets: vec![Arc::clone(preset)].into() });
            let mut in_force = scopes.entry(Arc::clone(&preset.name)).or_insert_with(new).presets.write();
            if in_force.last().is_some_and(|last| last != preset) {
                in_force.push(Arc::clone(preset));
                changes.tools = true;
            }
        }
    }

    /// Puts these in force, and closes every other.
    pub fn set_presets(&self, presets: &[Arc<Preset>], changes: &mut Changes) {
        self.anticipate_presets(presets, changes);
        let state = &mut *self.state.write();
        for scope in state.scopes.values() {
            let wanted = Vec::from_iter(presets.iter().find(|preset| preset.name == scope.name).cloned());
            if std::mem::replace(&mut *scope.presets.write(), wanted.clone()) != wanted {
                (changes.tools, changes.sections) = (true, true);
            }
        }
        state.presets = presets.iter().map(|preset| Arc::clone(&state.scopes[&preset.name])).collect();
    }
}
