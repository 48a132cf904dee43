//! Asking a cluster which types it serves. kube's discovery drops short names and categories, which users type.

use futures::future::{join_all, try_join};
use kube::core::discovery::v2::{ACCEPT_AGGREGATED_DISCOVERY_V2, APIGroupDiscoveryList};
use serde::Deserialize;

use crate::catalog::CatalogEntry;
use crate::reader::parse;
use crate::timeouts::CONTACT;
use crate::{ApiCatalog, ClusterReader, ReadError, ResourceType};

impl ApiCatalog {
    /// Asks the cluster, in two requests. This is the first contact, so it gives up within seconds.
    pub async fn discover(cluster: &ClusterReader) -> Result<Self, ReadError> {
        let (mut core, groups) = try_join(discover_below(cluster, "/api"), discover_below(cluster, "/apis")).await?;
        core.entries.extend(groups.entries);
        core.unavailable.extend(groups.unavailable);
        Ok(core)
    }
}

async fn discover_below(cluster: &ClusterReader, root: &str) -> Result<ApiCatalog, ReadError> {
    let body = cluster.get(root, ACCEPT_AGGREGATED_DISCOVERY_V2, CONTACT).await?;
    let aggregated: APIGroupDiscoveryList = parse(&body)?;
    if aggregated.items.is_empty() {
        return discover_one_by_one(cluster, root, parse(&body)?).await;
    }
    let mut catalog = ApiCatalog::default();
    for group in aggregated.items {
        let group_name = group.metadata.and_then(|metadata| metadata.name).unwrap_or_default();
        for version in group.versions {
            let api_version = format!("{group_name}/{}", version.version.unwrap_or_default());
            if version.freshness.as_deref() == Some("Stale") {
                catalog.unavailable.push(api_version.clone());
            }
            let readable = version.resources.into_iter().filter(|found| is_readable(&found.verbs));
            catalog.entries.extend(readable.filter_map(|found| {
                Some(CatalogEntry {
                    resource: ResourceType {
                        api_version: api_version.trim_start_matches('/').to_owned(),
                        kind: found.response_kind?.kind?,
                        plural: found.resource?,
                        namespaced: found.scope? == "Namespaced",
                    },
                    singular: found.singular_resource.unwrap_or_default(),
                    short_names: found.short_names,
                    categories: found.categories,
                })
            }));
        }
    }
    Ok(catalog)
}

/// The reply of a server or proxy without aggregated discovery: `versions` at `/api`, `groups` at `/apis`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct GroupListing {
    versions: Vec<String>,
    groups: Vec<k8s_openapi::apimachinery::pkg::apis::meta::v1::APIGroup>,
}

async fn discover_one_by_one(
    cluster: &ClusterReader,
    root: &str,
    index: GroupListing,
) -> Result<ApiCatalog, ReadError> {
    use k8s_openapi::apimachinery::pkg::apis::meta::v1::APIResourceList;

    let grouped = index.groups.into_iter().flat_map(|group| group.versions).map(|version| version.group_version);
    let lists = join_all(index.versions.into_iter().chain(grouped).map(async |api_version| {
        let body = cluster.get(&format!("{root}/{api_version}"), "application/json", CONTACT).await;
        body.and_then(|body| parse::<APIResourceList>(&body)).map_err(|_| api_version)
    }));
    let mut catalog = ApiCatalog::default();
    for list in lists.await {
        // One broken API service must not hide the other groups.
        let Ok(list) = list.map_err(|api_version| catalog.unavailable.push(api_version)) else { continue };
        let readable =
            list.resources.into_iter().filter(|found| is_readable(&found.verbs) && !found.name.contains('/'));
        catalog.entries.extend(readable.map(|found| CatalogEntry {
            resource: ResourceType {
                api_version: list.group_version.clone(),
                kind: found.kind,
                plural: found.name,
                namespaced: found.namespaced,
            },
            singular: found.singular_name,
            short_names: found.short_names.unwrap_or_default(),
            categories: found.categories.unwrap_or_default(),
        }));
    }
    Ok(catalog)
}

fn is_readable(verbs: &[String]) -> bool {
    verbs.iter().any(|verb| verb == "get" || verb == "list")
}
