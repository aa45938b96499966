//! Jobs: work that outlives the call that started it. Each is one long request to its plugin.

mod oversight;

pub use oversight::Tail;

use super::caller::Lineage;
use super::{Caller, Halt, Purpose, Running, Updates};
use crate::process::coarse_time;
use crate::registry::Generation;
use crate::settings::millis;
use crate::text::{cut, did_you_mean};
use parking_lot::Mutex;
use plugd_proto::wire::{
    Job, JobEnd, JobKill, JobOutput, JobStatus, KillJob, KillOutcome, ReadJob, RunJob, StartJob, event, is_within,
};
use plugd_proto::{Code, Fault, Json};
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{broadcast, watch};
use tokio_util::sync::CancellationToken;

const MAX_LIVE_PER_OWNER: usize = 10;
const MAX_FINISHED: usize = 200;
/// For a label, and for the detail of a status.
const MAX_LABEL: usize = 1000;
const USUAL_OUTPUT_BYTES: usize = 256 << 10;
const MAX_OUTPUT_BYTES: usize = 4 << 20;
const MAX_WAIT: Duration = Duration::from_secs(600);

pub struct Jobs {
    /// Oldest first.
    all: Mutex<Vec<Arc<Entry>>>,
    counts: Mutex<HashMap<String, u64>>,
    /// Jobs that have ended without their owner's knowing.
    notices: broadcast::Sender<Job>,
    changes: watch::Sender<()>,
}

struct Entry {
    state: Mutex<State>,
    output_limit: usize,
    tail: watch::Sender<Tail>,
    kill: CancellationToken,
    ended: CancellationToken,
}

struct State {
    job: Job,
    unread: VecDeque<u8>,
    lost_bytes: usize,
    final_output: String,
    waiters: usize,
}

impl Default for Jobs {
    fn default() -> Self {
        Self {
            all: Mutex::default(),
            counts: Mutex::default(),
            notices: broadcast::Sender::new(256),
            changes: watch::Sender::default(),
        }
    }
}

impl Jobs {
    pub fn start(&'static self, caller: &Caller, generation: Arc<Generation>, start: StartJob) -> Result<Job, Fault> {
        let owner = &caller.origin().context.session;
        let live = self.snapshots().into_iter().filter(|job| job.status.is_live() && job.owner_session == *owner);
        if live.count() >= MAX_LIVE_PER_OWNER {
            return Err(Code::Overloaded
                .fault(format!("{MAX_LIVE_PER_OWNER} jobs are running already; wait for one, or kill one")));
        }
        let kind = cut(&start.kind, 40).to_owned();
        let number = *self.counts.lock().entry(kind.clone()).and_modify(|count| *count += 1).or_insert(1);
        let job = Job {
            id: format!("{kind}-{number}"),
            kind,
            label: cut(&start.label, MAX_LABEL).into(),
            status: JobStatus::Running,
            detail: None,
            row: generation.row().id.clone(),
            owner_session: owner.clone(),
            started_at: now(),
            finished_at: None,
            reported: false,
        };
        let entry = Arc::new(Entry {
            state: Mutex::new(State {
                job: job.clone(),
                unread: VecDeque::new(),
                lost_bytes: 0,
                final_output: String::new(),
                waiters: 0,
            }),
            output_limit: start.output_limit_bytes.unwrap_or(USUAL_OUTPUT_BYTES).min(MAX_OUTPUT_BYTES),
            tail: watch::Sender::default(),
            kill: CancellationToken::new(),
            ended: CancellationToken::new(),
        });
        self.all.lock().push(Arc::clone(&entry));
        self.changes.send_replace(());
        // It has the context of the call that started it, but is not cancelled with that call.
        let runner =
            Caller { updates: Some(Arc::clone(&entry) as _), ..Caller::new(caller.daemon, caller.lineage.clone()) };
        let run = RunJob { handle: start.handle, id: job.id.clone() };
        let mut running = Running::addressed(generation, &runner, Purpose::Job(job.id.clone()), None, &run);
        tokio::spawn(async move {
            let end = match running.answer(&entry.kill).await {
                Ok(end) => end.decode::<Option<JobEnd>>().map(Option::unwrap_or_default).map_err(Fault::from),
                Err(Halt::Cancelled) => Err(Fault::new("its plugin did not confirm that it has stopped")),
                Err(halt) => Err(running.fault(halt, &runner)),
            };
            self.finish(&runner, &entry, end);
        });
        Ok(job)
    }

    fn finish(&self, runner: &Caller, entry: &Entry, end: Result<JobEnd, Fault>) {
        let end =
            end.unwrap_or_else(|fault| JobEnd { status: JobStatus::Failed, detail: Some(fault.message), output: None });
        let mut state = entry.state.lock();
        let output = end.output.unwrap_or_default();
        entry.tail.send_modify(|tail| tail.push(&output));
        state.final_output =
            output[output.ceil_char_boundary(output.len().saturating_sub(entry.output_limit))..].into();
        state.lost_bytes += output.len() - state.final_output.len();
        state.job.reported |= state.waiters > 0;
        let job = &mut state.job;
        job.status = match end.status {
            _ if entry.kill.is_cancelled() => JobStatus::Killed,
            status if status.is_live() => JobStatus::Failed,
            status => status,
        };
        let detail = job.detail.take().or(end.detail).map(|detail| cut(&detail, MAX_LABEL).into());
        (job.detail, job.finished_at) = (detail, Some(now()));
        let job = job.clone();
        drop(state);
        entry.ended.cancel();
        let lineage = Lineage::new(Arc::clone(&runner.lineage.origin));
        runner.daemon.feeds.emit(runner.daemon, &lineage, event::JOB_DONE, &Json::of(&job), None);
        if !job.reported {
            let _ = self.notices.send(job);
        }
        let mut all = self.all.lock();
        let excess = all.iter().filter(|entry| entry.ended.is_cancelled()).count().saturating_sub(MAX_FINISHED);
        all.extract_if(.., |entry| entry.ended.is_cancelled()).take(excess).for_each(drop);
        self.changes.send_replace(());
    }

    pub fn notices(&self) -> broadcast::Receiver<Job> {
        self.notices.subscribe()
    }

    pub fn snapshots(&self) -> Vec<Job> {
        self.all.lock().iter().map(|entry| entry.state.lock().job.clone()).collect()
    }

    pub fn list(&self, caller: &Caller) -> Vec<Job> {
        self.snapshots().into_iter().filter(|job| is_visible(job, caller)).collect()
    }

    fn find(&self, caller: &Caller, id: &str) -> Result<Arc<Entry>, Fault> {
        let wanted = |entry: &&Arc<Entry>| {
            Some(&entry.state.lock().job).is_some_and(|job| job.id == id && is_visible(job, caller))
        };
        let found = self.all.lock().iter().find(wanted).cloned();
        found.ok_or_else(|| {
            let suggestion = did_you_mean(id, self.list(caller).iter().map(|job| &*job.id));
            Code::UnknownJob.fault(format!("there is no job {id:?}{suggestion}"))
        })
    }

    pub async fn read(&self, caller: &Caller, read: &ReadJob) -> Result<JobOutput, Fault> {
        let entry = self.find(caller, &read.id)?;
        if read.wait_ms > 0 {
            let _paused = caller.pause();
            entry.state.lock().waiters += 1;
            let wait = tokio::time::timeout(millis(read.wait_ms).min(MAX_WAIT), entry.ended.cancelled());
            let waited = caller.cancellation.run_until_cancelled(wait).await;
            entry.state.lock().waiters -= 1;
            // Output that is read is gone, so none is taken for a caller that has left.
            waited.map(drop).ok_or_else(super::frame::aborted)?;
        }
        let mut state = entry.state.lock();
        state.job.reported |= !state.job.status.is_live();
        let mut text = match std::mem::take(&mut state.lost_bytes) {
            0 => String::new(),
            lost => format!("[{lost} earlier bytes were dropped]\n"),
        };
        text += &String::from_utf8_lossy(std::mem::take(&mut state.unread).make_contiguous());
        Ok(JobOutput { text: text + &state.final_output, job: state.job.clone() })
    }

    pub fn kill(&self, caller: &Caller, kill: KillJob) -> Result<JobKill, Fault> {
        let entry = self.find(caller, &kill.id)?;
        entry.state.lock().job.reported = true;
        let outcome = self.stop(&entry, kill.reason);
        Ok(JobKill { outcome, job: entry.state.lock().job.clone() })
    }

    /// Kills the jobs of a session that has ended, and of the sessions inside it.
    pub fn release(&self, session: &str) {
        for entry in self.within(session) {
            entry.state.lock().job.reported = true;
            self.stop(&entry, Some("its session ended".into()));
        }
    }

    /// Waits for the jobs that [`Self::release`] has killed.
    pub async fn released(&self, session: &str) {
        for entry in self.within(session).iter().filter(|entry| entry.kill.is_cancelled()) {
            entry.ended.cancelled().await;
        }
    }

    fn within(&self, session: &str) -> Vec<Arc<Entry>> {
        let within = |owner: &String| is_within(owner, session);
        let owned = |entry: &&Arc<Entry>| entry.state.lock().job.owner_session.as_ref().is_some_and(within);
        self.all.lock().iter().filter(owned).cloned().collect()
    }

    fn stop(&self, entry: &Entry, reason: Option<String>) -> KillOutcome {
        let job = &mut entry.state.lock().job;
        if !job.status.is_live() {
            return KillOutcome::AlreadyFinished;
        }
        (job.status, job.detail) = (JobStatus::Stopping, reason);
        entry.kill.cancel();
        self.changes.send_replace(());
        KillOutcome::CancellationRequested
    }
}

impl Updates for Entry {
    fn chunk(&self, data: Json) -> bool {
        let text = data.decode::<String>().unwrap_or_else(|_| format!("{data}\n"));
        self.tail.send_modify(|tail| tail.push(&text));
        let state = &mut *self.state.lock();
        state.unread.extend(text.as_bytes());
        let mut excess = state.unread.len().saturating_sub(self.output_limit);
        // Cut between characters.
        excess += state.unread.range(excess..).take_while(|byte| **byte & 0xC0 == 0x80).count();
        state.unread.drain(..excess);
        state.lost_bytes += excess;
        true
    }
}

fn is_visible(job: &Job, caller: &Caller) -> bool {
    job.owner_session.is_none() || job.owner_session == caller.origin().context.session
}

fn now() -> u64 {
    coarse_time().as_millis() as u64
}
