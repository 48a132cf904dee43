//! Splits text into JSON or YAML documents, within limits that keep time and memory linear in its size.

use anyhow::{anyhow, ensure};
use serde::de::Error as _;

use super::memory::{self, Counted};
use super::parsed::{DOCUMENT, Document, TOO_DEEP, too_deep};
use super::yaml;

/// The documents in `text`: a stream of JSON values, or else of YAML documents.
pub fn parse(text: &str) -> anyhow::Result<Vec<Document>> {
    memory::take(text.len())?;
    let documents = json_or_yaml(text);
    // Either parser would report it as a fault of the text.
    memory::take(0)?;
    memory::rewind(memory::taken() - text.len());
    documents
}

fn json_or_yaml(text: &str) -> anyhow::Result<Vec<Document>> {
    if !text.trim_start().starts_with(['{', '[']) {
        ensure!(
            !is_table(text),
            "line 1: this is kubectl's table, not the objects; save them with `kubectl get -o yaml`"
        );
        return yaml::parse(helm_manifest(text).as_deref().unwrap_or(text));
    }
    let before = memory::taken();
    let error = match json(text) {
        Ok(documents) => return Ok(documents),
        Err(error) => error,
    };
    // YAML can open with a brace too, and JSON documents are sometimes joined by `---`.
    if error.is_syntax() {
        memory::rewind(before);
        if let Ok(documents) = yaml::parse(text) {
            return Ok(documents);
        }
    }
    let position = format!(" at line {} column {}", error.line(), error.column());
    let problem = match error.to_string().trim_end_matches(&position) {
        _ if error.is_eof() => "the JSON ends early; the file looks truncated".into(),
        TOO_DEEP => too_deep(),
        problem => format!("not valid JSON: {problem}"),
    };
    Err(anyhow!("line {}, column {}: {problem}", error.line(), error.column()))
}

fn is_table(text: &str) -> bool {
    text.split_whitespace().next().is_some_and(|heading| ["NAME", "NAMESPACE", "EVENT", "LAST"].contains(&heading))
}

/// The MANIFEST section of what `helm get all` and `helm install --dry-run` print, on its original lines.
fn helm_manifest(text: &str) -> Option<String> {
    if !text.starts_with("NAME: ") && !text.starts_with("Release \"") {
        return None;
    }
    let skipped = text.lines().position(|line| line == "MANIFEST:")? + 1;
    let mut manifest = "\n".repeat(skipped);
    manifest.extend(text.lines().skip(skipped).take_while(|line| *line != "NOTES:").flat_map(|line| [line, "\n"]));
    Some(manifest)
}

fn json(text: &str) -> serde_json::Result<Vec<Document>> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let (mut documents, mut line, mut counted) = (Vec::new(), 1, 0);
    loop {
        let start = text.len() - text[values.byte_offset()..].trim_start().len();
        let Some(value) = values.next() else { return Ok(documents) };
        line += text[counted..start].matches('\n').count() as u64;
        counted = start;
        let Counted(value) = value?;
        memory::take(DOCUMENT).map_err(serde_json::Error::custom)?;
        documents.push(Document { value, line });
    }
}
