//! Finding the rollout that a command means, from the rollout's name or one of its sets'.

use anyhow::{Context, bail};
use clap::Args;
use k8s_openapi::api::apps::v1::StatefulSet;
use kube::{
    Api, ResourceExt,
    api::{ApiResource, DynamicObject, ListParams},
    core::{DeserializeGuard, Selector},
};
use trueup_api::{ElasticsearchDataSet, StatefulRollout, postgres::PostgresCluster};
use trueup_cluster::Kube;

use crate::connection::Connection;

/// The annotation by which Helm knows its own.
pub const HELM_RELEASE: &str = "meta.helm.sh/release-name";

#[derive(Args)]
pub struct TargetArgs {
    /// statefulrollout/NAME (or sro/NAME), statefulset/NAME (or sts/NAME), postgrescluster/NAME (or pg/NAME), or
    /// elasticsearchdataset/NAME (or eds/NAME)
    #[arg(index = 1, value_name = "TYPE/NAME")]
    resource: String,

    /// For kubectl's other spelling, `TYPE NAME`.
    #[arg(index = 2, hide = true)]
    name: Option<String>,

    #[command(flatten)]
    connection: Connection,
}

/// One target, or all the StatefulSets of a Helm release.
#[derive(Args)]
pub struct SetsArgs {
    #[arg(index = 1, value_name = "TYPE/NAME", required_unless_present = "release")]
    resource: Option<String>,

    /// For kubectl's other spelling, `TYPE NAME`.
    #[arg(index = 2, hide = true)]
    name: Option<String>,

    /// Every StatefulSet of this Helm release, in place of one
    #[arg(long, value_name = "NAME", conflicts_with = "resource")]
    pub release: Option<String>,

    #[command(flatten)]
    pub connection: Connection,
}

impl SetsArgs {
    /// Nothing, for a release.
    pub fn named(&self) -> anyhow::Result<Option<Named<'_>>> {
        self.resource.as_deref().map(|resource| parse(resource, self.name.as_deref())).transpose()
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Named<'a> {
    Set(&'a str),
    Rollout(&'a str),
    Owner(Owner, String),
}

/// A kind of resource that owns its StatefulSets, and rolls them itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    DataSet,
    Postgres,
}

impl Owner {
    fn resource(self) -> ApiResource {
        match self {
            Self::DataSet => ApiResource::erase::<ElasticsearchDataSet>(&()),
            Self::Postgres => ApiResource::erase::<PostgresCluster>(&()),
        }
    }

    pub fn kind(self) -> String {
        self.resource().kind
    }

    /// The kind and name of this set's owner.
    pub fn of(set: &StatefulSet) -> Option<(Self, &str)> {
        set.owner_references().iter().find_map(|reference| {
            let is_named = |owner: &Self| {
                let resource = owner.resource();
                reference.kind == resource.kind && reference.api_version.split('/').next() == Some(&resource.group)
            };
            Some(([Self::DataSet, Self::Postgres].into_iter().find(is_named)?, reference.name.as_str()))
        })
    }
}

impl TargetArgs {
    pub fn named(&self) -> anyhow::Result<Named<'_>> {
        parse(&self.resource, self.name.as_deref())
    }

    /// The name, if the target is a DockerRegistry. Having no rollout, that is never [`Named`].
    pub fn registry(&self) -> Option<&str> {
        let (kind, name) = split(&self.resource, self.name.as_deref())?;
        matches!(kind.as_str(), "dockerregistry" | "dockerregistries").then_some(name)
    }

    pub async fn connect(&self) -> anyhow::Result<NamespaceClient> {
        NamespaceClient::connect(&self.connection).await
    }
}

/// The type, in lower case and without its group, and the name.
fn split<'a>(first: &'a str, second: Option<&'a str>) -> Option<(String, &'a str)> {
    let (kind, name) = second.map_or_else(|| first.split_once('/'), |name| Some((first, name)))?;
    let is_name = !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-' || b == b'.');
    is_name.then_some((kind.split('.').next()?.to_lowercase(), name))
}

pub fn parse<'a>(first: &'a str, second: Option<&'a str>) -> anyhow::Result<Named<'a>> {
    let (kind, name) = split(first, second).unwrap_or_default();
    match kind.as_str() {
        "sts" | "statefulset" | "statefulsets" => Ok(Named::Set(name)),
        "sro" | "statefulrollout" | "statefulrollouts" => Ok(Named::Rollout(name)),
        "eds" | "elasticsearchdataset" | "elasticsearchdatasets" => Ok(Named::Owner(Owner::DataSet, name.into())),
        "pg" | "postgrescluster" | "postgresclusters" => Ok(Named::Owner(Owner::Postgres, name.into())),
        _ => {
            let words: Vec<&str> = [first].into_iter().chain(second).collect();
            bail!("expected one TYPE/NAME, such as sts/web, but got `{}`; see --help for the types", words.join(" "))
        }
    }
}

pub struct NamespaceClient {
    pub kube: Kube,
    pub name: String,
}

impl NamespaceClient {
    pub async fn connect(connection: &Connection) -> anyhow::Result<Self> {
        let config = connection.config().await?;
        let name = config.default_namespace.clone();
        Ok(Self { kube: Kube::connect(config).await?.waiting_out_throttling(), name })
    }

    /// By Helm's annotation, since its own record takes the right to read Secrets.
    pub async fn sets_of_release(&self, release: &str) -> anyhow::Result<Vec<StatefulSet>> {
        let mut sets =
            self.kube.send("list StatefulSets".into(), self.sets().list(&ListParams::default())).await?.items;
        sets.retain(|set| set.annotations().get(HELM_RELEASE).is_some_and(|name| name == release));
        Ok(sets)
    }

    pub fn sets(&self) -> Api<StatefulSet> {
        self.kube.api(&self.name)
    }

    pub fn rollouts(&self) -> Api<StatefulRollout> {
        self.kube.api(&self.name)
    }

    pub async fn set(&self, name: &str) -> anyhow::Result<StatefulSet> {
        let set = self.kube.send(format!("read StatefulSet {name}"), self.sets().get_opt(name)).await?;
        set.with_context(|| format!("namespace {} has no StatefulSet {name}", self.name))
    }

    pub async fn rollout(&self, name: &str) -> anyhow::Result<StatefulRollout> {
        let rollout = self.kube.send(format!("read StatefulRollout {name}"), self.rollouts().get_opt(name)).await?;
        rollout.with_context(|| format!("namespace {} has no StatefulRollout {name}", self.name))
    }

    pub async fn owner(&self, owner: Owner, name: &str) -> anyhow::Result<DynamicObject> {
        let (api, kind) = (self.kube.untyped(&self.name, &owner.resource()), owner.kind());
        let resource = self.kube.send(format!("read {kind} {name}"), api.get_opt(name)).await?;
        resource.with_context(|| format!("namespace {} has no {kind} {name}", self.name))
    }

    /// With no CRD installed, there is none.
    pub async fn all_rollouts(&self) -> anyhow::Result<Vec<StatefulRollout>> {
        let api = self.kube.api::<DeserializeGuard<StatefulRollout>>(&self.name);
        match self.kube.send("list StatefulRollouts".into(), api.list(&ListParams::default())).await {
            Err(error) if error.is_not_found() => Ok(Vec::new()),
            all => Ok(all?.into_iter().filter_map(|rollout| rollout.0.ok()).collect()),
        }
    }

    /// Every rollout that claims this set.
    pub async fn claimants(&self, set: &StatefulSet) -> anyhow::Result<Vec<StatefulRollout>> {
        let all = self.all_rollouts().await?.into_iter();
        Ok(all.filter(|rollout| rollout.spec.claims(&set.name_any(), set.labels())).collect())
    }

    /// The rollout that claims this set. Two are an error.
    pub async fn claimant(&self, set: &StatefulSet) -> anyhow::Result<Option<StatefulRollout>> {
        let mut claimants = self.claimants(set).await?.into_iter();
        match (claimants.next(), claimants.next()) {
            (Some(one), Some(another)) => bail!(
                "StatefulRollouts {} and {} both claim StatefulSet {}; give up one with `trueup release sro/NAME -n {}`",
                one.name_any(),
                another.name_any(),
                set.name_any(),
                self.name
            ),
            (only, _) => Ok(only),
        }
    }

    /// The existing sets that this rollout claims.
    pub async fn sets_of(&self, rollout: &StatefulRollout) -> anyhow::Result<Vec<StatefulSet>> {
        let selector = rollout.spec.selector.clone().map(Selector::try_from).transpose()?;
        let params = ListParams::default().labels_from(&selector.unwrap_or_default());
        let sets = self.kube.send("list StatefulSets".into(), self.sets().list(&params)).await?;
        Ok(sets.into_iter().filter(|set| rollout.spec.claims(&set.name_any(), set.labels())).collect())
    }

    /// A StatefulSet stands for the owner that rolls it.
    pub async fn resolve<'a>(&self, named: Named<'a>) -> anyhow::Result<Named<'a>> {
        let Named::Set(name) = named else { return Ok(named) };
        Ok(Owner::of(&self.set(name).await?).map_or(named, |(owner, name)| Named::Owner(owner, name.into())))
    }

    /// The kind and name of the resource that is named, or of the rollout that claims the named set.
    pub async fn resource_for(&self, named: Named<'_>) -> anyhow::Result<(ApiResource, String)> {
        let rollout = match self.resolve(named).await? {
            Named::Owner(owner, name) => return Ok((owner.resource(), self.owner(owner, &name).await?.name_any())),
            Named::Rollout(name) => self.rollout(name).await?,
            Named::Set(name) => {
                let claimant = self.claimant(&self.set(name).await?).await?;
                claimant.with_context(|| format!("no StatefulRollout claims StatefulSet {name}; see `trueup adopt`"))?
            }
        };
        Ok((ApiResource::erase::<StatefulRollout>(&()), rollout.name_any()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(text: &str) -> anyhow::Result<Named<'_>> {
        text.split_once(' ').map_or_else(|| parse(text, None), |(kind, name)| parse(kind, Some(name)))
    }

    #[test]
    fn targets_are_named_as_for_kubectl() {
        for text in ["sts/web", "StatefulSet web", "statefulsets.apps/web"] {
            assert_eq!(named(text).unwrap(), Named::Set("web"));
        }
        for text in ["sro/web", "statefulrollouts.trueup.dev web"] {
            assert_eq!(named(text).unwrap(), Named::Rollout("web"));
        }
        assert_eq!(named("eds/hot").unwrap(), Named::Owner(Owner::DataSet, "hot".into()));
        assert_eq!(named("pg/shop").unwrap(), Named::Owner(Owner::Postgres, "shop".into()));
        for text in ["web", "sts/", "deploy/web", "sts/a sts/b", "sts/../secrets/x", "sts/web?watch=1"] {
            assert!(named(text).is_err(), "{text}");
        }
    }
}
