//! Why a read failed, in words for a person.

use crate::ContextError;

/// A failed read. The variants are the cases that callers treat differently.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    /// RBAC denies the request.
    #[error("{0}")]
    Forbidden(String),
    /// The object, or its whole type, does not exist.
    #[error("{0}")]
    NotFound(String),
    /// The request makes no sense to this cluster, so asking again won't help.
    #[error("{0}")]
    Invalid(String),
    #[error("the API server rejects the credentials; log in again")]
    Unauthorized,
    /// The network, the server or a credential plugin failed. That may pass.
    #[error("out of reach: {0}")]
    Unreachable(String),
}

impl ReadError {
    /// Whether the same request may succeed later with nobody's help.
    pub fn may_pass(&self) -> bool {
        matches!(self, Self::Unauthorized | Self::Unreachable(_))
    }
}

impl From<kube::Error> for ReadError {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => {
                // A proxy's error page can be any length.
                let message: String = status.message.chars().take(500).collect();
                match status.code {
                    400 | 405 | 422 => Self::Invalid(message),
                    401 => Self::Unauthorized,
                    403 => Self::Forbidden(message),
                    404 => Self::NotFound(message),
                    code => Self::Unreachable(format!("the server answered {code}: {message}")),
                }
            }
            // The parser's message can quote the reply, and the reply can be a Secret.
            kube::Error::SerdeError(_) => Self::Unreachable("the reply is not what an API server sends".into()),
            other => root_cause(&other),
        }
    }
}

/// The outer layers only name the libraries that the error passed through.
fn root_cause(mut error: &(dyn std::error::Error + 'static)) -> ReadError {
    while let Some(source) = error.source() {
        error = source;
    }
    error.downcast_ref().cloned().unwrap_or_else(|| ReadError::Unreachable(error.to_string()))
}

impl From<ContextError> for ReadError {
    fn from(error: ContextError) -> Self {
        Self::Invalid(error.to_string())
    }
}
