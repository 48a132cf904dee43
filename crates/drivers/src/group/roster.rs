//! Matching a store's list of members with pods. An address on that list is only ever compared, and never dialled.

use futures::future::join_all;
use trueup_plan::PodRef;
use trueup_reconcile::split_pod_name;

use crate::{Endpoint, Namespace, RolledPod};

/// Puts a question to every pod at once. It fails only if none answers.
pub(crate) async fn survey<T, F: Future<Output = Result<T, String>>>(
    port: u16,
    namespace: &impl Namespace,
    ask: impl Fn(Endpoint) -> F,
) -> Result<Vec<(RolledPod, Result<T, String>)>, String> {
    let ask = &ask;
    let ask_pod = |pod: RolledPod| async move {
        let answer = match namespace.pod(&pod.reference(), port).await {
            Ok(endpoint) => ask(endpoint).await,
            Err(error) => Err(error.to_string()),
        };
        (pod, answer)
    };
    let answers = join_all(namespace.members().into_iter().map(ask_pod)).await;
    if answers.iter().any(|(_, answer)| answer.is_ok()) {
        return Ok(answers);
    }
    let telling = answers.iter().min_by_key(|(pod, _)| pod.ready_for.is_none());
    let why = telling.and_then(|(pod, answer)| Some(format!("; {}: {}", pod.name, answer.as_ref().err()?)));
    Err(format!("no pod answers on port {port}{}", why.unwrap_or_default()))
}

/// Members' addresses, such as `db-0.db:27017` or `https://db-0.db.shop.svc:2380`.
pub(crate) struct PodNames<'a>(pub Vec<&'a str>);

impl PodNames<'_> {
    /// The first label of the address's host.
    pub fn pod_of(address: &str) -> &str {
        host(address).split('.').next().unwrap_or_default()
    }

    pub fn is_of(address: &str, pod: &RolledPod) -> bool {
        Self::pod_of(address) == pod.name || host(address).parse().is_ok_and(|ip| pod.ips.contains(&ip))
    }

    /// The address that this pod would have, going by that of another pod of its set.
    pub fn address_for(&self, pod: &PodRef) -> Result<String, String> {
        let set_of = |name| split_pod_name(name).map(|(set, _)| set);
        let sibling =
            self.0.iter().find(|it| set_of(Self::pod_of(it)).is_some_and(|set| Some(set) == set_of(&pod.name)));
        let sibling = sibling.ok_or("its members' addresses are not their pods' DNS names")?;
        Ok(sibling.replacen(Self::pod_of(sibling), &pod.name, 1))
    }
}

fn host(address: &str) -> &str {
    let authority = address.split_once("://").map_or(address, |(_, rest)| rest);
    authority.rsplit_once(':').map_or(authority, |(host, _)| host).trim_matches(['[', ']'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_matched_by_name_or_ip_and_made_only_from_a_siblings_name() {
        let pod = RolledPod { name: "db-1".into(), ips: vec!["fd00::1".parse().unwrap()], ..RolledPod::default() };
        let addresses = ["https://db-1.db.shop.svc:2380", "db-1:27017", "[fd00::1]:8201", "db-10.db:1", "10.0.0.1:1"];
        assert_eq!(addresses.map(|address| PodNames::is_of(address, &pod)), [true, true, true, false, false]);

        let new = PodRef { name: "db-12".into(), ordinal: 12, uid: String::new() };
        let names = PodNames(vec!["db-arbiter-0.a:1", "10.0.0.1:1", "https://db-0.db-0s.shop:2380"]);
        assert_eq!(names.address_for(&new).unwrap(), "https://db-12.db-0s.shop:2380");
        assert!(PodNames(names.0[..2].to_vec()).address_for(&new).is_err());
    }
}
