//! Telling what kind of failure a server reported, and so whether another try can help.

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use plugd_sdk::agent::llm::{Failure, code};
use reqwest::header::HeaderMap;
use serde_json::Value;

/// No status sets these apart from other bad requests, and each server has its own words.
const TOO_LONG: &[&str] = &[
    "context_length_exceeded",
    "exceed_context_size",
    "context length",
    "context limit",
    "context size",
    "context window",
    "maximum model length",
    "prompt is too long",
];
const NO_CREDIT: &[&str] = &["insufficient_quota", "billing_error", "credit balance", "insufficient balance"];

pub fn failure(code: &str, message: impl Into<String>) -> Failure {
    Failure { code: code.into(), message: message.into(), ..Failure::default() }
}

pub fn malformed(cause: impl std::fmt::Display) -> Failure {
    failure(code::MALFORMED_RESPONSE, format!("the reply cannot be read: {cause}"))
}

/// Reads the body of an HTTP error or, with no `status`, an error that came in place of a reply or in the middle of one.
pub fn reported(status: Option<u16>, body: &[u8]) -> Failure {
    let text = || String::from_utf8_lossy(body).trim().into();
    let body: Value = serde_json::from_slice(body).unwrap_or_else(|_| Value::String(text()));
    let error = body.get("error").unwrap_or(&body);
    let message = error["message"].as_str().or(error.as_str()).map_or_else(|| error.to_string(), Into::into);
    let words = format!("{} {} {message}", error["type"], error["code"]).to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
    let code = match status.map(u64::from).or(error["code"].as_u64().filter(|code| (400..600).contains(code))) {
        _ if says(NO_CREDIT) => code::QUOTA,
        Some(402) => code::QUOTA,
        Some(401 | 403) => code::AUTH,
        Some(429) => code::RATE_LIMIT,
        Some(413) => code::CONTEXT_WINDOW_EXCEEDED,
        _ if says(TOO_LONG) => code::CONTEXT_WINDOW_EXCEEDED,
        Some(408 | 409 | 500..) => code::SERVER,
        Some(_) => code::INVALID_REQUEST,
        None if says(&["rate_limit"]) => code::RATE_LIMIT,
        None if says(&["authentication_error", "permission_error", "invalid_api_key"]) => code::AUTH,
        None if says(&["invalid_request_error", "not_found_error"]) => code::INVALID_REQUEST,
        None => code::SERVER,
    };
    let message = match status {
        Some(status) if message.is_empty() => format!("HTTP {status}"),
        Some(status) => format!("HTTP {status}: {message}"),
        None => message,
    };
    Failure { status, ..failure(code, message) }
}

pub fn request_id(headers: &HeaderMap) -> Option<String> {
    header(headers, "x-request-id").or(header(headers, "request-id")).map(Into::into)
}

pub fn retry_after_ms(headers: &HeaderMap) -> Option<u64> {
    let number =
        |name| header(headers, name)?.parse::<f64>().ok().filter(|number| number.is_finite() && *number >= 0.0);
    let date = |name| DateTimeParser::new().parse_timestamp(header(headers, name)?).ok();
    // The server's own clock, since this machine's may be wrong.
    let until = |then: Timestamp| then.duration_since(date("date").unwrap_or_else(Timestamp::now)).as_millis_f64();
    let millis = number("retry-after-ms").or(number("retry-after").map(|seconds| seconds * 1000.0));
    millis.or_else(|| date("retry-after").map(until)).map(|millis| millis.ceil() as u64)
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}
