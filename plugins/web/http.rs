//! What fetching and searching share: a client's settings, a bounded read, and errors that name their cause.

use flate2::read::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use plugd_sdk::{Fault, Result};
use reqwest::header::{ACCEPT_ENCODING, CONTENT_ENCODING, HeaderMap, HeaderValue};
use reqwest::{ClientBuilder, Response};
use std::error::Error;
use std::io::{ErrorKind, Read};
use url::Url;

pub struct Body {
    pub bytes: Vec<u8>,
    pub truncated: bool,
}

/// Parses an http or https URL. Every spelling of an IP address becomes that address here.
pub fn web_url(text: &str, base: Option<&Url>) -> Result<Url> {
    let invalid = |cause: String| Fault::coded("WEB_INVALID_URL", format!("give a whole http or https URL: {cause}"));
    let url = Url::options().base_url(base).parse(text).map_err(|error| invalid(error.to_string()))?;
    match url.scheme() {
        "http" | "https" => Ok(url),
        other => Err(invalid(format!("this one starts with {other}:"))),
    }
}

/// A client whose responses are for [`read`], which decompresses them.
pub fn client(tls: bool) -> ClientBuilder {
    let headers = HeaderMap::from_iter([(ACCEPT_ENCODING, HeaderValue::from_static("gzip"))]);
    plugd_http::client(tls).default_headers(headers).pool_max_idle_per_host(4)
}

/// Leaves out the URL, which may hold a password. A cause that is a [`Coded`] is passed on as it is.
pub fn request_failed(error: reqwest::Error) -> Fault {
    let error = error.without_url();
    let causes = || std::iter::successors(Some(&error as &(dyn Error + 'static)), |&cause| cause.source());
    if let Some(Coded(fault)) = causes().find_map(|cause| cause.downcast_ref()) {
        return fault.clone();
    }
    let code = if error.is_timeout() { "WEB_TIMEOUT" } else { "WEB_REQUEST_FAILED" };
    Fault::coded(code, causes().map(ToString::to_string).collect::<Vec<_>>().join(": "))
}

/// Carries a fault through the client.
#[derive(Debug)]
pub struct Coded(pub Fault);

impl std::fmt::Display for Coded {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0.message)
    }
}

impl Error for Coded {}

/// Reads at most `limit` bytes, and decompresses them to at most `limit`.
pub async fn read(mut response: Response, limit: usize) -> Result<Body> {
    let encoding = response.headers().get(CONTENT_ENCODING).map_or(&[][..], HeaderValue::as_bytes);
    let encoding = String::from_utf8_lossy(encoding).trim().to_ascii_lowercase();
    let mut bytes = Vec::new();
    while bytes.len() <= limit
        && let Some(chunk) = response.chunk().await.map_err(request_failed)?
    {
        bytes.extend_from_slice(&chunk);
    }
    let sent = Body::cut(bytes, limit);
    if sent.bytes.is_empty() || matches!(&*encoding, "" | "identity") {
        return Ok(sent);
    }
    tokio::task::spawn_blocking(move || sent.decompress(&encoding, limit)).await?
}

impl Body {
    fn cut(mut bytes: Vec<u8>, limit: usize) -> Self {
        let truncated = bytes.len() > limit;
        bytes.truncate(limit);
        Self { bytes, truncated }
    }

    fn decompress(&self, encoding: &str, limit: usize) -> Result<Self> {
        let unreadable = |cause: &str| Fault::coded("WEB_UNREADABLE", format!("the body is in {encoding:?}: {cause}"));
        let decoder: Box<dyn Read> = match encoding {
            "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(&*self.bytes)),
            // Servers disagree on whether deflate has zlib's header, whose first four bits name the method.
            "deflate" if self.bytes[0] & 0x0f == 8 => Box::new(ZlibDecoder::new(&*self.bytes)),
            "deflate" => Box::new(DeflateDecoder::new(&*self.bytes)),
            _ => return Err(unreadable("only gzip and deflate are read")),
        };
        let mut bytes = Vec::new();
        match decoder.take(limit as u64 + 1).read_to_end(&mut bytes) {
            Ok(_) => Ok(Self { truncated: self.truncated || bytes.len() > limit, ..Self::cut(bytes, limit) }),
            Err(error) if self.truncated && error.kind() == ErrorKind::UnexpectedEof => {
                Ok(Self { bytes, truncated: true })
            }
            Err(error) => Err(unreadable(&error.to_string())),
        }
    }
}
