//! `plugin search`, and adding what it finds. The plugin `catalogue` does the looking.

mod filling;
mod offers;
mod search;

pub use offers::{add_offer, add_server};
pub use search::search;

use crate::cli::{Invocation, Result, failed};
use crate::daemon::Daemon;
use crate::home::Home;
use crate::pipeline::{Caller, Origin, call_service};
use crate::settings::Choice;
use plugd_proto::Json;
use plugd_proto::catalogue::CATALOGUE;
use plugd_proto::wire::Serve;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::sync::Arc;
use std::time::Duration;

const USUAL_ROW: &str = "- { id: catalogue, name: catalogue }";

/// Calls the service in a private daemon with one row: the chosen files' `catalogue`, or else the usual one.
async fn ask<T: DeserializeOwned>(invocation: &Invocation, method: &str, params: impl Serialize) -> Result<T> {
    let (choice, scratch) = (invocation.choice()?, tempfile::tempdir()?);
    let mut composition = invocation.compose(&choice)?.all_awake();
    if !composition.rows.iter().any(|row| row.id == CATALOGUE) {
        let file = scratch.path().join("catalogue.yml");
        std::fs::write(&file, USUAL_ROW)?;
        let alone = Choice { profile: None, files: vec![file], patches: Vec::new(), ..choice.clone() };
        composition = invocation.compose(&alone)?;
    }
    for row in composition.rows.iter_mut().filter_map(Arc::get_mut) {
        row.disabled |= row.id != CATALOGUE;
    }
    let call = Serve { service: CATALOGUE.into(), method: method.into(), params: Json::of(&params) };
    let home = Home::at(scratch.path()).map_err(failed)?;
    let daemon = Daemon::start(&home, choice, invocation.limits.clone(), &composition);
    daemon.registry.booted().await;
    let status = daemon.supervisor.status().await;
    let answer = match status.into_iter().find(|row| row.id == CATALOGUE).and_then(|row| row.error) {
        Some(error) => Err(failed(format!("the row {CATALOGUE}: {error}"))),
        None => {
            let caller = Caller::from_origin(daemon, Origin::own(daemon, None));
            call_service(&caller, None, &call).await.map_err(Into::into)
        }
    };
    daemon.shut_down(Duration::ZERO).await;
    answer?.decode().map_err(failed)
}
