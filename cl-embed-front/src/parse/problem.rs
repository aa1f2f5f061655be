//! Places in the source, and mistakes at them.

use crate::message::Diagnostic;
use crate::read::Sources;
use cl_embed_core::scan;

/// A token's position. The preprocessor loses columns, so the token's text stands in for one.
#[derive(Clone, Debug, Default)]
pub struct Place {
    pub file: usize,
    pub line: usize,
    pub token: String,
}

impl Place {
    pub fn problem(&self, message: impl Into<String>) -> Problem {
        Problem { place: self.clone(), message: message.into(), is_syntax: false }
    }

    pub fn syntax_problem(&self, message: impl Into<String>) -> Problem {
        Problem { is_syntax: true, ..self.problem(message) }
    }
}

/// A mistake in the declarations.
#[derive(Clone, Debug)]
pub struct Problem {
    pub place: Place,
    pub message: String,
    /// Whether the text could not be understood, which a real compiler explains better.
    pub is_syntax: bool,
}

impl Problem {
    pub fn explain(&self, sources: &Sources) -> Diagnostic {
        let column =
            |text: &str| scan::tokens(text).find(|token| token.text == self.place.token).map(|token| token.start);
        Diagnostic { message: self.message.clone(), location: sources.locate(self.place.file, self.place.line, column) }
    }
}
