//! The plugins that make up an agent.

pub mod code;
pub mod commands;
mod digest;
pub mod errands;
pub mod extensions;
pub mod goal;
pub mod llm;
mod pages;
pub mod plan;
pub mod query;
pub mod schedule;
pub mod sessions;
pub mod subagent;
pub mod turns;
pub mod webhook;
