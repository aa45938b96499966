//! The model adapters, against a scripted server.

mod anthropic;
mod choice;
mod failures;
mod memos;
mod openai;
mod real_model;
mod rig;
mod secrecy;
mod streams;
