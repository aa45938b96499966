//! Model adapters: `llm-openai` and `llm-anthropic`, which differ only in their wire format, and the choice of a model.

mod adapter;
pub mod anthropic;
mod catalog;
pub mod choice;
pub(super) mod endpoint;
mod failure;
mod format;
mod history;
mod known;
mod memo;
pub mod openai;
mod schema;
pub(super) mod settings;
