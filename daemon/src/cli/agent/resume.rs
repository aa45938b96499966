//! Finding the session that `--resume` means.

use crate::cli::client::Connection;
use crate::cli::{Failure, Result, sessions};
use crate::text::shell_word;
use plugd_proto::Code;
use plugd_proto::agent::sessions::{List, SESSIONS, Summary, UNKNOWN_SESSION};
use std::path::Path;

pub async fn find(daemon: &Connection, prefix: Option<&str>, workspace: &Path) -> Result<String> {
    let Some(prefix) = prefix else {
        let found: Vec<Summary> = daemon.call(SESSIONS, "list", List::default()).await?;
        let latest = found.into_iter().find(|it| !it.unattended && !it.title.is_empty());
        let none = || Failure::Usage(format!("there is no session to resume in {}", workspace.display()));
        return latest.map(|it| it.header.id).ok_or_else(none);
    };
    let session = sessions::resolve(daemon, prefix.into()).await.map_err(|failure| match failure {
        _ if failure.is(UNKNOWN_SESSION) => Failure::Usage(format!(
            "no session's id starts with {prefix:?}; see `plugd sessions`. If it is the task, put it before --resume."
        )),
        _ if failure.is(Code::InvalidArgs.as_str()) => Failure::Usage(failure.message().into()),
        _ => failure,
    })?;
    let header = sessions::position(daemon, &session).await?.header;
    if Path::new(&header.workspace) != workspace {
        let (id, its) = (header.id, shell_word(header.workspace));
        return Err(Failure::Usage(format!("the session {id} is of another workspace; add --workspace {its}")));
    }
    Ok(header.id)
}
