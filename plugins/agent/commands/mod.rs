//! `commands`: lists the slash commands of every plugin, and runs one for a session.

mod standard;

use futures_util::future::join_all;
use plugd_sdk::agent::commands::{
    COMMANDS, Description, Done, EVERY_COMMAND, Invocation, Line, Listed, Reply, Started, UNKNOWN_COMMAND, command,
};
use plugd_sdk::agent::events::Data;
use plugd_sdk::agent::sessions::{Append, Appended, Position, Read, SESSIONS};
use plugd_sdk::wire::Narrowing;
use plugd_sdk::{Call, Code, Context, Empty, Fault, Plugin, Result, Service, nearest};
use serde::de::DeserializeOwned;
use std::time::Duration;

const DESCRIBE_WAIT: Duration = Duration::from_secs(2);

/// The members of a family of services, without the family's name, in order.
async fn members(context: &Context, family: &str) -> Result<Vec<String>> {
    let services = context.look_up(family).await?;
    let mut names: Vec<String> = services.iter().filter_map(|name| Some(name.split_once('/')?.1.into())).collect();
    names.sort();
    Ok(names)
}

/// For a list, which one slow plugin must not hold up.
async fn describe_briefly<T: DeserializeOwned>(context: &Context, service: &str) -> Result<T> {
    let answer = tokio::time::timeout(DESCRIBE_WAIT, context.call(service, "describe", Empty {})).await;
    answer.unwrap_or_else(|_| Err(Fault::new("its plugin did not answer in time")))
}

async fn list(context: &Context) -> Result<Vec<Listed>> {
    let listed = members(context, EVERY_COMMAND).await?.into_iter().map(async |name| {
        let description = describe_briefly(context, &command(&name)).await.unwrap_or_else(|fault| Description {
            description: format!("(not described: {})", fault.message),
            ..Description::default()
        });
        Listed { name, description }
    });
    Ok(join_all(listed).await)
}

async fn run(Line { session, line }: Line, call: Call) -> Result<Reply> {
    let typed = line.trim().strip_prefix('/').ok_or_else(|| Code::InvalidArgs.fault("a command begins with /"))?;
    let (name, input) = typed.split_once(char::is_whitespace).unwrap_or((typed, ""));
    let names = members(&call, EVERY_COMMAND).await?;
    if !names.iter().any(|known| known == name) {
        let advice = nearest(name, names.iter().map(String::as_str))
            .map_or("/help lists them".into(), |best| format!("did you mean /{best}?"));
        return Err(Fault::coded(UNKNOWN_COMMAND, format!("there is no command /{name}; {advice}")));
    }
    let (service, input) = (command(name), input.trim().to_owned());
    let Position { header, .. } = call.call(SESSIONS, "read", Read::position(&session)).await?;
    let Description { secret, .. } = call.until_cancelled(call.call(&service, "describe", Empty {})).await??;
    let run = log(&call, &session, Started { name: name.into(), input: (!secret).then(|| input.clone()) }).await?.seq;

    let inside = call.narrowed(Narrowing {
        session: Some(header.id),
        preset: header.setting.preset,
        cwd: Some(header.setting.cwd),
        timeout_ms: None,
    });
    let reply: Result<Reply> = inside.call(&service, "run", Invocation { session: session.clone(), input }).await;
    let text = reply.as_ref().map(|reply| reply.text.clone()).unwrap_or_default();
    // The command has run, so its reply counts for more than a gap in the log.
    if let Err(fault) = log(&call, &session, Done { run, text, error: reply.as_ref().err().cloned() }).await {
        call.log(plugd_sdk::Level::Warn, format!("the end of /{name} was not logged: {fault}"));
    }
    reply
}

pub(super) async fn log(context: &Context, session: &str, event: impl Data) -> Result<Appended> {
    context.call(SESSIONS, "append", Append { session: session.into(), events: vec![event.draft()], sync: true }).await
}

pub fn main() -> std::io::Result<()> {
    let service = Service::new(COMMANDS).method("list", async |_: Empty, call| list(&call).await).method("run", run);
    standard::commands().into_iter().fold(Plugin::new("commands").with(service), Plugin::with).run()
}
