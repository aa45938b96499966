//! What to run, and within which limits. Every command takes these.

use crate::profile;
use anyhow::Context;
use clap::Args;
use serde::{Deserialize, Serialize};
use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "What to run")]
pub struct ChoiceFlags {
    /// A file of rows, or an editor's file of MCP servers; may be repeated
    #[arg(short = 'c', long = "config", value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// A profile in plugd's home [default: "default", unless there is a -c; for the agent, "headless"]
    #[arg(long, value_name = "NAME", global = true, value_parser = profile::valid_name)]
    pub profile: Option<String>,
    /// A file of patches, applied last; may be repeated
    #[arg(long = "patch", value_name = "FILE")]
    pub patches: Vec<PathBuf>,
    /// The folder that plugins work in [default: the current one]
    #[arg(long, value_name = "DIR", global = true)]
    pub workspace: Option<PathBuf>,
}

/// What one daemon serves. Its paths are absolute, so that equal choices are written alike.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Choice {
    pub profile: Option<String>,
    pub files: Vec<PathBuf>,
    pub patches: Vec<PathBuf>,
    pub workspace: PathBuf,
    /// Whether the flag was given. A folder has one daemon either way.
    pub workspace_named: bool,
}

impl PartialEq for Choice {
    fn eq(&self, other: &Self) -> bool {
        self.arguments().eq(other.arguments())
    }
}

impl ChoiceFlags {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.profile.is_none() && self.patches.is_empty() && self.workspace.is_none()
    }

    pub fn resolve(&self) -> anyhow::Result<Choice> {
        let workspace = self.workspace.clone().unwrap_or_else(|| ".".into());
        let folder = workspace.join(".").canonicalize();
        // The file itself is not resolved: it may be a link that is swapped, and its paths start where the link is.
        let locate = |file: &PathBuf| {
            let absolute = std::path::absolute(file)?;
            let folder = absolute.parent().unwrap_or(&absolute).canonicalize()?;
            std::io::Result::Ok(folder.join(absolute.file_name().unwrap_or_default()))
        };
        let locate_all = |files: &[PathBuf]| {
            let located = |file| locate(file).with_context(|| format!("cannot read {}", file.display()));
            files.iter().map(located).collect::<anyhow::Result<_>>()
        };
        Ok(Choice {
            profile: self.profile.clone().or_else(|| self.files.is_empty().then(|| profile::DEFAULT.into())),
            files: locate_all(&self.files)?,
            patches: locate_all(&self.patches)?,
            workspace: folder.with_context(|| format!("cannot use {} as the workspace", workspace.display()))?,
            workspace_named: self.workspace.is_some(),
        })
    }
}

impl Choice {
    /// Each flag that makes this choice, with its value.
    pub fn arguments(&self) -> impl Iterator<Item = (&'static str, &Path)> {
        let profile = self.profile.iter().map(|name| ("--profile", Path::new(name)));
        let files = self.files.iter().map(|file| ("-c", &**file));
        let patches = self.patches.iter().map(|file| ("--patch", &**file));
        profile.chain(files).chain(patches).chain([("--workspace", &*self.workspace)])
    }

    /// The same, as a person would type them.
    pub fn flags(&self) -> String {
        let typed = |(flag, value)| format!("{flag} {}", crate::text::shell_word(value));
        self.arguments().map(typed).collect::<Vec<_>>().join(" ")
    }
}

#[derive(Args, Clone, Debug, Serialize, Deserialize)]
#[command(next_help_heading = "Limits")]
pub struct Limits {
    /// The longest message that is read from a plugin or a client
    #[arg(long, env = "PLUGD_MAX_FRAME", value_name = "SIZE", default_value = "64MiB", value_parser = size)]
    #[arg(global = true, hide_short_help = true)]
    pub max_frame: usize,
    /// How long calls wait for a plugin or a gate that is down
    #[arg(long, env = "PLUGD_OUTAGE_WAIT", value_name = "TIME", default_value = "10s", value_parser = duration)]
    #[arg(global = true, hide_short_help = true)]
    pub outage_wait: Duration,
    /// How often a plugin is probed, and how long it has to answer
    #[arg(long, env = "PLUGD_PROBE_INTERVAL", value_name = "TIME", default_value = "5s", value_parser = interval)]
    #[arg(global = true, hide_short_help = true)]
    pub probe_interval: Duration,
    /// How long after the daemon starts an MCP client's tool list waits for plugins that are still starting
    #[arg(long, env = "PLUGD_LIST_WAIT", value_name = "TIME", default_value = "5s", value_parser = duration)]
    #[arg(global = true, hide_short_help = true)]
    pub list_wait: Duration,
    /// How long a call waits for approval; 0 refuses without asking
    #[arg(long, env = "PLUGD_APPROVAL_TIMEOUT", value_name = "TIME", default_value = "5m", value_parser = duration)]
    #[arg(global = true, hide_short_help = true)]
    pub approval_timeout: Duration,
}

#[derive(Args)]
#[command(next_help_heading = "HTTP")]
pub struct HttpFlags {
    /// The address and port to serve HTTP on; port 0 takes any free one
    #[arg(long, env = "PLUGD_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:3080", value_parser = address)]
    pub listen: SocketAddr,
    /// Ask for no token on /mcp; on loopback only
    #[arg(long)]
    pub no_auth: bool,
    /// A name by which clients reach the daemon, besides localhost; may be repeated
    #[arg(long, env = "PLUGD_ALLOW_HOST", value_name = "NAME", value_delimiter = ',', value_parser = host_name)]
    pub allow_host: Vec<String>,
    /// A web origin whose pages may send requests, such as https://app.example.com; may be repeated
    #[arg(long, env = "PLUGD_ALLOW_ORIGIN", value_name = "ORIGIN", value_delimiter = ',', value_parser = origin)]
    pub allow_origin: Vec<String>,
    /// The most connections that are open at once
    #[arg(long, env = "PLUGD_MAX_CONNECTIONS", value_name = "COUNT", default_value = "2048", hide_short_help = true)]
    pub max_connections: NonZeroUsize,
    /// The most requests that one token has in flight at once
    #[arg(long, env = "PLUGD_MAX_REQUESTS", value_name = "COUNT", default_value = "1024", hide_short_help = true)]
    pub max_requests: NonZeroUsize,
    /// The most sessions that are kept for one token; the one that has been idle longest makes room
    #[arg(long, env = "PLUGD_MAX_SESSIONS", value_name = "COUNT", default_value = "1000", hide_short_help = true)]
    pub max_sessions: NonZeroUsize,
    /// How long a session with no request and no open stream is kept
    #[arg(long, env = "PLUGD_SESSION_IDLE", value_name = "TIME", default_value = "1h", value_parser = interval)]
    #[arg(hide_short_help = true)]
    pub session_idle: Duration,
    /// How long a connection may take to send its next request's headers, or pause within a body
    #[arg(long, env = "PLUGD_READ_TIMEOUT", value_name = "TIME", default_value = "30s", value_parser = interval)]
    #[arg(hide_short_help = true)]
    pub read_timeout: Duration,
}

/// A port alone is on loopback.
fn address(text: &str) -> Result<SocketAddr, String> {
    let port = text.strip_prefix("localhost:").unwrap_or(text).parse::<u16>();
    let parsed = port.map(|port| (Ipv4Addr::LOCALHOST, port).into()).or_else(|_| text.parse());
    parsed.map_err(|_| "give an IP address and a port, such as 127.0.0.1:3080 or [::1]:0".into())
}

fn host_name(text: &str) -> Result<String, String> {
    let is_name = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
    is_name.then(|| text.into()).ok_or("give a name such as tools.example.com, with no scheme, port or wildcard".into())
}

fn origin(text: &str) -> Result<String, String> {
    let origin = text.strip_suffix('/').unwrap_or(text);
    let is_origin = origin.split_once("://").is_some_and(|(_, host)| !host.is_empty() && !host.contains(['/', '*']));
    is_origin.then(|| origin.into()).ok_or("give an origin such as https://app.example.com, with no path".into())
}

/// Nothing waits longer than this, which also keeps sums of times from overflowing.
pub const LONGEST_WAIT: Duration = Duration::from_secs(365 * 24 * 3600);

pub fn millis(count: u64) -> Duration {
    Duration::from_millis(count).min(LONGEST_WAIT)
}

/// Reads seconds, or a time such as `500ms` or `2m`.
pub fn duration(text: &str) -> Result<Duration, String> {
    let parsed = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => text.parse::<jiff::SignedDuration>().ok().and_then(|time| time.try_into().ok()),
    };
    parsed.map(|time| time.min(LONGEST_WAIT)).ok_or("give a time such as 30, 500ms or 2m".into())
}

fn interval(text: &str) -> Result<Duration, String> {
    Some(duration(text)?).filter(|time| !time.is_zero()).ok_or("it must be more than 0".into())
}

fn size(text: &str) -> Result<usize, String> {
    let units = [("KiB", 10), ("MiB", 20), ("GiB", 30), ("", 0)];
    let parse =
        |(unit, shift): &(&str, u32)| text.strip_suffix(unit)?.trim().parse::<usize>().ok()?.checked_mul(1 << shift);
    units
        .iter()
        .find_map(parse)
        .filter(|bytes| *bytes >= 1024)
        .ok_or("give a size such as 16MiB, of at least 1KiB".into())
}
