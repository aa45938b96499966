//! From a request's method and path to whatever answers it.

use super::clients::Seat;
use super::response::{self, Refusal, Response};
use super::{Server, console, exchange, post};
use crate::mcp::era;
use crate::mcp::headers::SESSION;
use crate::serve::mcp::View;
use crate::token::Token;
use hyper::body::Incoming;
use hyper::header::{self, HeaderMap};
use hyper::{Method, Request, StatusCode};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use std::sync::Arc;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

impl Server {
    pub(super) async fn respond(&'static self, request: Request<Incoming>) -> Response {
        if let Some(response) = self.health(request.uri().path()) {
            return response;
        }
        let headers = request.headers();
        let origin = match self.access.check_host(headers).and_then(|()| self.access.check_origin(headers)) {
            Ok(origin) => origin,
            Err(refusal) => return refusal.into_response(),
        };
        if console::is_for_console(request.uri().path()) {
            return Box::pin(self.console(request)).await.unwrap_or_else(Refusal::into_response);
        }
        let mut response = match *request.method() {
            Method::OPTIONS if origin.is_some() => preflight(headers),
            _ => self.route(request).await.unwrap_or_else(Refusal::into_response),
        };
        if let Some(origin) = origin {
            response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
            response::set(&mut response, header::ACCESS_CONTROL_EXPOSE_HEADERS, SESSION);
        }
        response
    }

    fn health(&self, path: &str) -> Option<Response> {
        let (status, word) = match path {
            "/healthz" => (StatusCode::OK, "ok\n"),
            "/readyz" if self.draining.is_cancelled() => (StatusCode::SERVICE_UNAVAILABLE, "draining\n"),
            "/readyz" if self.gateway.daemon.registry.has_booted() => (StatusCode::OK, "ready\n"),
            "/readyz" => (StatusCode::SERVICE_UNAVAILABLE, "starting\n"),
            _ => return None,
        };
        Some(response::whole(status, "text/plain", word))
    }

    async fn route(&'static self, request: Request<Incoming>) -> Result<Response, Refusal> {
        let (head, body) = request.into_parts();
        let preset = head.uri.path().strip_prefix("/mcp").filter(|rest| rest.is_empty() || rest.starts_with('/'));
        let is_open = self.flags.no_auth && preset.is_some();
        let token = if is_open { None } else { Some(self.access.authenticate(&head.headers)?) };
        let preset = preset.ok_or_else(|| Refusal::new(StatusCode::NOT_FOUND, "the MCP endpoint is /mcp"))?;
        let seat = self.seat(token, read_view(preset, head.uri.query())?)?;
        match head.method {
            Method::POST => post::respond(self, seat, head.headers, body).await,
            Method::GET | Method::DELETE if head.headers.contains_key(SESSION) => {
                if let Some(version) = post::version_without_handshake(&head.headers) {
                    return Err(Refusal::bad(era::unsupported_version(&version)));
                }
                let client = self.find_session(&seat, &head.headers)?;
                if head.method == Method::GET {
                    return Ok(exchange::news(client, self.budgets.of(&seat)));
                }
                self.end_session(&client);
                Ok(response::empty(StatusCode::OK))
            }
            _ => Err(Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "outside a session, MCP takes POST only")),
        }
    }

    /// Holds a token to its preset.
    fn seat(&self, token: Option<Arc<Token>>, mut view: View) -> Result<Seat, Refusal> {
        if let Some(bound) = token.as_ref().and_then(|token| token.preset.as_ref()) {
            let rows = view.only.as_ref().and_then(|id| self.gateway.daemon.rows_called(id).ok()).unwrap_or_default();
            let mut wanted =
                view.preset.as_deref().into_iter().chain(rows.iter().filter_map(|row| row.preset.as_deref()));
            if wanted.any(|preset| preset != bound) {
                return Err(Refusal::new(
                    StatusCode::FORBIDDEN,
                    format!("this token is for the preset {bound:?} only"),
                ));
            }
            view.preset = Some(bound.clone());
        }
        Ok(Seat { token, view })
    }
}

/// A misspelt parameter is refused, since ignoring it would show more than was meant.
fn read_view(path: &str, query: Option<&str>) -> Result<View, Refusal> {
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let only = query.filter(|query| !query.is_empty()).map(|query| {
        let id = query.strip_prefix("only=").filter(|id| !id.contains('&'));
        id.map(decode).ok_or_else(|| Refusal::new(StatusCode::BAD_REQUEST, "the one query parameter is ?only=ID"))
    });
    let preset = Some(path.trim_matches('/')).filter(|preset| !preset.is_empty()).map(decode);
    Ok(View { preset, only: only.transpose()? })
}

/// Where `view` is served, given the URL of `/mcp`.
pub fn url_of(endpoint: &str, view: &View) -> String {
    let part = |mark, name: &Option<String>| {
        name.as_ref().map(|name| format!("{mark}{}", utf8_percent_encode(name, ESCAPED))).unwrap_or_default()
    };
    format!("{endpoint}{}{}", part("/", &view.preset), part("?only=", &view.only))
}

/// A browser asks this, with no token, before it lets a page of an allowed origin send a request.
fn preflight(headers: &HeaderMap) -> Response {
    let mut response = response::empty(StatusCode::NO_CONTENT);
    response::set(&mut response, header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, DELETE");
    if let Some(wanted) = headers.get(header::ACCESS_CONTROL_REQUEST_HEADERS) {
        response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_HEADERS, wanted.clone());
    }
    response
}
