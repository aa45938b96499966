//! What plugd is measured against: how each is installed, and launched in front of `echo-server`.

use crate::load::Target;
use plugd_tests::{Sandbox, installed_by, newer_node, node_peers, program, python_peers, repository};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;

const NPM: &str = "npm install --prefix . --ignore-scripts --save-exact";
const PIP: &str = "python3 -m venv . && bin/pip install uvicorn==0.58.0";
/// Node compiles its hot code only after a while.
const NODE_WARM_UP: f64 = 2.0;

pub const RUST_PROXY: &str = "`mcp-proxy` 0.6.0 (Rust)";

fn own(file: &str) -> PathBuf {
    repository("tests/bench/peers").join(file)
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").and_then(|listener| listener.local_addr()).unwrap().port()
}

/// `script` finds its packages in `$PEER`, our files in `$OWN`, and a free port in `$PORT`.
fn gateway(folder: PathBuf, script: &str, path: &str) -> Target {
    let (port, sandbox) = (free_port(), Sandbox::new(""));
    let mut command = sandbox.program("sh");
    command.args(["-c", script]).env("PEER", folder).env("OWN", own("")).env("PORT", port.to_string());
    Target::gateway(sandbox, command, format!("http://127.0.0.1:{port}{path}"))
}

pub fn rust_proxy() -> Target {
    let script = r#"printf '%s\n' '[proxy]' 'name = "p"' '[proxy.listen]' 'host = "127.0.0.1"' "port = $PORT" \
        '[[backends]]' 'name = "e"' 'transport = "stdio"' 'command = "echo-server"' \
        '[observability]' 'log_level = "warn"' > proxy.toml
        exec "$PEER/bin/mcp-proxy" --config proxy.toml"#;
    let install = "cargo install --locked --root . --no-default-features mcp-proxy@0.6.0";
    gateway(installed_by("mcp-proxy", install), script, "/")
}

pub fn scripted_gateways() -> Vec<(&'static str, Target)> {
    let node = || installed_by("node-gateways", &format!("{NPM} supergateway@4.0.0 mcp-proxy@6.11.8"));
    let supergateway = r#"exec node -r "$OWN/loopback.cjs" "$PEER/node_modules/supergateway/dist/index.js" \
        --stdio echo-server --outputTransport streamableHttp --stateful --port $PORT --logLevel none"#;
    let node_proxy = r#"exec node "$PEER/node_modules/mcp-proxy/dist/bin/mcp-proxy.mjs" \
        --host 127.0.0.1 --port $PORT --server stream --no-eventStore -- echo-server"#;
    let python = installed_by("python-proxy", &format!("{PIP} mcp-proxy==0.13.0 mcp==1.30.0"));
    let python_proxy = r#"exec "$PEER/bin/mcp-proxy" --host 127.0.0.1 --port $PORT --log-level WARNING echo-server"#;
    let fast = installed_by("fastmcp", &format!("{PIP} fastmcp==4.2.12 mcp==2.4.1"));
    let fastmcp = r#"export FASTMCP_CHECK_FOR_UPDATES=off FASTMCP_TELEMETRY_MODE=off FASTMCP_LOG_LEVEL=WARNING
        exec "$PEER/bin/python" "$OWN/fastmcp_proxy.py" $PORT"#;
    vec![
        ("`supergateway` 4.0.0", gateway(node(), supergateway, "/mcp").warmed_for(1.0)),
        ("`mcp-proxy` 6.11.8 (npm)", gateway(node(), node_proxy, "/mcp").warmed_for(1.0)),
        ("`mcp-proxy` 0.13.0 (PyPI)", gateway(python, python_proxy, "/mcp")),
        ("`fastmcp` 4.2.12", gateway(fast, fastmcp, "/mcp")),
    ]
}

/// Node looks for packages beside a file, so ours are copied to them. dsh needs Node 22.
fn dsh(flag: &str, value: impl FnOnce(&PathBuf) -> PathBuf) -> Target {
    let packages = ["tools", "system-prompt", "mcp-client"].map(|name| format!("@deepseek-ai/dsh-{name}@0.1.0-rc.8"));
    let folder = installed_by("dsh", &format!("{NPM} @deepseek-ai/cordis@4.0.4 {}", packages.join(" ")));
    std::fs::copy(own("dsh.mjs"), folder.join("dsh.mjs")).unwrap();
    Target::self_loading(&[newer_node(), folder.join("dsh.mjs"), flag.into(), value(&folder)]).warmed_for(NODE_WARM_UP)
}

pub fn dsh_with_server() -> Target {
    dsh("--server", |_| program("echo-server"))
}

pub fn dsh_with_greet() -> Target {
    dsh("--plugin", |folder| {
        std::fs::copy(repository("plugins/examples/js/greet.js"), folder.join("greet.mjs")).unwrap();
        folder.join("greet.mjs")
    })
}

/// The whole of dsh with its `web` profile, and the address at which it will listen.
pub fn dsh_web(sandbox: &Sandbox) -> (Command, String) {
    // npm takes many minutes over its peer dependencies.
    let install = "echo {} > package.json && npx --yes pnpm@10.18.0 add --ignore-scripts --save-exact \
        --config.node-linker=hoisted --config.resolution-mode=time-based @deepseek-ai/dsh@0.1.0-rc.8";
    let dsh = installed_by("dsh-web", install).join("node_modules/@deepseek-ai/dsh/lib/bin.js");
    let (mut command, port) = (sandbox.program(newer_node()), free_port().to_string());
    command.arg(dsh).args(["--profile", "web", "--no-open", "--host", "127.0.0.1", "--port", &port]);
    command.env("DSH_HOME", sandbox.home()).env("DSH_TELEMETRY_DISABLED", "1");
    (command, format!("127.0.0.1:{port}"))
}

pub fn python_sdk_greet() -> Target {
    let [python, script] = [python_peers().join("python"), own("mcp_greet.py")].map(|it| it.display().to_string());
    Target::stdio("", &[&python, &script]).with(&["--tool", "greet"])
}

pub fn ripgrep() -> PathBuf {
    installed_by("ripgrep", "apt-get download ripgrep && dpkg-deb --extract ripgrep_*.deb .").join("usr/bin/rg")
}

pub fn server_filesystem() -> Target {
    let server = node_peers().join("node_modules/.bin/mcp-server-filesystem");
    Target::stdio("", &[server.to_str().unwrap(), "."]).warmed_for(NODE_WARM_UP)
}
