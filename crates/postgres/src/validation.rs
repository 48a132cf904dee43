//! What the CRD cannot refuse, and what would do harm if the CRD in the cluster were not ours.

use std::collections::BTreeSet;

use serde_json::json;
use trueup_api::postgres::{InstanceSet, PostgresClusterSpec};

use crate::{additions, cluster::Cluster, cron, settings, sql};

pub fn check(cluster: &Cluster) -> Result<(), String> {
    let spec = &cluster.spec;
    users(cluster)?;
    backups(spec)?;
    spec.instances.iter().try_for_each(|set| additions::check(cluster, set))?;
    let tablespaces =
        |set: &InstanceSet| set.tablespace_volumes.iter().map(|it| it.name.clone()).collect::<BTreeSet<_>>();
    if spec.instances.iter().any(|set| tablespaces(set) != tablespaces(&spec.instances[0])) {
        return Err("every member needs every tablespace, so give all instance sets the same tablespaceVolumes".into());
    }
    let mut settings = spec.pooler().into_iter().flat_map(|pooler| &pooler.config.global);
    let is_word = |key: &str| key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    match settings.find(|(key, value)| !is_word(key) || value.contains(char::is_control)) {
        Some((key, _)) => Err(format!("PgBouncer's setting {key:?} is not one name with one line of text")),
        None => Ok(()),
    }
}

fn users(cluster: &Cluster) -> Result<(), String> {
    let mut secrets = BTreeSet::from([cluster.system_secret(), cluster.authority_secret(), cluster.repo_secret()]);
    let mut owned = BTreeSet::from(["postgres".to_owned()]);
    for user in cluster.users() {
        sql::check(&user)?;
        if let Some(database) = user.databases.iter().find(|it| user.owner && !owned.insert((*it).clone())) {
            return Err(format!("database {database:?} has an owner already, so user {} cannot be that", user.name));
        }
        let secret = cluster.user_secret(&user);
        if !secrets.insert(secret.clone()) {
            return Err(format!("Secret {secret} is in use already, so give user {} another secretName", user.name));
        }
    }
    Ok(())
}

fn backups(spec: &PostgresClusterSpec) -> Result<(), String> {
    let config = json!(spec.patroni.dynamic_configuration);
    let is_ours =
        |name: &&String| ["archive_mode", "archive_command", "archive_library"].contains(&&*name.to_ascii_lowercase());
    if let Some(name) =
        settings::parameters(&config).map(|(name, _)| name).find(is_ours).filter(|_| spec.pgbackrest().is_some())
    {
        return Err(format!("parameter {name} is set by trueup while there are backups"));
    }
    let is_bucket = |name: &str| spec.repos().iter().any(|repo| repo.name == name && repo.volume.is_none());
    if let Some(name) = spec.followed_repo().filter(|name| !is_bucket(name)) {
        return Err(format!("a standby follows a bucket, and backups.pgbackrest.repos has none named {name}"));
    }
    if spec.drill().is_some() && spec.drill_repo().is_none() {
        return Err("the drill needs a repository that this cluster archives to".into());
    }
    let of_backups = spec.repos().iter().flat_map(|repo| repo.schedules.all()).map(|(_, schedule)| schedule);
    let mut schedules = of_backups.chain(spec.drill().map(|drill| drill.schedule.as_str()));
    match schedules.find(|schedule| cron::next(schedule, jiff::Timestamp::UNIX_EPOCH).is_none()) {
        Some(schedule) => Err(format!("schedule {schedule:?} is not five fields of cron, or never comes")),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backups_that_could_never_be_taken_are_refused() {
        let with = |repo: serde_json::Value| json!({"backups": {"pgbackrest": {"repos": [repo]}}});
        let sound = with(json!({"name": "repo1", "volume": {"volumeClaimSpec": {}}}));
        assert_eq!(check(&Cluster::example(sound.clone())), Ok(()));
        for (change, why) in [
            (with(json!({"name": "repo1", "schedules": {"full": "0 25 * * *"}})), "five fields"),
            (json!({"backups": {"drill": {"schedule": "0 0 * * *", "repoName": "repo2"}}}), "the drill needs"),
            (json!({"standby": {"repoName": "repo1"}}), "follows a bucket"),
            (
                json!({"patroni": {"dynamicConfiguration": {"postgresql": {"parameters": {"Archive_Mode": "off"}}}}}),
                "set by trueup",
            ),
        ] {
            let mut spec = sound.clone();
            trueup_reconcile::json::merge(&mut spec, change);
            assert!(check(&Cluster::example(spec)).unwrap_err().contains(why), "{why}");
        }
    }

    #[test]
    fn a_spec_that_would_overwrite_a_secret_or_break_out_of_a_setting_is_refused() {
        assert_eq!(check(&Cluster::example(json!({"proxy": {"pgBouncer": {}}}))), Ok(()));
        for spec in [
            json!({"users": [{"name": "a", "secretName": "shop-system"}]}),
            json!({"users": [{"name": "a"}, {"name": "b", "secretName": "shop-pguser-a"}]}),
            json!({"proxy": {"pgBouncer": {"config": {"global": {"verbose": "1\nauth_type = trust"}}}}}),
            json!({"proxy": {"pgBouncer": {"config": {"global": {"%include /etc/x ;": "1"}}}}}),
        ] {
            assert!(check(&Cluster::example(spec.clone())).is_err(), "{spec}");
        }
    }
}
