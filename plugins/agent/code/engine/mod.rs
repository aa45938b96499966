//! The inside of a script's process: QuickJS, with nothing but stdin and stdout to the plugin.

mod errors;
mod typescript;

use super::messages::{self, AT_ONCE, Answer, Limits, Report, Request, Start, THROWN, clipped};
use crate::bounded;
use errors::explain;
use plugd_sdk::{Fault, Json, Result};
use rquickjs::context::EvalOptions;
use rquickjs::{Context, Ctx, Function, Object, Promise, Runtime, Value};
use rustix::process::Resource;
use serde::de::DeserializeOwned;
use std::cell::Cell;
use std::io::{self, Write};
use std::rc::Rc;

/// Makes a run of this program an engine.
pub const ROLE: &str = "PLUGD_RUN_SCRIPT";
/// What stack traces call the model's code.
const FILE: &str = "<code>";
/// More than any tool has. The plugin, the daemon and its observers would each hold a longer one.
const MAX_NAME_BYTES: usize = 200;
const SCRIPT_STACK_BYTES: usize = 4 << 20;
const THREAD_STACK_BYTES: usize = 16 << 20;
/// For what QuickJS does not count: the parser, the stack, and copies of a message on its way.
const SPARE_BYTES: u64 = 384 << 20;

/// In a process that the plugin started for a script, runs it.
pub fn serve_if_asked() -> Option<io::Result<()>> {
    std::env::var_os(ROLE).map(|_| serve())
}

fn serve() -> io::Result<()> {
    let start: Start = receive()?;
    let Limits { cpu_seconds, memory_mb, .. } = start.limits;
    let memory = ((memory_mb as u64) << 20) + SPARE_BYTES;
    bounded::run(&[(Resource::Cpu, cpu_seconds), (Resource::Data, memory)], THREAD_STACK_BYTES, move || {
        let Err(fault) = run(&start);
        end(Err(fault))
    })
}

/// Only returns if the script could not begin.
fn run(start: &Start) -> Result<std::convert::Infallible> {
    let source = typescript::to_function(&start.code)?;
    let runtime = Runtime::new()?;
    runtime.set_max_stack_size(SCRIPT_STACK_BYTES);
    let context = Context::full(&runtime)?;
    runtime.set_memory_limit(start.limits.memory_mb << 20);
    let unhandled = Rc::new(Cell::new(0));
    let counter = Rc::clone(&unhandled);
    runtime.set_host_promise_rejection_tracker(Some(Box::new(move |_, _, _, handled| {
        counter.set(counter.get() + if handled { -1 } else { 1 });
    })));
    context.with(|js| {
        let prelude: Function = js.eval(include_str!("prelude.js"))?;
        let log = Function::new(js.clone(), logger(start.limits.output_bytes))?;
        let bindings: Object = prelude.call((start.tools.clone(), log))?;
        let outcome = drive(&js, &bindings, source).map_err(|error| explain(&js, &bindings, error, start));
        let unanswered = bindings.get::<_, Function>("unanswered").and_then(|count| count.call(())).unwrap_or(0);
        note("calls that were cancelled, since the script ended before they did", unanswered);
        if outcome.is_ok() {
            note("promises that failed and were never awaited", unhandled.get());
        }
        let stuck = || Fault::coded(THROWN, "the script awaits a promise that nothing is left to settle");
        let returned = outcome.and_then(|returned| returned.ok_or_else(stuck));
        end(returned.map(|text| clipped(&text, start.limits.output_bytes)))
    })
}

/// What the script returns, as text, or none if it never can. Its requests go out only when it has nothing else to do,
/// so one that it leaves behind on its way out never begins.
fn drive<'js>(js: &Ctx<'js>, bindings: &Object<'js>, source: String) -> rquickjs::Result<Option<String>> {
    let binding = |name| bindings.get::<_, Function>(name);
    let (take, resolve, reject) = (binding("take")?, binding("resolve")?, binding("reject")?);
    let mut options = EvalOptions::default();
    options.filename = Some(FILE.into());
    let script: Promise = js.eval_with_options::<Function, _>(source, options)?.call(())?;
    let mut unanswered = 0;
    loop {
        match script.finish::<Value>() {
            Err(rquickjs::Error::WouldBlock) => {}
            returned => return binding("showReturned")?.call((returned?,)).map(Some),
        }
        while unanswered < AT_ONCE
            && let Some(request) = take.call::<_, Option<Object>>(())?
        {
            let arguments = Json::parse(request.get::<_, String>("json")?).map_err(io::Error::from)?;
            let tool = clipped(&request.get::<_, String>("tool")?, MAX_NAME_BYTES);
            send(&Report::Request(Request { id: request.get("id")?, tool, arguments }));
            unanswered += 1;
        }
        if unanswered == 0 {
            return Ok(None);
        }
        let Answer { id, outcome } = receive()?;
        unanswered -= 1;
        match outcome {
            Ok(value) => resolve.call::<_, ()>((id, value.text(), has_long_number(value.text())))?,
            Err(fault) => reject.call::<_, ()>((id, fault.code, fault.message))?,
        }
    }
}

/// Whether it is worth the slower way of parsing. A double holds any 15 digits.
fn has_long_number(json: &str) -> bool {
    json.as_bytes().split(|byte| !byte.is_ascii_digit()).any(|digits| digits.len() > 15)
}

/// Passes lines on until `most` bytes are spent, and says whether it takes more.
fn logger(most: usize) -> impl Fn(String) -> bool {
    let left = Cell::new(most);
    move |text| {
        send(&Report::Output(clipped(&text, left.get())));
        let fits = text.len() < left.get();
        if !fits {
            send(&Report::Output(format!("[the log is cut here: only {most} bytes are kept]")));
        }
        left.set(left.get().saturating_sub(text.len() + 1));
        fits
    }
}

fn note(what: &str, count: i32) {
    if count > 0 {
        send(&Report::Output(format!("[{what}: {count}]")));
    }
}

fn receive<T: DeserializeOwned>() -> io::Result<T> {
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}

fn send(report: &Report) {
    if io::stdout().write_all(&messages::line(report)).is_err() {
        std::process::exit(1);
    }
}

/// Exits without freeing the heap, which would only take time.
fn end(outcome: Result<String>) -> ! {
    send(&Report::End(outcome));
    std::process::exit(0)
}
