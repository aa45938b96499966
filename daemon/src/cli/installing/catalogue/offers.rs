//! Adding what a catalogue offers, once the person has seen what will run.

use super::ask;
use super::filling::{Values, fill};
use crate::cli::client::keyboard;
use crate::cli::installing::add::{admit, fetch};
use crate::cli::installing::arguments::Addition;
use crate::cli::installing::installer::Installer;
use crate::cli::{Failure, Result, failed, output, usage};
use crate::install::{Candidate, Scripts, Source, check_name};
use crate::text::{harmless, shell_word};
use plugd_proto::catalogue::{Input, Lookup, Offer, Plan};
use serde::Deserialize;

/// `plugin add mcp:NAME[@VERSION]`.
pub async fn add_server(installer: &Installer<'_>, wanted: &str, addition: &Addition) -> Result {
    if addition.words.len() > 1 || addition.config.is_some() || !addition.header.is_empty() {
        return Err(Failure::Usage("a server from the registry takes its inputs as --env NAME=VALUE".into()));
    }
    let pair = |word: &String| word.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()));
    let values: Option<Values> = addition.env.iter().map(pair).collect();
    let mut values = values.ok_or(Failure::Usage("--env takes NAME=VALUE".into()))?;
    let (name, version) = wanted.split_once('@').map_or((wanted, None), |(name, version)| (name, Some(version.into())));
    let allow_scripts = Scripts::from(addition.scripts) == Scripts::Allow;
    let mut offer: Offer =
        ask(installer.invocation, "server", Lookup { name: name.into(), version, allow_scripts }).await?;
    let Some(Plan::Server(server)) = &mut offer.plan else { return Err(cannot_run(&offer)) };
    if let Some(id) = &addition.mcp {
        server.id.clone_from(id);
    }

    let mut lines = vec![format!("{} will be the row {}:", offer.source, server.id)];
    lines.extend(offer.shown.iter().map(|line| format!("  {line}")));
    lines.extend(server.inputs.iter().map(describe));
    output::remark(&harmless(&lines.join("\n")));
    let may_ask = !addition.yes && keyboard::is_attended();
    let missing: Vec<&Input> =
        server.inputs.iter().filter(|it| it.required && !values.contains_key(&it.name)).collect();
    // A secret is never asked for, since the terminal would show what is typed.
    if missing.iter().any(|input| input.secret || !may_ask) {
        let flag =
            |input: &&Input| format!("--env '{}={}'", input.name, if input.secret { "${VARIABLE}" } else { "VALUE" });
        return Err(Failure::Usage(format!("it needs {}", missing.iter().map(flag).collect::<Vec<_>>().join(" "))));
    }
    for input in missing {
        values.insert(input.name.clone(), answer(&format!("{}:", input.name)).await?);
    }
    fill(server, &values).map_err(usage)?;
    if !addition.yes && !may_ask {
        return Err(Failure::Usage(format!(
            "nothing was added; to agree, add {} with --yes",
            shell_word(&offer.source)
        )));
    }
    if may_ask && !matches!(&*answer("Add it? [y/N]").await?.to_lowercase(), "y" | "yes") {
        return Err(failed("nothing was added"));
    }
    install(installer, Order { offer, values }).await
}

/// What the console sends: the very offer that it showed.
#[derive(Deserialize)]
struct Order {
    offer: Offer,
    values: Values,
}

pub async fn add_offer(installer: &Installer<'_>) -> Result {
    let order = serde_json::from_reader(std::io::stdin());
    install(installer, order.map_err(|error| Failure::Usage(format!("that is not an offer: {error}")))?).await
}

async fn install(installer: &Installer<'_>, Order { offer, values }: Order) -> Result {
    installer.lock().await?;
    let rows = installer.rows()?;
    let candidate = match &offer.plan {
        Some(Plan::Package) => fetch(installer, installer.source(&offer.source)?, Scripts::Skip).await?,
        Some(Plan::Server(server)) => {
            check_name(&server.id).map_err(usage)?;
            let mcp = fill(server, &values).map_err(usage)?;
            let mut candidate = Candidate::row(&server.id, Source::Mcp(offer.source), "mcp", mcp);
            candidate.entry.version = Some(offer.version);
            candidate
        }
        None => return Err(cannot_run(&offer)),
    };
    admit(installer, &rows, candidate, Vec::new()).await
}

fn cannot_run(offer: &Offer) -> Failure {
    failed(format!("{} cannot be run here: {}", offer.source, offer.problem.as_deref().unwrap_or_default()))
}

fn describe(input: &Input) -> String {
    let mut traits = vec![String::from(if input.required { "required" } else { "optional" })];
    traits.extend(input.secret.then(|| "secret".into()));
    traits.extend((!input.choices.is_empty()).then(|| format!("one of {:?}", input.choices)));
    format!("<{}> is {}. {}", input.name, traits.join(", "), input.description).trim_end().into()
}

async fn answer(question: &str) -> Result<String> {
    keyboard::discard_typed();
    output::remark(question);
    keyboard::lines().await.ok_or(Failure::Interrupted)
}
