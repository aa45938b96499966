//! Starting a row in its sandbox.

use super::{OWN_PROGRAM, diagnosis};
use crate::compose::Launch;
use crate::hosts::{HOST_ROLE, SHARED_HOST_ROLE};
use plugd_confine::{HOST_POLICY_VARIABLE, Policy, route};
use plugd_proto::wire::Workspace;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn confined(launch: &Launch, policy: &Policy, package: Option<&Path>, around: Workspace) -> io::Result<Launch> {
    let (mut launch, mut policy) = (launch.clone(), policy.clone());
    let code = launch.code();
    let interpreter = |script: &PathBuf| Some(diagnosis::interpreter(script)?[2..].split_whitespace().next()?.into());
    let interpreters: Vec<PathBuf> = code.iter().filter_map(interpreter).collect();
    policy.read.extend(
        code.iter().chain(&interpreters).flat_map(|path| with_installation(path)).chain(package.map(Into::into)),
    );
    (policy.hidden, policy.protected) = (vec![around.home], around.protected);
    let role = launch.args.first().filter(|_| launch.program == OWN_PROGRAM);
    if role.is_some_and(|role| role == crate::remote::ROLE) {
        return Err(io::Error::other("a remote server runs no code here; remove its \"sandbox\""));
    } else if role.is_some_and(|role| role == HOST_ROLE || role == SHARED_HOST_ROLE) {
        launch.env.insert(HOST_POLICY_VARIABLE.into(), serde_json::to_string(&policy)?);
        // uv installs a script's dependencies outside the sandbox, where building one would run its code.
        launch.env.insert("UV_NO_BUILD".into(), "1".into());
    } else {
        let program = std::mem::replace(&mut launch.program, OWN_PROGRAM.into());
        launch.args.splice(..0, policy.arguments()?.into_iter().chain([program]));
    }
    Ok(launch)
}

/// In a host: the interpreter's command, in the row's sandbox if it has one.
pub fn confine_interpreter(interpreter: Command, sdks: PathBuf) -> io::Result<Command> {
    let Some(policy) = std::env::var_os(HOST_POLICY_VARIABLE) else { return Ok(interpreter) };
    let mut policy: Policy = serde_json::from_slice(policy.as_encoded_bytes())?;
    policy.read.extend(with_installation(interpreter.get_program().as_ref()).into_iter().chain([sdks]));
    let mut command = Command::new(OWN_PROGRAM);
    command.args(policy.arguments()?).arg(interpreter.get_program()).args(interpreter.get_args());
    command.env_remove(HOST_POLICY_VARIABLE);
    Ok(command)
}

/// A program in a `bin` needs what lies beside that folder, as in a virtual environment or under a version manager.
fn with_installation(program: &Path) -> Vec<PathBuf> {
    let own_folders: Vec<PathBuf> =
        std::env::home_dir().into_iter().flat_map(|it| [it.join(".local"), it.join(".cargo")]).collect();
    let installation = |step: &PathBuf| {
        let root = step.parent().filter(|folder| folder.ends_with("bin") || folder.ends_with("shims"))?.parent()?;
        let is_installation = ["lib", "versions"].iter().any(|inside| root.join(inside).is_dir());
        (is_installation && root.parent().is_some() && !own_folders.iter().any(|it| it.starts_with(root)))
            .then(|| root.into())
    };
    route(program).iter().filter_map(installation).chain([program.into()]).collect()
}
