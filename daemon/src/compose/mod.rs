//! From configuration files to rows. Nothing is started here.

mod code;
mod credentials;
mod dsh_packages;
mod dump;
mod editors;
mod env_file;
mod environment;
mod expansion;
mod fields;
mod filter;
mod ids;
mod include;
mod keys;
mod launch;
mod layers;
mod names;
pub mod package;
mod patch;
mod reader;
mod remote_server;
mod rows;
mod sandbox;
mod script;
mod secrets;
mod settings;
mod shared_process;
mod sharing;
mod sources;
mod syntax;
mod tree;
mod variables;

pub use code::is_source;
pub use credentials::{Credentials, variable as provider_variable};
pub use dump::entry as yaml_entry;
pub use environment::sounds_secret;
pub use expansion::expand_config;
pub use filter::{ToolFilter, glob_set};
pub use keys::schema;
pub use names::PLUGIN_ROLE;
pub use rows::*;
pub use secrets::Secrets;
pub use sources::{Digests, DocumentId, Place};
pub use syntax::yaml::parse as parse_yaml;
pub use tree::{Kind, Node};
pub use variables::{escape, unescape};

use crate::profile::Profile;
use crate::settings::Choice;
use patch::Written;
use sources::Sources;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub type Variables = BTreeMap<String, String>;

pub struct Composition {
    pub rows: Vec<Arc<Row>>,
    pub presets: Vec<Arc<Preset>>,
    pub secrets: Arc<Secrets>,
    /// Equal for two compositions only if their variables gave the same rows.
    pub fingerprint: String,
    /// Every path that was read, or looked for and absent: layers, includes, manifests, packages and env files.
    pub sources: BTreeSet<PathBuf>,
    pub digests: Digests,
    /// What was skipped, and why.
    pub warnings: Vec<String>,
}

/// What files and rows are read in the light of.
struct Surroundings<'a> {
    workspace: &'a Path,
    variables: &'a Variables,
    built_in: &'a [&'a str],
    profile: Option<Profile>,
    sources: &'a mut Sources,
}

/// Reads the chosen files, with this process's variables. `built_in` are the names of the first-party plugins.
pub fn load(choice: &Choice, built_in: &[&str]) -> anyhow::Result<Composition> {
    with_layers(choice, built_in, |around, rows| {
        reader::Reader::read(around, rows.into_iter().map(|it| it.row).collect())
    })
}

/// Applies the layers, and reads no row.
pub fn dump(choice: &Choice) -> anyhow::Result<dump::Dump> {
    with_layers(choice, &[], |around, rows| Ok(dump::Dump::new(rows, around.sources)))
}

fn own_variables() -> Variables {
    let text = |value: std::ffi::OsString| value.into_string().ok();
    std::env::vars_os().filter_map(|(name, value)| text(name).zip(text(value))).collect()
}

fn with_layers<T>(
    choice: &Choice,
    built_in: &[&str],
    then: impl FnOnce(Surroundings, Vec<Written>) -> Result<T, Problem>,
) -> anyhow::Result<T> {
    let variables = &own_variables();
    let (profile, mut sources) = (choice.profile.as_deref().map(Profile::open).transpose()?, Sources::default());
    let mut around = Surroundings { workspace: &choice.workspace, variables, built_in, profile, sources: &mut sources };
    let outcome = layers::apply(choice, &mut around).and_then(|rows| then(around, rows));
    outcome.map_err(|problem| Unusable { message: sources.explain(problem), sources: sources.paths }.into())
}

/// Files that give no rows, and those that were read before that was clear.
#[derive(Debug)]
pub struct Unusable {
    message: String,
    pub sources: BTreeSet<PathBuf>,
}

impl std::fmt::Display for Unusable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Unusable {}

/// What is wrong with a file, and where.
#[derive(Debug)]
pub struct Problem {
    /// None if the message says where.
    pub place: Option<Place>,
    pub message: String,
}

impl From<anyhow::Error> for Problem {
    fn from(error: anyhow::Error) -> Self {
        Self { place: None, message: format!("{error:#}") }
    }
}

impl From<std::io::Error> for Problem {
    fn from(error: std::io::Error) -> Self {
        anyhow::Error::from(error).into()
    }
}
