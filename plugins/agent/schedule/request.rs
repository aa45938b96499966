//! What `schedule_create` takes, and the rule that it comes to.

use super::rule::{Rule, later, next_daily};
use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use plugd_sdk::{Code, Fault, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use std::num::NonZeroU32;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Request {
    /// What you will be told when it is due.
    pub prompt: String,
    /// Once, after this many seconds.
    after_seconds: Option<NonZeroU32>,
    /// Once: an instant with its offset, such as 2030-01-31T09:00:00+01:00, or a local date and time.
    at: Option<At>,
    /// Again and again, with this many seconds between.
    every_seconds: Option<NonZeroU32>,
    /// Each day at a local time, whatever daylight saving does.
    daily: Option<Daily>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
enum At {
    Instant(String),
    Local {
        /// YYYY-MM-DD
        date: String,
        /// HH:MM or HH:MM:SS
        time: String,
        /// An IANA name, such as Europe/Berlin or UTC.
        time_zone: String,
    },
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Daily {
    /// HH:MM or HH:MM:SS
    time: String,
    /// An IANA name, such as Europe/Berlin or UTC.
    time_zone: String,
}

fn invalid(field: &str) -> impl Fn(jiff::Error) -> Fault {
    move |error| Code::InvalidArgs.fault(format!("{field} is not valid: {error}"))
}

/// The parser would take an offset or a date too, and drop it.
fn local_time(text: &str) -> Result<Time> {
    if !text.bytes().all(|byte| byte.is_ascii_digit() || b":.".contains(&byte)) {
        return Err(Code::InvalidArgs.fault("time must be HH:MM or HH:MM:SS, with no offset"));
    }
    text.parse().map_err(invalid("time"))
}

impl At {
    fn instant(&self) -> Result<Timestamp> {
        match self {
            Self::Instant(text) => text.parse().map_err(invalid("at")),
            Self::Local { date, time, time_zone } => {
                let local = date.parse::<Date>().map_err(invalid("date"))?.to_datetime(local_time(time)?);
                let zone = TimeZone::get(time_zone).map_err(invalid("time_zone"))?;
                let instant = zone.to_timestamp(local).map_err(invalid("at"))?;
                if zone.to_datetime(instant) != local {
                    return Err(Code::InvalidArgs.fault(format!("the clocks of {time_zone} skip {local}")));
                }
                Ok(instant)
            }
        }
    }
}

impl Request {
    /// Its rule, and when it is first due.
    pub fn timing(&self, now: Timestamp, shortest_period: u32) -> Result<(Rule, Timestamp)> {
        let refused = |reason: String| Err(Code::InvalidArgs.fault(reason));
        match (self.after_seconds, &self.at, self.every_seconds, &self.daily) {
            (Some(after_seconds), None, None, None) => {
                Ok((Rule::After { after_seconds }, later(now, after_seconds.get().into())?))
            }
            (None, Some(at), None, None) => match at.instant()? {
                due if due <= now => refused(format!("{due} has passed: it is {now}")),
                due => Ok((Rule::At, due)),
            },
            (None, None, Some(period), None) if period.get() < shortest_period => {
                refused(format!("every_seconds must be {shortest_period} or more"))
            }
            (None, None, Some(every_seconds), None) => {
                Ok((Rule::Every { every_seconds }, later(now, every_seconds.get().into())?))
            }
            (None, None, None, Some(Daily { time, time_zone })) => {
                let (time, zone) = (local_time(time)?, TimeZone::get(time_zone).map_err(invalid("time_zone"))?);
                Ok((Rule::Daily { time, time_zone: time_zone.clone() }, next_daily(time, &zone, now)?))
            }
            _ => refused("give exactly one of after_seconds, at, every_seconds and daily".into()),
        }
    }
}
