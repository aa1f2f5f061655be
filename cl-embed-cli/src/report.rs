//! What a command gives.

use cl_embed_core::format::{ArtifactError, Header};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// One result, for people and for programs.
pub struct Report {
    pub text: String,
    pub json: Value,
}

impl Report {
    /// Joins the texts, and makes an array of the values.
    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        let (text, values): (String, Vec<_>) = items.into_iter().map(|item| (item.text, item.json)).unzip();
        Self { text, json: values.into() }
    }

    /// Makes the value the one member of an object.
    pub fn under(self, key: &str) -> Self {
        Self { json: Value::from_iter([(key, self.json)]), ..self }
    }

    /// One artifact, on one line.
    pub fn artifact(header: &Header) -> Self {
        let (provenance, size, stored_size) = (&header.provenance, header.size(), header.stored_size());
        let defines = provenance
            .settings
            .defines
            .iter()
            .map(|(name, define)| (format!("{name}{}", define.parameters), &define.body));
        let shown: String = defines.clone().map(|(name, body)| format!(" {name}={body}")).collect();
        Self {
            text: format!("{}{shown}: {header}, {stored_size} bytes ({size} unpacked)\n", provenance.program),
            json: json!({
                "program": provenance.program,
                "kind": header.kind.to_string(),
                "for": header.rule.to_string(),
                "rule": header.rule.conditions().iter().map(ToString::to_string).collect::<Vec<_>>(),
                "defines": defines.map(|(name, body)| (name, json!(body))).collect::<serde_json::Map<_, _>>(),
                "options": provenance.settings.options.iter().collect::<Vec<_>>(),
                "kernels": provenance.interface.iter().map(|(name, _)| name).collect::<Vec<_>>(),
                "size": size,
                "stored_size": stored_size,
            }),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Build(#[from] cl_embed_build::Error),
    #[error(transparent)]
    Runtime(#[from] cl_runtime::error::Error),
    #[error("{}: {}", .0.display(), .1)]
    Io(PathBuf, std::io::Error),
    #[error("{}: {}", .0.display(), .1)]
    Artifact(PathBuf, ArtifactError),
    #[error("{} holds nothing from cl-embed", .0.display())]
    NothingEmbedded(PathBuf),
    #[error("Cargo failed:\n{0}")]
    Cargo(String),
    #[error("no binary was made")]
    NothingCompiled,
    #[error("the build failed, so it is not known which captures it can use")]
    BuildsUnknown,
    #[error("the cache is {0}")]
    Cache(cl_embed_core::select::Reason),
}

impl Failure {
    pub fn io(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |error| Self::Io(path.into(), error)
    }

    pub fn to_json(&self) -> Value {
        let errors = match self {
            Self::Build(cl_embed_build::Error::Kernel(diagnostics)) => diagnostics
                .iter()
                .map(|diagnostic| match &diagnostic.location {
                    Some(at) => {
                        json!({ "message": diagnostic.message, "file": at.file, "line": at.line, "column": at.column })
                    }
                    None => json!({ "message": diagnostic.message }),
                })
                .collect(),
            other => vec![json!({ "message": other.to_string() })],
        };
        json!({ "kernels": [], "errors": errors })
    }
}
