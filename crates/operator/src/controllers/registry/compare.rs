//! Whether one pod serves the images that another does.

use std::{
    collections::{BTreeSet, HashSet},
    convert::identity,
    time::Duration,
};

use futures::{StreamExt, TryStreamExt, stream};
use tokio::{sync::Mutex, time::timeout};
use trueup_registry::{CheckResult, ImageComparison, Part, Scope, Server, parts_of};

use super::client::{CHECK_REPOSITORY, Client, Error, blob_name};

const SAMPLED_REPOSITORIES: usize = 10;
const TIMEOUT: Duration = Duration::from_mins(5);
const REQUESTS_AT_ONCE: usize = 16;

pub async fn compare(server: &Server, ImageComparison { with, scope, mark }: &ImageComparison) -> CheckResult {
    let compared = async {
        let new = Side::of(server, CheckResult::Unreadable)?;
        let why = match with {
            None => "the registry that has them doesn't serve".into(),
            Some(old) => {
                let stores =
                    Stores { old: Side::of(old, CheckResult::NotCompared)?, new: &new, sound: Mutex::default() };
                match timeout(TIMEOUT, stores.compare(*scope)).await {
                    Ok(Err(CheckResult::NotCompared(why))) => why,
                    Ok(finding) => return finding,
                    Err(_) => format!("that takes longer than {TIMEOUT:?}"),
                }
            }
        };
        // What is left is what the new pod can tell by itself.
        read_an_image(&new.client).await.map_err(new.blame())?;
        let Some(mark) = mark else { return Ok(CheckResult::NotCompared(why)) };
        let has_mark = new.client.has_blob(CHECK_REPOSITORY, &blob_name(mark), None).await.map_err(new.blame())?;
        Ok(if has_mark { CheckResult::Passed } else { CheckResult::NotCompared(why) })
    };
    compared.await.unwrap_or_else(identity)
}

/// An empty store can only be listed.
pub async fn read_an_image(client: &Client<'_>) -> Result<(), Error> {
    for repository in client.repositories(SAMPLED_REPOSITORIES).await? {
        if let Some(tag) = client.tags(&repository, 1).await?.first() {
            return client.digest_of(&repository, tag).await.map(drop);
        }
    }
    Ok(())
}

struct Side<'a> {
    pod: &'a str,
    client: Client<'a>,
    /// What it means if this pod fails to answer.
    failure: fn(String) -> CheckResult,
}

impl<'a> Side<'a> {
    fn of(server: &'a Server, failure: fn(String) -> CheckResult) -> Result<Self, CheckResult> {
        let client = Client::new(server).map_err(|error| failure(error.to_string()))?;
        Ok(Self { pod: &server.pod, client, failure })
    }

    fn blame(&self) -> impl Fn(Error) -> CheckResult {
        |error| (self.failure)(format!("pod {} cannot read them: {error}", self.pod))
    }

    /// The parts that this one has in turn, if it is there.
    async fn look_up(&self, repository: &str, part: &Part) -> Result<Option<Vec<Part>>, CheckResult> {
        match part {
            Part::Manifest { digest } => {
                self.client.manifest(repository, digest).await.map(|it| it.as_ref().map(parts_of))
            }
            Part::Blob { digest, size } => {
                self.client.has_blob(repository, digest, *size).await.map(|has| has.then(Vec::new))
            }
        }
        .map_err(self.blame())
    }
}

struct Stores<'a> {
    old: Side<'a>,
    new: &'a Side<'a>,
    /// The parts of the images that were found whole, since tags share most. Each repository has its own links to them.
    sound: Mutex<HashSet<(String, Part)>>,
}

impl Stores<'_> {
    /// Images with no tag cannot be listed, so a repository that has only those counts as one image.
    async fn compare(&self, scope: Scope) -> Result<CheckResult, CheckResult> {
        let (old, new) = (&self.old, self.new);
        let (most_repositories, most_tags) = match scope {
            Scope::All => (usize::MAX, usize::MAX),
            Scope::Sample => (SAMPLED_REPOSITORIES, 1),
        };
        let repositories = old.client.repositories(most_repositories).await.map_err(old.blame())?;
        let found = new.client.repositories(most_repositories).await.map_err(new.blame())?;
        let found: BTreeSet<String> = found.into_iter().collect();
        // Two versions may sort their catalogs differently, and so give different samples.
        let lacks = |repository: &str| !found.contains(repository) && (scope == Scope::All || found.is_empty());

        let tags_of = |repository: String| async move {
            old.client.tags(&repository, most_tags).await.map(|tags| (repository, tags)).map_err(old.blame())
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
        Ok(missing.next().map_or(CheckResult::Passed, |example| CheckResult::Lacks {
            missing: 1 + missing.count(),
            compared,
            example,
        }))
    }

    /// Names the image, unless its tag leads to the same manifest on both and no part of that is lost.
    async fn fault_of(&self, repository: &str, tag: &str) -> Result<Option<String>, CheckResult> {
        let (old, new) = (&self.old, self.new);
        let Some(digest) = old.client.digest_of(repository, tag).await.map_err(old.blame())? else {
            return Ok(None);
        };
        if new.client.digest_of(repository, tag).await.map_err(new.blame())?.as_ref() != Some(&digest) {
            return Ok(Some(format!("{repository}:{tag}")));
        }
        Ok(self.lost_part(repository, digest).await?.map(|(Part::Manifest { digest } | Part::Blob { digest, .. })| {
            format!("{repository}:{tag}, which lacks {digest}")
        }))
    }

    /// A part that the old store lacks too is no loss: a layer may be kept elsewhere, and an index have few of its platforms.
    async fn lost_part(&self, repository: &str, digest: String) -> Result<Option<Part>, CheckResult> {
        let (mut due, mut seen) = (vec![Part::Manifest { digest }], HashSet::new());
        while let Some(part) = due.pop() {
            let key = (repository.to_owned(), part.clone());
            if self.sound.lock().await.contains(&key) || !seen.insert(key) {
                continue;
            }
            match self.new.look_up(repository, &part).await {
                Ok(Some(parts)) => due.extend(parts),
                lacking if self.old.look_up(repository, &part).await?.is_some() => return lacking.map(|_| Some(part)),
                _ => {}
            }
        }
        self.sound.lock().await.extend(seen);
        Ok(None)
    }
}
