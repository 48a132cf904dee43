//! What the search cluster says, as far as scaling depends on it.

use trueup_api::{Quantity, RefusedIndices};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// Every index of the cluster, hidden ones included.
    pub indices: Vec<IndexLayout>,
    /// The data set's pods that are members of the cluster.
    pub nodes: Vec<DataNode>,
    /// The data set's pods that are Ready, and yet no members.
    pub strays: Vec<String>,
    /// Whether any shard is being copied, or the cluster has yet to decide where one goes.
    pub is_recovering: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub struct IndexLayout {
    pub name: String,
    pub primaries: u32,
    pub replicas: u32,
    /// Whether it has a shard on one of the data set's pods.
    pub is_here: bool,
    /// Whether `auto_expand_replicas` sets its replicas, and would undo any change of ours.
    pub expands: bool,
    /// Its shard copies on nodes that are not the data set's.
    pub copies_elsewhere: u32,
    /// Why its replicas cannot be changed, if that is known.
    pub refusal: Option<String>,
    pub lacks_primary: bool,
    pub lacks_replica: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DataNode {
    pub pod: String,
    /// How full its disk is, in percent, if it says.
    pub disk: Option<Quantity>,
}

impl Layout {
    pub(super) fn index(&self, name: &str) -> Option<&IndexLayout> {
        self.indices.iter().find(|index| index.name == name)
    }

    pub(super) fn with_refusals(mut self, refused: Option<&RefusedIndices>) -> Self {
        for index in &mut self.indices {
            let answer = refused.and_then(|refused| refused.indices.get(&index.name));
            let remembered = answer.map(|answer| format!("{answer}, and is asked again after `trueup retry`"));
            index.refusal = index.refusal.take().or(remembered);
        }
        self
    }

    /// The indices that the autoscaler counts.
    pub(super) fn managed(&self, exclude_system_indices: bool) -> impl Iterator<Item = &IndexLayout> {
        let counts =
            move |index: &IndexLayout| !index.is_excluded(exclude_system_indices) || index.backs_a_data_stream();
        self.indices.iter().filter(move |index| index.is_here && counts(index))
    }
}

impl IndexLayout {
    fn is_excluded(&self, exclude_system_indices: bool) -> bool {
        exclude_system_indices && self.name.starts_with('.')
    }

    /// A user's data stream. The system's own have a second dot.
    fn backs_a_data_stream(&self) -> bool {
        self.name.strip_prefix(".ds-").is_some_and(|stream| !stream.starts_with('.'))
    }

    /// Whether its replicas are this data set's to choose. Two data sets that shared an index would undo each other.
    pub(super) fn is_scaled(&self, exclude_system_indices: bool) -> bool {
        self.is_here && self.copies_elsewhere == 0 && !self.expands && !self.is_excluded(exclude_system_indices)
    }
}
