//! A scratch workspace and home, with one config file or none, for running the built `plugd`.

use crate::{McpClient, Model, Running, program, programs, repository, wait_for, wait_until};
use serde_json::Value;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, Stdio};

pub struct Sandbox {
    folder: tempfile::TempDir,
    variables: Vec<(String, String)>,
    /// The config file, as seen from the workspace.
    pub config: &'static str,
    uses_config: bool,
    profile: Option<&'static str>,
}

#[derive(Debug)]
pub struct Output {
    /// None if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// `rows` becomes `plugd.yml`. The workspace's programs are on `PATH`, and `${REPOSITORY}` is set.
    pub fn new(rows: &str) -> Self {
        Self::new_in(std::env::temp_dir(), rows)
    }

    /// Like [`Self::new`], in another folder than the temporary one.
    pub fn new_in(parent: impl AsRef<std::path::Path>, rows: &str) -> Self {
        let mut sandbox = Self::bare_in(parent);
        sandbox.uses_config = true;
        sandbox.write(sandbox.config, rows);
        sandbox
    }

    /// With no config file, so commands run their default profile.
    pub fn bare() -> Self {
        Self::bare_in(std::env::temp_dir())
    }

    fn bare_in(parent: impl AsRef<std::path::Path>) -> Self {
        let folder = tempfile::tempdir_in(parent).unwrap();
        let sandbox = Self { folder, variables: Vec::new(), config: "plugd.yml", uses_config: false, profile: None };
        fs::create_dir(sandbox.path("")).unwrap();
        sandbox
    }

    /// Gives every command `--profile`. The config file comes after the profile's bundles, and can patch them.
    pub fn with_profile(mut self, name: &'static str) -> Self {
        self.profile = Some(name);
        self
    }

    /// Moves the config file out of the workspace, to where a daemon follows it unasked.
    pub fn with_config_outside(mut self) -> Self {
        self.config = "../config/plugd.yml";
        fs::create_dir(self.path("../config"))
            .and_then(|()| fs::rename(self.path("plugd.yml"), self.path(self.config)))
            .unwrap();
        self
    }

    /// Sets a variable for every command.
    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// Makes a scripted server the only provider that is ready: `openai`, with the model `scripted`.
    pub fn with_model(self, model: &Model) -> Self {
        self.with("OPENAI_BASE_URL", &format!("{}/v1", model.url()))
    }

    /// Shares the Node packages, and the unpacked SDKs, with every other sandbox that asks. The first to need them installs.
    pub fn with_node(self) -> Self {
        let shared = programs().with_file_name("peers").join("hosts");
        fs::create_dir_all(&shared).and_then(|()| fs::create_dir_all(self.home())).unwrap();
        std::os::unix::fs::symlink(shared, self.home().join("hosts")).unwrap();
        self
    }

    /// A path in the workspace.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join("workspace").join(name)
    }

    pub fn home(&self) -> PathBuf {
        self.folder.path().join("home")
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// The lines of a file in the workspace, or none if it is not there yet.
    pub fn lines(&self, name: &str) -> Vec<String> {
        fs::read_to_string(self.path(name)).unwrap_or_default().lines().map(Into::into).collect()
    }

    /// Any program, in the workspace and with the sandbox's variables.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        let path = format!("{}:{}", programs().display(), std::env::var("PATH").unwrap());
        command.current_dir(self.path("")).env("PLUGD_HOME", self.home()).env("PATH", path);
        command.env("PLUGD_LISTEN", "127.0.0.1:0").env_remove("PLUGD_TOKEN");
        // No test may reach a real provider with the keys of whoever runs it.
        for provider in ["ANTHROPIC", "DEEPSEEK", "OPENAI"] {
            command.env_remove(format!("{provider}_API_KEY")).env_remove(format!("{provider}_BASE_URL"));
        }
        command.env("REPOSITORY", repository("")).envs(self.variables.iter().cloned()).stdin(Stdio::null());
        command
    }

    /// `plugd` with the config file, the profile and more arguments.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(program("plugd"));
        command.args(self.uses_config.then_some(["-c", self.config]).into_iter().flatten());
        command.args(self.profile.into_iter().flat_map(|name| ["--profile", name])).args(args);
        command
    }

    /// Starts a command and does not wait for it.
    pub fn spawn(&self, args: &[&str]) -> Running {
        Running::captured(self.command(args))
    }

    #[track_caller]
    pub fn plugd(&self, args: &[&str]) -> Output {
        self.spawn(args).finish()
    }

    #[track_caller]
    pub fn call(&self, tool: &str, arguments: Value) -> Output {
        self.plugd(&["call", tool, &arguments.to_string()])
    }

    /// Starts `plugd run`, which logs to `daemon.log`, and waits until it answers.
    #[track_caller]
    pub fn run(&self) -> Running {
        self.run_with(&[])
    }

    /// Like [`Self::run`], with more arguments.
    #[track_caller]
    pub fn run_with(&self, args: &[&str]) -> Running {
        let mut command = self.command(&[&["run"], args].concat());
        let mut daemon = Running::new(command.stderr(File::create(self.path("daemon.log")).unwrap()));
        wait_until("the daemon to answer", || {
            assert!(!daemon.has_ended(), "the daemon ended: {:?}", self.lines("daemon.log"));
            self.plugd(&["ps"]).status == Some(0)
        });
        daemon
    }

    /// Like [`Self::run`], and waits until every row is active, or lazy and idle.
    #[track_caller]
    pub fn run_all(&self) -> Running {
        let daemon = self.run();
        let is_ready = |row: &Value| row["state"] == "active" || row["state"] == "idle";
        wait_until("every row to be active", || self.rows().iter().all(is_ready));
        daemon
    }

    /// The `/mcp` endpoint of the daemon that was run last, which is on a free port.
    #[track_caller]
    pub fn url(&self) -> String {
        let url = |line: &String| line.strip_prefix("serving MCP at ").map(Into::into);
        wait_for("the daemon's address", || self.lines("daemon.log").iter().find_map(url))
    }

    /// The bearer token that gives everything.
    #[track_caller]
    pub fn token(&self) -> String {
        self.plugd(&["token"]).ok()
    }

    /// Starts `plugd mcp` with more arguments, and shakes hands.
    #[track_caller]
    pub fn mcp(&self, args: &[&str]) -> McpClient {
        let mut client = McpClient::spawn(self.command(&[&["mcp"], args].concat()));
        client.initialize();
        client
    }

    #[track_caller]
    pub fn rows(&self) -> Vec<Value> {
        serde_json::from_value(self.plugd(&["ps", "--json"]).json()).unwrap()
    }

    #[track_caller]
    pub fn row(&self, id: &str) -> Value {
        self.rows().into_iter().find(|row| row["id"] == id).unwrap_or_else(|| panic!("there is no row {id}"))
    }

    #[track_caller]
    pub fn pid(&self, id: &str) -> u32 {
        self.row(id)["pid"].as_u64().unwrap_or_else(|| panic!("{id} has no process")) as u32
    }

    #[track_caller]
    pub fn wait_for_state(&self, id: &str, state: &str) -> Value {
        wait_for(&format!("{id} to be {state}"), || Some(self.row(id)).filter(|row| row["state"] == state))
    }

    #[track_caller]
    pub fn tool_names(&self) -> Vec<String> {
        let tools = self.plugd(&["tools", "--json"]).json();
        tools.as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap().into()).collect()
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = self.lines("daemon.log");
            eprintln!("--- the end of daemon.log\n{}", log[log.len().saturating_sub(60)..].join("\n"));
        }
    }
}

impl Output {
    /// Asserts success, and returns stdout without its last line break.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, Some(0), "{self:?}");
        self.stdout.strip_suffix('\n').unwrap_or(&self.stdout).into()
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    /// Asserts status 1 with a line `CODE: …` on stderr, and returns stderr.
    #[track_caller]
    pub fn fails_with(self, code: &str) -> String {
        assert!(
            self.status == Some(1) && self.stderr.lines().any(|line| line.starts_with(&format!("{code}: "))),
            "{self:?}"
        );
        self.stderr
    }

    /// Asserts status 2, and returns stderr.
    #[track_caller]
    pub fn is_refused(self) -> String {
        assert_eq!(self.status, Some(2), "{self:?}");
        self.stderr
    }
}
