//! Putting plugins into a profile, and taking them out. Nothing is started here: `cli/installing` proves each change.
//!
//! ```text
//! word ─ source ─▶ fetch ─▶ store/SLOT ─ candidate ─▶ change ─▶ plugins/NAME, the profile's files, the record
//! ```

mod candidate;
mod change;
mod edit;
mod fetch;
pub mod files;
mod record;
mod source;
mod store;

pub use candidate::Candidate;
pub use change::Change;
pub use edit::patch_file::lines_naming;
pub use fetch::Scripts;
pub use record::{Entry, Mount};
pub use source::{Source, check_name};
pub use store::{Store, recover};
