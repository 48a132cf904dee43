//! Bounds what the YAML parser holds back before it yields a value, which `memory` therefore cannot count in time.
//!
//! The parser keeps a copy of whatever is under a merge key (`<<`), once for each such key above it, and of every key.

use std::collections::HashMap;

use anyhow::ensure;
use serde_saphyr::granit_parser::{self, Event, Parser};

/// In one document. Each takes the parser about 650 bytes.
const MAX_HELD: usize = 500_000;
const TEXT_PER_VALUE: usize = 128;

/// Leaves any fault of syntax to the parser proper, which stops at the same place.
pub fn check(text: &str) -> anyhow::Result<()> {
    let parser = Parser::new_from_str_with_options(text, granit_parser::options! { emit_comments: false });
    let mut events = parser.map_while(Result::ok);
    while let Some((event, place)) = events.next() {
        if matches!(event, Event::DocumentStart(..)) {
            let mut document =
                MergeLimiter { events: events.by_ref().map(|(event, _)| event), anchors: HashMap::new() };
            let held = document.node().map_or(0, |root| root.held);
            ensure!(
                held <= MAX_HELD && document.anchors.len() <= MAX_HELD,
                "line {}: the document has more than the limit of {MAX_HELD} anchors, or values under `<<` or in keys",
                place.start.line(),
            );
        }
    }
    Ok(())
}

/// Counted in values, with aliases expanded.
#[derive(Clone, Copy, Default)]
struct NodeSize {
    size: usize,
    held: usize,
    is_merge_key: bool,
}

struct MergeLimiter<Events> {
    events: Events,
    anchors: HashMap<usize, NodeSize>,
}

impl<'a, Events: Iterator<Item = Event<'a>>> MergeLimiter<Events> {
    /// The next node, unless its collection ends here.
    fn node(&mut self) -> Option<NodeSize> {
        let (anchor, node) = match self.events.next().filter(|_| self.anchors.len() <= MAX_HELD)? {
            Event::Alias(anchor) => return Some(self.anchors.get(&anchor).copied().unwrap_or_default()),
            Event::Scalar(text, _, anchor, _) => {
                (anchor, NodeSize { size: 1 + text.len() / TEXT_PER_VALUE, held: 0, is_merge_key: text == "<<" })
            }
            Event::SequenceStart(_, anchor, _) => (anchor, self.sequence()),
            Event::MappingStart(_, anchor, _) => (anchor, self.mapping()),
            _ => return None,
        };
        if anchor != 0 {
            self.anchors.insert(anchor, node);
        }
        Some(node)
    }

    fn sequence(&mut self) -> NodeSize {
        std::iter::from_fn(|| self.node()).fold(NodeSize::EMPTY, |list, element| list.with(element, false))
    }

    fn mapping(&mut self) -> NodeSize {
        let mut map = NodeSize::EMPTY;
        while let Some(key) = self.node() {
            map = map.with(key, key.size > 1).with(self.node().unwrap_or_default(), key.is_merge_key);
        }
        map
    }
}

impl NodeSize {
    const EMPTY: Self = Self { size: 1, held: 0, is_merge_key: false };

    fn with(self, child: Self, is_held: bool) -> Self {
        let held = self.held.saturating_add(child.held).saturating_add(if is_held { child.size } else { 0 });
        Self { size: self.size.saturating_add(child.size), held, ..self }
    }
}
