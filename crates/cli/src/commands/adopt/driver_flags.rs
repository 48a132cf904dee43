//! `--driver`, and the flags that the listed drivers ask for.

use anyhow::bail;
use clap::{
    Arg, ArgMatches, Args, Command, FromArgMatches,
    builder::{PossibleValue, PossibleValuesParser, TypedValueParser},
};
use k8s_openapi::api::apps::v1::StatefulSet;
use kube::ResourceExt;
use serde_json::{Value, json};
use trueup_api::DriverSpec;
use trueup_drivers::{DRIVERS, Flag, FlagValue, Listed, recognise};

const DRIVER: &str = "driver";

const NONE: &str = "none";

pub struct DriverFlags {
    /// The word after `--driver`.
    named: Option<String>,
    given: Vec<(&'static Flag, Value)>,
}

impl DriverFlags {
    pub fn are_given(&self) -> bool {
        self.named.is_some() || !self.given.is_empty()
    }

    /// Finds the mistakes that no cluster has to be asked about.
    pub fn check(&self) -> anyhow::Result<()> {
        match (self.listed(), self.given.first()) {
            (Some(driver), _) => driver.check(&self.given).map_err(anyhow::Error::msg),
            (None, Some((flag, _))) if self.named.is_some() => bail!("--driver {NONE} takes no --{}", flag.name),
            (None, _) => Ok(()),
        }
    }

    /// The value of `spec.driver` for a set. What the flags leave open is recognised from its pod template.
    pub fn spec_for(&self, set: &StatefulSet) -> anyhow::Result<Option<DriverSpec>> {
        let pod = &json!(set.spec)["template"]["spec"];
        let driver = if self.named.is_some() { self.listed() } else { recognise(pod) };
        if let (None, Some((flag, _))) = (driver, self.given.first()) {
            bail!("--{} needs --driver, as no application is recognised in StatefulSet {}", flag.name, set.name_any());
        }
        driver.map(|driver| driver.spec_from(&self.given, pod)).transpose().map_err(anyhow::Error::msg)
    }

    fn listed(&self) -> Option<&'static Listed> {
        let name = self.named.as_deref()?;
        DRIVERS.iter().find(|driver| driver.name == name || driver.aliases.contains(&name))
    }
}

/// Each once, however many drivers take it.
fn flags() -> Vec<&'static Flag> {
    let mut flags: Vec<&Flag> = Vec::new();
    for flag in DRIVERS.iter().flat_map(|driver| driver.flags) {
        if flags.iter().all(|earlier| earlier.name != flag.name) {
            flags.push(flag);
        }
    }
    flags
}

fn argument(flag: &Flag) -> Arg {
    let argument = Arg::new(flag.name).long(flag.name).help(help(flag));
    match flag.value {
        FlagValue::Parsed(name, parse) => argument.value_name(name).value_parser(parse),
        FlagValue::OneOf(name, words) => {
            argument.value_name(name).value_parser(PossibleValuesParser::new(words).map(Value::String))
        }
    }
}

fn help(flag: &Flag) -> String {
    let takers: Vec<&Listed> = DRIVERS.iter().filter(|driver| driver.takes(flag)).collect();
    let default = |driver: &&Listed| {
        let default = driver.default_of(flag)?;
        Some(if takers.len() == 1 { default } else { format!("{default} for {}", driver.name) })
    };
    let defaults: Vec<String> = takers.iter().filter_map(default).collect();
    if defaults.is_empty() { flag.help.into() } else { format!("{} [default: {}]", flag.help, defaults.join(", ")) }
}

impl Args for DriverFlags {
    fn augment_args(command: Command) -> Command {
        let names = DRIVERS.iter().map(|driver| PossibleValue::new(driver.name).aliases(driver.aliases));
        let driver = Arg::new(DRIVER)
            .long(DRIVER)
            .value_name("DRIVER")
            .value_parser(PossibleValuesParser::new(names.chain([PossibleValue::new(NONE)])))
            .help("How to ask the application before and after each disruption [default: the one for the pod template, if any]");
        command.next_help_heading("Driver").arg(driver).args(flags().into_iter().map(argument))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for DriverFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |flag: &'static Flag| Some((flag, matches.get_one::<Value>(flag.name)?.clone()));
        Ok(Self { named: matches.get_one(DRIVER).cloned(), given: flags().into_iter().filter_map(given).collect() })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
