//! The commands and their flags.

use super::agent::AgentFlags;
use super::authoring::Authoring;
use super::installing::Installing;
use super::sessions::SessionsFlags;
use crate::serve::mcp::View;
use crate::settings::{ChoiceFlags, HttpFlags, Limits, duration};
use clap::builder::NonEmptyStringValueParser;
use clap::{Arg, Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};
use std::path::PathBuf;
use std::time::Duration;

/// The hidden command by which a client starts a daemon.
pub const SERVE: &str = "__serve";

const EXAMPLES: &str = "Examples:
  plugd -c plugd.yml run                           run the daemon
  plugd -c plugd.yml call greet '{\"name\": \"Ada\"}'  call a tool, starting a daemon if none runs
  plugd -c plugd.yml mcp                           what an MCP client runs
  plugd -c plugd.yml agent 'greet Ada'             have a model use the tools
  plugd restart greet                              restart one plugin, losing no call";

/// Gives AI agents their tools, from supervised plugins and MCP servers
#[derive(Parser)]
#[command(name = "plugd", version, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print JSON, for scripts
    #[arg(long, global = true)]
    pub json: bool,
    #[command(flatten)]
    pub flags: ChoiceFlags,
    #[command(flatten)]
    pub limits: Limits,
}

impl Arguments {
    /// Files may stand on both sides of the command. As a global flag, those after it would replace those before.
    pub fn read() -> Self {
        fn with_flags(command: clap::Command, flags: &[Arg]) -> clap::Command {
            command.mut_subcommands(|subcommand| with_flags(subcommand.args(flags), flags))
        }
        let command = Self::command();
        let is_repeated = |flag: &&Arg| flag.get_id() == "files" || flag.get_id() == "patches";
        let flags: Vec<Arg> = command.get_arguments().filter(is_repeated).cloned().collect();
        let matches = with_flags(command, &flags).get_matches();
        let mut arguments = Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        for later in std::iter::successors(Some(&matches), |matches| Some(matches.subcommand()?.1)).skip(1) {
            let paths = |id| later.get_many::<PathBuf>(id).into_iter().flatten().cloned();
            arguments.flags.files.extend(paths("files"));
            arguments.flags.patches.extend(paths("patches"));
        }
        arguments
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the daemon in the foreground, and serve MCP over HTTP
    Run {
        /// Also follow files in the workspace, and restart a plugin when its code changes
        #[arg(long)]
        watch: bool,
        #[command(flatten)]
        http: HttpFlags,
    },
    /// Run the daemon with an agent, and print a link to its console; runs the profile web
    Web {
        /// Also follow files in the workspace, and restart a plugin when its code changes
        #[arg(long)]
        watch: bool,
        #[command(flatten)]
        http: HttpFlags,
    },
    /// Serve every tool over MCP on stdin and stdout
    Mcp {
        #[command(flatten)]
        view: ViewFlags,
    },
    /// Have a model do a task with the tools, or talk to it; runs the profile headless
    Agent(AgentFlags),
    /// List or search the agent's sessions, show one, or fork it; runs the profile headless
    Sessions(SessionsFlags),
    /// Print what to put in an MCP client's configuration
    Connect {
        client: Client,
        /// Connect to `plugd run` by URL and token, instead of on stdio
        #[arg(long)]
        http: bool,
        #[command(flatten)]
        view: ViewFlags,
    },
    /// Print the bearer token for HTTP, making it if there is none
    Token {
        /// The token that gives this preset and nothing else
        #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
        preset: Option<String>,
        /// Withdraw the token instead, from running daemons too
        #[arg(long)]
        revoke: bool,
    },
    /// Call a tool through the whole pipeline, and print its content
    Call {
        /// Its name, as `plugd tools` lists it
        tool: String,
        /// A JSON object, or - to read one from stdin
        #[arg(default_value = "{}")]
        arguments: String,
        #[command(flatten)]
        preset: PresetFlag,
    },
    /// Call a method of a service, and print each chunk and then the answer as a line of JSON
    Service {
        /// The service's name, such as sessions
        service: String,
        method: String,
        /// JSON, or - to read it from stdin
        #[arg(default_value = "{}")]
        params: String,
    },
    /// List the tools
    Tools {
        #[command(flatten)]
        preset: PresetFlag,
    },
    /// Print the system prompt that the plugins add up to
    Prompt {
        #[command(flatten)]
        preset: PresetFlag,
    },
    /// Start every row, say what is wrong with any, and stop them again
    Check,
    /// Print the composed rows as written, and the layers that made them; runs nothing
    #[command(long_flag_alias = "dump-config")]
    DumpConfig,
    #[command(flatten)]
    Operate(Operation),
    /// Log in to a remote MCP server, in the browser
    Login {
        /// Its row
        id: String,
    },
    /// Forget the login to a remote MCP server
    Logout {
        /// Its row
        id: String,
    },
    /// Find, install, update, remove and list plugins; make one, or test it
    #[command(subcommand)]
    Plugin(Plugin),
    /// Print the JSON Schema of a file of rows or patches, for editors
    ConfigSchema,
    /// Print the JSON Schema of the plugin protocol
    ProtocolSchema,
    #[command(name = SERVE, hide = true)]
    Serve { settings: String },
}

#[derive(Subcommand)]
pub enum Plugin {
    /// Search npm for dsh plugins, and the MCP registry for servers
    Search(super::installing::Query),
    #[command(flatten)]
    Install(Installing),
    #[command(flatten)]
    Author(Authoring),
}

/// The commands that need a running daemon.
#[derive(Subcommand)]
pub enum Operation {
    /// Show each row's state, and what it waits for
    Ps {
        /// Draw who depends on whom
        #[arg(long)]
        tree: bool,
    },
    /// Show what plugins have logged
    Logs {
        /// A row or a group [default: all]
        id: Option<String>,
        /// Go on printing new lines
        #[arg(short, long)]
        follow: bool,
        /// Show the JSON-RPC frames instead
        #[arg(long)]
        wire: bool,
    },
    /// Replace a row's process, losing no call, and roll back if the new one fails
    Restart {
        /// A row or a group
        id: String,
        #[command(flatten)]
        drain: DrainFlags,
    },
    /// Stop a row, and dispose the plugins that depend on it
    Stop {
        /// A row or a group
        id: String,
        #[command(flatten)]
        drain: DrainFlags,
    },
    /// Start a row that is stopped, disabled or failed
    Start {
        /// A row or a group
        id: String,
    },
    /// Read the files again and change the rows that differ, or none if one fails
    Reload {
        #[command(flatten)]
        drain: DrainFlags,
    },
    /// List the calls that wait for a person
    Approvals,
    /// Let a waiting call run, once
    Approve { id: String },
    /// Refuse a waiting call
    Deny { id: String },
    /// List the background jobs of every session
    Jobs {
        #[command(subcommand)]
        action: Option<JobAction>,
    },
}

#[derive(Subcommand)]
pub enum JobAction {
    /// Ask a job to stop
    Kill { id: String },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Client {
    ClaudeCode,
    Cursor,
    Vscode,
    Codex,
}

#[derive(Args)]
pub struct ViewFlags {
    /// Serve one row, under its own names
    #[arg(long, value_name = "ID")]
    only: Option<String>,
    #[command(flatten)]
    preset: PresetFlag,
}

impl From<ViewFlags> for View {
    fn from(flags: ViewFlags) -> Self {
        Self { preset: flags.preset.preset, only: flags.only }
    }
}

#[derive(Args)]
pub struct PresetFlag {
    /// See the tools and the prompt as this preset does
    #[arg(long, value_name = "NAME")]
    pub preset: Option<String>,
}

#[derive(Args)]
pub struct DrainFlags {
    /// How long running calls get to finish [default: 30s, or 1s with --force]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub drain: Option<Duration>,
    /// End the calls and jobs that are in the way
    #[arg(long)]
    pub force: bool,
}
