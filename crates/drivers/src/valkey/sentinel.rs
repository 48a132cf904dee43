//! A primary and its replicas, as they and their Sentinels tell of them. Servers are matched by run ID, not by address.

use futures::future::join_all;

use super::{
    connection::{Connection, Fields, Login},
    server::{Info, Servers},
    settings::ValkeyDriver,
};
use crate::{
    Namespace, RolledPod,
    group::{Group, Member, State},
};

pub(super) struct Sentinel {
    pub pod: String,
    pub connection: Result<Connection, String>,
}

/// One Sentinel's word.
#[derive(Clone, Debug, Default)]
pub(super) struct View {
    pub primary: Fields,
    replicas: Vec<Fields>,
    /// How many Sentinels it can reach, itself included. None, if they are too few for a failover.
    usable: Option<u64>,
}

/// By each Sentinel's pod.
pub(super) type Views = [(String, Result<View, String>)];

impl Sentinel {
    pub async fn connect_all(spec: &ValkeyDriver, namespace: &impl Namespace) -> Result<Vec<Self>, String> {
        let (port, credentials) =
            (spec.sentinel_port(), spec.sentinel_credentials.as_ref().or(spec.credentials.as_ref()));
        let login = &Login::read(credentials, spec.tls.as_ref(), spec.timeout(), namespace).await?;
        let mut endpoints = Vec::new();
        if let Some(service) = &spec.sentinel_service {
            let backends = namespace.backends(service, port).await?.into_iter().filter(|it| !it.is_terminating);
            endpoints.extend(backends.map(|backend| (backend.pod, Ok(backend.endpoint))));
        } else {
            for pod in namespace.members() {
                endpoints.push((pod.name.clone(), namespace.pod(&pod.reference(), port).await.map_err(String::from)));
            }
        }
        let connecting = endpoints.into_iter().map(|(pod, endpoint)| async move {
            Self { pod, connection: async { login.connect(&endpoint?).await }.await }
        });
        Ok(join_all(connecting).await)
    }

    /// Of the group whose primary is one of these servers.
    pub async fn view(&self, servers: &Servers) -> (String, Result<View, String>) {
        let reading = async {
            let connection = self.connection.as_ref()?;
            let is_ours = |primary: &Fields| {
                servers
                    .iter()
                    .any(|(_, server)| server.as_ref().is_ok_and(|it| it.info.run_id() == primary.text("runid")))
            };
            let primary = connection.records(&["SENTINEL", "MASTERS"]).await?.into_iter().find(is_ours);
            let primary = primary.ok_or("it watches no primary among the pods that answer")?;
            let replicas = connection.records(&["SENTINEL", "REPLICAS", primary.text("name")]).await?;
            let quorum = connection.run::<String>(&["SENTINEL", "CKQUORUM", primary.text("name")]).await;
            let usable = quorum.ok().and_then(|reply| reply.split(' ').nth(1)?.parse().ok());
            Ok(View { primary, replicas, usable })
        };
        (self.pod.clone(), reading.await)
    }
}

impl View {
    /// Whether the Sentinels could still agree on a failover with so many fewer. Fewer than three never can.
    fn can_spare(&self, leaving: u64) -> bool {
        let known = self.primary.number("num-other-sentinels") + 1;
        let needed = self.primary.number("quorum").max(known / 2 + 1);
        self.usable.is_some_and(|usable| usable >= needed + leaving || usable == known && known < 3)
    }

    fn could_promote(&self, replica: &Info) -> bool {
        let is_sound = |it: &Fields| it.text("flags") == "slave" && it.text("master-link-status") == "ok";
        self.replicas.iter().any(|it| it.text("runid") == replica.run_id() && is_sound(it))
    }
}

/// The view with the latest configuration.
pub(super) fn latest(views: &Views) -> Option<&View> {
    views.iter().filter_map(|(_, view)| view.as_ref().ok()).max_by_key(|view| view.primary.number("config-epoch"))
}

pub(super) fn group(infos: &[(&RolledPod, Result<&Info, &String>)], views: &Views, max_lag: u64) -> Group {
    let primaries: Vec<&Info> = infos.iter().filter_map(|(_, info)| info.ok()).filter(|it| it.is_primary()).collect();
    let primary = match (latest(views), &primaries[..]) {
        (Some(view), _) => primaries.iter().copied().find(|info| info.run_id() == view.primary.text("runid")),
        // It serves, whatever has become of the Sentinels.
        (None, [only]) => Some(*only),
        (None, _) => None,
    };
    let member = |(pod, info): &(&RolledPod, Result<&Info, &String>)| {
        let state = match (info, primary) {
            (Err(why), _) => State::Silent((*why).clone()),
            (Ok(_), None) => State::Down("follows no primary".into()),
            (Ok(info), Some(primary)) if info.run_id() == primary.run_id() => State::Leads,
            (Ok(info), Some(primary)) => match info.as_replica_of(primary, max_lag) {
                State::InStep => by_sentinels(&pod.name, info, views),
                state => state,
            },
        };
        Member { can_lead: info.is_ok_and(|info| info.0.number("slave_priority") > 0), ..Member::of_pod(pod, state) }
    };
    let is_rolled = |name: &str| infos.iter().any(|(pod, _)| pod.name == name);
    let trouble = views.iter().find_map(|(pod, view)| {
        let fault = match view {
            Err(why) => format!("cannot be asked: {why}"),
            Ok(view) if Some(view.primary.text("runid")) != primary.map(Info::run_id) => {
                "follows another primary".into()
            }
            Ok(view) if view.primary.text("flags") != "master" => {
                format!("has the primary as {}", view.primary.text("flags"))
            }
            Ok(view) if !view.can_spare(is_rolled(pod).into()) => "would be left with no quorum".into(),
            Ok(_) => return None,
        };
        Some(format!("the Sentinel of pod {pod} {fault}"))
    });
    let trouble = trouble.or_else(|| views.is_empty().then(|| "no Sentinel runs".into()));
    Group { members: infos.iter().map(member).collect(), needs_majority: false, trouble }
}

/// Sentinels look at a replica only every ten seconds, and promote none that they have not seen to be sound.
fn by_sentinels(pod: &str, replica: &Info, views: &Views) -> State {
    let fault = |(name, view): &(String, Result<View, String>)| match view {
        Ok(view) if !view.could_promote(replica) => Some(format!("is not yet sound to the Sentinel of pod {name}")),
        Ok(View { usable: None, .. }) if name == pod => Some("has a Sentinel with no quorum".into()),
        Err(why) if name == pod => Some(format!("has a Sentinel that cannot be asked: {why}")),
        _ => None,
    };
    views.iter().find_map(fault).map_or(State::InStep, State::Behind)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::valkey::server::fields;

    fn judged(change: impl FnOnce(&mut Vec<(String, Result<View, String>)>)) -> String {
        let pods = ["db-0", "db-1"].map(|name| RolledPod { name: name.into(), ..RolledPod::default() });
        let infos = ["role=master run_id=p", "role=slave run_id=r master_link_status=up"].map(|it| Info(fields(it)));
        let view = View {
            primary: fields("runid=p flags=master quorum=2 num-other-sentinels=2"),
            replicas: vec![fields("runid=r flags=slave master-link-status=ok")],
            usable: Some(3),
        };
        let mut views = pods.iter().map(|pod| (pod.name.clone(), Ok(view.clone()))).collect();
        change(&mut views);
        let group = group(&pods.iter().zip(infos.iter().map(Ok)).collect::<Vec<_>>(), &views, 0);
        format!("{:?} {:?} {:?}", group.members[0].state, group.members[1].state, group.trouble)
    }

    #[test]
    fn every_sentinel_must_agree_be_able_to_promote_and_keep_its_quorum() {
        let with = |change: fn(&mut View)| judged(|views| change(views[0].1.as_mut().unwrap()));
        assert_eq!(with(|_| {}), "Leads InStep None");
        assert!(with(|view| view.replicas.clear()).contains("not yet sound to the Sentinel of pod db-0"));
        assert!(with(|view| view.usable = Some(2)).contains("left with no quorum"));
        assert!(with(|view| view.primary = fields("runid=p flags=master,failover_in_progress")).contains("failover"));
        let silent = judged(|views| views.iter_mut().for_each(|(_, view)| *view = Err("refused".into())));
        assert!(silent.starts_with("Leads Behind") && silent.contains("pod db-0 cannot be asked"), "{silent}");
    }
}
