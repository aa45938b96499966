//! Letting other daemons have the sessions that are idle here.

use super::service::Agents;
use std::sync::Arc;
use std::time::Duration;

impl Agents {
    /// It sleeps for as long as no session is used. An agent stays in memory, and its next use claims its log again.
    pub async fn share_idle_sessions(self: Arc<Self>) {
        loop {
            self.used.notified().await;
            tokio::time::sleep(Duration::from_millis(self.config.release_idle_ms)).await;
            for agent in self.all() {
                // The roster and this list are two, and any other is a call that is still at work on it.
                let Some(mut log) = agent.log.try_lock().ok().filter(|_| Arc::strong_count(&agent) == 2) else {
                    self.used.notify_one();
                    continue;
                };
                if log.is_claimed
                    && let Err(fault) = log.give_up_claim().await
                {
                    agent.warn("releasing the log", &fault);
                }
            }
        }
    }
}
