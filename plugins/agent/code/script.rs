//! Runs one script in a process of its own, which can be stopped and held to a share of memory whatever it does.

use super::calls::Calls;
use super::engine::ROLE;
use super::messages::{self, AT_ONCE, LIMIT, Limits, Report, Request, Start};
use crate::bounded;
use plugd_sdk::{Call, Code, Fault, Result};
use rustix::process::Signal;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::Child;
use tokio::sync::{Semaphore, mpsc};

const MAX_SOURCE_BYTES: usize = 1 << 20;
const MAX_SCRIPTS: usize = 32;

static SCRIPTS: Semaphore = Semaphore::const_new(MAX_SCRIPTS);

/// What the script logged and returned. A failure's message ends with what it logged.
pub async fn run(code: &str, limits: Limits, call: &Call) -> Result<String> {
    if code.len() > MAX_SOURCE_BYTES {
        return Err(Fault::coded(LIMIT, format!("the code is over {} MiB long", MAX_SOURCE_BYTES >> 20)));
    }
    let busy = |_| Code::Overloaded.fault(format!("{MAX_SCRIPTS} scripts are running already; try again later"));
    let _place = SCRIPTS.try_acquire().map_err(busy)?;
    let mut child = bounded::start(ROLE, "1")?;
    let mut input = child.stdin.take().expect("it is piped");

    let tools = super::callable(call).await?;
    let start = Start { code: code.into(), tools: tools.iter().map(|tool| tool.name.clone()).collect(), limits };
    // If it ends before it has read everything, its status says why.
    let _ = input.write_all(&messages::line(&start)).await;
    let (calls, (requests, requested)) = (Calls::new(call, &tools, input), mpsc::channel(AT_ONCE));
    let mut printed = Vec::new();
    let following = async {
        let following = call.until_cancelled(follow(&mut child, limits, requests, &mut printed));
        let outcome = calls.stop.run_until_cancelled(following).await;
        let _ = child.start_kill();
        calls.stop.cancel();
        outcome
    };
    let (outcome, ()) = tokio::join!(following, calls.serve(requested));
    let _ = child.wait().await;

    match calls.into_record().hand_over(call).and_then(|()| outcome.expect("only the record stops a script")?) {
        Ok(returned) => {
            printed.extend(Some(returned).filter(|text| !text.is_empty()));
            Ok(if printed.is_empty() { "(the script logged and returned nothing)".into() } else { printed.join("\n") })
        }
        Err(fault) if printed.is_empty() => Err(fault),
        Err(fault) => Err(Fault { message: format!("{}\n\nOutput:\n{}", fault.message, printed.join("\n")), ..fault }),
    }
}

async fn follow(
    child: &mut Child,
    limits: Limits,
    requests: mpsc::Sender<Request>,
    printed: &mut Vec<String>,
) -> Result<String> {
    let mut lines = BufReader::new(child.stdout.take().expect("it is piped")).lines();
    // A line is only unreadable if the process died while writing it.
    while let Ok(Some(line)) = lines.next_line().await
        && let Ok(report) = serde_json::from_str(&line)
    {
        match report {
            Report::Request(request) => requests.try_send(request)?,
            Report::Output(text) => printed.push(text),
            Report::End(outcome) => return outcome,
        }
    }
    let _ = child.start_kill();
    Err(cause_of_death(child.wait().await?, limits))
}

fn cause_of_death(status: ExitStatus, limits: Limits) -> Fault {
    let cause = match status.signal().and_then(Signal::from_named_raw) {
        Some(Signal::XCPU) => format!("the script computed for over {} s", limits.cpu_seconds),
        Some(Signal::ABORT | Signal::SEGV) => "the script nests too deeply, or takes too much memory".into(),
        _ => return Fault::coded(messages::THROWN, format!("the script's process ended with {status}")),
    };
    Fault::coded(LIMIT, cause)
}
