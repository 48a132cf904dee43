//! `trueup adopt`: hand a StatefulSet's updates to the operator, restarting nothing.

mod claimant;
mod driver_check;
mod driver_flags;
mod outlook;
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
    StatefulRollout, is_on_delete,
    names::{ADOPTED, EARLIER_STRATEGY, MANAGER, RELEASE},
};
use trueup_operator::protect_replicas;
use trueup_reconcile::{Name, json::drop_nulls};

use self::driver_flags::DriverFlags;
use crate::{
    field_managers,
    other_operator::other_operator,
    output::{self, remark, say},
    target::{Named, NamespaceClient, Owner, SetsArgs},
};

#[derive(Args)]
#[command(mut_arg("resource", |arg| arg.value_name("sts/NAME").help("The StatefulSet")))]
pub struct AdoptArgs {
    #[command(flatten)]
    target: SetsArgs,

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

/// One set's, once it has been checked.
struct Adoption {
    set: StatefulSet,
    /// The rollout to create, unless one claims the set.
    manifest: Value,
    claimant: Option<StatefulRollout>,
}

impl AdoptArgs {
    pub async fn run(self) -> anyhow::Result<()> {
        let name = match self.target.named()? {
            Some(Named::Set(name)) => Some(name),
            Some(_) => bail!("only a StatefulSet can be adopted: name sts/NAME, or pass --release"),
            None => None,
        };
        self.driver.check()?;
        let namespace = NamespaceClient::connect(&self.target.connection).await?;
        let sets = match name {
            Some(name) => vec![namespace.set(name).await?],
            None => namespace.sets_of_release(self.target.release.as_deref().unwrap_or_default()).await?,
        };
        let release = self.target.release.as_deref().unwrap_or_default();
        ensure!(!sets.is_empty(), "namespace {} has no StatefulSet of a Helm release {release}", namespace.name);
        // Every change is tried first, since an OnDelete set with no rollout never updates.
        let (application, mut adoptions) = (self.target.release.as_ref().filter(|_| sets.len() > 1), Vec::new());
        for set in sets {
            adoptions.push(Box::pin(self.check(&namespace, set, application)).await?);
        }
        for (position, adoption) in adoptions.iter().enumerate() {
            Box::pin(self.perform(&namespace, adoption, position)).await?;
        }
        for Adoption { set, manifest, claimant } in adoptions.iter().filter(|_| !self.dry_run) {
            let name = &set.name_any();
            let is_driven =
                claimant.as_ref().map_or(!manifest["spec"]["driver"].is_null(), |it| it.spec.driver.is_some());
            match claimant {
                _ if self.force && is_driven => {
                    driver_check::remark_untried("warning: with --force the driver is not tried", &namespace, name);
                }
                _ if self.force => {}
                None if !is_driven => {}
                None => driver_check::after_adopting(&namespace, name, None).await?,
                Some(claimant) => driver_check::again(&namespace, claimant, &manifest["spec"]["driver"]).await?,
            }
        }
        Ok(())
    }

    fn checks_driver(&self, adoption: &Adoption) -> bool {
        adoption.claimant.is_none() && !adoption.manifest["spec"]["driver"].is_null() && !self.force
    }

    /// The sets of one `application` take turns.
    async fn check(
        &self,
        namespace: &NamespaceClient,
        set: StatefulSet,
        application: Option<&String>,
    ) -> anyhow::Result<Adoption> {
        let name = &set.name_any();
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
        // Only what was asked for or recognised. The CRD supplies the defaults.
        let mut manifest = json!({
            "apiVersion": "trueup.dev/v1alpha1",
            "kind": "StatefulRollout",
            "metadata": {"name": name, "namespace": namespace.name},
            "spec": {
                "statefulSets": [name], "maxUnavailable": self.max_unavailable, "soak": self.soak,
                "application": application, "driver": self.driver.spec_for(&set)?,
            },
        });
        if let Some(release) = &self.target.release {
            manifest["metadata"]["annotations"] = json!({RELEASE: release});
        }
        drop_nulls(&mut manifest);

        let claimant = namespace.claimant(&set).await?;
        if let Some(claimant) = &claimant {
            let mut asked = json!({"maxUnavailable": self.max_unavailable, "soak": self.soak});
            drop_nulls(&mut asked);
            if self.driver.are_given() {
                asked["driver"] = manifest["spec"]["driver"].clone();
            }
            claimant::check(claimant, name, asked)?;
        } else {
            create(namespace, name, &manifest, true).await?;
            if manifest["spec"]["driver"].is_null() && !self.force {
                driver_check::none_is_missed(namespace, &set).await?;
            }
        }
        let adoption = Adoption { set, manifest, claimant };
        if self.checks_driver(&adoption) {
            driver_check::before_adopting(namespace, &adoption.manifest).await?;
        }
        set_on_delete(namespace, &adoption.set, true).await?;
        Ok(adoption)
    }

    async fn perform(&self, namespace: &NamespaceClient, adoption: &Adoption, position: usize) -> anyhow::Result<()> {
        let (Adoption { set, manifest, claimant }, name) = (adoption, &adoption.set.name_any());
        let half_done = || format!("half done; adopt again, or run `trueup release sts/{name} -n {}`", namespace.name);
        if self.dry_run {
            remark(&format!("statefulset/{name} would be set to OnDelete (dry run)"));
        } else {
            set_on_delete(namespace, set, false).await?;
            protect_replicas(namespace.kube.clone(), Name::of(&set.metadata)).await.with_context(half_done)?;
            say(&format!("statefulset/{name} is OnDelete"));
        }
        match claimant {
            Some(claimant) => remark(&format!("statefulrollout/{} already claims it", claimant.name_any())),
            None if self.dry_run => {
                let separator = if position > 0 { "---\n" } else { "" };
                output::text(&format!("{separator}{}", serde_saphyr::to_string(manifest)?))?;
            }
            None => {
                create(namespace, name, manifest, false).await.with_context(half_done)?;
                say(&format!("statefulrollout/{name} created{}", driver_check::describe(&manifest["spec"]["driver"])));
            }
        }
        outlook::tell(namespace, set, !self.dry_run).await;
        field_managers::advise_on_helm(set);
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
        partition == 0 || is_finished || is_on_delete(set),
        "StatefulSet {} is held at partition {partition} with old pods left, which adopting would update; \
         finish that rollout or roll it back first",
        set.name_any()
    );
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
    if is_on_delete(set) && set.annotations().contains_key(EARLIER_STRATEGY) {
        return Ok(());
    }
    let patch = Patch::Merge(json!({
        "metadata": {"uid": set.uid(), "labels": {ADOPTED: "true"}, "annotations": {EARLIER_STRATEGY: strategy.to_string()}},
        // The API refuses OnDelete beside a rollingUpdate block, which it added itself.
        "spec": {"updateStrategy": {"type": "OnDelete", "rollingUpdate": null}},
    }));
    let (name, params) =
        (set.name_any(), PatchParams { dry_run, field_manager: Some(MANAGER.into()), ..Default::default() });
    namespace.kube.send(format!("change StatefulSet {name}"), namespace.sets().patch(&name, &params, &patch)).await?;
    Ok(())
}
