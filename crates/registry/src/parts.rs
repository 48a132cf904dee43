//! What a pull needs besides a manifest.

use serde_json::Value;

use crate::observation::items;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Manifest { digest: String },
    Blob { digest: String, size: Option<u64> },
}

/// An index's manifests, or an image's configuration and layers.
pub fn parts_of(manifest: &Value) -> Vec<Part> {
    let children = items(&manifest["manifests"]).iter().filter_map(|child| digest(&child["digest"]));
    let described = items(&manifest["layers"]).iter().chain([&manifest["config"]]);
    let described = described.map(|blob| (&blob["digest"], blob["size"].as_u64()));
    let of_schema_1 = items(&manifest["fsLayers"]).iter().map(|layer| (&layer["blobSum"], None));
    let blobs =
        described.chain(of_schema_1).filter_map(|(name, size)| Some(Part::Blob { digest: digest(name)?, size }));
    children.map(|digest| Part::Manifest { digest }).chain(blobs).collect()
}

/// Whoever pushed the manifest chose this text, and it goes into a URL. No store has a part by any other kind of name.
fn digest(value: &Value) -> Option<String> {
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let is_digest = |text: &&str| text.split_once(':').is_some_and(|(kind, hash)| is_word(kind) && is_word(hash));
    value.as_str().filter(is_digest).map(Into::into)
}
