//! What a row runs: a `name`, a `command` or an `mcp` server.

use super::fields::{Fields, texts};
use super::names::Runnable;
use super::{
    Credentials, Launch, Node, Place, Problem, Protocol, Surroundings, env_file, environment, keys, remote_server,
};
use crate::hosts::{SHARED_HOST_ROLE, runs_on_node};
use crate::process::OWN_PROGRAM;
use crate::remote::Server;
use std::path::{Path, PathBuf};

/// The words of a command that say how something is run, and not what.
const LAUNCHERS: &[&str] =
    &["python", "python3", "uv", "uvx", "pipx", "node", "npx", "bun", "bunx", "deno", "sh", "bash", "env", "run"];

pub(super) struct Launched {
    pub launch: Launch,
    /// What the manifest of its package declares.
    pub gates: Option<bool>,
    pub package: Option<PathBuf>,
}

pub(super) struct Target {
    pub protocol: Protocol,
    /// Whether it is a `name`, and not a command.
    named: bool,
    /// Whether the words are the names of plugins that share a process.
    shared: bool,
    pub words: Vec<String>,
    /// Where the words were written.
    place: Place,
    cwd: Option<(String, Place)>,
    env_files: Vec<(String, Place)>,
    env: Vec<(String, String)>,
    pub credentials: Option<String>,
    remote: Option<Server>,
}

impl Target {
    pub fn read(row: &mut Fields) -> Result<Self, Problem> {
        let place = ["name", "command", "mcp"].iter().find_map(|key| row.peek(key)).map_or(row.place, |it| it.place);
        let shared = row.take("process").is_some();
        let name = if shared { row.texts("name")? } else { row.text("name")?.map(|name| vec![name]) };
        let (command, mcp) = (read_command(row)?, row.take("mcp"));
        let (protocol, named) = (if mcp.is_some() { Protocol::Mcp } else { Protocol::Plugin }, name.is_some());
        let mut target = Self {
            protocol,
            named,
            shared,
            words: Vec::new(),
            place,
            cwd: None,
            env_files: Vec::new(),
            env: Vec::new(),
            credentials: None,
            remote: None,
        };
        match (name, command, mcp) {
            (Some(names), None, None) => target.words = names,
            (None, Some(command), None) => target.words = command,
            (None, None, Some(mcp)) => target.read_server(mcp)?,
            (None, None, None) => return Err(row.problem("a row needs one of \"name\", \"command\" and \"mcp\"")),
            _ => return Err(row.problem("a row takes only one of \"name\", \"command\" and \"mcp\"")),
        }
        target.read_environment(row)?;
        Ok(target)
    }

    fn read_server(&mut self, node: Node) -> Result<(), Problem> {
        let mut server = Fields::of(node, "\"mcp\"", keys::MCP)?;
        if let Some(url) = server.text("url")? {
            self.words = vec![self.remote.insert(remote_server::read(url, server)?).public_url()];
            return Ok(());
        }
        server
            .read("type", "\"stdio\" for a server with no \"url\"", |node| (node.text()? == "stdio").then_some(()))?;
        self.words =
            read_command(&mut server)?.ok_or_else(|| server.problem("\"mcp\" needs a \"command\" or a \"url\""))?;
        self.words.extend(server.texts("args")?.unwrap_or_default());
        self.read_environment(&mut server)?;
        server.finish("a server with a command")
    }

    fn read_environment(&mut self, fields: &mut Fields) -> Result<(), Problem> {
        let [cwd, env_file] = ["cwd", "envFile"].map(|key| fields.peek(key).map_or(fields.place, |node| node.place));
        self.cwd = fields.text("cwd")?.map(|path| (path, cwd)).or(self.cwd.take());
        self.env_files.extend(fields.texts("envFile")?.into_iter().flatten().map(|path| (path, env_file)));
        self.env.extend(fields.text_map("env")?);
        Ok(())
    }

    /// An id for a row that gives none: the stem of its name, or of the script or package that its command runs.
    pub fn default_id(&self) -> String {
        if self.remote.is_some() {
            // The end of a URL is mostly "mcp", so its host says more.
            let host = self.words[0].split("://").last().and_then(|rest| rest.split(['/', ':']).next());
            let is_name =
                |label: &&str| label.starts_with(char::is_alphabetic) && !["mcp", "api", "www"].contains(label);
            return host.unwrap_or_default().split('.').find(is_name).unwrap_or("remote").into();
        }
        let stem = |word| Path::new(word).file_stem()?.to_str()?.split('@').next();
        // Flags, variables and inline scripts make no id that a person could type.
        let is_word = |stem: &&str| {
            stem.starts_with(char::is_alphanumeric) && stem.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c))
        };
        let stems: Vec<&str> = self.words.iter().filter_map(stem).filter(is_word).collect();
        stems.iter().find(|stem| !LAUNCHERS.contains(stem)).or(stems.first()).copied().unwrap_or("plugin").into()
    }

    /// Adds what could be secret to `secrets`.
    pub fn launch(self, around: &mut Surroundings, secrets: &mut Vec<(String, String)>) -> Result<Launched, String> {
        let mut env = environment::inherited(around.variables);
        for (file, place) in &self.env_files {
            let path = around.sources.resolve(file, *place);
            let entries = env_file::read(&path, around.sources, around.variables)?;
            secrets.extend(entries.iter().filter(|(name, _)| !environment::is_harmless(name)).cloned());
            env.extend(entries);
        }
        if let Some(name) = &self.credentials {
            Credentials::give(name, around.sources, &mut env, secrets).map_err(|error| error.to_string())?;
        }
        secrets.extend(self.env.iter().filter(|(name, _)| environment::sounds_secret(name)).cloned());
        env.extend(self.env);
        let cwd = self.cwd.map_or(around.workspace.into(), |(cwd, place)| around.sources.resolve(&cwd, place));
        if let Some(server) = self.remote {
            secrets.extend(server.secrets());
            return Ok(Launched { launch: server.launch(cwd, env)?, gates: None, package: None });
        }
        let mut words = self.words;
        let (mut gates, mut folder) = (None, None);
        if self.shared {
            let member = |name: &String| match around.find(name, self.place)?.0 {
                Runnable::File(path) if runs_on_node(&path) => Ok(path.to_string_lossy().into_owned()),
                _ => Err(format!("{name:?} cannot share a process: it is not JavaScript or TypeScript")),
            };
            let host = [OWN_PROGRAM, SHARED_HOST_ROLE].map(|word| Ok(word.into()));
            words = host.into_iter().chain(words.iter().map(member)).collect::<Result<_, _>>()?;
        } else if self.named {
            let (runnable, package) = around.find(&words[0], self.place)?;
            folder = package.as_ref().map(|package| package.folder.clone());
            gates = package.and_then(|package| package.gates);
            words = runnable.into_command();
        } else if words[0].contains('/') {
            words[0] = around.sources.resolve(&words[0], self.place).to_string_lossy().into_owned();
        }
        Ok(Launched { launch: Launch { program: words.remove(0), args: words, cwd, env }, gates, package: folder })
    }
}

pub(super) fn read_command(fields: &mut Fields) -> Result<Option<Vec<String>>, Problem> {
    let convert = |node: &Node| texts(node).filter(|words| words.first().is_some_and(|program| !program.is_empty()));
    fields.read("command", "a program, or a list of a program and its arguments", convert)
}
