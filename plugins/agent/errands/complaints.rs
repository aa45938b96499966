//! Logging the faults of work that is tried again and again.

use crate::recent::Recent;
use plugd_sdk::{Context, Fault, Level};

pub struct Complaints(Recent<String, String>);

impl Complaints {
    pub fn new() -> Self {
        Self(Recent::new(1024))
    }

    /// It says nothing if the fault is the same as the last one there.
    pub fn make(&mut self, context: &Context, subject: String, fault: &Fault) {
        let line = format!("{subject} must wait: {fault}");
        if self.0.get(&subject) != Some(&line) {
            context.log(Level::Warn, &line);
            self.0.set(subject, line);
        }
    }
}
