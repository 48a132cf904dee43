//! The `options` of a backup or a restore. They are pgBackRest's, as Percona's operator takes them, but only those are
//! known that cannot send data elsewhere, run a command or skip a check.

use jiff::Timestamp;
use serde_json::{Value, json};

/// Each option's name and value. A shell would have taken the quotes off.
fn split(options: &[String]) -> Result<Vec<(&str, &str)>, String> {
    fn pair(option: &str) -> Option<(&str, &str)> {
        let rest = option.trim().strip_prefix("--")?;
        let (name, value) = rest.split_once(['=', ' ']).unwrap_or((rest, ""));
        let unquoted = |quote: char| value.trim().strip_prefix(quote)?.strip_suffix(quote);
        Some((name, unquoted('"').or(unquoted('\'')).unwrap_or(value.trim())))
    }
    let form = |option: &String| format!("option {option:?} must have the form --NAME=VALUE");
    let pairs: Vec<_> = options.iter().map(|it| pair(it).ok_or_else(|| form(it))).collect::<Result<_, _>>()?;
    let is_repeated = |name: &&str| *name != "annotation" && pairs.iter().filter(|it| it.0 == *name).count() > 1;
    match pairs.iter().map(|(name, _)| *name).find(is_repeated) {
        Some(name) => Err(format!("option --{name} is given twice")),
        None => Ok(pairs),
    }
}

/// The words for `pgbackrest backup`.
pub fn for_backup(options: &[String]) -> Result<Vec<String>, String> {
    let word = |(name, value): (&str, &str)| {
        let is_known = match name {
            "type" => ["full", "diff", "incr"].contains(&value),
            "annotation" => value.split_once('=').is_some_and(|(key, _)| !key.starts_with("trueup-")),
            "compress-type" => ["none", "bz2", "gz", "lz4", "zst"].contains(&value),
            "compress-level" | "process-max" => value.parse::<u8>().is_ok(),
            _ => {
                return Err(format!("a backup takes no option --{name}; see `kubectl explain pg-backup.spec.options`"));
            }
        };
        is_known.then(|| format!("--{name}={value}")).ok_or_else(|| format!("--{name} cannot be {value:?}"))
    };
    split(options)?.into_iter().map(word).collect()
}

/// Where a restore ends.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum End {
    #[default]
    OfArchive,
    OfBackup,
    Time(Timestamp),
    Lsn(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Target {
    pub end: End,
    pub is_exclusive: bool,
    pub backup: Option<String>,
    pub timeline: Option<u32>,
}

impl Target {
    pub fn parse(options: &[String]) -> Result<Self, String> {
        let (mut target, mut kind, mut point) = (Self::default(), "default", None);
        for (name, value) in split(options)? {
            let is_label =
                |label: &str| label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
            match (name, value) {
                ("type", _) => kind = value,
                ("target", _) => point = Some(value),
                ("target-exclusive", "" | "y") => target.is_exclusive = true,
                ("target-timeline", _) if let Ok(number @ 1..) = value.parse() => target.timeline = Some(number),
                ("set" | "target-timeline", "latest") | ("target-action", "promote") => {}
                ("set", _) if !value.is_empty() && is_label(value) => target.backup = Some(value.into()),
                ("set" | "target-timeline" | "target-exclusive" | "target-action", _) => {
                    return Err(format!("--{name} cannot be {value:?}"));
                }
                _ => {
                    return Err(format!(
                        "a restore takes no option --{name}; see `kubectl explain pg-restore.spec.options`"
                    ));
                }
            }
        }
        target.end = match (kind, point) {
            ("default", None) => End::OfArchive,
            ("immediate", None) => End::OfBackup,
            ("time", Some(time)) => End::Time(time.parse().map_err(|_| {
                format!("{time:?} must be a time with its offset from UTC, such as 2026-03-01 14:05:00+00")
            })?),
            ("lsn", Some(lsn)) if is_lsn(lsn) => End::Lsn(lsn.into()),
            ("lsn", Some(lsn)) => return Err(format!("{lsn:?} must be an LSN, such as 0/3000148")),
            ("time" | "lsn", None) => return Err(format!("--type={kind} needs a --target")),
            ("default" | "immediate", Some(_)) => return Err("--target needs --type=time or --type=lsn".into()),
            _ => return Err(format!("--type cannot be {kind:?}; it can be time, lsn or immediate")),
        };
        Ok(target)
    }

    /// As `route.py` takes it.
    pub fn arguments(&self) -> Value {
        let mut arguments = match &self.end {
            End::OfArchive => json!({"type": "default"}),
            End::OfBackup => json!({"type": "immediate"}),
            End::Time(time) => json!({
                "type": "time",
                "time": time.strftime("%F %T%.6f+00").to_string(),
                "seconds": time.as_duration().as_secs_f64(),
            }),
            End::Lsn(lsn) => json!({"type": "lsn", "lsn": lsn}),
        };
        let rest = json!({"isExclusive": self.is_exclusive, "set": self.backup, "timeline": self.timeline});
        trueup_reconcile::json::merge(&mut arguments, rest);
        arguments
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (&self.end, &self.backup) {
            (End::OfArchive, _) => write!(f, "the end of the archive"),
            (End::OfBackup, Some(backup)) => write!(f, "the end of backup {backup}"),
            (End::OfBackup, None) => write!(f, "the end of the newest backup"),
            (End::Time(time), _) => write!(f, "{time}"),
            (End::Lsn(lsn), _) => write!(f, "LSN {lsn}"),
        }
    }
}

fn is_lsn(text: &str) -> bool {
    let is_half = |half: &str| (1..=8).contains(&half.len()) && half.bytes().all(|byte| byte.is_ascii_hexdigit());
    text.split_once('/').is_some_and(|(high, low)| is_half(high) && is_half(low))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(options: &[&str]) -> Vec<String> {
        options.iter().map(ToString::to_string).collect()
    }

    #[test]
    fn a_time_is_read_as_perconas_docs_and_postgresql_write_it() {
        for time in [r#"--target="2026-03-01 17:05:00.25+03""#, "--target 2026-03-01T14:05:00.25Z"] {
            let target = Target::parse(&words(&["--type=time", time])).unwrap();
            assert_eq!(target.arguments()["time"], "2026-03-01 14:05:00.250000+00");
        }
    }

    #[test]
    fn a_target_that_could_mean_two_things_or_nothing_is_refused() {
        for (options, why) in [
            (&["--type=time", "--target=2026-03-01 14:05:00"][..], "offset from UTC"),
            (&["--target=0/1"], "needs --type"),
            (&["--type=lsn"], "needs a --target"),
            (&["--type=lsn", "--target=0/1' -c a='"], "must be an LSN"),
            (&["--type=time", "--type=lsn"], "twice"),
            (&["--set=../x"], "cannot be"),
            (&["--recovery-option=restore_command=x"], "no option"),
            (&["type=time"], "form"),
        ] {
            let refusal = Target::parse(&words(options)).unwrap_err();
            assert!(refusal.contains(why), "{options:?}: {refusal}");
        }
    }

    #[test]
    fn a_backup_cannot_skip_its_check_go_elsewhere_or_expire_others() {
        assert_eq!(
            for_backup(&words(&["--type full", "--annotation='a=b c'"])).unwrap(),
            ["--type=full", "--annotation=a=b c"]
        );
        for option in [
            "--no-archive-check",
            "--backup-standby=y",
            "--repo1-s3-endpoint=x",
            "--repo1-retention-full=1",
            "--annotation=trueup-uid=1",
            "--type=full --cmd=x",
        ] {
            assert!(for_backup(&words(&[option])).is_err(), "{option}");
        }
    }
}
