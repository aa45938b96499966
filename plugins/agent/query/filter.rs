//! Which passages a search may find.

use jiff::civil::{Date, DateTime};
use jiff::{Span, Timestamp, ZonedDateTime};
use plugd_sdk::agent::query::Search;
use plugd_sdk::{Code, Result};
use rusqlite::ToSql;

const USUAL_LIMIT: usize = 20;
const MAX_LIMIT: usize = 100;

/// A condition on `passages`, for [`Filter::and`].
pub const WANTED: &str = "passages.time BETWEEN :since AND :until AND +passages.session IN (
    SELECT key FROM sessions WHERE (:workspace IS NULL OR workspace = :workspace)
        AND (:tool IS NULL OR key IN (SELECT session FROM tools WHERE name = :tool)))";

#[derive(Clone)]
pub struct Filter {
    pub workspace: Option<String>,
    pub limit: usize,
    tool: Option<String>,
    since: i64,
    until: i64,
}

impl Filter {
    pub fn new(search: &Search, own_workspace: &str) -> Result<Self> {
        let limit = search.limit.unwrap_or(USUAL_LIMIT);
        if !(1..=MAX_LIMIT).contains(&limit) {
            return Err(Code::InvalidArgs.fault(format!("limit must be from 1 to {MAX_LIMIT}")));
        }
        Ok(Self {
            workspace: search.workspace.clone().or((!search.all).then(|| own_workspace.into())),
            limit,
            tool: search.tool.clone(),
            since: search.since.as_deref().map_or(Ok(i64::MIN), |text| moment(text, ZonedDateTime::start_of_day))?,
            until: search.until.as_deref().map_or(Ok(i64::MAX), |text| moment(text, ZonedDateTime::end_of_day))?,
        })
    }

    /// The parameters of [`WANTED`], and one more.
    pub fn and<'a>(&'a self, name: &'a str, value: &'a dyn ToSql) -> [(&'a str, &'a dyn ToSql); 5] {
        let Self { workspace, tool, since, until, .. } = self;
        [(":workspace", workspace), (":tool", tool), (":since", since), (":until", until), (name, value)]
    }
}

/// `edge` chooses the moment that a bare date stands for.
fn moment(text: &str, edge: fn(&ZonedDateTime) -> Result<ZonedDateTime, jiff::Error>) -> Result<i64> {
    let (text, now) = (text.trim(), ZonedDateTime::now());
    let zone = || now.time_zone().clone();
    let local = || match text.contains(':') {
        true => text.parse::<DateTime>()?.to_zoned_datetime(zone()),
        false => edge(&text.parse::<Date>()?.to_zoned_datetime(zone())?),
    };
    let age = |_| now.checked_sub(text.parse::<Span>()?.abs());
    let time = text.parse::<Timestamp>().or_else(|_| local().or_else(age).map(|time| time.timestamp()));
    let advice = "give a date such as 2026-03-01, an RFC 3339 time, or an age such as 7d";
    time.map(Timestamp::as_millisecond).map_err(|_| Code::InvalidArgs.fault(format!("{text:?} is no time: {advice}")))
}
