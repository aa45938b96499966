//! Whether and when a failed request is made again.

use super::driver::{Driver, cancelled};
use plugd_sdk::agent::events::Retry;
use plugd_sdk::agent::llm::{Failure, code};
use plugd_sdk::{Code, Fault, Result};
use std::time::Duration;

const MAX_BACKOFF_MS: u64 = 30_000;
/// The longest wait that a provider may ask for.
const MAX_RETRY_AFTER_MS: u64 = 120_000;
/// The provider's trouble, and an adapter that has crashed, is down, or was ended by a forced restart.
const PASSING: [&str; 7] = [
    code::RATE_LIMIT,
    code::SERVER,
    code::TRANSPORT,
    Code::PluginCrashed.as_str(),
    Code::PluginUnavailable.as_str(),
    Code::Aborted.as_str(),
    Code::Overloaded.as_str(),
];

#[derive(Default)]
pub struct Retries(u32);

impl Retries {
    /// Logs the retry and waits for its time, or gives the failure back as the last word.
    pub async fn wait(&mut self, driver: &Driver<'_>, mut failure: Failure) -> Result<Result<(), Failure>> {
        if driver.lease.stop.is_cancelled() {
            return Err(cancelled());
        }
        if !PASSING.contains(&failure.code.as_str()) || self.0 >= driver.config.retries {
            return Ok(Err(failure));
        }
        let asked = failure.provider_retry_after_ms.unwrap_or(0);
        if asked > MAX_RETRY_AFTER_MS {
            let seconds = asked.div_ceil(1000);
            failure.message +=
                &format!(" (the provider asks for a wait of {seconds} s; resume the session after that)");
            return Ok(Err(failure));
        }
        let backoff = driver.config.retry_delay_ms.saturating_mul(1 << self.0.min(16)).min(MAX_BACKOFF_MS);
        // Agents that failed together should not come back together.
        let delay_ms = asked.max(backoff - fastrand::u64(..=backoff / 4));
        self.0 += 1;
        driver.record(Retry { attempt: self.0, delay_ms, failure }).await?;
        driver.unless_stopped(tokio::time::sleep(Duration::from_millis(delay_ms))).await.map(Ok)
    }
}

pub fn failure(code: &str, message: impl Into<String>) -> Failure {
    Failure { code: code.into(), message: message.into(), ..Failure::default() }
}

pub fn fault_of(Failure { code, message, .. }: Failure) -> Fault {
    Fault::coded(code, message)
}
