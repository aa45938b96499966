//! The console's files, and its way to the control API.
//!
//! A browser sends a cookie to every port of a host, so the token is never in one. The page keeps it, and a cookie
//! holds only a *pass*, which opens these files and nothing else.

use super::Server;
use super::response::{self, Refusal, Response};
use crate::serve::control;
use crate::text::random_token;
use crate::token::Token;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use hyper::body::Incoming;
use hyper::header::{self, HeaderMap, HeaderValue};
use hyper::{Method, Request, StatusCode};
use std::borrow::Cow;
use std::sync::Arc;
use subtle::ConstantTimeEq;

const HTML: &str = "text/html; charset=utf-8";
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
    connect-src 'self'; frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";
/// A plugin's own card runs in this page, with an origin that is nobody's. Where it may go is up to `frame-src` above.
const CARD_FRAME: &str = "ui/cards/frame.html";
const CARD_POLICY: &str = "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; \
    style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'";

#[derive(rust_embed::Embed)]
#[folder = "console"]
struct Files;

pub(super) fn is_for_console(path: &str) -> bool {
    matches!(path, "/" | "/api") || path.starts_with("/console/")
}

impl Server {
    pub(super) async fn console(&'static self, request: Request<Incoming>) -> Result<Response, Refusal> {
        self.access.check_own_origin(request.headers())?;
        let mut response = match (request.method(), request.uri().path()) {
            (_, "/api") => self.open_api(request).await?,
            (&Method::POST, "/console/pass") => self.give_pass(request.headers())?,
            (&Method::GET, "/") => sign_in_page(),
            (&Method::GET, path) if self.has_pass(request.headers()) => file(&path["/console/".len()..])?,
            (_, "/console/") => back_to_sign_in(),
            _ => return Err(Refusal::new(StatusCode::UNAUTHORIZED, "sign in at / first")),
        };
        response.headers_mut().entry(header::CONTENT_SECURITY_POLICY).or_insert(HeaderValue::from_static(POLICY));
        response::set(&mut response, header::X_CONTENT_TYPE_OPTIONS, "nosniff");
        response::set(&mut response, header::REFERRER_POLICY, "no-referrer");
        response::set(&mut response, header::CACHE_CONTROL, "no-store");
        Ok(response)
    }

    /// Daemons on one host must not replace each other's.
    fn cookie(&self) -> String {
        format!("plugd-{}={}", self.access.address.port(), self.pass)
    }

    fn give_pass(&self, headers: &HeaderMap) -> Result<Response, Refusal> {
        unbound(self.access.authenticate(headers)?)?;
        let mut response = response::empty(StatusCode::NO_CONTENT);
        response::set_own(&mut response, header::SET_COOKIE, format!("{}; HttpOnly; SameSite=Strict", self.cookie()));
        Ok(response)
    }

    fn has_pass(&self, headers: &HeaderMap) -> bool {
        let own = self.cookie();
        items(headers, header::COOKIE, ';').any(|cookie| cookie.as_bytes().ct_eq(own.as_bytes()).into())
    }

    /// A page cannot set a WebSocket's headers, so it offers the token as one of its protocols.
    async fn open_api(&'static self, request: Request<Incoming>) -> Result<Response, Refusal> {
        let offered = items(request.headers(), header::SEC_WEBSOCKET_PROTOCOL, ',')
            .find_map(|protocol| BASE64_URL_SAFE_NO_PAD.decode(protocol.strip_prefix("bearer.")?).ok());
        let token = unbound(match &offered {
            Some(secret) => self.access.find(secret)?,
            None => self.access.authenticate(request.headers())?,
        })?;
        let (accepted, conversation) = control::upgrade(self.gateway.daemon, request)
            .await
            .ok_or_else(|| Refusal::new(StatusCode::BAD_REQUEST, "/api takes only a WebSocket"))?;
        tokio::spawn(async move {
            tokio::select! {
                () = conversation => {}
                () = self.access.until_revoked(&token) => {}
                () = self.closing.cancelled() => {}
            }
        });
        let mut response = response::empty(StatusCode::SWITCHING_PROTOCOLS);
        *response.headers_mut() = accepted;
        if offered.is_some() {
            response::set(&mut response, header::SEC_WEBSOCKET_PROTOCOL, "plugd");
        }
        Ok(response)
    }
}

fn unbound(token: Arc<Token>) -> Result<Arc<Token>, Refusal> {
    match &token.preset {
        None => Ok(token),
        Some(preset) => {
            Err(Refusal::new(StatusCode::FORBIDDEN, format!("this token is only for MCP, with the preset {preset:?}")))
        }
    }
}

fn items(headers: &HeaderMap, name: header::HeaderName, separator: char) -> impl Iterator<Item = &str> {
    let values = headers.get_all(name).into_iter().filter_map(|value| value.to_str().ok());
    values.flat_map(move |value| value.split(separator)).map(str::trim)
}

fn file(path: &str) -> Result<Response, Refusal> {
    let path = if path.is_empty() { "index.html" } else { path };
    let missing = || Refusal::new(StatusCode::NOT_FOUND, "the console has no such file");
    let kind = match path.rsplit('.').next() {
        Some("html") => HTML,
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => return Err(missing()),
    };
    let mut response =
        response::whole(StatusCode::OK, kind, Cow::into_owned(Files::get(path).ok_or_else(missing)?.data));
    if path == CARD_FRAME {
        response::set(&mut response, header::CONTENT_SECURITY_POLICY, CARD_POLICY);
    }
    Ok(response)
}

fn sign_in_page() -> Response {
    let nonce = random_token();
    let page = include_str!("../../../console/sign-in/page.html")
        .replace("{nonce}", &nonce)
        .replace("{script}", include_str!("../../../console/sign-in/page.js"));
    let mut response = response::whole(StatusCode::UNAUTHORIZED, HTML, page);
    let policy = POLICY
        .replace("script-src 'self'", &format!("script-src 'nonce-{nonce}'"))
        .replace("style-src 'self'", &format!("style-src 'nonce-{nonce}'"));
    response::set_own(&mut response, header::CONTENT_SECURITY_POLICY, policy);
    response::set(&mut response, header::WWW_AUTHENTICATE, crate::token::CHALLENGE);
    response
}

fn back_to_sign_in() -> Response {
    let mut response = response::empty(StatusCode::SEE_OTHER);
    response::set(&mut response, header::LOCATION, "../");
    response
}
