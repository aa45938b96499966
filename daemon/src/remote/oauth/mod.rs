//! OAuth: a person logs in once, and every bridge to that server uses and renews the tokens.

mod callback;
mod login;
mod store;
mod tokens;

pub use login::{log_in, log_out};
pub(super) use tokens::Tokens;

use super::Server;
use crate::compose::{Row, Secrets};
use anyhow::ensure;
use plugd_http::use_ring;
use reqwest::Url;
use rmcp::transport::auth::{AuthorizationManager, AuthorizationMetadata};
use std::net::IpAddr;

/// What `ps` says of a row that runs, although its login is not enough for some call.
pub fn remark(row: &Row) -> Option<String> {
    let server = Server::of(row.launch.as_ref().ok()?).filter(|server| !server.has_authorization())?;
    let login = store::Store::of(&server).and_then(|store| store.read()).ok()?;
    login.lacks_scope.then(|| format!("its login lacks a scope that a call needed; run `plugd login {}`", row.id))
}

/// Finds who issues the server's tokens. `challenge` is the server's `WWW-Authenticate` header.
async fn discover(
    server: &Server,
    challenge: Option<&str>,
) -> anyhow::Result<(AuthorizationManager, AuthorizationMetadata)> {
    use_ring();
    require_privacy(&server.url)?;
    let mut manager = match server.oauth.allow_private_addresses {
        true => AuthorizationManager::new_allowing_private_addresses(&server.url).await?,
        false => AuthorizationManager::new(&server.url).await?,
    };
    let metadata = manager.resolve_metadata_from_challenge(challenge).await?.metadata;
    let endpoints = [&metadata.authorization_endpoint, &metadata.token_endpoint];
    endpoints.into_iter().chain(&metadata.registration_endpoint).try_for_each(|url| require_privacy(url))?;
    manager.set_metadata(metadata.clone());
    Ok((manager, metadata))
}

fn require_privacy(url: &str) -> anyhow::Result<()> {
    let url = Url::parse(url)?;
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let is_local = host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
    let scheme = url.scheme();
    ensure!(scheme == "https" || scheme == "http" && is_local, "a login needs https, which {scheme}://{host} is not");
    Ok(())
}

/// The library's errors quote URLs, which may hold secrets.
fn describe(server: &Server, error: &anyhow::Error) -> String {
    Secrets::new(server.secrets()).hide(&format!("{error:#}")).into()
}
