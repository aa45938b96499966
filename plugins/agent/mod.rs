//! The plugins that make up an agent.

pub mod llm;
pub mod sessions;
