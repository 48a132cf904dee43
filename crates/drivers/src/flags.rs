//! A driver's settings as flags of `trueup adopt`. Their parsers accept what the CRD does, and say so more plainly.

use std::num::NonZeroU16;

use serde_json::{Value, json};

pub(crate) type Parsed = Result<Value, &'static str>;

/// Drivers that take the same flag share its definition.
pub struct Flag {
    pub name: &'static str,
    /// The setting that its value is merged into, unless the flag has its name, in kebab-case.
    pub(crate) setting: Option<&'static str>,
    /// Without the default, which the schema has.
    pub help: &'static str,
    pub value: FlagValue,
}

pub enum FlagValue {
    /// What the help calls it, and the words that it may be.
    OneOf(&'static str, &'static [&'static str]),
    /// What the help calls it, and how it becomes the setting.
    Parsed(&'static str, fn(&str) -> Parsed),
}

impl Flag {
    pub(crate) const PORT: Self = Self::new("port", "PORT", port, "The port to call");
    pub(crate) const SERVICE: Self =
        Self::new("service", "NAME", service, "The Service that reaches the application, in place of each pod");
    pub(crate) const CREDENTIALS: Self = Self::new(
        "credentials",
        "SECRET[:KEY]",
        secret_and_key,
        "The Secret with the application's token, API key, or username and password; or the key with the password or token",
    );
    pub(crate) const USERNAME: Self =
        Self::new("username", "NAME", username, "The user to log in as, in place of the Secret's")
            .setting("credentials");
    pub(crate) const TLS: Self = Self::new("tls", "SECRET", secret, "Use TLS, trusting the ca.crt in this Secret");
    pub(crate) const SERVER_NAME: Self =
        Self::new("tls-server-name", "NAME", server_name, "The name that the pods' certificates hold").setting("tls");

    pub(crate) const fn new(
        name: &'static str,
        value: &'static str,
        parse: fn(&str) -> Parsed,
        help: &'static str,
    ) -> Self {
        Self { name, setting: None, help, value: FlagValue::Parsed(value, parse) }
    }

    pub(crate) const fn setting(self, setting: &'static str) -> Self {
        Self { setting: Some(setting), ..self }
    }

    pub(crate) const fn renamed(self, name: &'static str, help: &'static str) -> Self {
        Self { name, help, ..self }
    }

    pub(crate) fn refines_a_secret(&self) -> bool {
        matches!(self.setting, Some("credentials" | "tls"))
    }

    /// The setting's name.
    pub(crate) fn field(&self) -> String {
        let mut words = self.setting.unwrap_or(self.name).split('-');
        let first = words.next().unwrap_or_default().to_owned();
        words.fold(first, |field, word| field + &word[..1].to_uppercase() + &word[1..])
    }
}

fn port(text: &str) -> Parsed {
    text.parse::<NonZeroU16>().map(|port| json!(port)).map_err(|_| "must be a number from 1 to 65535")
}

fn service(text: &str) -> Parsed {
    let is_valid = (1..=63).contains(&text.len())
        && text.trim_matches('-') == text
        && text.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-');
    is_valid.then(|| text.into()).ok_or("must be the bare name of a Service in the set's namespace, such as search")
}

fn secret(name: &str) -> Parsed {
    (!name.is_empty()).then(|| json!({"secretName": name})).ok_or("must be the name of a Secret")
}

/// The nulls take away what was recognised for another Secret.
fn secret_and_key(text: &str) -> Parsed {
    let (name, key) = text.split_once(':').map_or((text, None), |(name, key)| (name, Some(key)));
    let is_key = |key: &str| !key.is_empty() && key.bytes().all(|b| b.is_ascii_alphanumeric() || b"-._".contains(&b));
    let is_valid = !name.is_empty() && key.is_none_or(is_key);
    let credentials = || {
        if key.is_some() {
            json!({"secretName": name, "key": key})
        } else {
            json!({"secretName": name, "key": null, "username": null})
        }
    };
    is_valid
        .then(credentials)
        .ok_or("must be the name of a Secret, and perhaps one of its keys, such as db:root-password")
}

fn username(name: &str) -> Parsed {
    (!name.is_empty()).then(|| json!({"username": name})).ok_or("must be the name of a user")
}

fn server_name(name: &str) -> Parsed {
    let is_valid =
        !name.is_empty() && name.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b"-.".contains(&b));
    is_valid.then(|| json!({"serverName": name})).ok_or("must be a DNS name, such as db.shop.svc.cluster.local")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DRIVERS;

    #[test]
    fn each_flag_has_one_meaning_and_is_a_setting_of_its_driver() {
        for driver in DRIVERS {
            let schema = driver.inlined_schema();
            for flag in driver.flags {
                assert!(schema["properties"][flag.field()].is_object(), "{} has no {}", driver.name, flag.field());
                let mut all = DRIVERS.iter().flat_map(|driver| driver.flags);
                assert!(all.all(|other| other.name != flag.name || other.help == flag.help), "--{}", flag.name);
            }
        }
    }

    #[test]
    fn each_parser_accepts_only_what_the_crd_does() {
        let sorts = |name: &str, good: &[&str], bad: &[&str]| {
            let flag = DRIVERS.iter().flat_map(|driver| driver.flags).find(|flag| flag.name == name).unwrap();
            let FlagValue::Parsed(_, parse) = flag.value else { panic!("--{name} has no parser") };
            let accepted: Vec<&str> = good.iter().chain(bad).copied().filter(|text| parse(text).is_ok()).collect();
            assert_eq!(accepted, good);
        };
        sorts("port", &["1", "65535"], &["", "0", "65536", "http"]);
        sorts("drain", &["/", "/drain?pod={pod}"], &["", "drain", "http://web/drain", "/a b", "/a#b", "/é"]);
        sorts("credentials", &["db", "db:root-password"], &["", ":key", "db:", "db:a/b"]);
        sorts("gate-command", &["check", "check --node {pod}"], &["", "a | b", "sh -c 'a b'", "echo $HOME"]);
        sorts("service", &["search", "es-1"], &["", "Search", "search.db.svc", "search:9200", "-a", "a-"]);
    }
}
