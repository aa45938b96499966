//! The `sandbox` service, on this machine's namespaces.

use super::contracts::{CommandLine, Confinement};
use super::own_program;
use crate::{confinement, protection};
use plugd_confine::Policy;
use plugd_sdk::{Call, Context, Empty, Plugin, Result, Service};
use schemars::JsonSchema;
use serde::Deserialize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Config {
    /// What commands may read, besides the system's folders and what they may write. The default is everything.
    read: Option<Vec<String>>,
    /// What they may write, besides the workspace and a private /tmp.
    write: Vec<String>,
    /// Whether they may use the network.
    network: bool,
}

struct Sandbox {
    config: Config,
    /// Should it stop working later, commands fail and do not run.
    has_worked: AtomicBool,
}

impl Sandbox {
    async fn policy(&self, context: &Context) -> Result<Policy> {
        let workspace = context.describe_workspace().await?;
        let locate = |path: &String| {
            let in_home = path.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
            in_home.unwrap_or_else(|| workspace.root.join(path))
        };
        Ok(Policy {
            read_all: self.config.read.is_none(),
            read: self.config.read.iter().flatten().map(locate).collect(),
            write: self.config.write.iter().map(locate).chain([workspace.root.clone()]).collect::<Vec<PathBuf>>(),
            network: self.config.network,
            protected: protection::paths(&workspace),
            hidden: vec![workspace.home],
            memory_bytes: None,
        })
    }

    async fn wrap(&self, command: Vec<String>, context: &Context) -> Result<Vec<String>> {
        let policy = self.policy(context).await?;
        Ok([own_program()].into_iter().chain(policy.arguments()?).chain(command).collect())
    }

    async fn describe(&self, context: &Context) -> Result<Confinement> {
        if !self.has_worked.load(Ordering::Relaxed) {
            if let Some(summary) = confinement::obstacle(&self.policy(context).await?).await? {
                return Ok(Confinement { enforced: false, summary });
            }
            self.has_worked.store(true, Ordering::Relaxed);
        }
        let more: String = self.config.write.iter().map(|path| format!(", {path}")).collect();
        let network = if self.config.network { "" } else { " They have no network, and each has its own localhost." };
        let summary = format!(
            "Commands can write only to the workspace{more} and a /tmp that lasts for one command. plugd's own \
             configuration and plugins, git's hooks and config, and editors' settings are read-only. \
             Unix sockets cannot be opened.{network}"
        );
        Ok(Confinement { enforced: true, summary })
    }
}

async fn apply(context: Context, config: Config) -> Result<()> {
    let sandbox = Arc::new(Sandbox { config, has_worked: AtomicBool::new(false) });
    let described = Arc::clone(&sandbox);
    let service = Service::new("sandbox")
        .method("describe", move |_: Empty, call: Call| {
            let sandbox = Arc::clone(&described);
            async move { sandbox.describe(&call).await }
        })
        .method("wrap", move |CommandLine { command }, call: Call| {
            let sandbox = Arc::clone(&sandbox);
            async move { Ok(CommandLine { command: sandbox.wrap(command, &call).await? }) }
        });
    context.register(service).await.map(drop)
}

pub fn main() -> std::io::Result<()> {
    Plugin::new("sandbox-local").inject(["workspace"]).provides(["sandbox"]).no_gates().apply(apply).run()
}
