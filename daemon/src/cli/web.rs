//! `plugd web`: the daemon with an agent, and a link that signs its user in to the console.

use super::{Invocation, Result, hosting, output, token, usage};
use crate::home::{Endpoint, Home, Socket};
use crate::profile::WEB;
use crate::settings::HttpFlags;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_');

pub(super) async fn run(mut invocation: Invocation, http: HttpFlags, watch: bool) -> Result {
    invocation.flags.profile.get_or_insert_with(|| WEB.into());
    let (address, json) = (Home::open().map_err(usage)?.address(&invocation.choice()?, None), invocation.json);
    match address.connect(Socket::Control).ok().and_then(|_| address.record()?.http) {
        Some(endpoint) => {
            output::remark("It is running already.");
            print_link(&endpoint, json)
        }
        None => hosting::run(invocation, http, watch, |endpoint| print_link(endpoint, json)).await,
    }
}

/// The token is in the fragment, which a browser sends to no server or proxy.
fn print_link(endpoint: &Endpoint, json: bool) -> Result {
    let token = token::accepted_at(endpoint, None)?;
    let link = format!("{}#token={}", endpoint.console(), utf8_percent_encode(&token.secret, ESCAPED));
    if json {
        return output::json(&serde_json::json!({"url": link}));
    }
    output::remark("Open this link, which signs you in:");
    output::content(&link)
}
