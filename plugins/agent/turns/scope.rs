//! Where a session's calls are made: in which folder, session and presets.

use super::log::header_of;
use plugd_sdk::agent::sessions::{Header, innermost};
use plugd_sdk::wire::Narrowing;
use plugd_sdk::{Call, Code, Context, Result};
use std::path::Path;

/// Calls cannot nest deeper, so a longer line of parents is a ring.
const MAX_NESTING: usize = 64;

/// A session's tools can only be called from its own folder, or from one around it.
pub fn check_folder(header: &Header, outer: &Path) -> Result<()> {
    let own = &header.setting.cwd;
    if Path::new(own).starts_with(outer) {
        return Ok(());
    }
    Err(Code::InvalidArgs
        .fault(format!("the session works in {own:?}, which is not inside {outer:?}; resume it there")))
}

/// The session `id` as the calls have it that are nested in `call`. A caller may be in that session already.
pub fn full_session(call: &Call, id: &str) -> String {
    match call.caller().session {
        Some(own) if innermost(&own) == id => own,
        Some(outer) => format!("{outer}/{id}"),
        None => id.into(),
    }
}

/// A handle for requests that have the caller's restrictions, and the session's on top.
pub fn within(call: &Call, header: &Header) -> Context {
    let is_inside = call.caller().session.is_some_and(|session| innermost(&session) == header.id);
    let own = narrowing(header);
    call.narrowed(Narrowing { session: own.session.filter(|_| !is_inside), ..own })
}

/// The restrictions that a session was created under, from the inside out.
pub async fn surroundings(context: &Context, mut header: Header) -> Result<Vec<Narrowing>> {
    let mut layers = Vec::new();
    loop {
        let preset = header.setting.outer_preset;
        layers.extend(preset.is_some().then(|| Narrowing { preset, ..Narrowing::default() }));
        let Some(parent) = header.setting.parent.filter(|_| layers.len() < MAX_NESTING) else { return Ok(layers) };
        header = header_of(context, &parent).await?;
        layers.push(narrowing(&header));
    }
}

fn narrowing(Header { id, setting, .. }: &Header) -> Narrowing {
    let (preset, cwd) = (setting.preset.clone(), Some(setting.cwd.clone()));
    Narrowing { session: Some(id.clone()), preset, cwd, timeout_ms: None }
}

/// Links are followed, so that none leads out. The path that it gives starts with `outer` as it was written.
pub fn folder_inside(outer: &str, inner: &str) -> Result<String> {
    let refused = |cause: String| Code::InvalidArgs.fault(format!("cannot work in the folder {inner:?}: {cause}"));
    let real = |path: &Path| path.canonicalize().map_err(|error| refused(error.to_string()));
    let (outer_path, folder) = (Path::new(outer), real(&Path::new(outer).join(inner))?);
    match folder.strip_prefix(real(outer_path)?) {
        Ok(_) if !folder.is_dir() => Err(refused("it is a file".into())),
        Ok(rest) => Ok(outer_path.iter().chain(rest).collect::<std::path::PathBuf>().to_string_lossy().into()),
        Err(_) => Err(refused(format!("it is not inside {outer:?}"))),
    }
}
