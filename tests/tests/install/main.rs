//! `plugd plugin add`, `update`, `remove` and `list`, from sources that each test sets up.

mod interruptions;
mod local;
mod registries;
mod removing;
mod rig;
mod servers;
mod store;
mod updating;
mod web;
