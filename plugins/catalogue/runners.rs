//! The programs that fetch and run a package, and what may be handed to them.

use regex::Regex;
use std::sync::LazyLock;

pub struct Runner {
    pub registry_type: &'static str,
    pub program: &'static str,
    pub options: &'static [&'static str],
    /// Keeps a package's install scripts from running.
    pub no_scripts: Option<&'static str>,
    pub registry: &'static str,
    /// A name with one exact version: no option, range, tag that moves, path or URL.
    pinned: LazyLock<Regex>,
}

pub static NPM: Runner = Runner {
    registry_type: "npm",
    program: "npx",
    options: &["-y"],
    no_scripts: Some("--ignore-scripts"),
    registry: "https://registry.npmjs.org",
    pinned: LazyLock::new(|| pattern(r"(@\w[\w.-]*/)?\w[\w.-]*@\d+\.\d+\.\d+([-+][\w.+-]+)?")),
};

static PYPI: Runner = Runner {
    registry_type: "pypi",
    program: "uvx",
    options: &[],
    no_scripts: Some("--no-build"),
    registry: "https://pypi.org",
    pinned: LazyLock::new(|| pattern(r"\w[\w.-]*@\d[\w.!+-]*")),
};

static OCI: Runner = Runner {
    registry_type: "oci",
    program: "docker",
    options: &["run", "-i", "--rm"],
    no_scripts: None,
    registry: "https://docker.io",
    pinned: LazyLock::new(|| pattern(r"\w[\w./:-]*(:v?\d[\w.-]*|@sha256:[0-9a-f]{64})")),
};

/// Variables that would change what a runner fetches or loads, so that it is no longer what was shown.
static STEERING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)PATH|HOME|SHELL|ENV|BASH_\w*|NODE_(OPTIONS|PATH|EXTRA_CA_CERTS|TLS_\w*)|SSL_CERT_\w*|",
        r"PREFIX|DESTDIR|GCONV_PATH|OPENSSL_(CONF|MODULES|ENGINES)|",
        // npm also reads names with `-` and `.`, such as npm_config_script-shell.
        r"(LD_|DYLD_|NPM_CONFIG_|COREPACK_|UV_|PIP_|PYTHON(PATH|HOME|STARTUP|USERBASE)|DOCKER_|XDG_|PLUGD_)[\w.-]*"
    ))
});

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?-u)^(?:{text})$")).expect("the pattern is valid")
}

pub fn steers_runner(variable: &str) -> bool {
    STEERING.is_match(variable)
}

impl Runner {
    pub fn of(registry_type: &str) -> Result<&'static Self, String> {
        let found = [&NPM, &PYPI, &OCI].into_iter().find(|runner| runner.registry_type == registry_type);
        found.ok_or_else(|| format!("plugd cannot run a package of the type {registry_type:?}"))
    }

    pub fn is_image(&self) -> bool {
        std::ptr::eq(self, &OCI)
    }

    pub fn is_installed(&self) -> bool {
        let path = std::env::var_os("PATH").unwrap_or_default();
        std::env::split_paths(&path).any(|folder| folder.join(self.program).is_file())
    }

    /// The one word that names this version.
    pub fn pin(&self, name: &str, version: &str) -> Result<String, String> {
        let has_tag = name.rsplit('/').next().is_some_and(|last| last.contains(':'));
        let word = match (self.is_image(), has_tag) {
            (true, true) => name.into(),
            (true, false) => format!("{name}:{version}"),
            (false, _) => format!("{name}@{version}"),
        };
        let is_file = [".tgz", ".tar", ".gz", ".whl", ".zip"].iter().any(|end| word.to_lowercase().ends_with(end));
        if is_file || !self.pinned.is_match(&word) {
            return Err(format!("{word:?} is not a package's name with one exact version"));
        }
        Ok(word)
    }
}
