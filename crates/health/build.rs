//! Lists the bundled rule files with the API groups that each names, so that only the one needed is ever parsed.

use std::collections::BTreeSet;
use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

const FOLDER: &str = "src/rules/bundled";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={FOLDER}");
    let paths: BTreeSet<PathBuf> =
        fs::read_dir(FOLDER)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<_>>()?;
    let mut list = String::new();
    for path in paths.iter().filter(|path| path.extension().is_some_and(|extension| extension == "yaml")) {
        let text = fs::read_to_string(path)?;
        writeln!(list, "(&{:?}, {text:?}),", Vec::from_iter(groups(&text)))?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("bundled.rs"), format!("&[{list}]"))?)
}

/// A group too many is harmless, and one too few fails that rule's test cases.
fn groups(text: &str) -> BTreeSet<&str> {
    let values = text.split("apiVersion:").skip(1).map(|rest| rest.trim_start().trim_start_matches(['"', '\'']));
    values.filter_map(|value| Some(value.split_once('/')?.0)).collect()
}
