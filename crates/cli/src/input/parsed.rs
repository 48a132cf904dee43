//! A parsed document, and the limits that the JSON and YAML parsers share.

use serde_json::Value;

/// The memory of a document's place in the list of them.
pub const DOCUMENT: usize = 512;

/// serde_json's fixed limit, which YAML is held to as well.
pub const MAX_DEPTH: usize = 127;

/// How both parsers report it.
pub const TOO_DEEP: &str = "recursion limit exceeded";

pub struct Document {
    pub value: Value,
    /// Where it starts, counting from 1.
    pub line: u64,
}

pub fn too_deep() -> String {
    format!("nested deeper than the limit of {MAX_DEPTH} levels")
}
