//! `webhook`: a signed request starts a session.

mod config;
mod ledger;
mod listener;
mod queue;
mod request;
mod template;

use config::Config;
use futures_util::future::OptionFuture;
use ledger::Ledger;
use plugd_sdk::{Context, Fault, Level, Plugin, Result};
use std::sync::Arc;
use tokio::net::TcpListener;
use tokio::sync::{Mutex, Notify};

struct Webhooks {
    context: Context,
    config: Config,
    ledger: Mutex<Ledger>,
    accepted: Notify,
}

async fn apply(context: Context, config: Config) -> Result<()> {
    config.check()?;
    let ledger = Ledger::open(&context).await?.into();
    let unbound = |error| Fault::new(format!("cannot listen on {}: {error}", config.listen));
    let listener = TcpListener::bind(config.listen).await.map_err(unbound)?;
    context.log(Level::Info, format!("taking webhooks at http://{}", listener.local_addr()?));
    let webhooks = Arc::new(Webhooks { context: context.detached(), config, ledger, accepted: Notify::new() });
    let lasting = context.describe_workspace().await?.lasting;
    let serving = tokio::spawn(async move {
        let queue = lasting.then(|| webhooks.context.disposed().run_until_cancelled(webhooks.work_through_queue()));
        tokio::join!(listener::serve(&webhooks, listener), OptionFuture::from(queue));
    });
    // The next generation needs the port and the ledger.
    context.on_dispose(async move |_| Ok(serving.await?));
    Ok(())
}

pub fn main() -> std::io::Result<()> {
    Plugin::new("webhook").no_gates().apply(apply).run()
}
