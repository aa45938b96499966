//! The processes that wait for their next call. A call takes its process out, so one that is given up ends with it.

use super::process::Process;
use futures_util::future::join_all;
use parking_lot::Mutex;
use plugd_sdk::agent::sessions::innermost;
use plugd_sdk::{Code, Result};
use std::time::Duration;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::task::AbortHandle;

const MAX_PROCESSES: usize = 16;

static PLACES: Semaphore = Semaphore::const_new(MAX_PROCESSES);
static IDLE_TIME: Mutex<Duration> = Mutex::new(Duration::ZERO);
/// The longest idle first, each with the timer that will end it.
static IDLE: Mutex<Vec<(Key, Process, AbortHandle)>> = Mutex::new(Vec::new());

/// One mount of an extension.
#[derive(Clone)]
pub struct Key {
    /// As the context of a call has it.
    pub session: String,
    /// Of its event in the session's log.
    pub seq: u64,
}

impl Key {
    pub fn id(&self) -> &str {
        innermost(&self.session)
    }

    pub fn is(&self, other: &Self) -> bool {
        (self.id(), self.seq) == (other.id(), other.seq)
    }
}

pub fn set_idle_time(time: Duration) {
    *IDLE_TIME.lock() = time;
}

/// Room for one more process, if need be at the cost of an idle one.
pub async fn place() -> Result<SemaphorePermit<'static>> {
    loop {
        if let Ok(place) = PLACES.try_acquire() {
            return Ok(place);
        }
        let busy = || Code::Overloaded.fault(format!("{MAX_PROCESSES} extensions are at work; try again later"));
        remove(|_| true).ok_or_else(busy)?.stop().await;
    }
}

pub fn take(key: &Key) -> Option<Process> {
    remove(|other| other.is(key)).filter(Process::is_alive)
}

pub fn keep(key: Key, process: Process) {
    let (own, time) = (key.clone(), *IDLE_TIME.lock());
    let timer = tokio::spawn(async move {
        tokio::time::sleep(time).await;
        drop(take(&own));
    });
    // Calls that overlap have a process each, and one is enough to keep.
    drop(take(&key));
    IDLE.lock().push((key, process, timer.abort_handle()));
}

/// Returns once they have ended.
pub async fn stop(is_over: impl Fn(&Key) -> bool) {
    let processes: Vec<_> = std::iter::from_fn(|| remove(&is_over)).collect();
    join_all(processes.into_iter().map(Process::stop)).await;
}

fn remove(is_wanted: impl Fn(&Key) -> bool) -> Option<Process> {
    let (_, process, timer) = IDLE.lock().extract_if(.., |(key, ..)| is_wanted(key)).next()?;
    timer.abort();
    Some(process)
}
