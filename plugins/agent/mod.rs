//! The plugins that make up an agent.

pub mod sessions;
