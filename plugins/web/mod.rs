//! The web: the `web` service, the providers behind it, and the tools that use it.

mod contract;
mod fetch;
pub mod http;
pub mod search;
pub mod service;
pub mod tools;
