//! The command line.

mod agent;
mod arguments;
mod authoring;
mod call;
mod client;
mod configuration;
mod connect;
mod hosting;
mod installing;
mod log_printer;
mod login;
mod mcp;
mod operate;
mod output;
mod service;
mod sessions;
mod snippet;
mod status;
mod token;
mod web;

use crate::BuiltIn;
use crate::compose::{self, Composition};
use crate::reload::Compose;
use crate::serve::control::BAD_USAGE;
use crate::settings::{Choice, ChoiceFlags, Limits};
use crate::text::harmless;
use arguments::{Arguments, Command, Plugin};
use jsonrpsee::core::ClientError;
use plugd_proto::Fault;
use std::process::ExitCode;

/// What every command is given.
struct Invocation {
    flags: ChoiceFlags,
    limits: Limits,
    json: bool,
    built_in: &'static [BuiltIn],
}

/// How a command ends if it does not succeed.
enum Failure {
    /// The call or operation failed.
    Failed(String),
    /// Bad usage or configuration.
    Usage(String),
    Interrupted,
}

impl Failure {
    fn message(&self) -> &str {
        match self {
            Self::Failed(message) | Self::Usage(message) => message,
            Self::Interrupted => "interrupted",
        }
    }

    fn is(&self, code: &str) -> bool {
        self.message().split_once(": ").is_some_and(|(start, _)| start == code)
    }
}

type Result<T = ()> = std::result::Result<T, Failure>;

pub fn main(built_in: &'static [BuiltIn]) -> ExitCode {
    let Arguments { command, flags, limits, json } = Arguments::read();
    let invocation = Invocation { flags, limits, json, built_in };
    // One thread: calls were fastest so, and the registry relies on it (see `Registry::changed`).
    let outcome =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Failure::from).and_then(|runtime| {
            let outcome = runtime.block_on(invocation.run(command));
            runtime.shutdown_background();
            outcome
        });
    let (message, status) = match outcome {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Failed(message)) => (message, 1),
        Err(Failure::Usage(message)) => (format!("plugd: {message}"), 2),
        Err(Failure::Interrupted) => return ExitCode::from(130),
    };
    output::remark(&harmless(&message));
    ExitCode::from(status)
}

impl Invocation {
    async fn run(self, command: Command) -> Result {
        match command {
            Command::Run { watch, http } => hosting::run(self, http, watch, |_| Ok(())).await,
            Command::Web { watch, http } => web::run(self, http, watch).await,
            Command::Serve { settings } => hosting::serve_on_demand(self, &settings).await,
            Command::Agent(flags) => agent::run(self, flags).await,
            Command::Sessions(flags) => sessions::run(self, flags).await,
            Command::Check => hosting::check(self).await,
            Command::Mcp { view } => mcp::attach(&self, view.into()).await,
            Command::Connect { client, http, view } => snippet::print(&self, client, http, &view.into()),
            Command::Token { preset, revoke: false } => token::print(&self, preset.as_deref()),
            Command::Token { preset, revoke: true } => token::revoke(preset.as_deref()),
            Command::Call { tool, arguments, preset } => call::call(&self, tool, arguments, preset.preset).await,
            Command::Service { service, method, params } => service::print(&self, &service, &method, params).await,
            Command::Tools { preset } => call::tools(&self, preset.preset).await,
            Command::Prompt { preset } => call::prompt(&self, preset.preset).await,
            Command::Operate(operation) => operate::operate(&self, operation).await,
            Command::Login { id } => login::login(&self, &id).await,
            Command::Logout { id } => login::logout(&self, &id).await,
            Command::Plugin(Plugin::Search(query)) => installing::search(&self, query).await,
            Command::Plugin(Plugin::Install(command)) => installing::install(&self, command).await,
            Command::Plugin(Plugin::Author(command)) => authoring::author(self, command).await,
            Command::DumpConfig => configuration::dump(&self),
            Command::ConfigSchema => output::json(&compose::schema()),
            Command::ProtocolSchema => output::json(&plugd_proto::wire::schema()),
        }
    }

    /// For the agent's commands. Gives whether no other profile was named.
    fn default_to_headless(&mut self) -> bool {
        let is_unnamed = self.flags.profile.is_none();
        self.flags.profile.get_or_insert_with(|| crate::profile::HEADLESS.into());
        is_unnamed
    }

    fn choice(&self) -> Result<Choice> {
        let choice = self.flags.resolve().map_err(usage)?;
        choice.profile.as_deref().map(crate::install::recover).transpose().map_err(usage)?;
        Ok(choice)
    }

    fn compose(&self, choice: &Choice) -> Result<Composition> {
        self.composer(choice)().map_err(usage)
    }

    fn composer(&self, choice: &Choice) -> Compose {
        let (choice, max_frame) = (choice.clone(), self.limits.max_frame);
        let built_in: Vec<&str> = self.built_in.iter().map(|(name, _)| *name).collect();
        Box::new(move || {
            let mut composition = compose::load(&choice, &built_in)?;
            for row in composition.rows.iter_mut().filter_map(std::sync::Arc::get_mut) {
                crate::remote::complete_launch(row, max_frame);
            }
            Ok(composition)
        })
    }
}

fn usage(error: anyhow::Error) -> Failure {
    Failure::Usage(format!("{error:#}"))
}

fn failed(message: impl std::fmt::Display) -> Failure {
    Failure::Failed(format!("FAILED: {message:#}"))
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        failed(error)
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        if fault.code.is_some() { Self::Failed(fault.to_string()) } else { failed(fault) }
    }
}

impl From<ClientError> for Failure {
    fn from(error: ClientError) -> Self {
        match error {
            ClientError::Call(error) if error.code() == BAD_USAGE => Self::Usage(error.message().into()),
            ClientError::Call(error) => failed(error.message()),
            other => failed(format!("the connection to the daemon broke: {other}")),
        }
    }
}
