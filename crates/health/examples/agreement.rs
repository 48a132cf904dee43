//! Compares verdicts with Argo CD's on its health test data.
//!
//! ```text
//! cargo run -p trueup-health --example agreement -- FOLDER [--generic] [--list] [PREFIX...]
//! ```
//!
//! FOLDER holds the manifests under `custom/` and `built-in/`, and `expected.tsv`, whose rows after the header are a
//! manifest's path, a tab, and Argo CD's health for it. Prefixes limit the paths. `--generic` leaves out the bundled
//! rules, and `--list` prints each disagreement.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use jiff::Timestamp;
use serde_json::Value;
use trueup_health::{Evidence, Judge, Verdict};

const USAGE: &str = "usage: agreement FOLDER [--generic] [--list] [PREFIX...]";

#[derive(Default)]
struct Score {
    healthy: u32,
    recognised: u32,
    unhealthy: u32,
    false_ready: u32,
}

fn main() -> Result<(), Box<dyn Error>> {
    let (flags, arguments): (Vec<_>, Vec<_>) = env::args().skip(1).partition(|argument| argument.starts_with("--"));
    if flags.iter().any(|flag| flag != "--generic" && flag != "--list") {
        return Err(USAGE.into());
    }
    let has = |flag: &str| flags.iter().any(|given| given == flag);
    let (folder, prefixes) = arguments.split_first().ok_or(USAGE)?;
    let read =
        |file: &str| fs::read_to_string(Path::new(folder).join(file)).map_err(|error| format!("{file}: {error}"));
    let expected = read("expected.tsv")?;
    let judge = if has("--generic") { Judge::new().without_bundled_rules() } else { Judge::new() };

    for part in ["custom", "built-in"] {
        let mut score = Score::default();
        for (file, health) in expected.lines().filter_map(|row| row.split_once('\t')) {
            let is_chosen = prefixes.is_empty() || prefixes.iter().any(|prefix| file.starts_with(prefix));
            if !file.starts_with(part) || !is_chosen || health == "(none)" {
                continue;
            }
            let object = first_document(&read(file)?).map_err(|error| format!("{file}: {error}"))?;
            let judgement = judge.judge(&object, &Evidence::new(), Timestamp::now());
            let (is_ready, is_healthy) = (judgement.verdict == Verdict::Ready, health == "Healthy");
            score.healthy += u32::from(is_healthy);
            score.recognised += u32::from(is_healthy && is_ready);
            score.unhealthy += u32::from(!is_healthy);
            score.false_ready += u32::from(!is_healthy && is_ready);
            // Only the built-in kinds are expected to agree on more than Ready or not.
            let differs = if part == "custom" { is_ready != is_healthy } else { health != in_argo(judgement.verdict) };
            if differs && has("--list") {
                println!("{file}\t{health}\t{}\t{}", judgement.verdict, judgement.message);
            }
        }
        score.print(part);
    }
    Ok(())
}

fn first_document(yaml: &str) -> Result<Value, serde_saphyr::Error> {
    // A few of the manifests repeat a key, which Go's parser lets pass.
    let options = serde_saphyr::options! { duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins };
    serde_saphyr::read_with_options(&mut yaml.as_bytes(), options).next().unwrap_or(Ok(Value::Null))
}

fn in_argo(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Ready => "Healthy",
        Verdict::Held => "Suspended",
        Verdict::Failed => "Degraded",
        Verdict::Terminating => "Progressing",
        other => other.as_str(),
    }
}

impl Score {
    fn print(&self, part: &str) {
        let agreed = self.recognised + self.unhealthy - self.false_ready;
        for (label, count, of) in [
            ("Ready or not, as Argo CD says", agreed, self.healthy + self.unhealthy),
            ("false Ready among the unhealthy", self.false_ready, self.unhealthy),
            ("healthy ones recognised", self.recognised, self.healthy),
        ] {
            if of > 0 {
                println!("{part}: {label}: {count} of {of} ({:.1}%)", 100.0 * f64::from(count) / f64::from(of));
            }
        }
    }
}
