//! Runs JavaScript and TypeScript plugins on dsh's own packages, which are pinned and installed on first use.

use super::{Embedded, find_program, python, unpack};
use anyhow::{Context, ensure};
use std::ffi::OsString;
use std::fs::{File, TryLockError};
use std::io;
use std::os::fd::IntoRawFd;
use std::path::Path;
use std::process::{Command, Stdio};

/// The first with `module.register`.
const OLDEST_NODE: [u32; 2] = [20, 6];

macro_rules! files {
    ($folder:literal: $($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("../../../plugin-sdk/node/", $folder, $path)))),*]
    };
}

const PACKAGE: &[Embedded] = files!["": "package.json", "package-lock.json"];
const TYPES: &[Embedded] = files!["": "plugd.d.ts"];
const SOURCE: &[Embedded] = files!["src/":
    "agent/agents.js",
    "agent/commands.js",
    "agent/hooks.js",
    "agent/llm.js",
    "agent/messages.js",
    "context/context.js",
    "context/jobs.js",
    "context/prompt.js",
    "context/services.js",
    "events/events.js",
    "events/listeners.js",
    "events/stages.js",
    "lifecycle/description.js",
    "lifecycle/form.js",
    "lifecycle/generation.js",
    "lifecycle/host.js",
    "lifecycle/owners.js",
    "lifecycle/parts.js",
    "lifecycle/vacancies.js",
    "link/faults.js",
    "link/link.js",
    "link/payloads.js",
    "link/pipe.js",
    "link/request.js",
    "loading/dsh-tools.js",
    "loading/hooks.js",
    "loading/modules.js",
    "main.js",
    "tools/calls.js",
    "tools/execution.js",
    "tools/forms.js",
    "tools/results.js",
    "tools/tools.js",
];

/// The text of `package.json` or `plugd.d.ts`, for a new project.
pub(crate) fn node_file(name: &str) -> &'static str {
    PACKAGE.iter().chain(TYPES).find(|(path, _)| *path == name).expect("the Node host carries this file").1
}

/// A folder is taken for a package, unless it holds a Python plugin.
pub fn runs_on_node(plugin: &Path) -> bool {
    if plugin.is_dir() {
        return python::script_in(plugin).is_none();
    }
    plugin.extension().is_some_and(|it| ["js", "mjs", "cjs", "ts", "mts"].iter().any(|js| it == *js))
}

pub(super) fn command(plugin: &Path) -> anyhow::Result<Command> {
    let mut command = host()?;
    command.arg(plugin);
    Ok(command)
}

pub(super) fn shared_command(plugins: impl Iterator<Item = OsString>) -> anyhow::Result<Command> {
    let mut command = host()?;
    command.arg("--shared").args(plugins);
    Ok(command)
}

fn host() -> anyhow::Result<Command> {
    let [major, minor] = OLDEST_NODE;
    let needs = format!("this plugin needs Node {major}.{minor} or later");
    let node = find_program("node")
        .with_context(|| format!("{needs}, and there is no node on PATH; install it from https://nodejs.org"))?;
    let version = version_of(&node)?;
    let numbers = version.trim_start_matches('v').split('.').map_while(|number| number.parse::<u32>().ok());
    ensure!(numbers.ge(OLDEST_NODE), "{needs}, and {} is {version}; put a newer one on PATH", node.display());

    let package = unpack("node", PACKAGE)?;
    install(&package)?;
    // Inside the package, so that a plugd with new source and the same pins installs nothing.
    let source = unpack(&format!("{}/src", package.file_name().unwrap_or_default().display()), SOURCE)?;
    // The link moves off stdio, where anything that the plugin or its children print would corrupt it.
    let link = [rustix::io::dup(io::stdin())?, rustix::io::dup(io::stdout())?];
    let mut command = Command::new(node);
    command.arg(source.join("main.js")).args(link.map(|end| end.into_raw_fd().to_string()));
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    rustix::stdio::dup2_stdout(io::stderr())?;
    Ok(command)
}

fn version_of(node: &Path) -> anyhow::Result<String> {
    let output = Command::new(node).arg("--version").stdin(Stdio::null()).stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot run {}", node.display()))?;
    ensure!(output.status.success(), "`{} --version` failed", node.display());
    Ok(String::from_utf8_lossy(output.stdout.trim_ascii()).into())
}

/// Of the rows that start together, one installs and the others wait. An install that was cut short is done again.
fn install(package: &Path) -> anyhow::Result<()> {
    let finished = package.join("node_modules/.plugd-installed");
    if finished.exists() {
        return Ok(());
    }
    let lock = File::open(package)?;
    if let Err(TryLockError::WouldBlock) = lock.try_lock() {
        eprintln!("waiting for another plugin to install the Node packages");
    }
    lock.lock()?;
    if finished.exists() {
        return Ok(());
    }
    let npm = find_program("npm")
        .context("the first JavaScript plugin installs packages with npm, and there is no npm on PATH; install it")?;
    eprintln!("installing the Node packages, once, into {}", package.display());
    let mut command = Command::new(&npm);
    command.args(["ci", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=http"]);
    // The user's own settings choose the registry, and must not change what is installed.
    command.args(["--include=peer", "--no-legacy-peer-deps", "--no-global", "--no-dry-run"]);
    // npm's own retries take over a minute to say that there is no network, and the row is retried anyway.
    command.args(["--prefer-offline", "--fetch-retries=1", "--fetch-retry-mintimeout=500"]);
    let status = command.current_dir(package).stdin(Stdio::null()).stdout(io::stderr()).status();
    ensure!(
        status.with_context(|| format!("cannot run {}", npm.display()))?.success(),
        "npm could not install the packages that JavaScript plugins run on. This needs the network once: \
         check the connection and `npm config get registry`"
    );
    rustix::fs::syncfs(&lock)?;
    File::create(finished)?;
    eprintln!("installed the Node packages");
    Ok(())
}
