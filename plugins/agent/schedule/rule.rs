//! When a schedule is due. Nothing here looks at a clock.

use jiff::Timestamp;
use jiff::civil::Time;
use jiff::tz::TimeZone;
use plugd_sdk::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::num::NonZeroU32;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum Rule {
    After {
        after_seconds: NonZeroU32,
    },
    At,
    Every {
        every_seconds: NonZeroU32,
    },
    Daily {
        #[schemars(with = "String")]
        time: Time,
        time_zone: String,
    },
}

pub fn later(start: Timestamp, seconds: i64) -> Result<Timestamp> {
    Ok(Timestamp::from_millisecond(start.as_millisecond() + seconds * 1000)?)
}

impl Rule {
    /// The first time after both, for a schedule that was `due` and `fired`. None if it does not repeat.
    pub fn next(&self, due: Timestamp, fired: Timestamp) -> Result<Option<Timestamp>> {
        let past = due.max(fired);
        match self {
            Self::After { .. } | Self::At => Ok(None),
            Self::Every { every_seconds } => {
                let period = i64::from(every_seconds.get());
                let missed = (past.as_millisecond() - due.as_millisecond()) / (period * 1000);
                later(due, (missed + 1) * period).map(Some)
            }
            Self::Daily { time, time_zone } => next_daily(*time, &TimeZone::get(time_zone)?, past).map(Some),
        }
    }
}

/// A time that the clocks skip moves on by the gap, and one that they repeat counts the first time.
pub fn next_daily(time: Time, zone: &TimeZone, past: Timestamp) -> Result<Timestamp> {
    // A gap may have moved yesterday's past midnight.
    let mut day = zone.to_datetime(past).date().yesterday()?;
    loop {
        let due = zone.to_timestamp(day.to_datetime(time))?;
        if due > past {
            return Ok(due);
        }
        day = day.tomorrow()?;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn daily(time: &str, zone: &str) -> Rule {
        Rule::Daily { time: time.parse().unwrap(), time_zone: zone.into() }
    }

    #[test]
    fn a_daily_time_holds_when_the_clocks_change() {
        for (time, due, next) in [
            ("09:00", "2027-03-13T09:00-05:00", "2027-03-14T09:00-04:00"),
            ("02:30", "2027-03-13T02:30-05:00", "2027-03-14T03:30-04:00"),
            ("02:30", "2027-03-14T03:30-04:00", "2027-03-15T02:30-04:00"),
            ("01:30", "2027-11-06T01:30-04:00", "2027-11-07T01:30-04:00"),
            ("01:30", "2027-11-07T01:30-04:00", "2027-11-08T01:30-05:00"),
        ] {
            let due = due.parse().unwrap();
            assert_eq!(daily(time, "America/New_York").next(due, due).unwrap(), Some(next.parse().unwrap()));
        }
    }

    #[test]
    fn firing_late_skips_just_the_times_that_have_passed() {
        let mut random = fastrand::Rng::with_seed(7);
        let zones = ["UTC", "Europe/Berlin", "America/Santiago", "America/Nuuk", "Australia/Lord_Howe", "Pacific/Apia"];
        for _ in 0..1000 {
            let time = format!("{:02}:{:02}", random.u8(..24), random.u8(..60));
            let period = random.u32(3600..200_000);
            let (rule, gaps) = match random.bool() {
                true => (daily(&time, zones[random.usize(..zones.len())]), 23 * 3600..=25 * 3600),
                false => (Rule::Every { every_seconds: period.try_into().unwrap() }, period..=period),
            };
            let next = |due, fired| rule.next(due, fired).unwrap().unwrap();
            let start = Timestamp::from_millisecond(random.i64(1_300_000_000_000..2_000_000_000_000)).unwrap();
            let due = next(start, start);
            // The clock may have been set back, too.
            let fired = later(due, random.i64(-86_400..30 * 86_400)).unwrap();
            let mut punctual = due;
            while punctual <= due.max(fired) {
                let following = next(punctual, punctual);
                let gap = (following.as_millisecond() - punctual.as_millisecond()) / 1000;
                assert!(gaps.contains(&(gap as u32)), "{rule:?} goes from {punctual} to {following}");
                punctual = following;
            }
            assert_eq!(next(due, fired), punctual, "{rule:?}, due at {due} and fired at {fired}");
        }
    }
}
