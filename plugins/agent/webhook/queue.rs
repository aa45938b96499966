//! Running the accepted deliveries, a few at a time. Each stays in the ledger until its agent is idle again.

use super::Webhooks;
use super::ledger::Pending;
use crate::agent::errands::complaints::Complaints;
use crate::agent::errands::{Errand, Progress, is_gone, open};
use plugd_sdk::agent::agents::AGENTS;
use plugd_sdk::{Empty, Result};
use std::time::Duration;

const SOURCE: &str = "webhook";
const POLL: Duration = Duration::from_millis(500);

impl Webhooks {
    pub async fn work_through_queue(&self) {
        let mut complaints = Complaints::new();
        loop {
            if self.ledger.lock().await.pending.is_empty() {
                self.accepted.notified().await;
            }
            if let Err(fault) = self.fill_free_places(&mut complaints).await {
                complaints.make(&self.context, "every delivery".into(), &fault);
            }
            let _ = tokio::time::timeout(POLL, self.accepted.notified()).await;
        }
    }

    async fn fill_free_places(&self, complaints: &mut Complaints) -> Result<()> {
        let running: Vec<String> = self.context.call(AGENTS, "running", Empty {}).await?;
        let mut idle = self.ledger.lock().await.pending.clone();
        let mut busy = idle.extract_if(.., |it| running.contains(&it.session)).count();
        for delivery in idle {
            if busy >= self.config.max_running.get() {
                break;
            }
            let settled = match self.start(&delivery).await {
                Ok(true) => {
                    busy += 1;
                    continue;
                }
                Err(fault) if !is_gone(&fault) => Err(fault),
                _ => self.ledger.lock().await.settle(&delivery),
            };
            if let Err(fault) = settled {
                complaints.make(&self.context, format!("the delivery for {}", delivery.session), &fault);
            }
        }
        Ok(())
    }

    /// False if it has had its turn.
    async fn start(&self, Pending { session, prompt, .. }: &Pending) -> Result<bool> {
        if open(&self.context, session).await?.running {
            return Ok(true);
        }
        let errand = Errand { session, source: SOURCE, text: prompt, from: 0 };
        match errand.progress(&self.context).await? {
            Progress::Taken { .. } => errand.secure(&self.context).await.map(|()| false),
            progress => errand.start(&self.context, progress).await.map(|()| true),
        }
    }
}
