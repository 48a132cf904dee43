//! What Patroni would drop or change with no more than a line in its log. PostgreSQL never sees these, so it cannot be
//! asked about them.

use serde_json::Value;

use super::parameters::{fixed_parameters, parameters, text};

/// The limits that Patroni puts on the command line: name, default and minimum.
const LIMITS: [(&str, u64, u64); 6] = [
    ("max_connections", 100, 25),
    ("max_locks_per_transaction", 64, 32),
    ("max_prepared_transactions", 0, 0),
    ("max_wal_senders", 10, 3),
    ("max_worker_processes", 8, 2),
    ("max_replication_slots", 10, 4),
];
/// Name, default and minimum, in seconds.
const TIMES: [(&str, u64, u64); 3] = [("ttl", 30, 20), ("loop_wait", 10, 1), ("retry_timeout", 10, 3)];
const NUMBERS: [&str; 10] = [
    "master_start_timeout",
    "master_stop_timeout",
    "max_timelines_history",
    "maximum_lag_on_failover",
    "maximum_lag_on_syncnode",
    "member_slots_ttl",
    "primary_race_backoff",
    "primary_start_timeout",
    "primary_stop_timeout",
    "synchronous_node_count",
];
const SWITCHES: [&str; 4] = ["check_timeline", "failsafe_mode", "synchronous_mode", "synchronous_mode_strict"];
const SECTIONS: [&str; 5] = ["ignore_slots", "log", "postgresql", "slots", "standby_cluster"];
/// Of the section `postgresql`, what only a member's own file can set.
const LOCAL: [&str; 7] =
    ["authentication", "config_dir", "connect_address", "data_dir", "listen", "pgpass", "proxy_address"];
const SET_BY_PATRONI: [&str; 5] = ["cluster_name", "listen_addresses", "port", "primary_conninfo", "primary_slot_name"];
const RECOVERY: [&str; 5] = [
    "archive_cleanup_command",
    "promote_trigger_file",
    "recovery_end_command",
    "recovery_min_apply_delay",
    "restore_command",
];

/// The limits that no standby can have less of than its primary, each with its default.
pub fn shared_limits() -> impl Iterator<Item = (&'static str, u64)> {
    LIMITS[..5].iter().map(|(name, default, _)| (*name, *default))
}

/// Whether Patroni writes a parameter that it accepts to postgresql.conf under that name.
pub fn is_in_the_file(name: &str) -> bool {
    name != "wal_keep_segments"
}

pub fn boolean(value: &Value) -> Option<bool> {
    match text(value).to_ascii_lowercase().as_str() {
        "on" | "true" | "yes" | "1" => Some(true),
        "off" | "false" | "no" | "0" => Some(false),
        _ => None,
    }
}

pub fn integer(value: &Value) -> Option<u64> {
    // Both servers read a leading zero as octal.
    Some(text(value)).filter(|digits| digits == "0" || !digits.starts_with('0'))?.parse().ok()
}

/// Whether the settings can be written to PostgreSQL's files at all.
pub fn check_form(config: &Value) -> Result<(), String> {
    let section = &config["postgresql"];
    let is_line = |value: &Value| !(value.is_object() || value.is_array() || text(value).contains(char::is_control));
    if ![section, &section["parameters"]].iter().all(|map| map.is_null() || map.is_object()) {
        return Err("postgresql and its parameters must be maps".into());
    }
    let mut own = TIMES.map(|(name, ..)| name).into_iter().chain(NUMBERS).chain(SWITCHES);
    if let Some(name) = own.find(|name| !(section[name].is_null() && section["parameters"][name].is_null())) {
        return Err(format!("{name} is Patroni's own setting, and goes beside postgresql, not under it"));
    }
    for file in ["pg_hba", "pg_ident"] {
        if !(section[file].is_null() || section[file].as_array().is_some_and(|all| all.iter().all(Value::is_string))) {
            return Err(format!("{file} must be a list of lines"));
        }
    }
    for (name, value) in parameters(config) {
        let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte));
        if name.is_empty() || !is_name || ["include", "include_dir", "include_if_exists"].contains(&name.as_str()) {
            return Err(format!("{name:?} is not the name of a parameter"));
        }
        if !is_line(value) {
            return Err(format!("parameter {name} must be a number, a boolean or one line of text"));
        }
    }
    Ok(())
}

/// Whether Patroni would pass the settings on as they are.
pub fn check_patroni(config: &Value) -> Result<(), String> {
    for (name, value) in config.as_object().into_iter().flatten() {
        check_own(name, value)?;
    }
    if let Some(name) = LOCAL.iter().find(|name| !config["postgresql"][name].is_null()) {
        return Err(format!("Patroni would ignore postgresql.{name}"));
    }
    let [ttl, wait, retry] = TIMES.map(|(name, default, _)| integer(&config[name]).unwrap_or(default));
    let is_set = |name: &str| !config[name].is_null();
    let rest = ttl.saturating_sub(retry.saturating_mul(2));
    if (is_set("loop_wait") && wait > rest.max(1)) || (is_set("retry_timeout") && rest == 0) {
        return Err(format!(
            "Patroni would shorten loop_wait ({wait}) or retry_timeout ({retry}), as the first and twice the second \
             must fit in ttl ({ttl})"
        ));
    }
    let is_synchronous = boolean(&config["synchronous_mode"]) != Some(false);
    parameters(config).try_for_each(|(name, value)| check_parameter(name, value, is_synchronous))
}

fn check_own(name: &str, value: &Value) -> Result<(), String> {
    let needs = match TIMES.iter().find(|(time, ..)| *time == name) {
        Some((.., least)) => integer(value).is_none_or(|seconds| seconds < *least).then(|| format!("{least} or more")),
        None if NUMBERS.contains(&name) => {
            let units = ["", "B", "kB", "MB", "GB", "TB", "ms", "s", "min", "h", "d"];
            let is_number = |unit| text(value).strip_suffix(unit).is_some_and(|n| n.trim().parse::<i64>().is_ok());
            (!units.into_iter().any(is_number)).then(|| "a number".into())
        }
        None if SWITCHES.contains(&name) => (boolean(value).is_none()
            && (name, text(value).as_str()) != ("synchronous_mode", "quorum"))
            .then(|| "true or false".into()),
        None if SECTIONS.contains(&name) => None,
        None => return Err(format!("Patroni has no setting {name:?}; PostgreSQL's go under postgresql.parameters")),
    };
    needs.map_or(Ok(()), |needs| Err(format!("Patroni would ignore {name} = {value}, which must be {needs}")))
}

fn check_parameter(name: &str, value: &Value, is_synchronous: bool) -> Result<(), String> {
    let fixed = &fixed_parameters()[name];
    let is_same = text(fixed) == text(value) || (boolean(fixed).is_some() && boolean(fixed) == boolean(value));
    if !fixed.is_null() && !is_same {
        return Err(format!("parameter {name} must stay {fixed}, or the cluster could not work"));
    }
    let needs = match (name, LIMITS.iter().find(|(limit, ..)| *limit == name)) {
        (_, Some((.., least))) => {
            integer(value).is_none_or(|limit| limit < *least).then(|| format!("a whole number of {least} or more"))
        }
        ("wal_keep_size", _) => megabytes(value).is_none_or(|size| size < 16).then(|| "16MB or more".into()),
        ("wal_keep_segments", _) => integer(value).is_none_or(|count| count < 1).then(|| "1 or more".into()),
        ("wal_level", _) => {
            (!["hot_standby", "replica", "logical"].contains(&&*text(value))).then(|| "replica or logical".into())
        }
        ("hot_standby", _) => (boolean(value) != Some(true)).then(|| "on".into()),
        ("track_commit_timestamp" | "wal_log_hints", _) => boolean(value).is_none().then(|| "on or off".into()),
        ("synchronous_standby_names", _) if is_synchronous => Some("left to its synchronous mode".into()),
        _ if SET_BY_PATRONI.contains(&name) => Some("left to Patroni".into()),
        _ if RECOVERY.contains(&name) || name.starts_with("recovery_target") => {
            Some("under postgresql.recovery_conf".into())
        }
        _ => None,
    };
    needs.map_or(Ok(()), |needs| Err(format!("Patroni would drop parameter {name} = {value}, which must be {needs}")))
}

fn megabytes(value: &Value) -> Option<u64> {
    let in_unit = |(unit, kilobytes): (&str, u64)| {
        text(value).strip_suffix(unit)?.trim().parse::<u64>().ok()?.checked_mul(kilobytes).map(|size| size >> 10)
    };
    [("", 1 << 10), ("kB", 1), ("MB", 1 << 10), ("GB", 1 << 20), ("TB", 1 << 30)].into_iter().find_map(in_unit)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn with(parameters: &Value) -> Value {
        json!({"postgresql": {"parameters": parameters}})
    }

    #[test]
    fn a_parameter_that_patroni_would_drop_is_refused_by_name() {
        for (name, bad, good) in [
            ("max_connections", json!("30O"), json!("300")),
            ("max_connections", json!(24), json!(25)),
            ("max_connections", json!("030"), json!(30)),
            ("max_replication_slots", json!(3), json!(4)),
            ("wal_keep_size", json!("15MB"), json!("1GB")),
            ("wal_level", json!("archive"), json!("logical")),
            ("hot_standby", json!(false), json!("on")),
            ("ssl", json!("off"), json!(true)),
            ("password_encryption", json!("md5"), json!("scram-sha-256")),
        ] {
            assert!(check_patroni(&with(&json!({name: bad}))).unwrap_err().contains(name), "{name}");
            assert_eq!(check_patroni(&with(&json!({name: good}))), Ok(()));
        }
        for name in ["port", "restore_command", "recovery_target_time", "synchronous_standby_names"] {
            assert!(check_patroni(&with(&json!({name: "1"}))).unwrap_err().contains(name), "{name}");
        }
    }

    #[test]
    fn so_is_one_of_patronis_in_the_wrong_place() {
        for name in ["synchronous_mode_strict", "synchronous_node_count", "ttl"] {
            let setting = json!({name: 1});
            for config in [json!({"postgresql": setting}), with(&setting)] {
                assert!(check_form(&config).unwrap_err().starts_with(&format!("{name} is Patroni's own")), "{config}");
            }
            assert_eq!(check_form(&setting), Ok(()));
        }
    }

    #[test]
    fn so_is_a_setting_of_patronis_own() {
        for (bad, good) in [
            (json!({"synchronous_mode": "ture"}), json!({"synchronous_mode": "quorum"})),
            (json!({"synchronous_mod": true}), json!({"slots": {}})),
            (json!({"ttl": 10}), json!({"ttl": 20})),
            (json!({"ttl": "1m"}), json!({"ttl": "60"})),
            (json!({"loop_wait": 11}), json!({"loop_wait": 10})),
            (json!({"retry_timeout": 15}), json!({"retry_timeout": 14})),
            (json!({"member_slots_ttl": "soon"}), json!({"member_slots_ttl": "30min"})),
            (json!({"postgresql": {"listen": "x"}}), json!({"postgresql": {"use_slots": false}})),
        ] {
            assert!(check_patroni(&bad).is_err(), "{bad}");
            assert_eq!(check_patroni(&good), Ok(()));
        }
    }

    #[test]
    fn a_parameter_is_one_name_and_one_line() {
        assert_eq!(check_form(&with(&json!({"a.b_c": "it's"}))), Ok(()));
        for bad in [json!({"a = 1\nb": 1}), json!({"a": "1\nb = 2"}), json!({"a": [1]}), json!({"include": "x"})] {
            assert!(check_form(&with(&bad)).is_err(), "{bad}");
        }
        assert!(check_form(&json!({"postgresql": {"pg_hba": "x"}})).is_err());
    }
}
