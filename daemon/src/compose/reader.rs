//! Turns the trees of files into a flat list of rows, passing each group's settings down.

use super::expansion::{Expansion, drop_unexpanded_settings, fingerprint};
use super::fields::Fields;
use super::ids::{Ids, prefix};
use super::launch::Target;
use super::settings::{read_era, read_inject, read_isolate, read_preset, read_roots, read_watch};
use super::sharing::Sharing;
use super::{Authored, Credentials, Surroundings, ToolFilter, dsh_packages, shared_process};
use super::{Composition, Kind, Node, Preset, Problem, Protocol, RestartPolicy, Row, Secrets};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

/// A first `npx` or `uvx` downloads its package.
const START_TIMEOUT: Duration = Duration::from_secs(300);

pub(super) struct Reader<'a> {
    around: Surroundings<'a>,
    expansion: Expansion<'a>,
    ids: Ids,
    rows: Vec<Row>,
    presets: Vec<Arc<Preset>>,
}

/// What a row gets from the groups around it, and adds for the rows within it.
#[derive(Clone, Default)]
struct Inherited {
    groups: Vec<String>,
    disabled: bool,
    inject: Vec<String>,
    realms: BTreeMap<String, Arc<str>>,
    preset: Option<Arc<str>>,
    /// Why it cannot run: a variable is unset, or an expression failed.
    fault: Option<String>,
}

impl<'a> Reader<'a> {
    pub fn read(around: Surroundings<'a>, rows: Vec<Node>) -> Result<Composition, Problem> {
        let expansion = Expansion::new(around.variables, around.workspace);
        let mut reader = Self { around, expansion, ids: Ids::default(), rows: Vec::new(), presets: Vec::new() };
        rows.into_iter().try_for_each(|row| reader.read_item(row, Inherited::default()))?;
        Ok(reader.finish())
    }

    fn finish(mut self) -> Composition {
        self.ids.settle(&mut self.rows);
        Composition {
            fingerprint: self.expansion.fingerprint(),
            rows: self.rows.into_iter().map(Arc::new).collect(),
            presets: self.presets,
            secrets: Arc::new(Secrets::new(self.expansion.secrets)),
            sources: std::mem::take(&mut self.around.sources.paths),
            digests: std::mem::take(&mut self.around.sources.digests),
            warnings: std::mem::take(&mut self.around.sources.warnings),
        }
    }

    fn read_item(&mut self, node: Node, mut inherited: Inherited) -> Result<(), Problem> {
        let Some(mut node) = dsh_packages::translate(node.into_row())? else { return Ok(()) };
        if let Some(intercept) = node.remove("intercept") {
            self.around
                .sources
                .warn(intercept.problem("dsh's \"intercept\" is ignored; configure the service's own row"));
        }
        let mut children = take_children(&mut node);
        let mut written = node.clone();
        let mut expanded = self.expansion.expand(&mut node, self.around.sources, &mut inherited.fault);
        if let Some(process) = node.get("process") {
            let members = children.take().filter(|_| process.text() == Some("shared"));
            let mut members = members.ok_or_else(|| process.problem("\"process\" must be shared, and on a group"))?;
            written = shared_process::fold(written, members.clone())?;
            expanded += &self.expansion.expand(&mut members, self.around.sources, &mut inherited.fault);
            node = shared_process::fold(node, members)?;
        }
        if inherited.fault.is_some() {
            drop_unexpanded_settings(&mut node);
        }

        let mut fields = Fields::of_row(node)?;
        let id = self.ids.read(&mut fields, self.around.sources)?;
        inherited.disabled |= fields.flag("disabled")?.unwrap_or(false);
        inherited.inject.extend(read_inject(&mut fields)?);
        let owner = id.clone().unwrap_or_else(|| self.around.sources.name(fields.place));
        inherited.realms.extend(read_isolate(&mut fields, &owner)?);
        match children {
            Some(children) => self.read_group(id, fields, children, inherited),
            None => self.read_row(id, fields, written, &expanded, inherited),
        }
    }

    fn read_group(
        &mut self,
        id: Option<String>,
        mut fields: Fields,
        children: Node,
        mut inherited: Inherited,
    ) -> Result<(), Problem> {
        if let Some(node) = fields.take("preset") {
            let name = id.as_deref().ok_or_else(|| node.problem("a preset needs an \"id\", which is its name"))?;
            if let Some(outer) = inherited.preset.replace(name.into()) {
                return Err(node.problem(format!("a preset cannot stand inside another ({outer:?})")));
            }
            if let Some(fault) = &inherited.fault {
                return Err(node.problem(format!("the preset cannot be enforced: {fault}")));
            }
            let preset = read_preset(name, node)?;
            self.presets.extend((!inherited.disabled).then(|| Arc::new(preset)));
        }
        fields.read("name", "\"cordis:group\" in a group", |node| (node.text()? == "cordis:group").then_some(()))?;
        fields.finish("a group")?;
        inherited.groups.extend(id);
        children.into_items("rows")?.into_iter().try_for_each(|row| self.read_item(row, inherited.clone()))
    }

    fn read_row(
        &mut self,
        id: Option<String>,
        mut fields: Fields,
        written: Node,
        expanded: &str,
        inherited: Inherited,
    ) -> Result<(), Problem> {
        let (config, sources) = (written.entries().iter().find(|(key, _)| key == "config"), &self.around.sources);
        let place = config.map_or(written.place, |(_, config)| config.place);
        let authored = Authored {
            config: written.get("config").cloned(),
            place: sources.name(place),
            layer: sources.lineage(place.document).last().cloned(),
            has_id: id.is_some(),
            is_shared: written.get("process").is_some(),
        };
        let written = Target::read(&mut Fields::of_row(written)?)?;
        let mut target = Target::read(&mut fields)?;
        let is_name = |node: &Node| node.text().filter(|name| Credentials::is_name(name)).map(String::from);
        let credentials = fields.read("credentials", "a provider's name", is_name)?;
        target.credentials.clone_from(&credentials);
        let index = self.rows.len();
        self.ids.unnamed.extend(id.is_none().then_some(index));
        let id = id.unwrap_or_else(|| written.default_id());
        let protocol = target.protocol;
        let launched = match inherited.fault.clone() {
            Some(fault) => Err(fault),
            None => target.launch(&mut self.around, &mut self.expansion.secrets),
        };
        let declared_gates = launched.as_ref().ok().and_then(|launched| launched.gates);
        let package = launched.as_ref().ok().and_then(|launched| launched.package.clone());
        let launch = launched.map(|launched| launched.launch);
        let policy = |node: &Node| match node.text()? {
            "always" => Some(RestartPolicy::Always),
            "on-failure" => Some(RestartPolicy::OnFailure),
            "never" => Some(RestartPolicy::Never),
            _ => None,
        };
        let (era, roots) = match protocol {
            Protocol::Mcp => {
                (read_era(&mut fields)?, read_roots(&mut fields, launch.as_ref().ok(), self.around.workspace)?)
            }
            Protocol::Plugin => (None, None),
        };
        let fingerprint = fingerprint(expanded, launch.as_ref().ok(), self.around.variables);
        let Sharing { lazy, per_client, idle_timeout } =
            Sharing::read(&mut fields, protocol, inherited.fault.is_none())?;
        self.rows.push(Row {
            watch: read_watch(&mut fields, self.around.sources)?,
            lazy,
            per_client,
            idle_timeout,
            listed_while_idle: lazy || per_client.is_some(),
            era,
            tools: if protocol == Protocol::Mcp {
                ToolFilter::read(&mut fields, "tools")?
            } else {
                ToolFilter::default()
            },
            roots,
            index,
            prefix: prefix(&fields.text("prefix")?.unwrap_or(if protocol == Protocol::Mcp {
                id.clone()
            } else {
                String::new()
            })),
            id,
            protocol,
            written: written.words.join(" "),
            fingerprint,
            launch,
            package,
            sandbox: super::sandbox::read(&mut fields, self.around.sources)?,
            config: if protocol == Protocol::Plugin { fields.take("config") } else { None },
            authored,
            credentials,
            inject: inherited.inject,
            disabled: inherited.disabled,
            optional: fields.flag("optional")?.unwrap_or(false),
            gates: fields.flag("gates")?.or(declared_gates),
            restart: fields.read("restart", "always, on-failure or never", policy)?.unwrap_or(RestartPolicy::Always),
            overlap: fields.flag("overlap")?.unwrap_or(false),
            timeout: fields.millis("timeoutMs")?,
            start_timeout: fields.millis("startTimeoutMs")?.unwrap_or(START_TIMEOUT),
            groups: inherited.groups,
            realms: inherited.realms,
            preset: inherited.preset,
        });
        fields.read("group", "true, or a list of rows", |node| (node.text()? == "false").then_some(()))?;
        fields.finish(if protocol == Protocol::Mcp { "an MCP server" } else { "a plugin" })
    }
}

/// If the row is a group or a preset, takes out its rows, which stand under `group` or, as dsh has it, under `config`.
fn take_children(node: &mut Node) -> Option<Node> {
    let Kind::Map(entries) = &mut node.kind else { return None };
    let marks_group = |(key, value): &(String, Node)| match &**key {
        "group" => value.text() == Some("true") || matches!(value.kind, Kind::List(_)),
        "name" => value.text() == Some("cordis:group"),
        key => key == "preset",
    };
    entries.iter().any(marks_group).then(|| {
        let taken = entries.extract_if(.., |(key, _)| key == "group" || key == "config").map(|(_, value)| value);
        let mut taken: Vec<Node> = taken.filter(|value| value.text() != Some("true")).collect();
        taken.pop().unwrap_or(Node { place: node.place, kind: Kind::Null })
    })
}
