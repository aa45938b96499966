//! A time budget whose clock stops while the request waits for something that is not its fault.

use parking_lot::Mutex;
use std::time::Duration;
use tokio::time::Instant;

pub struct Budget {
    pub length: Option<Duration>,
    clock: Mutex<Clock>,
}

struct Clock {
    started: Instant,
    pauses: u32,
    paused_at: Instant,
}

/// The clock runs again when the last of these is dropped.
pub struct Pause<'a>(&'a Budget);

impl Budget {
    pub fn new(length: Option<Duration>) -> Self {
        let now = Instant::now();
        Self { length, clock: Mutex::new(Clock { started: now, pauses: 0, paused_at: now }) }
    }

    pub fn pause(&self) -> Pause<'_> {
        let mut clock = self.clock.lock();
        if clock.pauses == 0 {
            clock.paused_at = Instant::now();
        }
        clock.pauses += 1;
        Pause(self)
    }

    /// Gives it its whole length again.
    pub fn renew(&self) {
        let mut clock = self.clock.lock();
        let now = Instant::now();
        (clock.started, clock.paused_at) = (now, now);
    }

    /// The earliest that it can run out.
    pub fn deadline(&self) -> Option<Instant> {
        /// Keeps a clock that was stopped at its last moment from being looked at without end.
        const LEAST: Duration = Duration::from_millis(10);
        let (length, clock) = (self.length?, self.clock.lock());
        Some(match clock.pauses {
            0 => clock.started + length,
            _ => Instant::now() + length.saturating_sub(clock.paused_at - clock.started).max(LEAST),
        })
    }

    pub async fn spent(&self) {
        let Some(mut deadline) = self.deadline() else { return std::future::pending().await };
        loop {
            tokio::time::sleep_until(deadline).await;
            match self.deadline() {
                Some(later) if later > deadline => deadline = later,
                _ => return,
            }
        }
    }
}

impl Drop for Pause<'_> {
    fn drop(&mut self) {
        let mut clock = self.0.clock.lock();
        clock.pauses -= 1;
        if clock.pauses == 0 {
            let paused = clock.paused_at.elapsed();
            clock.started += paused;
        }
    }
}
