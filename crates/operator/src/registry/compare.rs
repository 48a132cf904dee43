//! Whether one pod serves the images that another does.

use std::{
    collections::{BTreeSet, HashSet},
    time::Duration,
};

use futures::{StreamExt, TryStreamExt, stream};
use tokio::{sync::Mutex, time::timeout};
use trueup_registry::{Comparison, Finding, Part, Scope, Server, parts_of};

use super::client::{CHECK_REPOSITORY, Client, Error, blob_name};

pub const SAMPLED_REPOSITORIES: usize = 10;
const TIMEOUT: Duration = Duration::from_mins(5);
const REQUESTS_AT_ONCE: usize = 16;

pub async fn compare(server: &Server, Comparison { with, scope, mark }: &Comparison) -> Finding {
    let compared = async {
        let old = with.as_ref().ok_or("the registry that has them doesn't serve")?;
        let stores = Stores { old: Side::of(old)?, new: Side::of(server)?, sound: Mutex::default() };
        timeout(TIMEOUT, stores.compare(*scope)).await.map_err(|_| format!("that takes longer than {TIMEOUT:?}"))?
    };
    match (compared.await, mark) {
        (Ok(finding), _) => finding,
        (Err(_), Some(mark)) if finds(server, mark).await.unwrap_or(false) => Finding::Passed,
        (Err(why), _) => Finding::NotCompared(why),
    }
}

async fn finds(server: &Server, mark: &str) -> Result<bool, Error> {
    Client::new(server)?.has_blob(CHECK_REPOSITORY, &blob_name(mark), None).await
}

struct Side<'a> {
    pod: &'a str,
    client: Client<'a>,
}

impl<'a> Side<'a> {
    fn of(server: &'a Server) -> Result<Self, String> {
        Ok(Self { pod: &server.pod, client: Client::new(server).map_err(blame(&server.pod))? })
    }

    /// The parts that this one has in turn, if it is there.
    async fn look_up(&self, repository: &str, part: &Part) -> Result<Option<Vec<Part>>, String> {
        match part {
            Part::Manifest { digest } => {
                self.client.manifest(repository, digest).await.map(|it| it.as_ref().map(parts_of))
            }
            Part::Blob { digest, size } => {
                self.client.has_blob(repository, digest, *size).await.map(|has| has.then(Vec::new))
            }
        }
        .map_err(blame(self.pod))
    }
}

fn blame(pod: &str) -> impl Fn(Error) -> String {
    move |error| format!("pod {pod} cannot list them: {error}")
}

struct Stores<'a> {
    old: Side<'a>,
    new: Side<'a>,
    /// The parts of the images that were found whole, since tags share most. Each repository has its own links to them.
    sound: Mutex<HashSet<(String, Part)>>,
}

impl Stores<'_> {
    /// Images with no tag cannot be listed, so a repository that has only those counts as one image.
    async fn compare(&self, scope: Scope) -> Result<Finding, String> {
        let (old, new) = (&self.old, &self.new);
        let (most_repositories, most_tags) = match scope {
            Scope::All => (usize::MAX, usize::MAX),
            Scope::Sample => (SAMPLED_REPOSITORIES, 1),
        };
        let repositories = old.client.repositories(most_repositories).await.map_err(blame(old.pod))?;
        let found = new.client.repositories(most_repositories).await.map_err(blame(new.pod))?;
        let found: BTreeSet<String> = found.into_iter().collect();
        // Two versions may sort their catalogs differently, and so give different samples.
        let lacks = |repository: &str| !found.contains(repository) && (scope == Scope::All || found.is_empty());

        let tags_of = |repository: String| async move {
            old.client.tags(&repository, most_tags).await.map(|tags| (repository, tags)).map_err(blame(old.pod))
        };
        let tagged: Vec<(String, Vec<String>)> =
            stream::iter(repositories).map(tags_of).buffered(REQUESTS_AT_ONCE).try_collect().await?;
        let mut images: Vec<(String, Option<String>)> = Vec::new();
        for (repository, tags) in tagged {
            images.extend(tags.is_empty().then(|| (repository.clone(), None)));
            images.extend(tags.into_iter().map(|tag| (repository.clone(), Some(tag))));
        }

        let compared = images.len();
        let name_if_missing = |(repository, tag): (String, Option<String>)| async move {
            let Some(tag) = tag else { return Ok(lacks(&repository).then_some(repository)) };
            if lacks(&repository) {
                Ok(Some(format!("{repository}:{tag}")))
            } else {
                self.fault_of(&repository, &tag).await
            }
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

    /// Names the image, unless its tag leads to the same manifest on both and no part of that is lost.
    async fn fault_of(&self, repository: &str, tag: &str) -> Result<Option<String>, String> {
        let (old, new) = (&self.old, &self.new);
        let Some(digest) = old.client.digest_of(repository, tag).await.map_err(blame(old.pod))? else {
            return Ok(None);
        };
        if new.client.digest_of(repository, tag).await.map_err(blame(new.pod))?.as_ref() != Some(&digest) {
            return Ok(Some(format!("{repository}:{tag}")));
        }
        Ok(self.lost_part(repository, digest).await?.map(|(Part::Manifest { digest } | Part::Blob { digest, .. })| {
            format!("{repository}:{tag}, which lacks {digest}")
        }))
    }

    /// A part that the old store lacks too is no loss: a layer may be kept elsewhere, and an index have few of its platforms.
    async fn lost_part(&self, repository: &str, digest: String) -> Result<Option<Part>, String> {
        let (mut due, mut seen) = (vec![Part::Manifest { digest }], HashSet::new());
        while let Some(part) = due.pop() {
            let key = (repository.to_owned(), part.clone());
            if self.sound.lock().await.contains(&key) || !seen.insert(key) {
                continue;
            }
            match self.new.look_up(repository, &part).await? {
                Some(parts) => due.extend(parts),
                None if self.old.look_up(repository, &part).await?.is_some() => return Ok(Some(part)),
                None => {}
            }
        }
        self.sound.lock().await.extend(seen);
        Ok(None)
    }
}
