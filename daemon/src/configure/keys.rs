//! Storing a provider's key for the rows that ask for it with `credentials`.

use super::{Saving, in_turn};
use crate::compose::{Credentials, Row, provider_variable as variable};
use crate::daemon::Daemon;
use crate::home::create_private_folder;
use crate::install::files;
use crate::text::public_url;
use anyhow::{Context, ensure};
use reqwest::Url;
use serde::{Deserialize, Serialize};
use tokio::task::spawn_blocking;

const MAX_BYTES: usize = 8 << 10;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct KeyStatus {
    pub provider: String,
    pub has_key: bool,
    pub base_url: Option<String>,
    /// The variable that gives the key, if one does. Then nothing that is stored is used.
    pub key_from: Option<String>,
    /// What gives the address in place of the stored one, if anything does.
    pub base_url_from: Option<String>,
}

pub fn list(daemon: &Daemon) -> Vec<KeyStatus> {
    let status = |row: &Row| {
        let provider = row.credentials.clone()?;
        let (key, fixed) = (variable(&provider, "API_KEY"), fixed_url(row, &provider));
        Some(KeyStatus {
            has_key: given(row, &variable(&provider, "STORED_KEY")).is_some(),
            base_url: given(row, &variable(&provider, "STORED_URL")).filter(|_| fixed.is_none()).map(public_url),
            key_from: given(row, &key).is_some().then_some(key),
            base_url_from: fixed.map(|(source, _)| source),
            provider,
        })
    };
    daemon.registry.rows().iter().filter(|row| !row.disabled).filter_map(|row| status(row)).collect()
}

/// Replaces all that is stored, so a key never outlasts the address that it was typed for. With neither, it removes.
pub async fn save(
    daemon: &'static Daemon,
    provider: String,
    key: Option<String>,
    base_url: Option<String>,
    accepted: Vec<String>,
) -> anyhow::Result<Saving> {
    let [key, base_url] = [key, base_url].map(|it| it.map(|it| it.trim().to_owned()).filter(|it| !it.is_empty()));
    check(key.as_deref(), base_url.as_deref())?;
    in_turn(daemon, accepted, move |mut turn| async move {
        let row = turn.files.rows.iter().find(|row| row.credentials.as_ref() == Some(&provider));
        let row = row.with_context(|| format!("no row has `credentials: {provider}`"))?;
        let fixed = fixed_url(row, &provider).filter(|_| key.is_some()).map(|(_, url)| url.into());
        let stored = Credentials::new(key, base_url.or(fixed)).map(|it| serde_json::to_string(&it)).transpose()?;
        let file = Credentials::file(&provider)?;
        let replace = |text: Option<String>| {
            let file = file.clone();
            spawn_blocking(move || {
                file.parent().map_or(Ok(()), create_private_folder)?;
                let before = files::read(&file)?;
                files::make_private(&file)?;
                files::write(&file, text.as_deref()).map(|()| before)
            })
        };
        let before = replace(stored).await??;
        let outcome = turn.reload(&file, |_| Ok(())).await;
        if outcome.is_err() {
            replace(before).await??;
        }
        outcome
    })
    .await
}

fn check(key: Option<&str>, base_url: Option<&str>) -> anyhow::Result<()> {
    let fits = [key, base_url].iter().flatten().all(|text| text.len() <= MAX_BYTES);
    ensure!(fits, "a key or a base URL may have at most {MAX_BYTES} bytes");
    let is_key = |key: &str| key.bytes().all(|byte| byte.is_ascii_graphic());
    ensure!(key.is_none_or(is_key), "the key holds a space or a character that no key has");
    let is_web = |url: Url| matches!(url.scheme(), "http" | "https");
    let is_url = |text: &str| !text.contains(char::is_control) && Url::parse(text).is_ok_and(is_web);
    ensure!(base_url.is_none_or(is_url), "the base URL must be a whole http or https URL");
    Ok(())
}

fn given<'a>(row: &'a Row, name: &str) -> Option<&'a str> {
    row.launch.as_ref().ok()?.env.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
}

/// An address that wins over the stored one, after the name of its source.
fn fixed_url<'a>(row: &'a Row, provider: &str) -> Option<(String, &'a str)> {
    let in_config = row.config.as_ref().and_then(|config| config.get("baseUrl")?.text()).filter(|it| !it.is_empty());
    let name = variable(provider, "BASE_URL");
    in_config.map(|url| (format!("the config of {}", row.id), url)).or(given(row, &name).map(|url| (name, url)))
}
