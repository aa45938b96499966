//! The commands and their flags.

use crate::install::Scripts;
use clap::{Args, Subcommand};
use plugd_proto::catalogue::USUAL_LIMIT;

#[derive(Subcommand)]
pub enum Installing {
    /// Install a plugin or a bundle in the profile, or mount an MCP server; live, if a daemon runs
    #[command(after_help = EXAMPLES)]
    Add(Addition),
    /// For the console: add the offer on stdin
    #[command(hide = true)]
    AddOffer,
    /// Fetch a plugin again and switch to it, losing no call; a version that fails is rolled back
    Update {
        /// As `plugin list` shows it [default: every one that was fetched]
        name: Option<String>,
        /// Take it from here from now on, such as npm:NAME@2
        source: Option<String>,
        #[command(flatten)]
        scripts: ScriptsFlag,
    },
    /// Unmount a plugin, and delete what was installed for it
    Remove {
        /// As `plugin list` shows it
        name: String,
    },
    /// List the profile's plugins, with their versions and sources
    List,
}

const EXAMPLES: &str = "Examples:
  plugd plugin add ./greet.py
  plugd plugin add npm:@acme/greet@2
  plugd plugin add pypi:acme-greet
  plugd plugin add mcp:com.example/weather
  plugd plugin add https://example.com/acme/greet.git#v2
  plugd plugin add --mcp files -- npx -y @modelcontextprotocol/server-filesystem .
  plugd plugin add --mcp tracker https://mcp.example.com/mcp";

#[derive(Args)]
pub struct Addition {
    /// A file, folder, tarball, wheel, git URL, built-in name, npm:NAME, pypi:NAME or mcp:NAME; with --mcp, a URL or a command
    #[arg(required = true, value_name = "SOURCE")]
    pub words: Vec<String>,
    /// Mount an MCP server, as the row with this id
    #[arg(long, value_name = "ID")]
    pub mcp: Option<String>,
    /// The row's config, as JSON
    #[arg(long = "with", value_name = "JSON", conflicts_with = "mcp")]
    pub config: Option<String>,
    /// A variable for the row, such as 'API_KEY=${MY_KEY}'; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    pub env: Vec<String>,
    /// A header for a server at a URL, such as 'Authorization: Bearer ${MY_KEY}'; may be repeated
    #[arg(long, value_name = "NAME: VALUE", requires = "mcp")]
    pub header: Vec<String>,
    /// Add a server from the MCP registry without asking
    #[arg(long)]
    pub yes: bool,
    #[command(flatten)]
    pub scripts: ScriptsFlag,
}

#[derive(Args)]
pub struct Query {
    /// What to look for
    #[arg(required = true)]
    pub words: Vec<String>,
    /// The most results from each catalogue
    #[arg(long, value_name = "COUNT", default_value_t = USUAL_LIMIT)]
    pub limit: usize,
    /// Search one catalogue
    #[arg(long, value_name = "CATALOGUE", value_parser = ["npm", "mcp"])]
    pub only: Option<String>,
}

#[derive(Args, Clone, Copy)]
pub struct ScriptsFlag {
    /// Let npm run install scripts, and pip build from source
    #[arg(long)]
    allow_scripts: bool,
}

impl From<ScriptsFlag> for Scripts {
    fn from(flag: ScriptsFlag) -> Self {
        if flag.allow_scripts { Self::Allow } else { Self::Skip }
    }
}
