//! Plugins that are source files. Their row runs this program, which gets the interpreter and the SDK ready and then
//! becomes the interpreter. So the process is the plugin's own, and what is said here reaches its log.

mod node;
mod python;

pub(crate) use node::node_file;
pub use node::runs_on_node;
pub use plugd_confine::HOST_ROLE;
pub(crate) use python::PYTHON_SDK;

use crate::home::{Home, create_private_folder};
use crate::text::digest;
use anyhow::Context;
use std::convert::Infallible;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The hidden first argument that runs several JavaScript plugins in one host.
pub const SHARED_HOST_ROLE: &str = "__share";

/// Prepares what a plugin needs, and gives the command that runs it.
type Host = fn(&Path) -> anyhow::Result<Command>;
/// A file that the binary carries: its relative path, and its text.
type Embedded = (&'static str, &'static str);

fn host_of(plugin: &Path) -> Option<Host> {
    if runs_on_node(plugin) {
        return Some(node::command);
    }
    (plugin.is_dir() || plugin.extension()? == "py").then_some(python::command)
}

pub fn is_hosted(plugin: &Path) -> bool {
    host_of(plugin).is_some()
}

/// Returns only if the plugin cannot be run.
pub fn run(plugin: &Path) -> io::Result<()> {
    if !plugin.exists() {
        let cause = format!("there is no file {}; a relative path starts at the file that gives it", plugin.display());
        return Err(io::Error::other(cause));
    }
    let host = host_of(plugin).with_context(|| format!("there is no host for {}", plugin.display()));
    become_interpreter(host.and_then(|host| host(plugin)))
}

/// Like [`run`], for the plugins that the rest of the arguments name.
pub fn run_shared() -> io::Result<()> {
    become_interpreter(node::shared_command(std::env::args_os().skip(2)))
}

fn become_interpreter(command: anyhow::Result<Command>) -> io::Result<()> {
    let Err(error) = command.and_then(|command| -> anyhow::Result<Infallible> {
        let mut command = crate::process::confine_interpreter(command, Home::open()?.hosts_folder())?;
        Err(command.exec()).with_context(|| format!("cannot run {}", command.get_program().display()))
    });
    Err(io::Error::other(format!("{error:#}")))
}

/// The first executable file of this name on `PATH`.
fn find_program(name: &str) -> Option<PathBuf> {
    let runs = |path: &PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
    std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(name)).find(runs)
}

/// Gives a private folder in plugd's home that holds `files`. It is named by their hash, and appears whole or not at all.
fn unpack(name: &str, files: &[(&str, &str)]) -> anyhow::Result<PathBuf> {
    let hosts = Home::open()?.hosts_folder();
    let hash = digest(files.iter().flat_map(|(path, text)| [*path, *text]).collect::<Vec<_>>().join("\0"), 16);
    let folder = hosts.join(format!("{name}-{hash}"));
    let write = || {
        create_private_folder(&hosts)?;
        let draft = tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir_in(&hosts)?;
        for (path, text) in files {
            let path = draft.path().join(path);
            path.parent().map(create_private_folder).transpose()?;
            let mut file = File::create(path)?;
            file.write_all(text.as_bytes())?;
            // The folder is never checked again, so a power cut must not leave it with empty files.
            file.sync_all()?;
        }
        // Of the rows that start together, one renames its draft and the others find the same files in place.
        fs::rename(draft.path(), &folder).or_else(|error| if folder.is_dir() { Ok(()) } else { Err(error) })
    };
    if !folder.is_dir() {
        write().with_context(|| format!("cannot unpack the {name} SDK into {}", folder.display()))?;
    }
    Ok(folder)
}
