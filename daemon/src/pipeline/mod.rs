//! The way of every call: to a tool through policy, to a service, or to an event's listeners.
//!
//! Calls read the registry and talk to links directly. They never pass through the supervisor.

mod approval;
mod audience;
mod budget;
mod caller;
mod entrance;
mod events;
mod feed;
mod frame;
mod intake;
mod jobs;
mod listeners;
mod outcome;
mod prompt;
mod reach;
mod services;
mod tools;
mod traffic;
mod waterfall;
mod workspace;

pub use approval::Approvals;
pub use audience::{Audience, EventBatch};
pub use caller::{Caller, Origin, Updates};
pub use events::{dispatch, is_heard_by_others};
pub use feed::Feeds;
pub use frame::{Frame, Halt, Purpose, Running};
pub use intake::Intake;
pub use jobs::{Jobs, Tail};
pub use outcome::Outcome;
pub use prompt::{assemble, instructions, section_text};
pub use reach::{LONG_BUDGET, MAX_RESENDS, await_first_start, reach_row};
pub use services::{call_service, look_up};
pub use tools::{ToolRequest, call_tool, present};
pub use traffic::Traffic;
pub use waterfall::NextRequest;
pub use workspace::describe_workspace;
