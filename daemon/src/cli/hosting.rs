//! The commands that are the daemon: `run`, `check`, and the one that a client starts.

use super::connect::variant;
use super::log_printer::LogPrinter;
use super::{Failure, Invocation, Result, configuration, failed, output, status, usage};
use crate::daemon::Daemon;
use crate::home::{Address, Claim, Endpoint, Home, Socket};
use crate::lifecycle::State;
use crate::process;
use crate::reload::Reloader;
use crate::serve::http::Port;
use crate::serve::join::{Word, say};
use crate::serve::{Ending, Sockets};
use crate::settings::{Choice, HttpFlags};
use crate::supervise::{PartStatus, RowStatus};
use parking_lot::Mutex;
use plugd_proto::wire::Level;
use plugd_proto::wire::Need;
use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use tokio::signal::unix::{Signal, SignalKind, signal};

const DRAIN: Duration = Duration::from_secs(30);
/// When the last client has left, only calls that it cancelled can be running.
const DESERTED_DRAIN: Duration = Duration::from_millis(300);
/// A client that was killed leaves no process behind for longer than a daemon that was.
const HURRIED_END: Duration = Duration::from_millis(900);

pub(super) struct Signals {
    terminate: Signal,
    interrupt: Signal,
    was_terminated: bool,
}

impl Signals {
    pub fn new() -> std::io::Result<Self> {
        let (terminate, interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        Ok(Self { terminate, interrupt, was_terminated: false })
    }

    pub async fn next(&mut self) {
        tokio::select! {
            _ = self.terminate.recv() => self.was_terminated = true,
            _ = self.interrupt.recv() => {}
        }
    }

    /// Passes over Ctrl-C.
    pub async fn termination(&mut self) {
        while !self.was_terminated {
            self.next().await;
        }
    }

    pub fn was_terminated(&self) -> bool {
        self.was_terminated
    }

    /// Runs `work` unless a signal comes first.
    pub async fn unless<T>(&mut self, work: impl Future<Output = T>) -> Result<T> {
        tokio::select! {
            done = work => Ok(done),
            () = self.next() => Err(Failure::Interrupted),
        }
    }
}

pub(super) async fn run(
    invocation: Invocation,
    http: HttpFlags,
    watch: bool,
    announce: impl FnOnce(&Endpoint) -> Result,
) -> Result {
    let (home, choice, mut signals) = (Home::open().map_err(usage)?, invocation.choice()?, Signals::new()?);
    let (composition, address) = (invocation.compose(&choice)?, home.address(&choice, None));
    configuration::warn(&composition.warnings);
    let Some(lock) = signals.unless(claim(&address, &choice)).await?? else {
        return Err(failed(format!("a daemon is already running with {}", choice.flags())));
    };
    let port = Port::bind(&home, http).map_err(usage)?;
    let endpoint = port.endpoint();
    lock.record(&choice, Some(port.endpoint()))?;
    let listeners = Sockets::bind(&address)?;
    announce(&endpoint)?;
    let daemon = Daemon::start(&home, choice.clone(), invocation.limits.clone(), &composition);
    daemon.lasting.store(true, Relaxed);
    let printer = LogPrinter::start();
    printer.follow(daemon);
    let (rows, socket) = (composition.rows.len(), address.control_path());
    let noun = if rows == 1 { "row" } else { "rows" };
    printer.say(format!(
        "plugd {} runs {rows} {noun}; its control socket is {}",
        env!("CARGO_PKG_VERSION"),
        socket.display()
    ));
    printer.say(format!("serving MCP at {}", endpoint.url));
    printer.say(format!("serving the console at {}", endpoint.console()));

    Reloader::start(daemon, composition, invocation.composer(&choice), watch, Box::new(|_| {}))?;
    let lock = Arc::new(Mutex::new(lock));
    let mut sockets = Sockets::serve(daemon, &lock, listeners);
    sockets.serve_http(port);
    while signals.unless(sockets.until_deserted()).await.is_ok() {}
    printer.say("draining; a second signal ends plugd at once".into());
    signals.unless(sockets.shut_down(DRAIN)).await?;
    printer.finish().await;
    Ok(())
}

pub(super) async fn serve_on_demand(mut invocation: Invocation, settings: &str) -> Result {
    // Out of the terminal's reach, since it may outlive the client that started it.
    rustix::process::setsid().map_err(failed)?;
    process::set_name("plugd")?;
    let first = std::os::unix::net::UnixStream::from(rustix::stdio::stdin().try_clone_to_owned()?);
    rustix::stdio::dup2_stdin(File::open("/dev/null")?).map_err(failed)?;
    first.set_nonblocking(true)?;
    let (mut first, mut signals) = (first.try_into()?, Signals::new()?);
    let (choice, expected): (Choice, String);
    (choice, invocation.limits, expected) = serde_json::from_str(settings).map_err(failed)?;

    let start = async {
        let (home, composition) = (Home::open().map_err(usage)?, invocation.compose(&choice)?);
        if variant(&invocation.limits, &composition.fingerprint) != expected {
            let cause =
                "a file gave other rows on a second reading; only `plugd check` and `plugd run` can read a pipe";
            return Err(Failure::Usage(cause.into()));
        }
        let address = home.address(&choice, Some(&expected));
        let Some(lock) = claim(&address, &choice).await? else { return Ok(None) };
        let listeners = Sockets::bind(&address)?;
        let daemon = Daemon::start(&home, choice.clone(), invocation.limits.clone(), &composition);
        let lock = Arc::new(Mutex::new(lock));
        let held = Arc::downgrade(&lock);
        let reloaded = move |fingerprint: &str| {
            held.upgrade().iter().for_each(|it| move_house(daemon, &home, &mut it.lock(), fingerprint))
        };
        Reloader::start(daemon, composition, invocation.composer(&choice), false, Box::new(reloaded))?;
        Ok(Some((Arc::clone(&lock), Sockets::serve(daemon, &lock, listeners))))
    };
    let (_lock, mut sockets) = match start.await {
        Ok(Some(started)) => started,
        // Another daemon was quicker, and the client will find it.
        Ok(None) | Err(Failure::Interrupted) => return Ok(()),
        Err(Failure::Failed(message) | Failure::Usage(message)) => {
            return Ok(say(&mut first, &Word::Refused(message)).await?);
        }
    };
    sockets.admit(first);
    match signals.unless(sockets.until_deserted()).await {
        Ok(Ending::InGoodOrder(_waiting)) => signals.unless(sockets.shut_down(DESERTED_DRAIN)).await,
        Ok(Ending::Vanished) => {
            tokio::time::timeout(HURRIED_END, sockets.shut_down(DESERTED_DRAIN)).await.map_err(failed)
        }
        Err(_) => signals.unless(sockets.shut_down(DRAIN)).await,
    }
}

/// Clients look for the daemon under the rows that they compose. If another has those, this one keeps out of sight.
fn move_house(daemon: &Daemon, home: &Home, claim: &mut Claim, fingerprint: &str) {
    let (choice, variant) = (&daemon.choice, variant(&daemon.limits, fingerprint));
    let mut move_to = |variant: &str| claim.move_to(home.address(choice, Some(variant)), choice);
    let moved = move_to(&variant).and_then(|moved| Ok(moved || move_to(&std::process::id().to_string())?));
    if let Err(error) = moved {
        daemon.logs.own.note(Level::Warn, &format!("new clients may not find this daemon: {error}"));
    }
}

/// None if another daemon serves the address. One that is starting or ending there is waited for.
async fn claim(address: &Address, choice: &Choice) -> Result<Option<Claim>> {
    loop {
        let lock = address.claim(choice).map_err(|error| failed(format!("cannot write in plugd's home: {error}")))?;
        if lock.is_some() || address.connect(Socket::Control).is_ok() {
            return Ok(lock);
        }
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

pub(super) async fn check(invocation: Invocation) -> Result {
    let (home, choice, mut signals) = (Home::open().map_err(usage)?, invocation.choice()?, Signals::new()?);
    let composition = invocation.compose(&choice)?.all_awake();
    configuration::warn(&composition.warnings);
    let daemon = Daemon::start(&home, choice, invocation.limits, &composition);
    let loaded = signals
        .unless(output::noting_delay(daemon.registry.booted(), async || Some(daemon.supervisor.status().await)))
        .await;
    let mut rows = daemon.supervisor.status().await;
    signals.unless(daemon.shut_down(Duration::ZERO)).await?;
    loaded?;
    // What it would take to revive a row means nothing once they have all been stopped.
    for row in &mut rows {
        row.notes.retain(|note| !note.contains("`plugd restart"));
        if !matches!(row.state, State::Active | State::Pending) && row.error.is_some() {
            row.state = State::Failed;
        }
    }
    if invocation.json { output::json(&rows) } else { output::text(&status::table(&rows)) }?;
    let lacking =
        |part: &PartStatus| part.error.is_some() || part.need != Need::Optional && part.state != State::Active;
    let broken = |row: &&RowStatus| !row.disabled && (row.state != State::Active || row.parts.iter().any(lacking));
    let broken: Vec<&str> = rows.iter().filter(broken).map(|row| &*row.id).collect();
    match &broken[..] {
        [] => Ok(()),
        [id] => Err(failed(format!("the row {id:?} has a problem"))),
        ids => Err(failed(format!("{} of {} rows have a problem: {}", ids.len(), rows.len(), ids.join(", ")))),
    }
}
