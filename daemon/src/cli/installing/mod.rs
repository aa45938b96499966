//! `plugd plugin search`, `add`, `update`, `remove` and `list`.

mod add;
mod arguments;
mod catalogue;
mod installer;
mod list;
mod proof;
mod remove;
mod report;
mod update;

pub use arguments::{Installing, Query};

use super::hosting::Signals;
use super::{Invocation, Result};
use installer::Installer;

pub(super) async fn search(invocation: &Invocation, query: Query) -> Result {
    Signals::new()?.unless(catalogue::search(invocation, query)).await?
}

pub(super) async fn install(invocation: &Invocation, command: Installing) -> Result {
    let installer = Installer::open(invocation, matches!(command, Installing::Add(_)))?;
    let work = async {
        match command {
            Installing::Add(addition) => add::add(&installer, addition).await,
            Installing::AddOffer => catalogue::add_offer(&installer).await,
            Installing::Update { name, source, scripts } => {
                update::update(&installer, name, source, scripts.into()).await
            }
            Installing::Remove { name } => remove::remove(&installer, &name).await,
            Installing::List => list::list(&installer),
        }
    };
    let mut signals = Signals::new()?;
    let outcome = signals.unless(work).await.flatten();
    signals.unless(installer.finish()).await??;
    outcome
}
