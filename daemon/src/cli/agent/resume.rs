//! Finding the session that `--resume` means.

use crate::cli::client::Connection;
use crate::cli::{Failure, Result, output};
use plugd_proto::agent::sessions::{List, SESSIONS, Summary};
use std::path::Path;

pub async fn find(daemon: &Connection, prefix: Option<&str>, workspace: &Path) -> Result<String> {
    let mut found: Vec<Summary> =
        daemon.call(SESSIONS, "list", List { all: prefix.is_some(), ..List::default() }).await?;
    let Some(prefix) = prefix else {
        let latest = found.into_iter().find(|it| it.header.setting.parent.is_none() && !it.title.is_empty());
        let none = || Failure::Usage(format!("there is no session to resume in {}", workspace.display()));
        return latest.map(|it| it.header.id).ok_or_else(none);
    };
    found.retain(|it| it.header.id.starts_with(prefix));
    Err(Failure::Usage(match &found[..] {
        [Summary { header, .. }] if Path::new(&header.workspace) == workspace => return Ok(header.id.clone()),
        [Summary { header, .. }] => {
            format!("the session {} is of another workspace; add --workspace {:?}", header.id, header.workspace)
        }
        [] => format!(
            "no session's id starts with {prefix:?}; see `plugd sessions`. If it is the task, put it before --resume."
        ),
        several => {
            let line = |it: &Summary| format!("\n  {}  {}", it.header.id, output::summary(&it.title));
            format!("several ids start with {prefix:?}:{}", several.iter().take(10).map(line).collect::<String>())
        }
    }))
}
