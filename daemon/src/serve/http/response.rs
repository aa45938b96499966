//! The forms that a response takes.

use crate::mcp::{RpcError, rpc_error};
use bytes::Bytes;
use futures_util::{Stream, StreamExt};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{Either, Full, StreamBody};
use hyper::StatusCode;
use hyper::body::Frame;
use hyper::header::{self, HeaderValue};
use plugd_proto::Code;
use plugd_proto::rpc::Id;
use std::convert::Infallible;

pub(super) type Response = hyper::Response<Either<Full<Bytes>, UnsyncBoxBody<Bytes, Infallible>>>;

pub(super) const JSON: &str = "application/json";

pub(super) fn empty(status: StatusCode) -> Response {
    let mut response = Response::new(Either::Left(Full::default()));
    *response.status_mut() = status;
    response
}

pub(super) fn whole(status: StatusCode, kind: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = empty(status).map(|_| Either::Left(Full::new(body.into())));
    set(&mut response, header::CONTENT_TYPE, kind);
    response
}

pub(super) fn events(chunks: impl Stream<Item = Bytes> + Send + 'static) -> Response {
    let body = StreamBody::new(chunks.map(|chunk| Ok(Frame::data(chunk))));
    let mut response = Response::new(Either::Right(UnsyncBoxBody::new(body)));
    set(&mut response, header::CONTENT_TYPE, "text/event-stream");
    set(&mut response, header::CACHE_CONTROL, "no-store");
    set(&mut response, "x-accel-buffering", "no");
    response
}

pub(super) fn set(response: &mut Response, name: impl header::IntoHeaderName, value: &'static str) {
    response.headers_mut().insert(name, HeaderValue::from_static(value));
}

/// For a value that plugd has put together, with nothing from outside in it.
pub(super) fn set_own(response: &mut Response, name: impl header::IntoHeaderName, value: String) {
    response.headers_mut().insert(name, value.try_into().expect("plugd's own headers are valid"));
}

/// A request that the transport answers itself.
pub(super) struct Refusal {
    pub status: StatusCode,
    error: RpcError,
    id: Id,
}

impl Refusal {
    pub fn new(status: StatusCode, message: impl std::fmt::Display) -> Self {
        Self { status, ..Self::bad(rpc_error(-32000, message)) }
    }

    pub fn bad(error: RpcError) -> Self {
        Self { status: StatusCode::BAD_REQUEST, error, id: Id::null() }
    }

    pub fn overloaded(message: &str) -> Self {
        Self::bad(Code::Overloaded.fault(message).to_rpc()).with_status(StatusCode::SERVICE_UNAVAILABLE)
    }

    pub fn with_status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }

    pub fn of_request(self, id: &Id) -> Self {
        Self { id: id.clone(), ..self }
    }

    pub fn into_response(self) -> Response {
        let body = format!(r#"{{"jsonrpc":"2.0","id":{},"error":{}}}"#, self.id.to_json(), self.error);
        let mut response = whole(self.status, JSON, body);
        match self.status {
            StatusCode::UNAUTHORIZED => set(&mut response, header::WWW_AUTHENTICATE, crate::token::CHALLENGE),
            StatusCode::METHOD_NOT_ALLOWED => set(&mut response, header::ALLOW, "POST"),
            StatusCode::SERVICE_UNAVAILABLE => set(&mut response, header::RETRY_AFTER, "1"),
            _ => {}
        }
        response
    }
}
