//! `plugin add`.

use super::arguments::Addition;
use super::installer::Installer;
use crate::cli::{Failure, Result, failed, output, usage};
use crate::compose::Row;
use crate::install::{Candidate, Mount, Scripts, Source, check_name};
use crate::text::{harmless, public_url};
use plugd_proto::Json;
use serde_json::{Map, Value, json};
use std::path::Path;
use std::sync::Arc;

pub async fn add(installer: &Installer<'_>, addition: Addition) -> Result {
    if let Some(wanted) = addition.words[0].strip_prefix("mcp:") {
        return super::catalogue::add_server(installer, wanted, &addition).await;
    }
    let settings = settings(&addition)?;
    installer.lock().await?;
    // What is wrong already is not to be blamed on the newcomer.
    let rows = installer.rows()?;
    let candidate = match (&addition.mcp, &addition.words[..]) {
        (Some(id), words) => server(id, words, &addition.header)?,
        (None, [word]) => {
            let source = installer.source(word)?;
            fetch(installer, source, addition.scripts.into()).await?
        }
        _ => return Err(Failure::Usage("give one source; for an MCP server, write --mcp ID -- COMMAND…".into())),
    };
    admit(installer, &rows, candidate, settings).await
}

/// Mounts a newcomer, unless its name is taken.
pub async fn admit(
    installer: &Installer<'_>,
    rows: &[Arc<Row>],
    mut candidate: Candidate,
    settings: Vec<(String, Json)>,
) -> Result {
    let (name, patch_file) = (&candidate.name, installer.store.profile.patch_file());
    let refusal = match &candidate.entry.mount {
        _ if installer.store.entries().map_err(usage)?.contains_key(name) => {
            Some(format!("{name} is already installed; use `plugd plugin update {name}`, or remove it first"))
        }
        _ if candidate.entry.folder.is_some() && installer.built_in().contains(&&**name) => {
            Some(format!("{name} is the name of something built in, which would run in this package's place"))
        }
        Mount::Row(id) if rows.iter().any(|row| row.id == *id || row.groups.contains(id)) => {
            Some(format!("there is already a row called {id:?}; `plugd dump-config` shows where"))
        }
        Mount::Bundle if !settings.is_empty() => Some(format!(
            "{name} is a bundle, so --with and --env have no one row to go to; first patch its rows by id in {}",
            patch_file.display()
        )),
        _ => None,
    };
    refusal.map_or(Ok(()), |refusal| Err(Failure::Usage(refusal)))?;
    candidate.row.0.extend(settings);
    installer.mount(candidate).await?.show(installer)
}

pub async fn fetch(installer: &Installer<'_>, source: Source, scripts: Scripts) -> Result<Candidate> {
    if source.is_fetched() {
        let (kind, place) = source.public();
        output::remark(&harmless(&format!("Fetching {place} ({kind})")));
    }
    Candidate::fetch(source, &installer.store, scripts).await.map_err(failed)
}

fn settings(addition: &Addition) -> Result<Vec<(String, Json)>> {
    let config = addition.config.as_deref().map(Json::parse).transpose();
    let config = config.map_err(|error| Failure::Usage(format!("--with is not JSON: {error}")))?;
    let settings =
        [("config", config), ("env", pairs(&addition.env, '=', "--env takes NAME=VALUE")?.map(|env| Json::of(&env)))];
    Ok(settings.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect())
}

fn pairs(words: &[String], separator: char, form: &str) -> Result<Option<Value>> {
    let pair =
        |word: &String| word.split_once(separator).map(|(name, value)| (name.trim().into(), json!(value.trim_start())));
    let pairs: Map<String, Value> = words.iter().map(pair).collect::<Option<_>>().ok_or(Failure::Usage(form.into()))?;
    Ok((!pairs.is_empty()).then_some(pairs.into()))
}

fn server(id: &str, words: &[String], headers: &[String]) -> Result<Candidate> {
    check_name(id).map_err(usage)?;
    let mut server = match words {
        [url] if url.contains("://") => json!({"url": url}),
        _ => command(words)?,
    };
    if let Some(headers) = pairs(headers, ':', "--header takes 'NAME: VALUE'")? {
        server["headers"] = headers;
    }
    let shown = words.iter().map(|word| if word.contains("://") { public_url(word) } else { word.clone() });
    Ok(Candidate::row(id, Source::Mcp(shown.collect::<Vec<_>>().join(" ")), "mcp", server))
}

/// A daemon may run anywhere, so a command that names a file from here has to keep running from here.
fn command(words: &[String]) -> Result<Value> {
    let literal = |path: &Path| path.to_string_lossy().replace("${", "$${");
    let (program, args) = (&words[0], &words[1..]);
    let is_relative = program.contains('/') && !program.starts_with(['/', '$', '~']);
    let program = if is_relative { literal(&std::path::absolute(program)?) } else { program.clone() };
    let mut server = json!({"command": program, "args": args});
    if args.iter().map(Path::new).any(|arg| arg.is_relative() && arg.is_file()) {
        server["cwd"] = literal(&std::env::current_dir()?).into();
    }
    Ok(server)
}
