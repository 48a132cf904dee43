//! What the operator asks of a registry's pod, through the API that clients use.

use std::net::SocketAddr;

/// It holds passwords, and so cannot be printed.
pub enum Check {
    /// For a pod that runs and is not ready: does it blame its store?
    Health(Server),
    Storage {
        server: Server,
        /// Whether to write as well as read.
        writes: bool,
        /// What to write. It is the same each time, so the store doesn't grow.
        mark: String,
        comparison: Option<ImageComparison>,
    },
    /// For a first installation that is about to be changed: is its store [in use](Finding::InUse)?
    Use { server: Server, writes: bool, mark: String },
}

pub struct Server {
    pub pod: String,
    /// Always the pod's own, from its status.
    pub address: SocketAddr,
    pub username: String,
    pub password: String,
}

/// Whether the checked pod serves the images that another one does.
pub struct ImageComparison {
    /// None, if the registry that has the images doesn't serve.
    pub with: Option<Server>,
    pub scope: Scope,
    /// What the other's checks have written. If the images cannot be compared, a pod that finds this has the same store.
    pub mark: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Every tag, since a copy to another store may be incomplete.
    All,
    /// A few tags. Within one store, a change hides either all images or none.
    Sample,
}

/// No text in it changes from one try to the next, or quotes the store.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CheckResult {
    Passed,
    /// What the pod does wrong, to follow its name in a sentence.
    Failed(String),
    /// The store works, and lacks `missing` of the `compared` images, wholly or in part.
    Lacks {
        missing: usize,
        compared: usize,
        example: String,
    },
    /// The store works, and this kept the images from being compared.
    NotCompared(String),
    /// As that, but the fault is the checked pod's own: it cannot read images, as with a key that may not decrypt them.
    Unreadable(String),
    /// The pod lists images or takes pushes, or may do so for all that the operator can tell.
    InUse,
}
