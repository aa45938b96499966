//! Reading a row's config as it is written, and saving another to the profile's patch file.

use super::masking::{mask, secrets_in, unmask};
use super::{Saving, in_turn};
use crate::compose::{Composition, Node, Protocol, Row, expand_config};
use crate::daemon::Daemon;
use crate::install::{Change, Store};
use crate::profile::{Profile, home_patch_file};
use crate::reload::{Report, Turn};
use crate::supervise::complete_config;
use crate::text::{digest, random_token};
use anyhow::{Context, bail, ensure};
use parking_lot::Mutex;
use plugd_proto::Json;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::sync::{Arc, LazyLock};
use tokio::task::spawn_blocking;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RowConfig {
    pub schema: Option<Json>,
    /// With stand-ins for secrets, variables and expressions. None until the plugin has said what is secret.
    pub config: Option<Json>,
    pub version: String,
    /// Where it would be saved.
    pub file: Option<String>,
    /// Why it cannot be.
    pub obstacle: Option<String>,
}

/// What each plugin last described, by its row's id and command. It outlasts the process, which may have refused its config.
#[derive(Default)]
pub struct Schemas(Mutex<HashMap<(String, String), Option<Json>>>);

impl Schemas {
    fn of(&self, row: &Row) -> anyhow::Result<Option<Json>> {
        ensure!(row.protocol == Protocol::Plugin, "an MCP server has no config: it takes arguments and variables");
        let known = self.0.lock().get(&(row.id.clone(), row.written.clone())).cloned();
        known.context("this plugin has not yet said what its config is like; start it first")
    }
}

/// Called before a plugin gets its config, so that no secret of that shows in a log or an error.
pub fn note_schema(daemon: &Daemon, row: &Row, schema: Option<Json>) {
    if let Some(config) = &row.authored.config {
        daemon.secrets.absorb(&secrets_in(config, schema.as_ref()));
    }
    daemon.config_schemas.0.lock().insert((row.id.clone(), row.written.clone()), schema);
}

pub async fn read(daemon: &'static Daemon, id: &str) -> anyhow::Result<RowConfig> {
    let files = daemon.reloader.get().context("this daemon does not follow its files")?.files().await?;
    let row = find(&files, id)?;
    let (schema, profile) = (daemon.config_schemas.of(row), profile_for(daemon, row));
    let shown = |schema: &Option<Json>| mask(&written(row), schema.as_ref());
    Ok(RowConfig {
        config: schema.as_ref().ok().filter(|_| !row.authored.is_shared).map(shown),
        obstacle: schema.as_ref().err().or(profile.as_ref().err()).map(ToString::to_string),
        file: profile.ok().map(|profile| profile.patch_file().display().to_string()),
        schema: schema.ok().flatten(),
        version: version(row),
    })
}

pub async fn save(
    daemon: &'static Daemon,
    id: String,
    config: Json,
    seen: String,
    accepted: Vec<String>,
) -> anyhow::Result<Saving> {
    in_turn(daemon, accepted, move |turn| async move {
        let row = Arc::clone(find(&turn.files, &id)?);
        let (schema, profile) = (daemon.config_schemas.of(&row)?, profile_for(daemon, &row)?);
        ensure!(version(&row) == seen, "the config of {id:?} has changed since it was read; read it again");
        let wanted = unmask(&config, &written(&row))?;
        apply(daemon, turn, row, wanted, schema, profile).await
    })
    .await
}

async fn apply(
    daemon: &'static Daemon,
    mut turn: Turn,
    row: Arc<Row>,
    wanted: Node,
    schema: Option<Json>,
    profile: Profile,
) -> anyhow::Result<Report> {
    let (id, file, meaning) = (row.id.clone(), profile.patch_file(), wanted.to_json());
    let begin = move || {
        let expanded = expand_config(wanted.clone(), &daemon.choice.workspace)?;
        complete_config(Some(expanded), schema).map_err(anyhow::Error::msg)?;
        let store = Store::open(profile)?;
        ensure!(store.try_lock()?, "a plugin is being installed in this profile; try again when that is done");
        store.recover()?;
        let change = Change::of_config(&store, &row.id, &wanted)?;
        change.begin(&store).inspect_err(|_| drop(change.undo(&store)))?;
        anyhow::Ok((store, change))
    };
    let (store, change) = spawn_blocking(begin).await??;
    let took_effect = |files: &Composition| {
        let is_so = written(find(files, &id)?).to_json().means_the_same(&meaning);
        ensure!(
            is_so,
            "a patch in {} does not reach {id:?}; change its config where the row is written",
            file.display()
        );
        Ok(())
    };
    let outcome = turn.reload(&file, took_effect).await;
    let is_kept = outcome.is_ok();
    spawn_blocking(move || if is_kept { change.commit(&store) } else { change.undo(&store) }).await??;
    outcome
}

fn find<'a>(files: &'a Composition, id: &str) -> anyhow::Result<&'a Arc<Row>> {
    files.rows.iter().find(|row| row.id == id).with_context(|| format!("the files have no row {id:?}"))
}

fn written(row: &Row) -> Node {
    row.authored.config.clone().unwrap_or(Node::map(Default::default(), []))
}

/// Salted, so that it cannot confirm a guess at a secret.
fn version(row: &Row) -> String {
    static SALT: LazyLock<String> = LazyLock::new(random_token);
    digest(format!("{}{}{}", *SALT, row.written, written(row).to_json()), 16)
}

/// The profile whose patch file decides the row's config.
fn profile_for(daemon: &Daemon, row: &Row) -> anyhow::Result<Profile> {
    let (authored, choice) = (&row.authored, &daemon.choice);
    let place = &authored.place;
    let Some(profile) = &choice.profile else {
        bail!("this daemon has no profile to save to; edit {place}, or run it with --profile default as well");
    };
    ensure!(!authored.is_shared, "these plugins share a process; edit their configs at {place}");
    ensure!(authored.has_id, "a patch finds a row by its id, and this one has none; add `id: {}` at {place}", row.id);
    let home_patch = home_patch_file()?;
    if let Some(layer) = authored.layer.as_ref().filter(|it| **it == home_patch || choice.patches.contains(it)) {
        bail!("{} comes after the profile's patch file and would override it; edit {place}", layer.display());
    }
    Profile::locate(profile)
}
