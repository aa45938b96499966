//! The plugins that make up an agent.

pub mod code;
pub mod commands;
pub mod errands;
pub mod extensions;
pub mod llm;
pub mod plan;
pub mod query;
pub mod schedule;
pub mod sessions;
pub mod turns;
pub mod webhook;
