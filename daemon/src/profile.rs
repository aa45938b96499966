//! Profiles: named configurations in plugd's home, laid out as dsh has them.

use crate::home::{Home, create_private_folder};
use crate::text::did_you_mean;
use anyhow::{Context, bail, ensure};
use serde_json::{Value, json};
use std::fs;
use std::path::PathBuf;

pub const DEFAULT: &str = "default";
/// The profile of the agent.
pub const HEADLESS: &str = "headless";
/// The profile of `plugd web`.
pub const WEB: &str = "web";
/// The name of a profile's patch file, and of the one in plugd's home.
pub const PATCH_FILE: &str = "cordis.patch.yml";
/// The version of a profile's layout, kept in its manifest as `plugd.format`.
const FORMAT: u64 = 1;
const EMPTY_PATCH: &str =
    "# Patches to this profile, applied after its bundles. `plugd dump-config` shows the result.\n";

/// The bundles that the binary carries: each name, and its patch.
pub const BUNDLES: &[(&str, &str)] = &[
    ("base", include_str!("../bundles/base.yml")),
    ("agent", include_str!("../bundles/agent.yml")),
    (WEB, include_str!("../bundles/web.yml")),
    ("creator", include_str!("../bundles/creator.yml")),
];
/// dsh has one package for these two.
const WEB_APP: &str = concat!(include_str!("../bundles/agent.yml"), include_str!("../bundles/web.yml"));
/// The bundles that a new profile of each name starts with. Any other starts with none.
const TEMPLATES: &[(&str, &[&str])] = &[(DEFAULT, &[]), (HEADLESS, &["base", "agent"]), (WEB, &["base", "agent", WEB])];

#[derive(Clone, Debug)]
pub struct Profile {
    pub folder: PathBuf,
}

/// The patch of a built-in bundle, which also answers to the name of dsh's package for the same job.
pub fn built_in_bundle(name: &str) -> Option<&'static str> {
    let name = match name.strip_prefix("@deepseek-ai/dsh-") {
        Some(HEADLESS) => "agent",
        Some("web-app") => return Some(WEB_APP),
        package => package.map_or(name, |name| name.trim_end_matches("-app")),
    };
    BUNDLES.iter().find(|(known, _)| *known == name).map(|(_, patch)| *patch)
}

pub fn valid_name(name: &str) -> Result<String, String> {
    let is_name = name.starts_with(char::is_alphanumeric)
        && name.chars().all(|c| c.is_alphanumeric() || "-_. ".contains(c))
        && name != "node_modules";
    is_name.then(|| name.into()).ok_or("give a name of letters, digits, - and _; a file goes with -c".into())
}

impl Profile {
    /// Where it is, or would be.
    pub fn locate(name: &str) -> anyhow::Result<Self> {
        Ok(Self { folder: std::path::absolute(Home::locate()?)?.join("profiles").join(name) })
    }

    /// Creates one that has a template. Any other name may be a slip, and an empty profile would have no policy.
    pub fn open(name: &str) -> anyhow::Result<Self> {
        let profile = Self::locate(name)?;
        if profile.is_unknown(name) {
            let listed = fs::read_dir(profile.folder.with_file_name("")).into_iter().flatten().flatten();
            let others: Vec<String> = listed.filter_map(|it| valid_name(it.file_name().to_str()?).ok()).collect();
            let known = others.iter().map(|it| &**it).chain(TEMPLATES.iter().map(|(name, _)| *name));
            bail!(
                "there is no profile {name:?}{}\nTo make it, run `plugd plugin add` with this --profile, or create {}",
                did_you_mean(name, known),
                profile.folder.display()
            );
        }
        Self::open_or_create(name)
    }

    pub fn open_or_create(name: &str) -> anyhow::Result<Self> {
        let profile = Self::locate(name)?;
        if !profile.folder.is_dir() {
            profile.create(name).with_context(|| format!("cannot create {}", profile.folder.display()))?;
        }
        Ok(profile)
    }

    /// Whether it has neither a folder nor a template.
    pub fn is_unknown(&self, name: &str) -> bool {
        !self.folder.is_dir() && TEMPLATES.iter().all(|(known, _)| *known != name)
    }

    /// Deletes it, unless somebody has put something in it.
    pub fn delete_if_untouched(&self) -> std::io::Result<()> {
        let lists_nothing = Self::bundles(&fs::read_to_string(self.manifest_file())?).is_ok_and(|it| it.is_empty());
        let is_untouched = lists_nothing
            && fs::read_dir(&self.folder)?.count() == 2
            && fs::read_to_string(self.patch_file())? == EMPTY_PATCH;
        if is_untouched { fs::remove_dir_all(&self.folder) } else { Ok(()) }
    }

    /// It appears whole or not at all, however many commands start together.
    fn create(&self, name: &str) -> anyhow::Result<()> {
        let profiles = self.folder.parent().context("a profile is in a folder")?;
        create_private_folder(profiles)?;
        let scratch = tempfile::Builder::new().prefix(".new").tempdir_in(profiles)?;
        let draft = Self { folder: scratch.path().into() };
        let bundles = TEMPLATES.iter().find(|(known, _)| *known == name).map_or(&[][..], |(_, bundles)| bundles);
        let manifest = json!({"private": true, "plugd": {"format": FORMAT}, "dsh": {"profile": {"bundles": bundles}}});
        fs::write(draft.manifest_file(), format!("{manifest:#}\n"))?;
        fs::write(draft.patch_file(), EMPTY_PATCH)?;
        Ok(fs::rename(&draft.folder, &self.folder).or_else(|error| self.folder.is_dir().then_some(()).ok_or(error))?)
    }

    pub fn manifest_file(&self) -> PathBuf {
        self.folder.join("package.json")
    }

    pub fn patch_file(&self) -> PathBuf {
        self.folder.join(PATCH_FILE)
    }

    pub fn plugins_folder(&self) -> PathBuf {
        self.folder.join("plugins")
    }

    /// Where a package may be installed, in the order in which they are tried.
    pub fn package_folders(&self, name: &str) -> [PathBuf; 2] {
        [self.plugins_folder().join(name), self.folder.join("node_modules").join(name)]
    }

    /// The bundles that the text of a manifest lists.
    pub fn bundles(manifest: &str) -> anyhow::Result<Vec<String>> {
        let manifest: Value = serde_json::from_str(manifest)?;
        let format = &manifest["plugd"]["format"];
        ensure!(format.is_null() || *format == FORMAT, "its format is {format}, and this plugd reads only {FORMAT}");
        let bundles: Option<Vec<String>> = serde_json::from_value(manifest["dsh"]["profile"]["bundles"].clone())
            .context("dsh.profile.bundles must be a list of names")?;
        Ok(bundles.unwrap_or_default())
    }
}

/// The patch file that applies to everything that is run from this home.
pub fn home_patch_file() -> anyhow::Result<PathBuf> {
    Ok(std::path::absolute(Home::locate()?.join(PATCH_FILE))?)
}
