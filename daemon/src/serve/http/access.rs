//! Who may speak to the port: the checks of `Host`, `Origin` and the token.

use super::clients::TENDING_INTERVAL;
use super::response::Refusal;
use crate::settings::HttpFlags;
use crate::token::{Keyring, Token};
use hyper::StatusCode;
use hyper::header::{AUTHORIZATION, HOST, HeaderMap, HeaderValue, ORIGIN};
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

pub(super) struct Access {
    pub address: SocketAddr,
    pub keyring: Keyring,
    hosts: Vec<String>,
    origins: Vec<String>,
}

impl Access {
    pub fn new(flags: &HttpFlags, address: SocketAddr, keyring: Keyring) -> Self {
        Self { address, keyring, hosts: flags.allow_host.clone(), origins: flags.allow_origin.clone() }
    }

    /// A web page can have its own name resolve to this port, but it cannot hide that name.
    pub fn check_host(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let (host, _) = split_port(host(headers));
        let is_own_address = |ip: IpAddr| ip.is_loopback() || !self.address.ip().is_loopback();
        let is_named = |name: &str| name.eq_ignore_ascii_case(host);
        if ip(host).is_some_and(is_own_address) || is_named("localhost") || self.hosts.iter().any(|it| is_named(it)) {
            return Ok(());
        }
        Err(Refusal::new(StatusCode::FORBIDDEN, "plugd does not answer to this Host (see --allow-host)"))
    }

    /// Returns the origin, if the request has one. The `Host` must have been checked.
    pub fn check_origin(&self, headers: &HeaderMap) -> Result<Option<HeaderValue>, Refusal> {
        let Some(header) = headers.get(ORIGIN) else { return Ok(None) };
        let origin = header.to_str().unwrap_or_default();
        let is_allowed = |allowed: &String| allowed.eq_ignore_ascii_case(origin);
        if is_own(origin, headers) || self.is_local(origin) || self.origins.iter().any(is_allowed) {
            return Ok(Some(header.clone()));
        }
        Err(Refusal::new(StatusCode::FORBIDDEN, "plugd takes no requests from this Origin (see --allow-origin)"))
    }

    /// `--allow-origin` opens MCP to a page, and not the control API. Another loopback address may be another server.
    pub fn check_own_origin(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        if headers.get(ORIGIN).is_none_or(|origin| is_own(origin.to_str().unwrap_or_default(), headers)) {
            return Ok(());
        }
        Err(Refusal::new(StatusCode::FORBIDDEN, "only the console's own page may use the control API"))
    }

    fn is_local(&self, origin: &str) -> bool {
        authority(origin).map(split_port).is_some_and(|(name, port)| {
            port == Some(self.address.port()) && (name == "localhost" || ip(name).is_some_and(|ip| ip.is_loopback()))
        })
    }

    pub fn authenticate(&self, headers: &HeaderMap) -> Result<Arc<Token>, Refusal> {
        let credentials = headers.get(AUTHORIZATION).and_then(|header| header.as_bytes().split_at_checked(7));
        let Some((_, secret)) = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case(b"bearer ")) else {
            let advice = "send the header \"Authorization: Bearer TOKEN\"; `plugd token` prints the token";
            return Err(Refusal::new(StatusCode::UNAUTHORIZED, advice));
        };
        self.find(secret.trim_ascii())
    }

    pub fn find(&self, secret: &[u8]) -> Result<Arc<Token>, Refusal> {
        self.keyring.find(secret).ok_or_else(|| {
            Refusal::new(StatusCode::UNAUTHORIZED, "the token is wrong or was revoked; `plugd token` prints one")
        })
    }

    pub fn is_valid(&self, token: &Token) -> bool {
        self.keyring.find(token.secret.as_bytes()).as_deref() == Some(token)
    }

    pub async fn until_revoked(&self, token: &Token) {
        while self.is_valid(token) {
            tokio::time::sleep(TENDING_INTERVAL).await;
        }
    }
}

fn is_own(origin: &str, headers: &HeaderMap) -> bool {
    authority(origin).is_some_and(|authority| authority.eq_ignore_ascii_case(host(headers)))
}

fn authority(origin: &str) -> Option<&str> {
    origin.strip_prefix("http://").or(origin.strip_prefix("https://"))
}

fn host(headers: &HeaderMap) -> &str {
    headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default()
}

fn split_port(authority: &str) -> (&str, Option<u16>) {
    let split = authority.rsplit_once(':').and_then(|(host, port)| Some((host, Some(port.parse().ok()?))));
    split.unwrap_or((authority, None))
}

fn ip(host: &str) -> Option<IpAddr> {
    host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host).parse().ok()
}
