//! What the engine would do, for `trueup plan`. It observes and plans as the operator does, and changes nothing.

use trueup_api::Explanation;
use trueup_plan::{Outcome, Preview, preview};

use crate::{
    ApiError,
    controller::Key,
    engine::{Engine, Reading, Subject},
};

pub struct Forecast {
    pub preview: Preview,
    /// Where the next pass would stop if no hook objected. Nothing, if it would go ahead and change something.
    pub outcome: Option<Outcome>,
    /// What holds the resource up before the engine has its turn.
    pub obstacle: Option<Explanation>,
    /// What the user should know before it goes ahead.
    pub warnings: Vec<Explanation>,
}

impl Forecast {
    pub(crate) async fn of(engine: &Engine, mut reading: Reading) -> Self {
        let preview = preview(&reading.snapshot);
        Self { preview, outcome: engine.rehearse(&mut reading).await, obstacle: None, warnings: Vec::new() }
    }

    /// For a resource that has been read already, to survey its children.
    pub(crate) async fn observing(engine: &Engine, key: &Key, subject: &impl Subject) -> Result<Self, ApiError> {
        let changed = || ApiError::new(format!("read {key}"), "it changed meanwhile; try again".into());
        Ok(Self::of(engine, engine.observe(subject).await?.ok_or_else(changed)?).await)
    }
}
