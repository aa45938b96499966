//! Words for what went wrong, with the lines of the model's own code.

use super::FILE;
use crate::agent::code::messages::{LIMIT, SYNTAX, Start, THROWN, clipped};
use plugd_sdk::Fault;
use rquickjs::{Ctx, Error, Function, Object, Value};

const MAX_FRAMES: usize = 5;
const MAX_QUOTE_BYTES: usize = 200;

pub fn explain<'js>(js: &Ctx<'js>, bindings: &Object<'js>, error: Error, start: &Start) -> Fault {
    let out_of_memory =
        || Fault::coded(LIMIT, format!("the script ran out of its {} MiB of memory", start.limits.memory_mb));
    let thrown: Value = match error {
        Error::Exception => js.catch(),
        Error::Allocation => return out_of_memory(),
        Error::InvalidString(_) => return Fault::coded(SYNTAX, "the code holds a NUL character; write it as \\0"),
        other => return Fault::coded(THROWN, other.to_string()),
    };
    // With no room left even for an error, QuickJS throws null.
    if thrown.is_null() {
        return Fault::coded(LIMIT, out_of_memory().message + ", or threw null");
    }
    let described = bindings.get::<_, Function>("showThrown").and_then(|show| show.call::<_, Vec<String>>((thrown,)));
    let Ok([message, stack]) = described.as_deref() else { return out_of_memory() };
    let fault = match &**message {
        "InternalError: out of memory" => out_of_memory(),
        "RangeError: Maximum call stack size exceeded" => Fault::coded(LIMIT, "the script recurses too deeply"),
        _ => Fault::coded(THROWN, clipped(message, start.limits.output_bytes)),
    };
    let mut lines: Vec<usize> = stack.lines().filter_map(line_of).collect();
    lines.dedup();
    let places: String = lines.into_iter().take(MAX_FRAMES).map(|line| place(&start.code, line)).collect();
    Fault { message: fault.message + &places, ..fault }
}

/// A frame reads `at name (<code>:LINE:COLUMN)`.
fn line_of(frame: &str) -> Option<usize> {
    let mut parts = frame.rsplit(':').skip(1);
    let line = parts.next()?.parse().ok()?;
    parts.next()?.ends_with(FILE).then_some(line)
}

/// Quotes a line. One past the end, where the function closes, counts as the last.
pub fn place(code: &str, line: usize) -> String {
    let (text, line) = code.lines().zip(1..).take(line).last().unwrap_or(("", 1));
    format!("\n  at line {line}: {}", clipped(text.trim(), MAX_QUOTE_BYTES))
}
