//! Archives, from a file or a URL.

use super::Fetched;
use super::program::run;
use crate::text::{digest, public_url};
use anyhow::{Context, ensure};
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::Duration;
use tokio::process::Command;

const LARGEST: u64 = 512 << 20;
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub(super) async fn unpack(archive: &Path, slot: &Path) -> anyhow::Result<Fetched> {
    let unreadable = || format!("cannot read {}", archive.display());
    check_size(archive.metadata().with_context(unreadable)?.len())?;
    let revision = digest(fs::read(archive).with_context(unreadable)?, 12);
    let folder = slot.join("unpacked");
    fs::create_dir(&folder)?;
    // tar itself keeps members inside the folder, whatever their paths and links say.
    let mut tar = Command::new("tar");
    tar.env_remove("TAR_OPTIONS").args(["--extract", "--no-same-owner", "--no-same-permissions", "--file"]);
    run(tar.arg(archive).arg("--directory").arg(&folder), "unpack the tarball").await?;
    // `npm pack` and most others put everything in one folder.
    let folder = match &fs::read_dir(&folder)?.collect::<Result<Vec<_>, _>>()?[..] {
        [only] if only.file_type()?.is_dir() => only.path(),
        _ => folder,
    };
    Ok(Fetched::at(folder, Some(revision)))
}

pub(super) async fn download(url: &str, slot: &Path) -> anyhow::Result<Fetched> {
    let archive = slot.join("archive");
    save(url, File::create(&archive)?).await.with_context(|| format!("cannot download {}", public_url(url)))?;
    let fetched = unpack(&archive, slot).await?;
    fs::remove_file(archive)?;
    Ok(fetched)
}

async fn save(url: &str, mut file: File) -> anyhow::Result<()> {
    let client = plugd_http::client(true).redirect(Default::default()).https_only(url.starts_with("https:"));
    let sent = client.connect_timeout(LONGEST_PAUSE).read_timeout(LONGEST_PAUSE).build()?.get(url).send().await;
    let mut response = sent.and_then(|it| it.error_for_status()).map_err(reqwest::Error::without_url)?;
    let mut size = 0;
    while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
        size += chunk.len() as u64;
        check_size(size)?;
        file.write_all(&chunk)?;
    }
    Ok(())
}

fn check_size(bytes: u64) -> anyhow::Result<()> {
    ensure!(bytes <= LARGEST, "the tarball is over the limit of {} MiB", LARGEST >> 20);
    Ok(())
}
