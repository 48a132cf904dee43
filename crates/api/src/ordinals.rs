//! A set of ordinals, which stays small in a status however many pods there are.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Runs of ordinals in ascending order, each as its first and its last.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Ordinals(Vec<[u32; 2]>);

impl Ordinals {
    pub fn contains(&self, ordinal: u32) -> bool {
        let run = self.0.partition_point(|[_, last]| *last < ordinal);
        self.0.get(run).is_some_and(|[first, _]| *first <= ordinal)
    }

    pub fn insert(&mut self, ordinal: u32) {
        if !self.contains(ordinal) {
            self.0.insert(self.0.partition_point(|[_, last]| *last < ordinal), [ordinal; 2]);
            self.0.dedup_by(|[first, last], earlier| {
                let adjoins = earlier[1].checked_add(1) == Some(*first);
                if adjoins {
                    earlier[1] = *last;
                }
                adjoins
            });
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl FromIterator<u32> for Ordinals {
    fn from_iter<I: IntoIterator<Item = u32>>(ordinals: I) -> Self {
        let mut all = Self::default();
        ordinals.into_iter().for_each(|ordinal| all.insert(ordinal));
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_are_stored_as_one_run_in_whatever_order_they_come() {
        let ordinals: Ordinals = [5, 0, 2, 1, 5, u32::MAX].into_iter().collect();
        assert_eq!(serde_json::json!(ordinals), serde_json::json!([[0, 2], [5, 5], [u32::MAX, u32::MAX]]));
        assert_eq!((0..8).filter(|ordinal| ordinals.contains(*ordinal)).collect::<Vec<u32>>(), [0, 1, 2, 5]);
    }
}
