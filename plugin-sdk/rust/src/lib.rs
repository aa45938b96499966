//! Write plugd plugins in Rust.
//!
//! ```no_run
//! use plugd_sdk::{Call, Plugin, Result, Tool};
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Args {
//!     /// Who to greet.
//!     name: String,
//! }
//!
//! async fn greet(args: Args, _call: Call) -> Result<String> {
//!     Ok(format!("Hello, {}!", args.name))
//! }
//!
//! fn main() -> std::io::Result<()> {
//!     Plugin::new("greet").with(Tool::new("greet", "Greets someone.", greet)).run()
//! }
//! ```
//!
//! Calls run concurrently on one thread, so a body that blocks belongs in [`Tool::blocking`]. A panic fails only its own
//! call. What the plugin prints goes to its log.

mod body;
mod call;
mod command;
mod context;
mod generation;
mod host;
mod listener;
mod plugin;
mod registration;
mod stream;
mod tool;

pub use call::Call;
pub use command::Command;
pub use context::Context;
pub use listener::Listener;
pub use plugd_proto::wire::{self, Decision, Empty, Level, text_content};
pub use plugd_proto::{Code, Fault, Json, Members, agent, catalogue, nearest};
pub use plugin::Plugin;
pub use registration::{Effect, Part, Registration, Section, Service};
pub use stream::Stream;
pub use tokio_util::sync::CancellationToken;
pub use tool::Tool;

pub type Result<T, E = Fault> = std::result::Result<T, E>;
