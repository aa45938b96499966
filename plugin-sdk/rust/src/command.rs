//! Slash commands.

use crate::agent::commands::{self, Description, Invocation, Reply};
use crate::{Call, Empty, Registration, Result, Service};
use futures_util::TryFutureExt;
use std::future::ready;

/// What a person runs by typing `/NAME` to an agent.
#[derive(Clone)]
pub struct Command {
    description: Description,
    service: Service,
}

impl Command {
    /// `run` gives a text for the person, or a whole [`Reply`].
    pub fn new<R, Fut>(
        name: &str,
        description: &str,
        run: impl Fn(Invocation, Call) -> Fut + Send + Sync + 'static,
    ) -> Self
    where
        R: Into<Reply> + 'static,
        Fut: Future<Output = Result<R>> + Send + 'static,
    {
        let run = move |invocation, call| run(invocation, call).map_ok(R::into);
        Self {
            description: Description { description: description.into(), ..Description::default() },
            service: Service::new(&commands::command(name)).method("run", run),
        }
    }

    /// What may follow the name, such as `[on|off]`.
    pub fn hint(mut self, hint: &str) -> Self {
        self.description.hint = Some(hint.into());
        self
    }

    /// Keeps what follows the name out of the session's log.
    pub fn secret(mut self) -> Self {
        self.description.secret = true;
        self
    }
}

impl From<Command> for Registration {
    fn from(Command { description, service }: Command) -> Self {
        service.method("describe", move |_: Empty, _| ready(Ok(description.clone()))).into()
    }
}
