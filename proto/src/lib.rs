//! What plugd and its plugins share: the messages of the plugin protocol ([`wire`]), the JSON-RPC peer that
//! carries both them and MCP over stdio ([`rpc`]), and the contracts of the agent's services ([`agent`])
//! and of the store ([`catalogue`]).

pub mod agent;
pub mod catalogue;
mod fault;
mod json;
mod members;
pub mod rpc;
mod spelling;
pub mod wire;

pub use fault::{Code, Fault};
pub use json::{Json, MAX_DEPTH};
pub use members::Members;
pub use spelling::nearest;
