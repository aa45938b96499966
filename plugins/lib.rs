//! The first-party plugins. They are linked into the `plugd` binary, but run as child processes on the public SDK like
//! any other.

mod agent;
mod audit;
mod bounded;
mod catalogue;
mod confinement;
#[path = "examples/rust/mod.rs"]
mod examples;
mod files;
mod jobs;
mod permission;
mod persona;
mod protection;
mod recent;
mod rules;
mod shell;
mod stand_in;
mod todo;
mod web;

type Main = fn() -> std::io::Result<()>;

/// The name that a row gives, and the plugin's `main`.
pub const BUILT_IN: &[(&str, Main)] = &[
    ("agent-loop", agent::turns::main),
    ("audit", audit::main),
    ("catalogue", catalogue::main),
    ("commands", agent::commands::main),
    ("extensions", agent::extensions::main),
    ("fs-local", files::local::main),
    ("fs-tools", files::tools::main),
    ("goal", agent::goal::main),
    ("jobs", jobs::main),
    ("llm-anthropic", agent::llm::anthropic::main),
    ("llm-openai", agent::llm::openai::main),
    ("persona", persona::main),
    ("plan-mode", agent::plan::main),
    ("rules", rules::main),
    ("run-code", agent::code::main),
    ("bash", shell::bash::main),
    ("sandbox-local", shell::sandbox_local::main),
    ("session-query", agent::query::main),
    ("schedule", agent::schedule::main),
    ("sessions-jsonl", agent::sessions::main),
    ("shell-local", shell::shell_local::main),
    ("stand-in", stand_in::main),
    ("subagent", agent::subagent::main),
    ("todo", todo::main),
    ("tool-web", web::tools::main),
    ("web", web::service::main),
    ("web-search-brave", web::search::brave::main),
    ("web-search-searxng", web::search::searxng::main),
    ("webhook", agent::webhook::main),
    ("example-gate", examples::gate::main),
    ("example-greet", examples::greet::main),
    ("example-notes", examples::notes::main),
    ("example-store", examples::store::main),
];
