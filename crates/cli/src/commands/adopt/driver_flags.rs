//! `--driver`, and the flags that the listed drivers ask for.

use clap::{
    Arg, ArgMatches, Args, Command, FromArgMatches,
    builder::{PossibleValue, PossibleValuesParser, TypedValueParser},
};
use serde_json::Value;
use trueup_api::DriverSpec;
use trueup_drivers::{DRIVERS, Flag, FlagValue, Listed};

const DRIVER: &str = "driver";

pub struct DriverFlags {
    driver: Option<&'static Listed>,
    given: Vec<(&'static Flag, Value)>,
}

impl DriverFlags {
    /// The value of `spec.driver`.
    pub fn spec(&self) -> anyhow::Result<Option<DriverSpec>> {
        self.driver.map(|driver| driver.spec_from(&self.given)).transpose().map_err(anyhow::Error::msg)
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
    let argument = Arg::new(flag.name).long(flag.name).requires(DRIVER).help(help(flag));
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
            .value_parser(PossibleValuesParser::new(names))
            .help("How to ask the application before and after each disruption");
        command.next_help_heading("Driver").arg(driver).args(flags().into_iter().map(argument))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for DriverFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let named = |name: &String| DRIVERS.iter().find(|it| it.name == name || it.aliases.contains(&name.as_str()));
        let given = |flag: &'static Flag| Some((flag, matches.get_one::<Value>(flag.name)?.clone()));
        Ok(Self {
            driver: matches.get_one(DRIVER).and_then(named),
            given: flags().into_iter().filter_map(given).collect(),
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
