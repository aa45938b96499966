//! Putting the values of variables and expressions into rows, and keeping track of what went in.

use super::script::Scripts;
use super::sources::{Document, Sources};
use super::variables::Expander;
use super::{Kind, Launch, Node, Secrets, Variables, keys};
use crate::text::digest;
use std::path::Path;

pub(super) struct Expansion<'a> {
    variables: &'a Variables,
    scripts: Scripts<'a>,
    pub secrets: Vec<(String, String)>,
    /// All that `expand` has given.
    expanded: String,
}

impl<'a> Expansion<'a> {
    pub fn new(variables: &'a Variables, workspace: &'a Path) -> Self {
        Self { variables, scripts: Scripts::new(variables, workspace), secrets: Vec::new(), expanded: String::new() }
    }

    /// Gives text that changes when the values should. `fault` keeps the first reason why the row cannot run.
    pub fn expand(&mut self, node: &mut Node, sources: &Sources, fault: &mut Option<String>) -> String {
        let (mut expander, mut failures) = (Expander::new(self.variables), Vec::new());
        expander.expand_tree(node);
        // What an expression reads stands for its value, which may hold the time or a random number.
        let mut expanded = node.to_json().text().to_owned();
        self.scripts.evaluate_rows(node, &mut failures);
        for name in self.scripts.read.drain(..) {
            expanded += &format!("{:?}", (&name, self.variables.get(&name)));
            expander.note_use(&name);
        }
        let unset = |name| format!("the variable {name} is not set; set it, or give a default with ${{{name}:-…}}");
        // What an expression throws may quote what it read.
        let explain = |failure| Secrets::new(expander.used.clone()).hide(&sources.explain(failure)).into();
        let found = expander.unset.first().map(unset).or_else(|| failures.into_iter().next().map(explain));
        *fault = fault.take().or(found);
        self.secrets.extend(expander.used);
        self.expanded.push_str(&expanded);
        expanded
    }

    /// Of all the rows together.
    pub fn fingerprint(&self) -> String {
        digest(format!("{}{:?}", self.expanded, self.secrets), 16)
    }
}

/// What a config would come to in a row, with this process's variables.
pub fn expand_config(config: Node, workspace: &Path) -> anyhow::Result<Node> {
    let (variables, mut sources, mut fault) = (super::own_variables(), Sources::default(), None);
    // A failure names its document, and this config is in none yet.
    let unsaved = sources.parse(Document { label: "config".into(), ..Document::default() }, "");
    let place = unsaved.map_err(|problem| anyhow::anyhow!(problem.message))?.place;
    let mut row = Node::map(place, [("config", config)]);
    row.move_to(place);
    Expansion::new(&variables, workspace).expand(&mut row, &sources, &mut fault);
    fault.map_or(Ok(row.remove("config").unwrap_or(Node::map(place, []))), |fault| Err(anyhow::anyhow!(fault)))
}

/// A row with an unset variable fails anyway. Its `timeoutMs: ${UNSET}` must not fail the whole file as well.
pub(super) fn drop_unexpanded_settings(node: &mut Node) {
    if let Kind::Map(entries) = &mut node.kind {
        entries.retain(|(key, value)| !keys::is_typed(key) || !value.is_unexpanded());
    }
}

/// Leaves out the variables that are only inherited, which differ from one terminal to the next.
pub(super) fn fingerprint(expanded: &str, launch: Option<&Launch>, variables: &Variables) -> String {
    let launch = launch.map(|launch| {
        let own: Vec<_> = launch.env.iter().filter(|(name, value)| variables.get(*name) != Some(value)).collect();
        (&launch.program, &launch.args, &launch.cwd, own)
    });
    digest(format!("{expanded}{launch:?}"), 16)
}
