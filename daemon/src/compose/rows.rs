//! What composition yields.

use super::{Composition, Node, ToolFilter, Variables};
use crate::mcp::era::Era;
use serde::{Deserialize, Serialize};
use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::collections::HashMap;
use std::hash::Hash;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

/// One plugin or MCP server to run, with what its groups pass down to it.
#[derive(Clone, Debug)]
pub struct Row {
    /// Its number: at first its place among the rows, which it keeps when a reload moves or changes it.
    pub index: usize,
    pub id: String,
    pub protocol: Protocol,
    /// The command or name as the file gives it, with no variable expanded.
    pub written: String,
    /// Changes when the row does, or a variable or a file that it takes values from.
    pub fingerprint: String,
    /// How to run it, or why that cannot be said: an unset variable fails only its own row.
    pub launch: Result<Launch, String>,
    /// The folder of the package that it names.
    pub package: Option<PathBuf>,
    pub sandbox: Option<plugd_confine::Policy>,
    /// Files and folders whose change restarts it under `--watch`.
    pub watch: Vec<PathBuf>,
    pub config: Option<Node>,
    pub authored: Authored,
    /// The provider whose stored key its process gets.
    pub credentials: Option<String>,
    pub inject: Vec<String>,
    pub disabled: bool,
    pub optional: bool,
    pub gates: Option<bool>,
    pub restart: RestartPolicy,
    pub overlap: bool,
    /// How long one of its processes may go unused.
    pub idle_timeout: Duration,
    /// Whether it runs only while it is in use.
    pub lazy: bool,
    /// If each client has a process of its own, the most that there may be.
    pub per_client: Option<usize>,
    /// Whether daemons list it from memory without starting it, even if this one keeps it awake.
    pub listed_while_idle: bool,
    pub timeout: Option<Duration>,
    pub start_timeout: Duration,
    /// For an MCP server: the era to speak, if it is not to be found out, and the folder that it is given as its root.
    pub era: Option<Era>,
    pub roots: Option<PathBuf>,
    /// Which of an MCP server's tools are mounted, by their own names.
    pub tools: ToolFilter,
    /// What goes before the names of its tools.
    pub prefix: String,
    /// The groups it is in, outermost first.
    pub groups: Vec<String>,
    /// The private slot of each isolated service name.
    pub realms: BTreeMap<String, Arc<str>>,
    /// The only preset that sees its registrations.
    pub preset: Option<Arc<str>>,
}

/// How a row stands in the files, for one who would change its config there.
#[derive(Clone, Debug)]
pub struct Authored {
    /// With nothing expanded.
    pub config: Option<Node>,
    /// `FILE:LINE` of that, or else of the row.
    pub place: String,
    /// The file of the layer that this place belongs to.
    pub layer: Option<PathBuf>,
    pub has_id: bool,
    /// Whether it is a group's plugins in one process.
    pub is_shared: bool,
}

impl Composition {
    /// The same rows, each with one process that starts at once and stays.
    pub fn all_awake(mut self) -> Self {
        for row in &mut self.rows {
            let row = Arc::get_mut(row).expect("no daemon has these rows yet");
            (row.lazy, row.per_client) = (false, None);
        }
        self
    }
}

impl Row {
    /// Whether a process of one can serve as the other. The fingerprint leaves out what groups and packages give.
    pub fn runs_like(&self, other: &Self) -> bool {
        (&self.fingerprint, &self.launch, &self.prefix, self.gates)
            == (&other.fingerprint, &other.launch, &other.prefix, other.gates)
            && self.sandbox == other.sandbox
            && (&self.inject, &self.realms, &self.preset) == (&other.inject, &other.realms, &other.preset)
    }

    /// Whether calls need not wait for it to start, whatever its plugin says.
    pub fn is_never_a_gate(&self) -> bool {
        self.protocol == Protocol::Mcp || self.optional || self.gates == Some(false)
    }

    /// The slot that a service name means for this row.
    pub fn service(&self, name: &str) -> ServiceKey {
        ServiceKey::seen_by(Some(self), name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    Plugin,
    Mcp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    pub program: String,
    pub args: Vec<String>,
    pub cwd: PathBuf,
    /// The whole environment.
    pub env: Variables,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RestartPolicy {
    Always,
    OnFailure,
    Never,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ServiceKey {
    pub name: Arc<str>,
    /// None is the slot that everyone shares.
    pub realm: Option<Arc<str>>,
}

impl ServiceKey {
    /// What a name means to a row, or with none, to a client.
    pub fn seen_by(row: Option<&Row>, name: &str) -> Self {
        Self { name: name.into(), realm: row.and_then(|row| row.realms.get(name).cloned()) }
    }

    /// What a plugin may inject to get this service: its name, and for `a/b` the family `a/*`.
    pub fn injected_as(&self) -> impl Iterator<Item = Self> + use<> {
        let family = self.name.rsplit_once('/').map(|(family, _)| format!("{family}/*"));
        std::iter::once(self.clone()).chain(family.map(|name| Self { name: name.into(), realm: self.realm.clone() }))
    }

    /// The entry for this service, or if this is a family, for its first member by name.
    pub fn find_in<'a, K: Borrow<Self> + Hash + Eq, V>(&self, services: &'a HashMap<K, V>) -> Option<&'a V> {
        if !self.name.ends_with("/*") {
            return services.get(self);
        }
        let members = services.iter().map(|(key, value)| (key.borrow(), value));
        let members = members.filter(|(key, _)| key.injected_as().any(|name| name == *self));
        members.min_by_key(|(key, _)| &key.name).map(|(_, value)| value)
    }
}

/// A named view of the tools and the prompt. The rows of its group are its own.
#[derive(Debug, PartialEq)]
pub struct Preset {
    pub name: Arc<str>,
    pub prompt: Option<String>,
    /// Whether MCP clients see search, describe and call tools in place of the list.
    pub search: bool,
    /// The one tool that models and clients see. The others are called from inside it.
    pub through: Option<String>,
    pub restrict: ToolFilter,
}

impl Preset {
    /// Whether it lets through a tool that is not its own.
    pub fn admits(&self, tool: &str) -> bool {
        self.restrict.admits(tool)
    }
}
