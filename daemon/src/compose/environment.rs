//! The variables that a plugin gets.

use super::Variables;

const NAMES: &[&str] = &[
    "PATH",
    "HOME",
    "USER",
    "LOGNAME",
    "SHELL",
    "TERM",
    "TZ",
    "LANG",
    "LANGUAGE",
    "TMPDIR",
    "TMP",
    "TEMP",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "CARGO_HOME",
    "RUSTUP_HOME",
    "GOPATH",
    "GOPROXY",
    "JAVA_HOME",
    "NVM_DIR",
    "PNPM_HOME",
    "PYENV_ROOT",
    "VOLTA_HOME",
    "DOCKER_HOST",
    "DOCKER_CONTEXT",
    "DOCKER_CONFIG",
    "DOCKER_CERT_PATH",
    "DOCKER_TLS_VERIFY",
    "PLUGD_HOME",
    "PLUGD_MCP_REGISTRY",
];
const FAMILIES: &[&str] = &["LC_", "XDG_", "NPM_CONFIG_", "PIP_", "UV_", "COREPACK_"];
const SECRET_WORDS: &[&str] = &["KEY", "TOKEN", "SECRET", "PASS", "AUTH", "CREDENTIAL", "OTP"];

/// Whether every plugin inherits the variable.
pub(super) fn is_harmless(name: &str) -> bool {
    let name = name.to_uppercase();
    NAMES.contains(&&*name) || FAMILIES.iter().any(|family| name.starts_with(family)) && !sounds_secret(&name)
}

pub fn sounds_secret(name: &str) -> bool {
    let name = name.to_uppercase();
    SECRET_WORDS.iter().any(|word| name.contains(word))
}

pub(super) fn inherited(variables: &Variables) -> Variables {
    variables.iter().filter(|(name, _)| is_harmless(name)).map(|(name, value)| (name.clone(), value.clone())).collect()
}
