//! Runs a `.py` file on the Python SDK that the binary carries.

use super::{Embedded, find_program, unpack};
use anyhow::{Context, ensure};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

macro_rules! sdk_files {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("../../../plugin-sdk/python/", $path)))),*]
    };
}

/// The package that a plugin imports.
pub(crate) const PYTHON_SDK: &[Embedded] = sdk_files![
    "plugd/__init__.py",
    "plugd/__main__.py",
    "plugd/_agent.py",
    "plugd/_annotations.py",
    "plugd/_body.py",
    "plugd/_call.py",
    "plugd/_context.py",
    "plugd/_convert.py",
    "plugd/_decorators.py",
    "plugd/_docstring.py",
    "plugd/_fault.py",
    "plugd/_generation.py",
    "plugd/_host.py",
    "plugd/_json.py",
    "plugd/_link.py",
    "plugd/_loader.py",
    "plugd/_loop.py",
    "plugd/_plugin.py",
    "plugd/_registrations.py",
    "plugd/_running.py",
    "plugd/_shapes.py",
    "plugd/_stream.py",
    "plugd/_threads.py",
    "plugd/_tool.py",
    "plugd/_waiting.py",
    "plugd/py.typed",
    "plugd/wire.py",
];
const LAUNCHER: &[Embedded] = sdk_files!["launch.py"];

/// The `plugin.py` of a folder that is no Node package, such as `plugin new` makes.
pub(super) fn script_in(folder: &Path) -> Option<PathBuf> {
    Some(folder.join("plugin.py")).filter(|script| script.is_file() && !folder.join("package.json").exists())
}

pub(super) fn command(plugin: &Path) -> anyhow::Result<Command> {
    let script = &script_in(plugin).unwrap_or_else(|| plugin.into());
    let mut command = Command::new(interpreter(script)?);
    command.arg(unpack("python", &[PYTHON_SDK, LAUNCHER].concat())?.join("launch.py")).arg(script);
    Ok(command)
}

fn interpreter(script: &Path) -> anyhow::Result<PathBuf> {
    let source = std::fs::read(script).with_context(|| format!("cannot read {}", script.display()))?;
    let source = String::from_utf8_lossy(&source);
    // The line that opens inline metadata, in PEP 723.
    if source.lines().any(|line| line == "# /// script") {
        return interpreter_from_uv(script, script);
    }
    // uv does not see that line behind a byte order mark, so it is given a copy of the opening comment.
    if let Some(text) = source.strip_prefix('\u{feff}').filter(|text| text.lines().next() == Some("# /// script")) {
        let comment: String = text.split_inclusive('\n').take_while(|line| line.starts_with('#')).collect();
        return interpreter_from_uv(script, &unpack("script", &[("script.py", &comment)])?.join("script.py"));
    }
    let venv = script.with_file_name(".venv");
    if venv.exists() && !plugd_confine::is_placeholder(&venv) {
        let python = venv.join("bin/python");
        ensure!(python.exists(), "{} has no working bin/python; create it again, or remove it", venv.display());
        return Ok(python);
    }
    find_program("python3").or_else(|| find_program("python")).context(
        "this plugin needs Python 3.10 or later, and there is no python3 on PATH; install it, or put a .venv beside the file",
    )
}

/// The environment that `uv run` would use. Running its interpreter directly keeps uv from staying on as a parent.
fn interpreter_from_uv(script: &Path, metadata: &Path) -> anyhow::Result<PathBuf> {
    let uv = find_program("uv").context(
        "this plugin declares inline dependencies, which need uv, and there is no uv on PATH; see https://docs.astral.sh/uv/",
    )?;
    let run = |action: &[&str]| {
        let mut command = Command::new(&uv);
        command.args(action).arg("--script").arg(metadata).stdin(Stdio::null()).stderr(Stdio::inherit());
        let output = command.output().with_context(|| format!("cannot run {}", uv.display()))?;
        ensure!(output.status.success(), "uv could not prepare the dependencies of {}", script.display());
        Ok(output.stdout)
    };
    run(&["sync"])?;
    Ok(OsStr::from_bytes(run(&["python", "find"])?.trim_ascii_end()).into())
}
