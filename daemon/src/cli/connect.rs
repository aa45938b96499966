//! Finding the daemon, or starting one.

use super::arguments::SERVE;
use super::{Failure, Invocation, Result, failed, usage};
use crate::home::{Address, Home, Socket};
use crate::process::{OWN_PROGRAM, send_line};
use crate::profile::{HEADLESS, WEB};
use crate::serve::control::ControlClient;
use crate::serve::join::{Join, Word};
use crate::settings::{Choice, LONGEST_WAIT, Limits};
use crate::text::digest;
use jsonrpsee::client_transport::ws::{Url, WsTransportClientBuilder};
use jsonrpsee::core::client::{Client, ClientBuilder};
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};

/// A daemon can end just as a client arrives, or lose the race to start. That cannot happen many times in a row.
const ATTEMPTS: usize = 20;
const CATCH_UP_WAIT: Duration = Duration::from_secs(20);

/// Keeps a daemon that a client started alive.
pub struct Membership {
    pub address: Address,
    /// Whether this client started the daemon.
    pub founded: bool,
    words: Lines<BufReader<tokio::net::UnixStream>>,
}

/// Tells apart the daemons that clients start for one choice: each is shared only by those who would start the same.
pub(super) fn variant(limits: &Limits, fingerprint: &str) -> String {
    digest(format!("{fingerprint}{limits:?}{}", env!("CARGO_PKG_VERSION")), 16)
}

/// A daemon for the same files may be about to reload, and then have the rows that this client wants.
async fn let_daemons_catch_up(home: &Home, choice: &Choice) {
    for (address, _) in home.running().iter().filter(|(_, served)| served == choice) {
        let _ = tokio::time::timeout(CATCH_UP_WAIT, async { control(address).await.ok()?.catch_up().await.ok() }).await;
    }
}

impl Invocation {
    /// Joins the daemon for the chosen files, or starts one that ends with its last client.
    pub(super) async fn join(&self, join: &Join, stdio: &[BorrowedFd<'_>]) -> Result<Membership> {
        let (home, choice) = (Home::open().map_err(usage)?, self.choice()?);
        for _ in 0..ATTEMPTS {
            let mut address = home.address(&choice, None);
            let (mut found, mut variant) = (address.connect(Socket::Join), String::new());
            if found.is_err() {
                variant = self::variant(&self.limits, &self.compose(&choice)?.fingerprint);
                address = home.address(&choice, Some(&variant));
                found = address.connect(Socket::Join);
            }
            if found.is_err() {
                let_daemons_catch_up(&home, &choice).await;
                found = address.connect(Socket::Join);
            }
            let founded = found.is_err();
            let stream = found.or_else(|_| self.start_daemon(&choice, &variant))?;
            if send_line(&stream, join, stdio).is_err() {
                continue;
            }
            stream.set_nonblocking(true)?;
            let mut membership = Membership { address, founded, words: BufReader::new(stream.try_into()?).lines() };
            match membership.next_word().await {
                Some(Word::Refused(message)) => {
                    membership.leave().await;
                    return Err(Failure::Usage(message));
                }
                Some(_) => return Ok(membership),
                None => {}
            }
        }
        Err(failed("the daemon ends as soon as it starts; `plugd run` with the same flags shows why"))
    }

    /// Its stdin is the first client's connection.
    fn start_daemon(&self, choice: &Choice, variant: &str) -> std::io::Result<UnixStream> {
        let (stream, far_end) = UnixStream::pair()?;
        let mut command = Command::new(OWN_PROGRAM);
        command.arg0("plugd").arg(SERVE).arg(serde_json::to_string(&(choice, &self.limits, variant))?);
        command.stdin(OwnedFd::from(far_end)).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(|_| stream)
    }

    /// The running daemon that the flags name or, without flags, the only one.
    pub(super) fn find_daemon(&self) -> Result<Address> {
        let (home, mut choice) = (Home::open().map_err(usage)?, self.choice()?);
        let running = home.running();
        let is_served = |choice: &Choice| running.iter().any(|(_, served)| served == choice);
        // `plugd web` and `plugd agent` add their profiles to the flags that they were given.
        if self.flags.profile.is_none() && !is_served(&choice) {
            let with = |profile: &str| Choice { profile: Some(profile.into()), ..choice.clone() };
            match [WEB, HEADLESS].map(with).into_iter().filter(is_served).collect::<Vec<_>>().as_slice() {
                [] => {}
                [only] => choice = only.clone(),
                _ => {
                    let advice = format!("several daemons are running; name one with --profile {WEB} or {HEADLESS}");
                    return Err(Failure::Usage(advice));
                }
            }
        }
        let foreground = home.address(&choice, None);
        if foreground.connect(Socket::Control).is_ok() {
            return Ok(foreground);
        }
        let (matching, others): (Vec<_>, Vec<_>) = running.into_iter().partition(|(_, served)| *served == choice);
        if matching.len() > 1 {
            let own = home.address(&choice, Some(&self::variant(&self.limits, &self.compose(&choice)?.fingerprint)));
            if own.connect(Socket::Control).is_ok() {
                return Ok(own);
            }
        }
        let listed = |daemons: &[(Address, Choice)]| {
            daemons.iter().map(|(_, it)| format!("\n  {}", it.flags())).collect::<String>()
        };
        match (&matching[..], &others[..]) {
            ([(address, _)], _) => Ok(address.clone()),
            ([], [(address, _)]) if self.flags.is_empty() => Ok(address.clone()),
            ([], []) => Err(Failure::Failed("NO_DAEMON: no daemon is running; start one with `plugd run`".into())),
            ([], _) if self.flags.is_empty() => {
                Err(Failure::Usage(format!("several daemons are running; name one:{}", listed(&others))))
            }
            ([], _) => Err(Failure::Failed(format!(
                "NO_DAEMON: none is running with these flags, only with:{}",
                listed(&others)
            ))),
            _ => Err(Failure::Usage(
                "several daemons run these files with different variables; set the ones you mean".into(),
            )),
        }
    }
}

impl Membership {
    /// None once the daemon has closed the connection.
    pub async fn next_word(&mut self) -> Option<Word> {
        serde_json::from_str(&self.words.next_line().await.ok()??).ok()
    }

    /// If this was the last client of a daemon that a client started, returns when that and its plugins are gone.
    pub async fn leave(mut self) {
        if self.words.get_mut().get_mut().write_u8(0).await.is_ok() {
            while let Ok(Some(_)) = self.words.next_line().await {}
        }
    }
}

pub async fn control(address: &Address) -> Result<Client> {
    let stream = address.connect(Socket::Control)?;
    stream.set_nonblocking(true)?;
    let transport = WsTransportClientBuilder::default().max_request_size(u32::MAX).max_response_size(u32::MAX);
    let url = Url::parse("ws://localhost").map_err(failed)?;
    let (sender, receiver) =
        transport.build_with_stream(url, tokio::net::UnixStream::try_from(stream)?).await.map_err(failed)?;
    let client = ClientBuilder::default().request_timeout(LONGEST_WAIT).max_buffer_capacity_per_subscription(1 << 16);
    Ok(client.build_with_tokio(sender, receiver))
}
