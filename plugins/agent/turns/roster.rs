//! The agents that are in memory. One that nobody is using can go, since its log has all of it.

use super::agent::Agent;
use plugd_sdk::Context;
use std::sync::Arc;

const MAX_IDLE: usize = 32;
const MAX_IDLE_BYTES: usize = 64 << 20;

/// The one that was used last comes first.
#[derive(Default)]
pub struct Roster(Vec<Arc<Agent>>);

impl Roster {
    pub fn all(&self) -> Vec<Arc<Agent>> {
        self.0.clone()
    }

    pub fn is_running(&self, id: &str) -> bool {
        self.0.iter().any(|agent| agent.id == id && agent.is_running())
    }

    pub fn get(&mut self, context: &Context, id: &str) -> Arc<Agent> {
        let known = self.0.extract_if(.., |agent| agent.id == id).next();
        self.0.insert(0, known.unwrap_or_else(|| Arc::new(Agent::new(context, id))));
        let agent = Arc::clone(&self.0[0]);
        self.trim();
        agent
    }

    /// An agent stays until it has released its log, so that no session ever has two.
    fn trim(&mut self) {
        let (mut idle, mut bytes) = (0, 0);
        self.0.retain(|agent| {
            let Some(log) = agent.log.try_lock().ok().filter(|_| Arc::strong_count(agent) == 1) else { return true };
            if log.header.is_none() {
                return false;
            }
            (idle, bytes) = (idle + 1, bytes + log.history.transcript.bytes);
            if idle > MAX_IDLE || bytes > MAX_IDLE_BYTES {
                let agent = Arc::clone(agent);
                tokio::spawn(agent.evict());
            }
            true
        });
    }
}

impl Agent {
    async fn evict(self: Arc<Self>) {
        // The roster and this task are two.
        if Arc::strong_count(&self) == 2
            && let Err(fault) = self.release().await
        {
            self.warn("releasing the log", &fault);
        }
    }
}
