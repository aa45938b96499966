//! Converts each page in a process of its own.
//!
//! Parsing HTML by the standard takes quadratic time or memory on some pages.

use super::markdown::{self, MAX_DEPTH};
use crate::bounded;
use plugd_sdk::{Fault, Result};
use rustix::process::Resource;
use std::io::{self, Write};
use std::time::Duration;
use tokio::io::AsyncWriteExt;
use tokio::sync::Semaphore;

/// Makes a run of this program a converter, and holds the page's URL.
const ROLE: &str = "PLUGD_CONVERT_PAGE";
const TOO_DEEP: i32 = 3;
const TIME: Duration = Duration::from_secs(10);
const MEMORY_BYTES: u64 = 512 << 20;
const STACK_BYTES: usize = 32 << 20;
const MARKDOWN_BYTES: usize = 32 << 20;

static TURNS: Semaphore = Semaphore::const_new(4);

pub async fn to_markdown(html: String, url: &str) -> Result<String> {
    let _turn = TURNS.acquire().await?;
    let mut child = bounded::start(ROLE, url)?;
    let converting = async {
        if let Some(mut input) = child.stdin.take() {
            // If it ends before it has read everything, its status says why.
            let _ = input.write_all(html.as_bytes()).await;
        }
        child.wait_with_output().await
    };
    let problem = match tokio::time::timeout(TIME, converting).await.ok().transpose()? {
        Some(output) if output.status.success() => return Ok(String::from_utf8(output.stdout)?),
        Some(output) if output.status.code() == Some(TOO_DEEP) => format!("it nests over {MAX_DEPTH} elements deep"),
        Some(output) => format!("it is too complex, and the converter ended with {}", output.status),
        None => format!("it takes over {} s to convert", TIME.as_secs()),
    };
    Err(Fault::coded("WEB_UNREADABLE", format!("the page cannot be read: {problem}")))
}

/// In a process that [`to_markdown`] started, converts stdin to stdout.
pub fn serve_if_asked() -> Option<io::Result<()>> {
    std::env::var(ROLE).ok().map(serve)
}

fn serve(url: String) -> io::Result<()> {
    let html = io::read_to_string(io::stdin())?;
    let convert = move || markdown::from_html(&html, url.parse().ok());
    match bounded::run(&[(Resource::Data, MEMORY_BYTES)], STACK_BYTES, convert)? {
        Ok(text) if text.len() <= MARKDOWN_BYTES => {
            io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush())
        }
        Ok(_) => Err(io::Error::other(format!("a page made over {MARKDOWN_BYTES} bytes of Markdown"))),
        Err(_) => std::process::exit(TOO_DEEP),
    }
}
