//! A request that failed.

use trueup_api::Explanation;

/// A request that failed, with what it was for.
#[derive(Clone, Debug, thiserror::Error)]
#[error("could not {what}: {why}")]
pub struct ApiError {
    pub what: String,
    pub why: String,
    /// The HTTP status, if the server answered.
    pub code: Option<u16>,
    /// The details that the server gave, as reason and message.
    pub causes: Vec<(String, String)>,
}

impl ApiError {
    /// `what` completes "could not ...".
    pub fn new(what: impl Into<String>, why: impl Into<String>) -> Self {
        Self { what: what.into(), why: why.into(), code: None, causes: Vec::new() }
    }

    pub fn is_not_found(&self) -> bool {
        self.code == Some(404)
    }

    pub fn is_conflict(&self) -> bool {
        self.code == Some(409)
    }

    pub fn is_forbidden(&self) -> bool {
        self.code == Some(403)
    }

    /// Whether validation, admission, a quota or RBAC turned the request down, so that repeating it won't help.
    pub fn is_refusal(&self) -> bool {
        matches!(self.code, Some(400 | 403 | 422))
    }

    /// Why the API server found a child invalid, if it did. The child came from the spec, so its author has to know.
    pub fn invalid_spec(&self) -> Option<Explanation> {
        matches!(self.code, Some(400 | 422))
            .then(|| Explanation { reason: "InvalidSpec".into(), message: self.to_string() })
    }
}
