//! Firing what is due. A schedule moves on only once its session's log shows that a turn has taken its message.

use super::Scheduler;
use super::store::Schedule;
use crate::agent::errands::complaints::Complaints;
use crate::agent::errands::{Errand, Progress, end_of, is_gone, open};
use jiff::Timestamp;
use plugd_sdk::Result;
use std::sync::Arc;
use std::time::{Duration, Instant};

const SOURCE: &str = "schedule";
/// Timers stand still in a suspend, and know nothing of a clock that is set or of what other daemons store.
const LONGEST_SLEEP: Duration = Duration::from_secs(10);
const RETRY: Duration = Duration::from_secs(1);
const CONFIRM: Duration = Duration::from_millis(100);
/// How often it looks for deleted sessions among those with nothing due.
const SWEEP: Duration = Duration::from_secs(3600);

/// The id and the time tell it from every other.
fn message(Schedule { id, scheduled_at, prompt, .. }: &Schedule) -> String {
    format!(
        "Your schedule {id} came due at {scheduled_at}. You wrote this for it, and the user may be away:\n\n{prompt}"
    )
}

fn time_until(due: Timestamp) -> Duration {
    Timestamp::now().duration_until(due).try_into().unwrap_or_default()
}

impl Scheduler {
    pub async fn keep_time(self: Arc<Self>) {
        let (mut complaints, mut swept) = (Complaints::new(), None::<Instant>);
        loop {
            let sweeps = swept.is_none_or(|it| it.elapsed() > SWEEP);
            swept = swept.filter(|_| !sweeps).or(Some(Instant::now()));
            let sessions = self.store.records.names().unwrap_or_else(|fault| {
                complaints.make(&self.context, "every schedule".into(), &fault);
                Vec::new()
            });
            let mut wake = Instant::now() + LONGEST_SLEEP;
            for session in sessions {
                let attended = match self.attend(&session, sweeps).await {
                    Err(fault) if is_gone(&fault) => self.forget(&session).await,
                    attended => attended,
                };
                let wait = attended.unwrap_or_else(|fault| {
                    complaints.make(&self.context, format!("the schedules of {session}"), &fault);
                    RETRY
                });
                wake = wake.min(Instant::now() + wait.min(LONGEST_SLEEP));
            }
            let _ = tokio::time::timeout_at(wake.into(), self.added.notified()).await;
        }
    }

    /// Gives how long the session can be left alone.
    async fn attend(&self, session: &str, sweeps: bool) -> Result<Duration> {
        let entries = self.store.load(session)?;
        let Some(first) = self.store.first(&entries) else { return Ok(LONGEST_SLEEP) };
        let wait = time_until(entries[first].schedule.scheduled_at);
        if wait.is_zero() {
            return self.fire(session).await;
        }
        if sweeps {
            end_of(&self.context, session).await?;
        }
        Ok(wait)
    }

    async fn fire(&self, session: &str) -> Result<Duration> {
        // This may wait for another daemon, so it comes before the lock.
        let is_busy = open(&self.context, session).await?.running;
        let _lock = self.store.records.lock().await?;
        let mut entries = self.store.load(session)?;
        let is_due = |first: &usize| time_until(entries[*first].schedule.scheduled_at).is_zero();
        let Some(first) = self.store.first(&entries).filter(is_due) else { return Ok(Duration::ZERO) };
        let entry = &mut entries[first];
        // Somebody has cut the log short.
        if end_of(&self.context, session).await? < entry.from {
            entry.from = 0;
            return self.store.save(session, entries).map(|()| Duration::ZERO);
        }
        let errand = Errand { session, source: SOURCE, text: &message(&entry.schedule), from: entry.from };
        let (seq, time) = match errand.progress(&self.context).await? {
            Progress::Taken { seq, time } => (seq, Timestamp::from_millisecond(time.try_into()?)?),
            _ if is_busy => return Ok(RETRY),
            progress => {
                errand.start(&self.context, progress).await?;
                return Ok(if progress == Progress::Unsent { CONFIRM } else { RETRY });
            }
        };
        errand.secure(&self.context).await?;
        match entry.schedule.rule.next(entry.schedule.scheduled_at, time)? {
            Some(next) => (entry.schedule.scheduled_at, entry.from) = (next, seq),
            None => drop(entries.remove(first)),
        }
        self.store.save(session, entries).map(|()| Duration::ZERO)
    }

    async fn forget(&self, session: &str) -> Result<Duration> {
        let _lock = self.store.records.lock().await?;
        self.store.records.remove(session).map(|()| LONGEST_SLEEP)
    }
}
