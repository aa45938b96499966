//! The plugd daemon and its command line. `docs/architecture.md` is the map.
//!
//! ```text
//! files ─ compose ─▶ rows ─ supervise ─▶ processes ─ register ─▶ registry
//!                                            ▲                      │
//! clients ─ serve ─▶ pipeline ───────────────┴──────────────────────┘
//! ```

mod cli;
mod compose;
mod configure;
mod daemon;
mod home;
mod hosts;
mod install;
mod lifecycle;
mod link;
mod logs;
mod mcp;
mod metrics;
mod mount;
mod pipeline;
mod process;
mod profile;
mod registry;
mod reload;
mod remote;
mod schema;
mod serve;
mod settings;
mod supervise;
mod text;
mod token;

use std::io;
use std::process::ExitCode;

/// A first-party plugin: the name that a row gives, and its `main`.
pub type BuiltIn = (&'static str, fn() -> io::Result<()>);

/// Runs the program in whichever role its first argument names.
pub fn main(built_in: &'static [BuiltIn]) -> ExitCode {
    plugd_confine::take_role();
    let mut args = std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned());
    let (role, argument) = (args.next().unwrap_or_default(), args.next().unwrap_or_default());
    let outcome = match &*role {
        process::KEEPER_ROLE => process::keep(),
        hosts::HOST_ROLE => hosts::run(argument.as_ref()),
        hosts::SHARED_HOST_ROLE => hosts::run_shared(),
        remote::ROLE => remote::main(),
        compose::PLUGIN_ROLE => match built_in.iter().find(|(name, _)| *name == argument) {
            Some((name, run)) => process::set_name(name).and_then(|()| run()),
            None => Err(io::Error::other(format!("there is no built-in plugin {argument:?}"))),
        },
        _ => return cli::main(built_in),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("plugd: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
