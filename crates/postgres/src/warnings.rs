//! The conditions that say what a cluster lacks, whether or not it is ready.

use trueup_api::{Explanation, postgres::PostgresStatus};

use crate::{cluster::Cluster, members::Member};

pub type Warning = (&'static str, Explanation);

fn warning(kind: &'static str, reason: &str, message: String) -> Warning {
    (kind, Explanation { reason: reason.into(), message })
}

/// `is_synchronous` is whether the settings make a commit wait for a standby.
pub fn commits(postgres: &PostgresStatus, is_synchronous: bool) -> Option<Warning> {
    let primary = postgres.primary.as_ref()?;
    let (reason, why) = match postgres.counts.size {
        0 => return None,
        1 => ("SingleMember", "it is the only member"),
        _ if !is_synchronous => ("Asynchronous", "dynamicConfiguration lets no commit wait for a standby"),
        _ if postgres.synchronous_standbys.is_empty() => {
            ("NoSynchronousStandby", "it has no synchronous standby, so no member would take over")
        }
        _ => return None,
    };
    Some(warning(
        "CommitsReplicated",
        reason,
        format!("commits are acknowledged on the disk of {primary} alone: {why}"),
    ))
}

/// For a primary under `synchronous_mode_strict` that no replica follows. `must_clone` is whether they have yet to get
/// its data.
pub fn held_commits(primary: &str, must_clone: bool) -> Warning {
    let until = if must_clone { "has cloned" } else { "streams from" };
    let message = format!(
        "every commit waits until a replica {until} {primary}. That needs nothing from you if one can start, which \
         it cannot on a cordoned node. Only if writes must go on, with one disk, set synchronous_mode_strict: false \
         directly under patroni.dynamicConfiguration, and take it out once a replica streams"
    );
    warning("CommitsReplicated", "CommitsHeld", message)
}

/// The node that has the primary and all its synchronous standbys. A cluster that is all on one node expects no better,
/// unless it `is_spread` when none of its pods is missing.
pub fn shared_node(members: &[Member], standbys: &[String], is_spread: bool) -> Option<String> {
    let node = Member::primary(members)?.node.as_ref()?;
    let elsewhere = || members.iter().filter(|member| member.node.as_ref().is_some_and(|other| other != node));
    let is_standby = |member: &Member| standbys.contains(&member.pod.name);
    let is_shared =
        members.iter().any(|it| is_standby(it) && it.node.as_ref() == Some(node)) && !elsewhere().any(is_standby);
    (is_shared && (is_spread || elsewhere().next().is_some())).then(|| node.clone())
}

/// `spans_nodes` is whether the settings ask for a standby elsewhere.
pub fn one_node(node: &str, spans_nodes: bool) -> Warning {
    let way_out = if spans_nodes {
        "That ends once a member on another node streams"
    } else {
        "Take synchronous_node_count out of dynamicConfiguration, or raise it"
    };
    let message = format!(
        "commits are acknowledged on node {node} alone: it has both the primary and its synchronous standby, so no \
         member would take over if it were lost. {way_out}"
    );
    warning("CommitsReplicated", "SameNode", message)
}

/// For a cluster whose Patroni is paused.
pub fn failover(cluster: &Cluster, postgres: &PostgresStatus) -> Warning {
    let member = postgres.primary.as_ref().or(postgres.members.first().map(|member| &member.name));
    let command = member.map_or("patronictl resume".into(), |member| {
        format!("kubectl exec -n {} {member} -- patronictl resume", cluster.name.namespace)
    });
    let message = format!("Patroni is paused, so no member takes over from a primary that fails; run `{command}`");
    warning("FailoverEnabled", "PatroniPaused", message)
}

/// `kept` names the workloads that have the pod template of an earlier trueup.
pub fn templates(cluster: &Cluster, kept: &[String]) -> Option<Warning> {
    let message = format!(
        "this trueup has a better pod template for {}, which comes with the next change; to roll it out now, run \
         `kubectl patch -n {} postgresclusters.trueup.dev/{} --type merge -p '{}'`",
        kept.join(", "),
        cluster.name.namespace,
        cluster.name.name,
        r#"{"spec":{"rollout":{"updateTemplates":true}}}"#,
    );
    (!kept.is_empty()).then(|| warning("TemplatesCurrent", "EarlierTemplate", message))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn commits_are_on_one_node_if_only_a_replica_that_they_do_not_wait_for_is_elsewhere() {
        let shared = |nodes: [&str; 3], standbys: &[&str]| {
            let member = |((name, role), node): ((&str, &str), &str)| Member {
                node: Some(node.into()),
                ..Member::example(name, json!({"state": "running", "role": role}))
            };
            let roles = [("p", "primary"), ("r", "replica"), ("s", "replica")];
            let members: Vec<_> = roles.into_iter().zip(nodes).map(member).collect();
            shared_node(&members, &standbys.iter().map(ToString::to_string).collect::<Vec<_>>(), false)
        };
        assert_eq!(shared(["a", "b", "a"], &["s"]).unwrap(), "a");
        assert_eq!(shared(["a", "b", "a"], &["r"]), None);
        assert_eq!(shared(["a", "b", "a"], &["r", "s"]), None);
        assert_eq!(shared(["a", "b", "a"], &[]), None);
        assert_eq!(shared(["a", "b", "c"], &["gone"]), None);
        assert_eq!(shared(["a", "a", "a"], &["s"]), None);

        let primary =
            Member { node: Some("a".into()), ..Member::example("p", json!({"state": "running", "role": "primary"})) };
        let beside = Member { node: Some("a".into()), ..Member::example("s", json!({})) };
        assert_eq!(shared_node(&[primary, beside], &["s".into()], true).unwrap(), "a");
    }

    #[test]
    fn commits_are_on_one_disk_unless_they_wait_for_a_standby() {
        let reason = |size, standbys: &[&str], is_synchronous| {
            let synchronous_standbys = standbys.iter().map(ToString::to_string).collect();
            let mut postgres = PostgresStatus { primary: Some("p".into()), synchronous_standbys, ..Default::default() };
            postgres.counts.size = size;
            commits(&postgres, is_synchronous).map(|(_, why)| why.reason)
        };
        assert_eq!(reason(2, &["s"], true), None);
        assert_eq!(reason(2, &[], true).unwrap(), "NoSynchronousStandby");
        assert_eq!(reason(2, &["s"], false).unwrap(), "Asynchronous");
        assert_eq!(reason(1, &[], true).unwrap(), "SingleMember");
    }
}
