//! Reads Kubernetes objects from files, in the forms that people save them in.

mod documents;
mod latest;
mod memory;
mod merges;
mod objects;
mod parsed;
mod yaml;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use serde_json::Value;
use walkdir::WalkDir;

pub use self::latest::last_states;
use self::parsed::Document;

const MAX_FILE_BYTES: u64 = 512 << 20;
/// Each may have a long message, in its verdict and again in the output.
const MAX_OBJECTS: usize = 250_000;
const EXTENSIONS: [&str; 5] = ["yaml", "yml", "json", "jsonl", "ndjson"];

/// One appearance of an object in the input. It always has an `apiVersion` and a `kind`.
#[derive(Debug, Clone, PartialEq)]
pub struct InputObject {
    pub object: Value,
    /// The object came in a `DELETED` watch event.
    pub deleted: bool,
    /// Which of the files it came from, counting from 0.
    pub file: usize,
}

/// Every object in `paths`, in order and with repeats. A path is a file, a folder, or `-` for standard input.
///
/// Errors name the file and the position, and never quote the input, which may hold Secrets.
pub fn read(paths: &[PathBuf]) -> anyhow::Result<Vec<InputObject>> {
    let mut records = Vec::new();
    for_each_document(paths, |document, file| record(document, file, &mut records))?;
    Ok(records)
}

/// Every object in a text, such as a Helm release's manifest, once each. Errors give the line.
pub fn from_text(text: &str) -> anyhow::Result<Vec<Value>> {
    memory::rewind(0);
    let mut records = Vec::new();
    for Document { value, line } in documents::parse(text)? {
        record(value, 0, &mut records).with_context(|| format!("line {line}"))?;
    }
    Ok(last_states(records))
}

fn record(document: Value, file: usize, records: &mut Vec<InputObject>) -> anyhow::Result<()> {
    objects::unpack(document, &mut |object, deleted| records.push(InputObject { object, deleted, file }))?;
    ensure!(records.len() <= MAX_OBJECTS, "the input has more than the limit of {MAX_OBJECTS} objects");
    Ok(())
}

/// Calls `take` with each YAML or JSON document and the number of its file, and says where any error arose.
pub fn for_each_document(
    paths: &[PathBuf],
    mut take: impl FnMut(Value, usize) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let name = |path: &Path| if path == "-" { "standard input".into() } else { path.display().to_string() };
    memory::rewind(0);
    for (file, path) in files(paths)?.iter().enumerate() {
        for Document { value, line } in text(path).and_then(|text| documents::parse(&text)).context(name(path))? {
            take(value, file).with_context(|| format!("{}: line {line}", name(path)))?;
        }
    }
    Ok(())
}

/// The text of a file, or of standard input for `-`. A byte-order mark selects UTF-16.
fn text(path: &Path) -> anyhow::Result<String> {
    let too_large = || format!("larger than the limit of {} MiB; split it into several files", MAX_FILE_BYTES >> 20);
    let mut bytes = Vec::new();
    let source: Box<dyn Read> = if path == "-" {
        Box::new(std::io::stdin())
    } else {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        ensure!(size <= MAX_FILE_BYTES, too_large());
        bytes.reserve_exact(size.try_into()?);
        Box::new(file)
    };
    // Reading one byte more into the same buffer would double it.
    let mut source = source.take(MAX_FILE_BYTES);
    source.read_to_end(&mut bytes)?;
    ensure!(source.into_inner().read(&mut [0])? == 0, too_large());
    decode(bytes)
}

fn decode(mut bytes: Vec<u8>) -> anyhow::Result<String> {
    if encoding_rs::Encoding::for_bom(&bytes).is_none() {
        match String::from_utf8(bytes) {
            Ok(text) => return Ok(text),
            Err(error) => bytes = error.into_bytes(),
        }
    }
    // A byte that is not UTF-8 becomes three.
    let before = memory::taken();
    memory::take(4 * bytes.len())?;
    memory::rewind(before);
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// Replaces each folder by the manifests below it, in name order. Hidden entries, such as `.git`, are left out.
fn files(paths: &[PathBuf]) -> anyhow::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if path == "-" || !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let before = files.len();
        let visible = |entry: &walkdir::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
        for entry in WalkDir::new(path).min_depth(1).sort_by_file_name().into_iter().filter_entry(visible) {
            let found = entry?.into_path();
            let extension = found.extension().unwrap_or_default();
            if EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) && found.is_file() {
                memory::take(memory::ELEMENT + 2 * found.as_os_str().len())?;
                files.push(found);
            }
        }
        if files.len() == before {
            bail!("{}: the folder holds no file ending in .{}", path.display(), EXTENSIONS.join(", ."));
        }
    }
    Ok(files)
}
