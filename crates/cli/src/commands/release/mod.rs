//! `trueup release`: give StatefulSets back to Kubernetes.

mod restore_strategy;

use std::time::Duration;

use anyhow::{bail, ensure};
use clap::Args;
use k8s_openapi::api::apps::v1::StatefulSet;
use kube::{
    ResourceExt,
    api::{DeleteParams, Preconditions},
    runtime::wait::{await_condition, conditions::is_deleted},
};
use trueup_api::{
    StatefulRollout,
    names::{ADOPTED, PAUSED, RELEASE},
};

use self::restore_strategy::StrategyRestore;
use crate::{
    output::{remark, say},
    target::{HELM_RELEASE, Named, NamespaceClient, Owner, SetsArgs},
};

const UNDO_TIMEOUT: Duration = Duration::from_mins(1);

#[derive(Args)]
#[command(mut_arg("resource", |arg| arg.help("statefulrollout/NAME (or sro/NAME), or statefulset/NAME (or sts/NAME)")))]
pub struct ReleaseArgs {
    #[command(flatten)]
    target: SetsArgs,

    /// Change nothing: check with the API server, and say what would be done
    #[arg(long)]
    dry_run: bool,

    /// Go ahead though the rollout is paused, or Kubernetes would replace old pods with no drain
    #[arg(long)]
    force: bool,
}

impl ReleaseArgs {
    pub async fn run(self) -> anyhow::Result<()> {
        let named = self.target.named()?;
        let namespace = NamespaceClient::connect(&self.target.connection).await?;
        if let Some(named) = named {
            return self.release(&namespace, named).await;
        }
        let release = self.target.release.as_deref().unwrap_or_default();
        let mut rollouts = namespace.all_rollouts().await?;
        let sets = namespace.sets_of_release(release).await?;
        let claims = |rollout: &StatefulRollout, set: &StatefulSet| rollout.spec.claims(&set.name_any(), set.labels());
        rollouts.retain(|rollout| {
            rollout.annotations().get(RELEASE).is_some_and(|it| it == release)
                || sets.iter().any(|set| claims(rollout, set))
        });
        let stranded =
            sets.iter().filter(|set| set.labels().contains_key(ADOPTED) && !rollouts.iter().any(|it| claims(it, set)));
        let (stranded, rollouts): (Vec<String>, Vec<String>) =
            (stranded.map(ResourceExt::name_any).collect(), rollouts.iter().map(ResourceExt::name_any).collect());
        ensure!(
            rollouts.len() + stranded.len() > 0,
            "namespace {} has nothing adopted of a Helm release {release}",
            namespace.name
        );
        for named in rollouts.iter().map(|it| Named::Rollout(it)).chain(stranded.iter().map(|it| Named::Set(it))) {
            Box::pin(self.release(&namespace, named)).await?;
        }
        Ok(())
    }

    async fn release(&self, namespace: &NamespaceClient, named: Named<'_>) -> anyhow::Result<()> {
        let (rollout, sets) = find(namespace, named).await?;
        let rollout = rollout.as_ref();

        let mut restores = StrategyRestore::prepare(namespace, &sets, rollout).await?;
        if let Some(rollout) = rollout {
            self.check_pause(rollout, &restores)?;
        }
        let way_out = if rollout.is_some() {
            "let the rollout finish or roll it back"
        } else {
            "adopt the set to roll them safely"
        };
        self.check_pods(&restores, way_out)?;
        // Tried first, since an OnDelete set with no rollout never updates.
        for restore in &restores {
            restore.dry_run(namespace).await?;
        }

        // The rollout goes first, so that Kubernetes takes no pod while another is still drained.
        if let Some(rollout) = rollout {
            self.delete(namespace, rollout, &sets).await?;
            if !self.dry_run {
                // An undo takes time, in which a template or a claim may change.
                restores = StrategyRestore::prepare(namespace, &sets, Some(rollout)).await?;
                self.check_pods(&restores, "the rollout is gone and its sets are still OnDelete, so adopt them again")?;
            }
        }
        for restore in &restores {
            if !self.dry_run {
                restore.perform(namespace).await?;
            }
            restore.report(self.dry_run);
        }
        Ok(())
    }

    fn check_pause(&self, rollout: &StatefulRollout, restores: &[StrategyRestore]) -> anyhow::Result<()> {
        let is_paused = rollout.spec.paused || rollout.annotations().get(PAUSED).is_some_and(|value| value == "true");
        ensure!(
            self.force || !is_paused || !restores.iter().any(StrategyRestore::lets_kubernetes_roll),
            "StatefulRollout {} is paused, and Kubernetes would not keep to that; resume it first, or pass --force",
            rollout.name_any()
        );
        Ok(())
    }

    fn check_pods(&self, restores: &[StrategyRestore], way_out: &str) -> anyhow::Result<()> {
        let dangers: Vec<String> = restores.iter().filter_map(|restore| restore.danger("would")).collect();
        ensure!(self.force || dangers.is_empty(), "{}; {way_out}, or release with --force", dangers.join("; "));
        Ok(())
    }

    async fn delete(
        &self,
        namespace: &NamespaceClient,
        rollout: &StatefulRollout,
        sets: &[String],
    ) -> anyhow::Result<()> {
        let (name, uid, api) = (rollout.name_any(), rollout.uid().unwrap_or_default(), namespace.rollouts());
        let preconditions = Some(Preconditions { uid: Some(uid.clone()), resource_version: None });
        let params = DeleteParams { dry_run: self.dry_run, preconditions, ..DeleteParams::default() };
        let reply = namespace.kube.send(format!("delete StatefulRollout {name}"), api.delete(&name, &params)).await?;
        if reply.is_left() && !self.dry_run {
            remark(&format!("waiting for the operator to undo any drain and guard of statefulrollout/{name}"));
            // However the watch ends, the reading after it decides.
            let _ = tokio::time::timeout(UNDO_TIMEOUT, await_condition(api.clone(), &name, is_deleted(&uid))).await;
            let left = namespace.kube.send(format!("read StatefulRollout {name}"), api.get_opt(&name)).await?;
            if let Some(left) = left.filter(|left| left.uid() == rollout.uid()) {
                bail!(not_gone(&left, sets, self.force));
            }
        }
        say(&format!("statefulrollout/{name} {}", if self.dry_run { "would be deleted (dry run)" } else { "deleted" }));
        if let Some(release) = rollout.annotations().get(HELM_RELEASE) {
            remark(&format!(
                "warning: take it out of the chart of Helm release {release}, or an upgrade brings it back"
            ));
        }
        Ok(())
    }
}

/// The rollout to delete, if there is one, and the names of the sets to give back.
async fn find(namespace: &NamespaceClient, named: Named<'_>) -> anyhow::Result<(Option<StatefulRollout>, Vec<String>)> {
    let name = match named {
        Named::Rollout(name) => {
            let rollout = namespace.rollout(name).await?;
            let sets = namespace.sets_of(&rollout).await?.iter().map(ResourceExt::name_any).collect();
            return Ok((Some(rollout), sets));
        }
        Named::Owner(owner, name) => {
            bail!("{} {name} owns its StatefulSets, so there is nothing to release", owner.kind())
        }
        Named::Set(name) => name,
    };
    let set = match namespace.set(name).await {
        Ok(set) => set,
        Err(error) => {
            let left = namespace
                .all_rollouts()
                .await?
                .into_iter()
                .find(|it| it.spec.stateful_sets.iter().any(|it| it == name));
            let advice = left.map(|left| {
                format!(
                    "; for the rollout that is left, run `trueup release sro/{} -n {}`",
                    left.name_any(),
                    namespace.name
                )
            });
            bail!("{error:#}{}", advice.unwrap_or_default())
        }
    };
    let rollout = namespace.claimant(&set).await?;
    if let Some(rollout) = &rollout {
        let (count, rollout) = (namespace.sets_of(rollout).await?.len(), rollout.name_any());
        ensure!(
            count <= 1,
            "StatefulRollout {rollout} rolls other sets too; release statefulrollout/{rollout}, \
             or take {name} out of it first"
        );
    } else if let Some((kind, owner)) = Owner::of(&set) {
        bail!("{} {owner} owns StatefulSet {name}, so there is nothing to release", kind.kind());
    }
    Ok((rollout, vec![name.into()]))
}

/// Why a deleted rollout is still there, and how to finish the release.
fn not_gone(rollout: &StatefulRollout, sets: &[String], force: bool) -> String {
    let namespace = rollout.namespace().unwrap_or_default();
    let ready = rollout.status.as_ref().and_then(|status| status.conditions.get("Ready"));
    // A deletion raises the generation.
    let why = match ready.filter(|ready| ready.observed_generation == rollout.metadata.generation) {
        Some(ready) => format!("{}: {}", ready.reason, ready.message),
        None => {
            format!("no operator has seen its deletion; check that `trueup operator` runs for namespace {namespace}")
        }
    };
    let force = if force { " --force" } else { "" };
    let commands: Vec<String> =
        sets.iter().map(|set| format!("`trueup release sts/{set} -n {namespace}{force}`")).collect();
    let message = format!("StatefulRollout {} is not gone yet: {why}", rollout.name_any());
    if sets.is_empty() {
        return message;
    }
    format!("{message}. Its sets are still OnDelete; once it is gone, run {}", commands.join(" and "))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_rollout_that_will_not_go_is_explained_by_its_status_if_that_is_current() {
        let explained = |generation: i64| {
            let ready = json!({
                "type": "Ready", "status": "False", "observedGeneration": 2, "reason": "UndoFailed",
                "message": "annotate it", "lastTransitionTime": "2026-01-01T00:00:00Z",
            });
            let rollout = json!({
                "metadata": {"name": "zones", "namespace": "db", "generation": generation},
                "spec": {}, "status": {"conditions": [ready]},
            });
            not_gone(&serde_json::from_value(rollout).unwrap(), &["a".into(), "b".into()], true)
        };
        assert_eq!(
            explained(2),
            "StatefulRollout zones is not gone yet: UndoFailed: annotate it. Its sets are still OnDelete; once it is \
             gone, run `trueup release sts/a -n db --force` and `trueup release sts/b -n db --force`"
        );
        assert!(explained(3).contains("runs for namespace db") && !explained(3).contains("UndoFailed"));
    }
}
