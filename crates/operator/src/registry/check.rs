//! Making the checks that a plan asks for.

use std::{collections::BTreeSet, time::Duration};

use futures::{StreamExt, TryStreamExt, stream};
use reqwest::StatusCode;
use tokio::time::timeout;
use trueup_registry::{Check, Comparison, Finding, Scope, Server};

use super::client::{Client, Error};

/// An upload that is never completed puts no repository in the catalog.
const REPOSITORY: &str = "trueup-storage-check";
const CONTENT: &[u8] = b"trueup checks that this registry can use its store";
const SAMPLED_REPOSITORIES: usize = 10;
const COMPARISON_TIMEOUT: Duration = Duration::from_mins(5);
const REQUESTS_AT_ONCE: usize = 16;

pub async fn make(check: &Check) -> Finding {
    match check {
        Check::Health(server) => match async { Client::new(server)?.ping().await }.await {
            Err(error @ Error::Answered(StatusCode::SERVICE_UNAVAILABLE)) => failure(("use", error), server),
            _ => Finding::Passed,
        },
        Check::Storage { server, writes, comparison } => match (use_storage(server, *writes).await, comparison) {
            (Err(fault), _) => failure(fault, server),
            (Ok(()), None) => Finding::Passed,
            (Ok(()), Some(comparison)) => match timeout(COMPARISON_TIMEOUT, compare(server, comparison)).await {
                Ok(finding) => finding.unwrap_or_else(Finding::NotCompared),
                Err(_) => Finding::NotCompared(format!("that takes longer than {COMPARISON_TIMEOUT:?}")),
            },
        },
    }
}

/// What the pod could not do with its store, and how that showed.
type Fault = (&'static str, Error);

fn failure((action, error): Fault, Server { pod, address, .. }: &Server) -> Finding {
    let advice = "check the keys and their rights, the bucket, the endpoint, and the volume's space and owner";
    Finding::Failed(match error {
        Error::Unreachable => {
            format!("cannot be checked: {error} on port {}, and has to run where it can", address.port())
        }
        Error::Answered(StatusCode::SERVICE_UNAVAILABLE) => {
            format!("cannot use its storage; {advice}. The store's answer is at /debug/health on the pod's port 5001")
        }
        _ => format!("cannot {action} its storage: {error}; {advice}. The store's answer is in `kubectl logs {pod}`"),
    })
}

/// A push writes, reads back and deletes, so each of those is tried.
async fn use_storage(server: &Server, writes: bool) -> Result<(), Fault> {
    let doing = |action| move |error| (action, error);
    let client = Client::new(server).map_err(doing("use"))?;
    if !writes {
        return read_an_image(&client).await.map_err(doing("read from"));
    }
    let mut upload = client.begin_upload(REPOSITORY).await.map_err(doing("write to"))?;
    let used = async {
        client.append(&mut upload, CONTENT).await.map_err(doing("write to"))?;
        let size = client.size_of(&upload).await.map_err(doing("read from"))?;
        if size == Some(CONTENT.len()) { Ok(()) } else { Err(("read from", Error::Garbled)) }
    }
    .await;
    let cancelled = client.cancel(&upload).await;
    used?;
    match cancelled.and(client.size_of(&upload).await) {
        Ok(None) => Ok(()),
        left => Err(("delete from", left.err().unwrap_or(Error::Garbled))),
    }
}

/// An empty store can only be listed.
async fn read_an_image(client: &Client<'_>) -> Result<(), Error> {
    for repository in client.repositories(SAMPLED_REPOSITORIES).await? {
        if let Some(tag) = client.tags(&repository, 1).await?.first() {
            return client.digest_of(&repository, tag).await.map(drop);
        }
    }
    Ok(())
}

/// A tag counts as missing unless it leads to the same manifest on both. Images with no tag cannot be listed, so a
/// repository that has only those counts as one image.
async fn compare(server: &Server, Comparison { with, scope }: &Comparison) -> Result<Finding, String> {
    let on = |server: &Server| {
        let pod = server.pod.clone();
        move |error: Error| format!("pod {pod} cannot list them: {error}")
    };
    let (old, new) = (&Client::new(with).map_err(on(with))?, &Client::new(server).map_err(on(server))?);
    let (most_repositories, most_tags) = match scope {
        Scope::All => (usize::MAX, usize::MAX),
        Scope::Sample => (SAMPLED_REPOSITORIES, 1),
    };
    let repositories = old.repositories(most_repositories).await.map_err(on(with))?;
    let found: BTreeSet<String> = new.repositories(most_repositories).await.map_err(on(server))?.into_iter().collect();
    // Two versions may sort their catalogs differently, and so give different samples.
    let lacks = |repository: &str| !found.contains(repository) && (*scope == Scope::All || found.is_empty());

    let tags_of =
        |repository: String| async move { old.tags(&repository, most_tags).await.map(|tags| (repository, tags)) };
    let tagged: Vec<(String, Vec<String>)> =
        stream::iter(repositories).map(tags_of).buffered(REQUESTS_AT_ONCE).try_collect().await.map_err(on(with))?;
    let mut images: Vec<(String, Option<String>)> = Vec::new();
    for (repository, tags) in tagged {
        images.extend(tags.is_empty().then(|| (repository.clone(), None)));
        images.extend(tags.into_iter().map(|tag| (repository.clone(), Some(tag))));
    }

    let compared = images.len();
    let name_if_missing = |(repository, tag): (String, Option<String>)| async move {
        let Some(tag) = tag else { return Ok(lacks(&repository).then_some(repository)) };
        let is_missing = lacks(&repository) || {
            let digest = old.digest_of(&repository, &tag).await.map_err(on(with))?;
            digest.is_some() && digest != new.digest_of(&repository, &tag).await.map_err(on(server))?
        };
        Ok::<_, String>(is_missing.then(|| format!("{repository}:{tag}")))
    };
    let missing: Vec<Option<String>> =
        stream::iter(images).map(name_if_missing).buffered(REQUESTS_AT_ONCE).try_collect().await?;
    let mut missing = missing.into_iter().flatten();
    Ok(missing.next().map_or(Finding::Passed, |example| Finding::Lacks {
        missing: 1 + missing.count(),
        compared,
        example,
    }))
}
