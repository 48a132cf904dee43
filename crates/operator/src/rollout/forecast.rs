//! The forecast for a StatefulRollout, or for a StatefulSet that has none yet.

use std::{collections::BTreeMap, sync::Mutex};

use futures::future::BoxFuture;
use kube::api::{DynamicObject, ListParams, ObjectMeta};
use trueup_api::{Journal, StatefulRollout};
use trueup_health::Grace;
use trueup_plan::Reason;

use super::{KIND, claim, kind, reach, subject::Rollout};
use crate::{
    ApiError, Forecast, Kube,
    controller::{Claims, Key},
    engine::{Assignment, Dialect, Engine, Subject},
};

/// Forecasts a rollout. One without a UID doesn't exist yet, and is forecast as if its set had been adopted.
pub fn forecast(kube: Kube, rollout: &StatefulRollout) -> BoxFuture<'_, Result<Forecast, ApiError>> {
    Box::pin(async move {
        let key = Key::of(KIND, &rollout.metadata);
        let engine = Engine { kube, grace: Grace::default() };
        let is_imagined = rollout.metadata.uid.is_none();
        let reading = if is_imagined {
            engine.observe(&Imagined(rollout)).await?
        } else {
            let (kube, claims) = (&engine.kube, Claims::default());
            let api = kube.untyped(&key.name.namespace, &kind());
            for object in kube.send("list statefulrollouts".into(), api.list(&ListParams::default())).await? {
                claims.insert(KIND, &object, claim(&object));
            }
            engine
                .observe(&Rollout { kube, claims: &claims, mirrors: None, key: &key, in_hand: Mutex::default() })
                .await?
        };
        let gone = || ApiError::new(format!("read {key}"), "it has been deleted".into());
        let mut reading = reading.ok_or_else(gone)?;
        reading.snapshot.obstacle.take_if(|obstacle| is_imagined && matches!(obstacle, Reason::NotOnDelete { .. }));
        let warnings = reach::inspect(&engine, &reading).await;
        Ok(Forecast { warnings, ..Forecast::of(&engine, reading).await })
    })
}

struct Imagined<'a>(&'a StatefulRollout);

impl Subject for Imagined<'_> {
    async fn read(&self) -> Result<Option<Assignment>, ApiError> {
        let owner = DynamicObject { types: None, metadata: self.0.metadata.clone(), data: serde_json::Value::Null };
        Ok(Some(Assignment {
            owner,
            kind: kind(),
            spec: Ok(self.0.spec.clone()),
            replicas: BTreeMap::new(),
            journal: Journal::default(),
            peers: Vec::new(),
            dialect: Dialect::default(),
        }))
    }

    fn rival(&self, _: &ObjectMeta) -> Option<String> {
        None
    }
}
