//! A sandbox that uses the default profile, and packages to put in it.

use plugd_tests::{Output, Running, Sandbox};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

pub const BROKEN: &str = "raise RuntimeError('this version is broken')";

pub struct Rig(pub Sandbox);

/// A Python plugin whose one tool gives `answer`.
pub fn plugin(tool: &str, answer: &str) -> String {
    format!("from plugd import tool\n\n@tool\ndef {tool}() -> str:\n    \"Answers.\"\n    return {answer:?}\n")
}

impl std::ops::Deref for Rig {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl Rig {
    pub fn new() -> Self {
        Self::of(Sandbox::bare())
    }

    pub fn of(sandbox: Sandbox) -> Self {
        let rig = Self(sandbox.with("GIT_CONFIG_GLOBAL", "/dev/null"));
        assert!(rig.list().is_empty());
        rig
    }

    #[track_caller]
    pub fn add(&self, source: &str) -> Output {
        self.plugd(&["plugin", "add", source])
    }

    #[track_caller]
    pub fn answer(&self, tool: &str) -> String {
        self.plugd(&["call", tool]).ok()
    }

    #[track_caller]
    pub fn list(&self) -> Vec<Value> {
        serde_json::from_value(self.plugd(&["plugin", "list", "--json"]).json()).unwrap()
    }

    pub fn profile(&self, file: &str) -> PathBuf {
        self.home().join("profiles/default").join(file)
    }

    /// Every file, folder and link in the profile, but for Python's caches.
    pub fn snapshot(&self) -> BTreeMap<PathBuf, String> {
        fn visit(folder: &Path, seen: &mut BTreeMap<PathBuf, String>) {
            let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
            for path in paths.filter(|path| !path.ends_with("__pycache__")) {
                let target = path.read_link().map(|target| target.display().to_string());
                if target.is_err() && path.is_dir() {
                    visit(&path, seen);
                }
                seen.insert(path.clone(), target.or_else(|_| fs::read_to_string(path)).unwrap_or_default());
            }
        }
        let mut seen = BTreeMap::new();
        visit(&self.profile(""), &mut seen);
        seen
    }

    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        let mut command = self.program("sh");
        command.args(["-ec", script]);
        Running::captured(command).finish().ok()
    }

    /// Fills a folder with a package that has a manifest and this Python source.
    pub fn package(&self, folder: &str, version: &str, source: &str) {
        self.write(&format!("{folder}/plugd-plugin.yml"), format!("version: '{version}'\nname: plugin.py\n"));
        self.write(&format!("{folder}/plugin.py"), source);
    }

    /// The same, packed as `NAME.tgz`.
    pub fn tarball(&self, name: &str, version: &str, source: &str) {
        self.package(&format!("sources/{name}"), version, source);
        self.shell(&format!("tar -czf {name}.tgz -C sources {name}"));
    }

    /// The same, committed and tagged in a repository. Gives its URL.
    pub fn commit(&self, name: &str, version: &str, source: &str) -> String {
        self.package(name, version, source);
        let commit = "git -c user.name=test -c user.email=test@example.com commit -qm change";
        self.shell(&format!("cd {name}; git init -q; git add .; {commit}; git tag v{version}"));
        format!("git+file://{}", self.path(name).display())
    }
}
