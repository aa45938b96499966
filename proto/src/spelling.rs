//! Guessing what a mistyped name was meant to be.

/// The candidate that `wanted` is most likely a slip for.
pub fn nearest<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wanted = wanted[..wanted.floor_char_boundary(128)].to_lowercase();
    let distance = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let unprefixed = candidate.split_once("__").map(|(_, rest)| 1 + strsim::osa_distance(&wanted, rest));
        strsim::osa_distance(&wanted, &candidate).min(unprefixed.unwrap_or(usize::MAX))
    };
    let (distance, best) = candidates.into_iter().map(|candidate| (distance(candidate), candidate)).min()?;
    (distance <= wanted.len().div_ceil(3).clamp(1, 4)).then_some(best)
}
