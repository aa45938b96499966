//! What the services that make up an agent take and answer, for the plugins that provide them and the clients that
//! call them. The daemon routes these like any other service's messages, and never looks inside.

pub mod agents;
pub mod commands;
pub mod events;
pub mod hooks;
pub mod llm;
pub mod query;
pub mod sessions;
