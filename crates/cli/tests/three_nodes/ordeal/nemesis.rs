//! Carries out a round. Unlike the tests, it goes by the clock: a fault must not wait for a good moment.

use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::Value;
use tokio::time::sleep;
use trueup_testkit::{Loss, Machine, Object};

use super::{
    history::{Event, Recording},
    schedule::{Fault, Round, Target},
};
use crate::three_nodes::rig::Rig;

/// For a standby to take the election's Lease and then each controller's, in seconds.
const TAKE_OVER: f64 = 45.0;

pub async fn play(rig: &Rig<'_>, round: &Round, recording: &Recording) {
    static EDITION: AtomicU64 = AtomicU64::new(1);
    for app in &round.changes {
        let edition = EDITION.fetch_add(1, Ordering::Relaxed);
        rig.change_template(*app, edition).await;
        recording.add(Event::Changed(*app, edition));
    }
    let kill = async {
        if let Some(delay) = round.operator_dies {
            sleep(delay).await;
            kill_operator(rig, recording).await;
        }
    };
    tokio::join!(kill, Box::pin(strike(rig, round, recording)));
}

async fn strike(rig: &Rig<'_>, round: &Round, recording: &Recording) {
    sleep(round.lead).await;
    let machine = find(rig, round).await;
    recording.add(Event::Note(format!("{:?} {}", round.fault, machine.name())));
    match round.fault {
        Fault::Lose(loss) => {
            let is_there = |pod: &Value| pod["spec"]["nodeName"] == machine.name() || !pod.is_ready();
            let has_no_standby = rig.release.home.list("pods").await.iter().all(is_there);
            if loss != Loss::Freeze && is_there(&leader(rig).await) {
                recording
                    .add(Event::OperatorAway(TAKE_OVER + if has_no_standby { round.lasts.as_secs_f64() } else { 0.0 }));
            }
            machine.lose(loss).await;
            recording.add(Event::Unreachable((loss != Loss::Freeze).then(|| machine.name().into())));
            sleep(round.lasts).await;
            recording.add(Event::Unreachable(None));
            machine.heal().await;
        }
        Fault::Drain => {
            let drained = rig.drain(&machine).await;
            if drained.code != 0 {
                recording.add(Event::DrainFailed(drained.stderr));
            }
            sleep(round.lasts).await;
            rig.uncordon(&machine).await;
        }
        Fault::DrainTwo => {
            let next = rig.sandbox.machines().into_iter().cycle().skip_while(|it| it.name() != machine.name()).nth(1);
            let both = [machine.clone(), next.unwrap()];
            let drains = both.each_ref().map(|machine| rig.drain(machine).spawn());
            sleep(round.lasts).await;
            for (mut drain, machine) in drains.into_iter().zip(&both) {
                if drain.is_running() {
                    drain.kill().await;
                } else if let failed = drain.finish().await
                    && failed.code != 0
                {
                    recording.add(Event::DrainFailed(failed.stderr));
                }
                rig.uncordon(machine).await;
            }
        }
    }
    recording.add(Event::Note(format!("healed {}", machine.name())));
}

/// The first node stands in for a role that nobody has just now. Of the stores, the primary is that of one being changed.
async fn find(rig: &Rig<'_>, round: &Round) -> Machine {
    let holder_of = async |map: &str, role: &str| {
        let map = rig.sandbox.get(&format!("configmap/shop-ha-{map}")).await;
        rig.machine_of(map["metadata"]["annotations"][role].as_str()?).await
    };
    let machines = rig.sandbox.machines();
    let found = match round.target {
        Target::Primary
            if let Some((_, store)) = rig.stores.iter().min_by_key(|(app, _)| !round.changes.contains(app)) =>
        {
            rig.machine_of(store.ask("leaders").await[0].as_str().unwrap_or("none")).await
        }
        Target::Primary => holder_of("leader", "leader").await,
        Target::Standby => holder_of("sync", "sync_standby").await,
        Target::Operator => rig.sandbox.machine_of(&leader(rig).await),
        Target::Node(index) => Some(machines[index].clone()),
    };
    found.unwrap_or_else(|| machines[0].clone())
}

/// The operator's pod that leads, or null.
async fn leader(rig: &Rig<'_>) -> Value {
    let lease = rig.release.home.get("lease/trueup-operator").await;
    let holder = lease["spec"]["holderIdentity"].as_str().unwrap_or_default();
    rig.release.home.list("pods").await.into_iter().find(|pod| holder.starts_with(pod.name())).unwrap_or_default()
}

async fn kill_operator(rig: &Rig<'_>, recording: &Recording) {
    let pod = leader(rig).await;
    let Some(machine) = rig.sandbox.machine_of(&pod) else { return };
    recording.add(Event::OperatorAway(TAKE_OVER));
    machine.kill_container(&pod).await;
    // A container that is killed again and again would be held back for minutes.
    rig.release.home.kubectl(&format!("delete pod {} --wait=false --ignore-not-found", pod.name())).await;
}
