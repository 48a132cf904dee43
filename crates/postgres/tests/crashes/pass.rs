//! One pass, in the order of the operator's controller, which notes each point at which it could have died.

use std::sync::Arc;

use k8s_openapi::api::core::v1::Pod;
use serde::Deserialize;
use serde_json::{Value, json};
use trueup_api::{DriverSpec, postgres::RequestKind};
use trueup_health::Judge;
use trueup_postgres::{self as postgres, Call, Cluster, KIND, Upkeep};
use trueup_reconcile::{ApiError, Flow, Io, Read, Report, Request, Response, Stop, Write, status};

use crate::{
    api::{is_terminating, name, untyped},
    checks::check_is_watched,
    world::{NAME, World},
};

/// What a pass did.
#[derive(Default)]
pub struct Log {
    pub changes: Vec<Change>,
    /// The lists that it would ask the API server for even if it only polled.
    pub unwatched: Vec<Read>,
}

/// A write, a statement or an order to Patroni.
pub struct Change {
    pub what: String,
    pub after: World,
    /// Whether the pass goes on if this seems to fail. If not, a lost reply is the same as a crash.
    pub may_fail: bool,
}

pub struct Pass<'a> {
    pub world: &'a mut World,
    /// Which change takes effect, and seems to the operator to have failed.
    lost_reply: Option<usize>,
    log: Log,
}

impl World {
    pub fn pass(&mut self, lost_reply: Option<usize>) -> Log {
        let mut pass = Pass { world: self, lost_reply, log: Log::default() };
        match pass.reconcile() {
            Ok(Some(report)) => {
                pass.store(KIND, NAME, report);
                pass.world.check_ready_is_true();
            }
            Ok(None) => {}
            Err(error) => assert!(lost_reply.is_some(), "a pass failed with nobody in its way: {error}"),
        }
        for kind in RequestKind::ALL {
            pass.reconcile_requests(kind);
        }
        pass.log
    }
}

impl Pass<'_> {
    fn reconcile(&mut self) -> Result<Option<Report>, ApiError> {
        let Some(stored) = self.world.resource() else { return Ok(None) };
        if is_terminating(&stored) {
            return self.wind_up();
        }
        let (resource, judge, now) = (untyped(&stored), &Judge::new(), self.world.api.now);
        let cluster = &Cluster::of(&resource, status::stored(&resource)?).unwrap();
        let children = &self.run(|io| postgres::plan(io, cluster, judge, now))?;

        let input = postgres::rollout(cluster, children, DriverSpec::new("patroni", json!({})), false);
        let (snapshot, outcome) = &self.roll(&input).unwrap();

        let typed = |pod: &Arc<Value>| (name(pod).to_owned(), Pod::deserialize(&**pod).unwrap());
        let (sets, pods, memory) =
            (&snapshot.sets, &self.world.members().iter().map(typed).collect(), self.world.memory);
        let upkeep = Upkeep { cluster, children, sets, pods, outcome, judge, memory, now };
        let found = self.run(|io| upkeep.plan(io))?;
        self.world.memory = found.memory();
        Ok(Some(postgres::report(cluster, snapshot, outcome, found)))
    }

    fn wind_up(&mut self) -> Result<Option<Report>, ApiError> {
        let Some((snapshot, outcome)) = self.roll(&postgres::unattended_rollout(NAME, None)) else { return Ok(None) };
        let resource = &untyped(&self.world.resource().unwrap());
        if postgres::must_delete_data(resource, &outcome.journal) {
            return self.run(|io| postgres::delete_data(io, resource)).map(|()| None);
        }
        Ok(Some(postgres::unattended(status::stored(resource)?, &snapshot, &outcome)))
    }

    fn reconcile_requests(&mut self, kind: RequestKind) {
        for request in self.world.api.all(kind.name()) {
            let (resource, now) = (untyped(&request), self.world.api.now);
            let report = self.run(|io| postgres::requests::report(io, kind, &resource, now)).unwrap();
            if self.store(kind.name(), name(&request), report) {
                self.world.check_request_is_true(&self.world.api.get(kind.name(), name(&request)).unwrap());
            }
        }
    }

    /// Returns whether that changed the status.
    fn store(&mut self, kind: &str, name: &str, report: Report) -> bool {
        let mut resource = Arc::unwrap_or_clone(self.world.api.get(kind, name).unwrap());
        let Some(update) = status::update(&untyped(&resource), report, self.world.api.now) else { return false };
        let mut note = |what: &str, world: &World| {
            self.log.changes.push(Change {
                what: format!("{what} of {kind} {name}"),
                after: world.clone(),
                may_fail: false,
            });
        };
        note("all but the status", self.world);
        resource["status"] = update.status;
        self.world.api.replace(resource);
        note("the status", self.world);
        true
    }

    fn run<T>(&mut self, plan: impl Fn(Io<'_>) -> Flow<T, Call>) -> Result<T, ApiError> {
        let mut responses = Vec::new();
        loop {
            let request = match plan(Io::new(&responses)) {
                Ok(result) => return Ok(result),
                Err(Stop::Failed(error)) => return Err(error),
                Err(Stop::Needs(request)) => *request,
            };
            responses.push(match request {
                Request::Read(reads) => Response::Objects(Ok(reads.iter().flat_map(|read| self.read(read)).collect())),
                Request::Write(write) => {
                    let stored = self.write(&write);
                    // A plan goes on only after a refusal, which has had no effect.
                    self.log.changes.last_mut().unwrap().may_fail = false;
                    Response::Objects(stored.map(|stored| stored.iter().map(|object| untyped(object)).collect()))
                }
                Request::Publish(_) => Response::Published,
                Request::Query(call) | Request::Command(call) => Response::Call(self.call(call)),
            });
        }
    }

    fn read(&mut self, read: &Read) -> Vec<kube_core::DynamicObject> {
        if read.is_watched {
            check_is_watched(read);
        } else if read.name.is_none() {
            self.log.unwatched.push(read.clone());
        }
        self.world.api.read(read)
    }

    pub fn write(&mut self, write: &Write) -> Result<Option<Arc<Value>>, ApiError> {
        let (kind, target) = write.target();
        let what = format!("a write to {} {}", kind.kind, target.name);
        self.change(what, |world| world.api.write(write)).map_err(|why| ApiError::new("write", why))?
    }

    fn call(&mut self, call: Call) -> Result<Value, String> {
        let mut secret = || {
            self.world.secrets_made += 1;
            format!("secret{}", self.world.secrets_made)
        };
        match call {
            Call::NewPassword => Ok(secret().into()),
            Call::NewKeys => {
                let pem = |text| format!("-----BEGIN CERTIFICATE-----\n{text}\n-----END CERTIFICATE-----\n");
                let mut keys = json!({"ca.crt": pem(secret()), "password": secret()});
                for name in ["server", "replicator", "pooler", "tls"] {
                    (keys[format!("{name}.crt")], keys[format!("{name}.key")]) =
                        (pem(secret()).into(), secret().into());
                }
                Ok(keys)
            }
            Call::NewRepoKeys => Ok(json!({"tls.key": secret()})),
            Call::ReloadPoolers { .. } => panic!("no certificate has changed"),
            Call::Query { pod, sql } => self.world.query(&pod, &sql),
            Call::QueryEach { pod, databases, sql } => {
                databases.into_iter().map(|database| Ok((database, self.world.query(&pod, &sql)?))).collect()
            }
            Call::Execute { pod, database, statements } => {
                for statement in statements {
                    let what = format!("the statement {statement:.40}");
                    self.change(what, |world| world.execute(&pod, &database, &statement))??;
                }
                Ok(Value::Null)
            }
            Call::Reload(pod) | Call::Reinitialize(pod) | Call::Relieve(pod) => {
                panic!("{} has given no cause for that", pod.name)
            }
        }
    }

    /// Fails if the reply is lost.
    pub fn change<T>(&mut self, what: String, change: impl FnOnce(&mut World) -> T) -> Result<T, String> {
        let (kept, is_lost) = (self.world.precious(), self.lost_reply == Some(self.log.changes.len()));
        let result = change(self.world);
        self.world.check_nothing_is_lost(&kept);
        self.log.changes.push(Change { what, after: self.world.clone(), may_fail: true });
        if is_lost { Err("timed out".into()) } else { Ok(result) }
    }
}
