//! `plugd token`.

use super::{Failure, Invocation, Result, failed, output, snippet, usage};
use crate::home::{Auth, Endpoint, Home};
use crate::serve::mcp::View;
use crate::token::{self, Token};
use std::sync::Arc;

/// The token that a daemon started with this process's variables would accept.
fn find(preset: Option<&str>) -> Result<Arc<Token>> {
    match token::given().map_err(usage)? {
        Some(given) if preset.is_none() => Ok(given),
        _ => token::obtain(&Home::open().map_err(usage)?, preset).map_err(usage),
    }
}

/// The token that a running daemon accepts.
pub(super) fn accepted_at(endpoint: &Endpoint, preset: Option<&str>) -> Result<Arc<Token>> {
    match (endpoint.auth, preset) {
        (Auth::Stored, _) => token::obtain(&Home::open().map_err(usage)?, preset).map_err(usage),
        (Auth::Given, None) if token::given().map_err(usage)?.is_none() => {
            Err(Failure::Usage("the daemon's token was given in PLUGD_TOKEN; set that here too".into()))
        }
        _ => find(preset),
    }
}

/// A token serves every daemon of its home, so a preset of any that is running will do.
fn check_preset(invocation: &Invocation, preset: &str) -> Result {
    let view = View { preset: Some(preset.into()), ..View::default() };
    let running = Home::open().map_err(usage)?.running();
    if running.iter().any(|(_, choice)| snippet::check(invocation, choice, &view).is_ok()) {
        return Ok(());
    }
    match &running[..] {
        [(_, only)] if invocation.flags.is_empty() => snippet::check(invocation, only, &view),
        _ => snippet::check(invocation, &invocation.choice()?, &view),
    }
}

pub(super) fn print(invocation: &Invocation, preset: Option<&str>) -> Result {
    preset.map_or(Ok(()), |preset| check_preset(invocation, preset))?;
    let token = find(preset)?;
    match invocation.json {
        true => output::json(&serde_json::json!({"token": token.secret, "preset": token.preset})),
        false => output::content(&token.secret),
    }
}

pub(super) fn revoke(preset: Option<&str>) -> Result {
    if preset.is_none() && token::given().map_err(usage)?.is_some() {
        return Err(Failure::Usage("the token is in PLUGD_TOKEN; change that, and start the daemon again".into()));
    }
    if !token::revoke(&Home::open().map_err(usage)?, preset).map_err(usage)? {
        let of = preset.map(|preset| format!(" for the preset {preset:?}")).unwrap_or_default();
        return Err(failed(format!("there is no token{of}")));
    }
    output::remark("Revoked. `plugd token` with the same --preset makes a new one.");
    Ok(())
}
