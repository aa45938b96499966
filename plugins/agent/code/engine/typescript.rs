//! Turns TypeScript into JavaScript by blanking its types, so that every line stays where it was.

use super::errors::place;
use crate::agent::code::messages::SYNTAX;
use parking_lot::Mutex;
use plugd_sdk::{Fault, Result};
use std::sync::Arc;
use swc_common::errors::{Diagnostic, DiagnosticBuilder, Emitter, HANDLER, Handler};
use swc_common::sync::Lrc;
use swc_common::{GLOBALS, Globals, SourceMap};
use swc_ts_fast_strip::{Options, operate};

/// Later errors mostly follow from the first.
#[derive(Clone, Default)]
struct FirstError(Arc<Mutex<Option<Diagnostic>>>);

impl Emitter for FirstError {
    fn emit(&mut self, diagnostic: &mut DiagnosticBuilder) {
        self.0.lock().get_or_insert_with(|| Diagnostic::clone(diagnostic));
    }
}

/// An expression for the async function whose body is `code`.
pub fn to_function(code: &str) -> Result<String> {
    let (files, first) = (Lrc::<SourceMap>::default(), FirstError::default());
    let handler = Handler::with_emitter(false, false, Box::new(first.clone()));
    let (source, options) =
        (format!("(async () => {{{code}\n}})"), Options { module: Some(false), ..Options::default() });
    let stripped =
        GLOBALS.set(&Globals::new(), || HANDLER.set(&handler, || operate(&files, &handler, source, options)));
    stripped.map(|output| output.code).map_err(|error| {
        let Some(diagnostic) = first.0.lock().take() else { return Fault::coded(SYNTAX, error.message) };
        let position = diagnostic.span.primary_span().and_then(|span| files.try_lookup_char_pos(span.lo).ok());
        Fault::coded(SYNTAX, diagnostic.message() + &position.map(|it| place(code, it.line)).unwrap_or_default())
    })
}
