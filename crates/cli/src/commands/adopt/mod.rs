//! `trueup adopt`: hand a StatefulSet's updates to the operator, restarting nothing.

mod driver_check;
mod driver_flags;
mod values;

use anyhow::{Context, bail, ensure};
use clap::Args;
use k8s_openapi::api::apps::v1::StatefulSet;
use kube::{
    ResourceExt,
    api::{Patch, PatchParams},
};
use serde_json::{Value, json};
use trueup_api::{
    StatefulRollout,
    names::{EARLIER_STRATEGY, MANAGER},
};
use trueup_operator::protect_replicas;
use trueup_reconcile::{Name, json::drop_nulls};

use self::driver_flags::DriverFlags;
use crate::{
    field_managers,
    other_operator::other_operator,
    output::{self, remark, say},
    target::{Named, NamespaceClient, Owner, TargetArgs},
};

#[derive(Args)]
#[command(mut_arg("resource", |arg| arg.value_name("sts/NAME").help("The StatefulSet")))]
pub struct AdoptArgs {
    #[command(flatten)]
    target: TargetArgs,

    /// Change nothing: check with the API server, and print the StatefulRollout that would be created
    #[arg(long)]
    dry_run: bool,

    /// Go ahead though another operator seems to roll the set, or the driver's port or Secret seems wrong
    #[arg(long)]
    force: bool,

    /// How many pods may be out of service at once, or a percentage [default: 1]
    #[arg(long, value_name = "PODS", value_parser = values::budget)]
    max_unavailable: Option<Value>,

    /// How long a new revision's first pod must stay up before a second pod goes [default: 10s]
    #[arg(long, value_name = "DURATION", value_parser = values::duration)]
    soak: Option<String>,

    #[command(flatten)]
    driver: DriverFlags,
}

impl AdoptArgs {
    pub async fn run(self) -> anyhow::Result<()> {
        let Named::Set(name) = self.target.named()? else { bail!("only a StatefulSet can be adopted: name sts/NAME") };
        // Only what was asked for. The CRD supplies the defaults.
        let mut spec = json!({
            "statefulSets": [name], "maxUnavailable": self.max_unavailable, "soak": self.soak,
            "driver": self.driver.spec()?,
        });
        drop_nulls(&mut spec);
        let namespace = self.target.connect().await?;
        let set = namespace.set(name).await?;
        if let Some((kind, owner)) = Owner::of(&set) {
            bail!("{} {owner} owns StatefulSet {name}, and rolls it already", kind.kind());
        }
        if let Some(sign) = other_operator(&set).filter(|_| !self.force) {
            bail!(
                "another operator seems to roll StatefulSet {name}, as {sign}, and both would take pods; \
                 if none does, pass --force"
            );
        }
        check_partition(&set)?;
        let manifest = json!({
            "apiVersion": "trueup.dev/v1alpha1",
            "kind": "StatefulRollout",
            "metadata": {"name": name, "namespace": namespace.name},
            "spec": spec,
        });

        // Both changes are tried first, since an OnDelete set with no rollout never updates.
        let claimant = namespace.claimant(&set).await?;
        if let Some(claimant) = &claimant {
            check_claimant(claimant, name, spec.as_object().is_some_and(|spec| spec.len() > 1))?;
        } else {
            create(&namespace, name, &manifest, true).await?;
            if spec["driver"].is_null() && !self.force {
                driver_check::none_is_missed(&namespace, &set).await?;
            }
        }
        let checks_driver = !spec["driver"].is_null() && !self.force;
        if checks_driver {
            driver_check::before_adopting(&namespace, &manifest).await?;
        }
        if !self.dry_run {
            protect_replicas(namespace.kube.clone(), Name::of(&set.metadata)).await?;
        }
        set_on_delete(&namespace, &set, self.dry_run).await?;
        if self.dry_run {
            remark(&format!("statefulset/{name} would be set to OnDelete (dry run)"));
        } else {
            say(&format!("statefulset/{name} is OnDelete"));
        }
        match claimant {
            Some(claimant) => remark(&format!("statefulrollout/{} already claims it", claimant.name_any())),
            None if self.dry_run => output::text(&serde_saphyr::to_string(&manifest)?)?,
            None => {
                let created = create(&namespace, name, &manifest, false).await;
                created.with_context(|| format!("half done; adopt again, or run `trueup release sts/{name}`"))?;
                say(&format!("statefulrollout/{name} created"));
            }
        }
        field_managers::advise(&set, &json!({"type": "OnDelete"}));
        field_managers::advise_on_helm(&set);
        if checks_driver && !self.dry_run {
            driver_check::after_adopting(&namespace, name).await?;
        }
        Ok(())
    }
}

/// Under OnDelete, any pod that is lost comes back with the newest template, whatever the partition was.
fn check_partition(set: &StatefulSet) -> anyhow::Result<()> {
    let spec = set.spec.as_ref();
    let partition =
        spec.and_then(|spec| spec.update_strategy.as_ref()?.rolling_update.as_ref()?.partition).unwrap_or(0);
    let is_finished = set.status.as_ref().is_some_and(|status| {
        status.observed_generation == set.metadata.generation && status.updated_replicas.unwrap_or(0) >= status.replicas
    });
    ensure!(
        partition == 0 || is_finished,
        "StatefulSet {} is held at partition {partition} with old pods left, which adopting would update; \
         finish that rollout or roll it back first",
        set.name_any()
    );
    Ok(())
}

fn check_claimant(claimant: &StatefulRollout, set: &str, has_settings: bool) -> anyhow::Result<()> {
    let name = claimant.name_any();
    ensure!(
        claimant.metadata.deletion_timestamp.is_none(),
        "StatefulRollout {name} claims StatefulSet {set} but is being deleted; adopt again once it is gone \
         (`trueup status sro/{name}` shows where it stands)"
    );
    ensure!(!has_settings, "StatefulRollout {name} already claims StatefulSet {set}; edit that to change it");
    Ok(())
}

/// By server-side apply. A plain create would own every defaulted field, and a chart that sets one would conflict.
async fn create(namespace: &NamespaceClient, name: &str, manifest: &Value, dry_run: bool) -> anyhow::Result<()> {
    let (api, what) = (namespace.rollouts(), format!("create StatefulRollout {name}"));
    ensure!(
        namespace.kube.send(what.clone(), api.get_metadata_opt(name)).await?.is_none(),
        "a StatefulRollout named {name} exists, for other sets; add this one to it, or to a rollout of another name, \
         and adopt again"
    );
    let params = PatchParams { dry_run, ..PatchParams::apply(MANAGER) };
    match namespace.kube.send(what, api.patch(name, &params, &Patch::Apply(manifest))).await {
        Err(error) if error.is_not_found() => {
            bail!("the cluster has no StatefulRollouts; install the CRD with `trueup crds | kubectl apply -f -`")
        }
        created => Ok(created.map(drop)?),
    }
}

async fn set_on_delete(namespace: &NamespaceClient, set: &StatefulSet, dry_run: bool) -> anyhow::Result<()> {
    let strategy = json!(set.spec.as_ref().and_then(|spec| spec.update_strategy.as_ref()));
    if strategy["type"] == "OnDelete" && set.annotations().contains_key(EARLIER_STRATEGY) {
        return Ok(());
    }
    let patch = Patch::Merge(json!({
        "metadata": {"uid": set.uid(), "annotations": {EARLIER_STRATEGY: strategy.to_string()}},
        // The API refuses OnDelete beside a rollingUpdate block, which it added itself.
        "spec": {"updateStrategy": {"type": "OnDelete", "rollingUpdate": null}},
    }));
    let (name, params) =
        (set.name_any(), PatchParams { dry_run, field_manager: Some(MANAGER.into()), ..Default::default() });
    namespace.kube.send(format!("change StatefulSet {name}"), namespace.sets().patch(&name, &params, &patch)).await?;
    Ok(())
}
