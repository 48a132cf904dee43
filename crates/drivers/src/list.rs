//! All that follows from the list of drivers: their schema, and the way from a spec to the one that it names.

use std::{borrow::Cow, collections::BTreeMap};

use schemars::{JsonSchema, Schema, SchemaGenerator, generate::SchemaSettings, json_schema};
use serde::Deserialize;
use serde_json::{Map, Value};
use trueup_api::{Debt, DriverSpec, RECORD_DEPTH, printable};
use trueup_plan::{Answer, Call, PodRef};
use trueup_reconcile::json::{drop_nulls, merge};

use crate::{
    Contact, ContactProbe, DRIVERS, Endpoint, Flag, Namespace, Traits,
    driver::{Driver, DriverReply},
    template::Template,
};

/// Builds the list of drivers and the dispatch to them. Their calls are generic, so no table of functions could.
macro_rules! drivers {
    ($($driver:ty),+ $(,)?) => {
        $(
            impl From<$driver> for trueup_api::DriverSpec {
                fn from(settings: $driver) -> Self {
                    Self::new(<$driver as driver::Driver>::NAME, serde_json::json!(settings))
                }
            }
        )+

        pub const DRIVERS: &[Listed] = &[$(Listed::of::<$driver>()),+];

        async fn dispatch(
            name: &str,
            settings: Option<&serde_json::Value>,
            call: &trueup_plan::Call,
            namespace: &impl Namespace,
        ) -> driver::DriverReply {
            $(if name == <$driver as driver::Driver>::NAME {
                return Box::pin(list::ask::<$driver>(settings, call, namespace)).await;
            })+
            Err(format!("this version of trueup has no driver {name}"))
        }
    };
}
pub(crate) use drivers;

/// A driver, whatever its type.
pub struct Listed {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub flags: &'static [Flag],
    schema: fn(&mut SchemaGenerator) -> Schema,
    recognise: fn(Template<'_>) -> Option<Value>,
    check_flags: fn(&Value) -> Result<(), String>,
    traits: fn(&Value) -> Result<Traits, String>,
    contacts: fn(&Value) -> Vec<Contact>,
    is_restart_pending: fn(&BTreeMap<String, String>) -> bool,
    remove_heartbeats: fn(&mut BTreeMap<String, String>),
}

impl Listed {
    pub(crate) const fn of<D: Driver>() -> Self {
        Self {
            name: D::NAME,
            aliases: D::ALIASES,
            flags: D::FLAGS,
            schema: Option::<D>::json_schema,
            recognise: D::recognise,
            check_flags: |settings| Ok(read::<D>(settings)?.check_flags()?),
            traits: |settings| Ok(read::<D>(settings)?.traits()),
            contacts: |settings| read::<D>(settings).map(|driver| driver.contacts()).unwrap_or_default(),
            is_restart_pending: D::is_restart_pending,
            remove_heartbeats: D::remove_heartbeats,
        }
    }

    pub fn takes(&self, flag: &Flag) -> bool {
        self.flags.iter().any(|own| own.name == flag.name)
    }

    /// What this driver uses when the flag is left out.
    pub fn default_of(&self, flag: &Flag) -> Option<String> {
        let schema = self.inlined_schema();
        let default = schema["properties"][flag.field()].get("default")?;
        Some(default.as_str().map_or_else(|| default.to_string(), Into::into))
    }

    /// Whether the flags suit this driver. No required setting is ever recognised, so it needs no pod.
    pub fn check(&self, given: &[(&Flag, Value)]) -> Result<(), String> {
        let (name, schema) = (self.name, self.inlined_schema());
        if let Some((flag, _)) = given.iter().find(|(flag, _)| !self.takes(flag)) {
            return Err(format!("--driver {name} takes no --{}", flag.name));
        }
        let settings = with_flags(Value::Null, given.iter().filter(|(flag, _)| !flag.refines_a_secret()));
        let is_required =
            |flag: &&Flag| schema["required"].as_array().is_some_and(|all| all.contains(&flag.field().into()));
        if let Some(flag) = self.flags.iter().filter(is_required).find(|flag| settings[flag.field()].is_null()) {
            return Err(format!("--driver {name} needs --{}", flag.name));
        }
        (self.check_flags)(&settings)
    }

    /// What was asked for, over what this pod's spec shows. The CRD supplies the defaults.
    pub fn spec_from(&self, given: &[(&Flag, Value)], pod: &Value) -> Result<DriverSpec, String> {
        self.check(given)?;
        let settings = with_flags((self.recognise)(Template(pod)).unwrap_or_default(), given.iter());
        let lacks_secret = |flag: &&Flag| flag.refines_a_secret() && settings[flag.field()]["secretName"].is_null();
        match given.iter().map(|(flag, _)| *flag).find(lacks_secret) {
            Some(flag) => Err(format!("--{} needs --{}", flag.name, flag.field())),
            None => Ok(DriverSpec::new(self.name, settings)),
        }
    }

    pub(crate) fn inlined_schema(&self) -> Value {
        let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
        (self.schema)(&mut SchemaGenerator::new(settings)).into()
    }

    fn named_by(spec: &DriverSpec) -> Option<(&'static Self, &Value)> {
        let (name, settings) = spec.only()?;
        Some((DRIVERS.iter().find(|driver| driver.name == name)?, settings))
    }
}

fn with_flags<'a>(recognised: Value, given: impl Iterator<Item = &'a (&'a Flag, Value)>) -> Value {
    let mut settings = if recognised.is_null() { Map::new().into() } else { recognised };
    given.for_each(|(flag, value)| merge(&mut settings[flag.field()], value.clone()));
    drop_nulls(&mut settings);
    settings
}

fn read<D: Driver>(settings: &Value) -> Result<D, String> {
    D::deserialize(settings).map_err(|error| format!("driver {}: {error}", D::NAME))
}

/// As in "a, b or c".
fn choices() -> String {
    let names: Vec<&str> = DRIVERS.iter().map(|driver| driver.name).collect();
    names.split_last().map(|(last, rest)| format!("{} or {last}", rest.join(", "))).unwrap_or_default()
}

/// The schema of `spec.driver`.
pub enum Drivers {}

impl JsonSchema for Drivers {
    fn schema_name() -> Cow<'static, str> {
        "Drivers".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let fields: Map<_, _> = DRIVERS.iter().map(|it| (it.name.into(), (it.schema)(generator).into())).collect();
        let has: Vec<String> = DRIVERS.iter().map(|driver| format!("has(self.{})", driver.name)).collect();
        // The API server drops a driver that it doesn't know. Without the rule, that would roll with no drain.
        json_schema!({
            "type": "object",
            "properties": fields,
            "x-kubernetes-validations": [{
                "rule": format!("[{}].exists_one(named, named)", has.join(", ")),
                "message": format!("name a driver, and only one: {}", choices()),
            }],
        })
    }
}

/// The driver for the application that a pod of this spec runs.
pub fn recognise(pod: &Value) -> Option<&'static Listed> {
    DRIVERS.iter().find(|driver| (driver.recognise)(Template(pod)).is_some())
}

/// The traits of the spec's driver, or why the spec cannot be used.
pub fn traits(spec: &DriverSpec) -> Result<Traits, String> {
    let (driver, settings) = Listed::named_by(spec).ok_or_else(|| format!("name one driver: {}", choices()))?;
    (driver.traits)(settings)
}

/// The Services through which it shares its application with other rollouts.
pub fn services(spec: &DriverSpec) -> Vec<String> {
    traits(spec).map(|traits| traits.services).unwrap_or_default()
}

/// Where the spec's driver calls.
pub fn contacts(spec: &DriverSpec) -> Vec<Contact> {
    Listed::named_by(spec).map(|(driver, settings)| (driver.contacts)(settings)).unwrap_or_default()
}

/// Tries one of the spec's contacts. Hooks are told which `pod` a call is about.
pub async fn probe(
    spec: Option<&DriverSpec>,
    contact: &Contact,
    (endpoint, pod): (Endpoint, &PodRef),
    namespace: &impl Namespace,
) -> Result<(), String> {
    if contact.probe != ContactProbe::Rank {
        return contact.probe(endpoint, pod, namespace).await;
    }
    if let Answer::Failed(why) = call(spec, &Call::Rank, namespace).await { Err(why) } else { Ok(()) }
}

/// Whether the application says, in its pod's annotations, that it has settings which only a restart brings into effect.
pub fn is_restart_pending(spec: &DriverSpec, annotations: &BTreeMap<String, String>) -> bool {
    Listed::named_by(spec).is_some_and(|(driver, _)| (driver.is_restart_pending)(annotations))
}

/// Takes out of a pod's annotations what any driver's application rewrites all the time.
pub fn remove_heartbeats(annotations: &mut BTreeMap<String, String>) {
    for driver in DRIVERS {
        (driver.remove_heartbeats)(annotations);
    }
}

/// Puts a call to the spec's driver. An undo goes to the driver that owes it, which the spec may no longer name.
pub async fn call(spec: Option<&DriverSpec>, call: &Call, namespace: &impl Namespace) -> Answer {
    let named = spec.and_then(DriverSpec::only);
    let name = match (call, named) {
        (Call::Undo { debt, .. }, _) => debt.driver.as_str(),
        (_, Some((name, _))) => name,
        (_, None) => return Answer::Failed("the spec names no driver that this version of trueup has".into()),
    };
    let settings = named.filter(|(named, _)| *named == name).map(|(_, settings)| settings);
    let mut answer = crate::dispatch(name, settings, call, namespace).await.unwrap_or_else(Answer::Failed);
    // An answer may quote the application, and goes into the journal.
    if let Answer::No(text)
    | Answer::Failed(text)
    | Answer::Busy(text)
    | Answer::Caution(text)
    | Answer::Indispensable(text)
    | Answer::Behind(text)
    | Answer::Outsider(text)
    | Answer::Held(text)
    | Answer::Refused(text)
    | Answer::Unrecovered(text) = &mut answer
    {
        *text = printable(text);
    }
    answer
}

/// serde also reads a struct from a list, in which the journals' admission policy would not see a Secret's name.
fn record<D: Driver>(debt: &Debt) -> Option<D::Record> {
    let record = D::Record::deserialize(&debt.record).ok().filter(|_| debt.driver == D::NAME)?;
    D::debt(debt.undo, &record).secrets(usize::MAX).is_subset(&debt.secrets(RECORD_DEPTH)).then_some(record)
}

pub(crate) async fn ask<D: Driver>(settings: Option<&Value>, call: &Call, namespace: &impl Namespace) -> DriverReply {
    let driver = read::<D>(settings.unwrap_or(&Value::Null));
    match call {
        Call::Rank => driver?.rank(namespace).await,
        Call::Gate { pod, purpose } => driver?.gate(pod, *purpose, namespace).await,
        Call::Drain { pod, purpose, debts } => {
            let recorded = debts.iter().filter_map(record::<D>).collect();
            driver?.drain(pod, *purpose, recorded, namespace).await
        }
        Call::Verify { pod } => driver?.verify(pod, namespace).await,
        Call::Join { pod } => driver?.join(pod, namespace).await,
        Call::Leave { pod } => driver?.leave(pod, namespace).await,
        Call::Relieve { pod } => driver?.relieve(pod, namespace).await,
        Call::Undo { pod, debt, ending } => {
            let record = record::<D>(debt).ok_or("its record in the journal cannot be read")?;
            D::undo(driver.ok().as_ref(), record, pod, *ending, namespace).await
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;
    use crate::{
        elasticsearch::ElasticsearchDriver,
        etcd::EtcdDriver,
        hooks::{ExecDriver, HttpDriver},
        patroni::PatroniDriver,
        valkey::ValkeyDriver,
    };

    fn debt<D: Driver>(record: &Value) -> Debt {
        from_value(json!({"driver": D::NAME, "undo": "Always", "record": record})).unwrap()
    }

    #[test]
    fn a_record_that_hides_its_secret_from_the_admission_policy_is_not_read() {
        let stored =
            json!({"port": 80, "undo": {"path": "/drain"}, "timeout": "10s", "credentials": ["theirs", null, null]});
        assert!(<HttpDriver as Driver>::Record::deserialize(&stored).is_ok());
        assert!(record::<HttpDriver>(&debt::<HttpDriver>(&stored)).is_none());
    }

    /// A journal outlives the version of trueup that wrote it.
    #[test]
    fn stored_records_are_read_and_written_as_they_were_released() {
        #[track_caller]
        fn assert_stable<D: Driver>(stored: &Value) {
            assert_eq!(&json!(record::<D>(&debt::<D>(stored)).unwrap()), stored);
        }
        let (tls, login) = (json!({"secretName": "tls", "serverName": "db"}), json!({"secretName": "login"}));
        assert_stable::<HttpDriver>(&json!({
            "port": 80, "service": "web", "undo": {"path": "/drain", "service": "admin", "port": 81}, "timeout": "10s",
            "tls": tls, "credentials": login,
        }));
        assert_stable::<PatroniDriver>(&json!({"timeline": 3, "pgBouncer": {
            "service": "pool", "port": 5432, "credentials": login, "tls": tls, "maxHold": "30s", "routingDelay": "2s",
        }}));
        assert_stable::<EtcdDriver>(&json!({"term": 4}));
        assert_stable::<ExecDriver>(&json!({"container": "db", "undo": {"command": ["revive"]}, "timeout": "30s"}));
        assert_stable::<ValkeyDriver>(&json!({"epoch": 2, "failover": {
            "connection": {"port": 6379, "maxLag": "1Mi", "timeout": "3s", "credentials": {"secretName": "a", "key": "b"}},
            "group": "main", "address": ["db-0.db", "6379"], "minReplicasBefore": 0, "minReplicas": 2,
        }}));
        for mut record in [
            json!({"change": "Claim", "key": "cluster.metadata.trueup.db_es-0", "holder": "the rollout of pod db/es-0"}),
            json!({"change": "Exclude", "id": "a", "scope": "persistent", "before": "b"}),
            json!({"change": "HoldAllocation", "scope": "transient"}),
            json!({"change": "Unvote", "id": "a", "leaves": true}),
        ] {
            record["connection"] =
                json!({"service": "search", "port": 9200, "mode": "Auto", "timeout": "30s", "tls": tls});
            (record["cluster"], record["witnesses"]) = (json!("uuid"), json!(["10.0.0.1"]));
            assert_stable::<ElasticsearchDriver>(&record);
        }
    }

    #[test]
    fn a_spec_must_name_one_known_driver_with_settings_that_can_be_read() {
        let refusal = |spec: Value| traits(&from_value(spec).unwrap()).err();
        assert_eq!(refusal(json!({"patroni": {}, "http": null})), None);
        for spec in [json!({}), json!({"carrierPigeon": {}}), json!({"patroni": {}, "http": {"port": 80}})] {
            assert!(refusal(spec).unwrap().starts_with("name one driver: http, elasticsearch"));
        }
        assert_eq!(refusal(json!({"elasticsearch": {}})).unwrap(), "driver elasticsearch: missing field `service`");
    }
}
