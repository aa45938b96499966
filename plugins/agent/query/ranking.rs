//! Finding sessions, by their words and by their meaning, and making one order of the two.

use super::filter::{Filter, WANTED};
use super::index::Outcome;
use super::meaning::Probe;
use super::words::Words;
use plugd_sdk::agent::query::{Found, Hit};
use rusqlite::Connection;
use std::collections::HashMap;

/// The usual constant of reciprocal rank fusion. It keeps one first place from outweighing two good ones.
const FUSION_OFFSET: f64 = 60.0;
/// What a tool read or ran says less about a session than its messages do.
const TOOL_WEIGHT: f64 = 0.5;
const MAX_DAMAGE_NOTES: i64 = 3;

#[derive(Clone, Copy)]
pub struct Match {
    pub session: i64,
    pub passage: i64,
    pub score: f64,
}

pub fn find(db: &Connection, words: &Words, probe: Option<&Probe>, filter: &Filter) -> Outcome<Found> {
    let mut notes = damaged(db, filter)?;
    let mut orders = vec![by_words(db, words, filter)?];
    if let Some(probe) = probe {
        orders.push(best_of_each(probe.near(db, filter, &mut notes)?).into_values().collect());
    }
    let mut fused = HashMap::new();
    for order in orders {
        for (place, found) in sorted(order).into_iter().enumerate() {
            fused.entry(found.session).or_insert(Match { score: 0.0, ..found }).score +=
                1.0 / (FUSION_OFFSET + place as f64);
        }
    }
    let fused = sorted(fused.into_values().collect());
    let mut details = db.prepare(
        "SELECT id, title, workspace, seq, type, time, text FROM passages JOIN sessions ON sessions.key = session
            JOIN texts ON passage = passages.key WHERE passages.key = ?",
    )?;
    let hits = fused.iter().take(filter.limit).map(|found| {
        details.query_row([found.passage], |row| {
            let (session, title, workspace, seq, r#type, time, text): (_, _, _, i64, _, i64, String) =
                row.try_into()?;
            let (seq, time, snippet) = (seq as u64, time as u64, words.snippet(&text));
            Ok(Hit { session, title, workspace, seq, r#type, time, snippet })
        })
    });
    Ok(Found { hits: hits.collect::<rusqlite::Result<_>>()?, total: fused.len(), notes })
}

/// A session must have every word, though not in one passage. One passage that has several counts for more.
fn by_words(db: &Connection, words: &Words, filter: &Filter) -> Outcome<Vec<Match>> {
    let mut matching = db.prepare(&format!(
        "SELECT session, key, -bm25(words) * iif(is_message, 1.0, {TOOL_WEIGHT})
            FROM words CROSS JOIN passages ON key = words.rowid WHERE words MATCH :phrase AND {WANTED}"
    ))?;
    let mut passages = HashMap::new();
    let mut sessions: Option<HashMap<i64, Match>> = None;
    for phrase in words.phrases() {
        let matches = matching.query_map(&filter.and(":phrase", &phrase)[..], |row| {
            Ok(Match { session: row.get(0)?, passage: row.get(1)?, score: row.get(2)? })
        })?;
        let matches = matches.collect::<rusqlite::Result<Vec<_>>>()?;
        for found in &matches {
            passages.entry(found.passage).or_insert(Match { score: 0.0, ..*found }).score += found.score;
        }
        let mut best = best_of_each(matches);
        if let Some(earlier) = &sessions {
            best.retain(|session, found| earlier.get(session).map(|so_far| found.score += so_far.score).is_some());
        }
        sessions = Some(best);
    }
    let sessions = sessions.unwrap_or_default();
    let whole = |best: Match| Some(Match { score: best.score + sessions.get(&best.session)?.score, ..best });
    Ok(best_of_each(passages.into_values()).into_values().filter_map(whole).collect())
}

fn best_of_each(matches: impl IntoIterator<Item = Match>) -> HashMap<i64, Match> {
    let mut sessions = HashMap::new();
    for found in matches {
        let best = sessions.entry(found.session).or_insert(found);
        if (found.score, found.passage) > (best.score, best.passage) {
            *best = found;
        }
    }
    sessions
}

fn sorted(mut matches: Vec<Match>) -> Vec<Match> {
    matches.sort_unstable_by(|one, other| other.score.total_cmp(&one.score).then(one.session.cmp(&other.session)));
    matches
}

fn damaged(db: &Connection, filter: &Filter) -> Outcome<Vec<String>> {
    let mut notes = db.prepare(
        "SELECT 'Not all of session ' || id || ' was searched. ' || damage FROM sessions
            WHERE damage IS NOT NULL AND (?1 IS NULL OR workspace = ?1) LIMIT ?2",
    )?;
    let notes = notes.query_map((&filter.workspace, MAX_DAMAGE_NOTES), |row| row.get(0))?;
    Ok(notes.collect::<rusqlite::Result<_>>()?)
}
