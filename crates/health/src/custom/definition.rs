//! What a kind's CustomResourceDefinition tells about its status.

use serde_json::Value;

use super::phrase::Phrase;
use super::vocabulary::Sense;
use crate::case::Case;
use crate::object::{Field, Object};
use crate::{Judgement, freshness, kinds};

/// The entry of `spec.versions` for an object's version.
#[derive(Clone, Copy)]
pub(super) struct Definition<'a>(&'a Value);

impl<'a> Definition<'a> {
    pub fn of(object: Object<'a>, case: Case<'a>) -> Option<Self> {
        let served = object.0["apiVersion"].text().rsplit('/').next()?;
        let versions = case.index().definition(object)?.spec()["versions"].items();
        versions.iter().find(|version| version["name"] == served).map(Self)
    }

    /// The fields that it declares in the status, with their schemas.
    pub fn fields(self) -> impl Iterator<Item = (&'a str, &'a Value)> {
        self.status()["properties"].as_object().into_iter().flatten().map(|(key, schema)| (key.as_str(), schema))
    }

    /// The verdict on an object whose status says nothing of health, if it never will.
    pub fn vouch(self, object: Object<'_>) -> Option<Judgement> {
        let status = self.status();
        if self.0["subresources"].get("status").is_none() && status.is_null() {
            // An open schema lets an operator write a status that it never declared.
            let freshness_unproven = is_open(self.schema());
            return has_no_status(object).then(|| Judgement { freshness_unproven, ..kinds::exists() });
        }
        if status["type"] != "object" || is_open(status) || self.fields().any(may_report) {
            return None;
        }
        // Scaffolding declares a status with no fields. With some, all that there is to wait for is the controller.
        let is_observed = freshness::observed_generation(object).is_some_and(|seen| Some(seen) == object.generation());
        match self.fields().next() {
            None => Some(kinds::exists()),
            Some(_) => is_observed.then(|| {
                Judgement::ready("Observed", "its controller has seen it, and its kind has no more progress to report")
            }),
        }
    }

    fn schema(self) -> &'a Value {
        &self.0["schema"]["openAPIV3Schema"]
    }

    fn status(self) -> &'a Value {
        &self.schema()["properties"]["status"]
    }
}

pub(super) fn has_no_status(object: Object<'_>) -> bool {
    object.status().as_object().map_or(object.status().is_null(), serde_json::Map::is_empty)
}

fn is_open(schema: &Value) -> bool {
    schema["x-kubernetes-preserve-unknown-fields"] == true || !schema["additionalProperties"].is_null()
}

/// Whether a field could tell of health or progress. Only plain names, identifiers and totals cannot.
fn may_report((key, schema): (&str, &Value)) -> bool {
    let name = Phrase::of(key);
    let is_telling = [Sense::State, Sense::Good, Sense::Bad].into_iter().any(|sense| name.has(sense));
    is_telling || key.ends_with("eplicas") || schema["type"] != "string" && schema["type"] != "integer"
}
