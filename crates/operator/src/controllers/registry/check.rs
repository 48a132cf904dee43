//! Making the checks that a plan asks for.

use std::time::Duration;

use reqwest::StatusCode;
use tokio::time::sleep;
use trueup_registry::{Check, CheckResult, Server};

use super::{
    client::{CHECK_REPOSITORY, Client, Error, blob_name},
    compare::{compare, read_an_image},
};

/// A blip must not pass for a wrong bucket.
const PAUSES_BETWEEN_LISTINGS: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(2)];

pub async fn make(check: &Check) -> CheckResult {
    match check {
        Check::Health(server) => match async { Client::new(server)?.ping().await }.await {
            Err(error @ Error::Answered(StatusCode::SERVICE_UNAVAILABLE)) => failure(("use", error), server),
            _ => CheckResult::Passed,
        },
        Check::Storage { server, writes, mark, comparison } => {
            match (use_storage(server, *writes, mark).await, comparison) {
                (Err(fault), _) => failure(fault, server),
                (Ok(()), None) => CheckResult::Passed,
                (Ok(()), Some(comparison)) => compare(server, comparison).await,
            }
        }
        Check::Use { server, writes, mark } => match has_repository(server).await {
            // Clients may reach a pod that the operator cannot.
            Ok(true) | Err(Error::Unreachable) => CheckResult::InUse,
            Ok(false) if *writes && use_storage(server, true, mark).await.is_ok() => CheckResult::InUse,
            _ => CheckResult::Passed,
        },
    }
}

async fn has_repository(server: &Server) -> Result<bool, Error> {
    let (client, mut pauses) = (Client::new(server)?, PAUSES_BETWEEN_LISTINGS.into_iter());
    loop {
        match (client.repositories(1).await, pauses.next()) {
            (Err(Error::Answered(_) | Error::Garbled), Some(pause)) => sleep(pause).await,
            (listed, _) => return listed.map(|names| !names.is_empty()),
        }
    }
}

/// What the pod could not do with its store, and how that showed.
type Fault = (&'static str, Error);

fn failure((action, error): Fault, Server { pod, address, .. }: &Server) -> CheckResult {
    let advice = "check the keys and their rights, the bucket, the endpoint, and the volume's space and owner";
    CheckResult::Failed(match error {
        Error::Unreachable => {
            format!("cannot be checked: {error} on port {}, and has to run where it can", address.port())
        }
        Error::Answered(StatusCode::SERVICE_UNAVAILABLE) => {
            format!("cannot use its storage; {advice}. The store's answer is at /debug/health on the pod's port 5001")
        }
        _ => format!("cannot {action} its storage: {error}; {advice}. The store's answer is in `kubectl logs {pod}`"),
    })
}

/// A push writes, reads back and deletes, so each of those is tried. Only an upload that is completed leaves nothing
/// behind but its blob, which the store has from the first time on.
async fn use_storage(server: &Server, writes: bool, mark: &str) -> Result<(), Fault> {
    let doing = |action| move |error| (action, error);
    let client = Client::new(server).map_err(doing("use"))?;
    if !writes {
        return read_an_image(&client).await.map_err(doing("read from"));
    }
    let mut upload = client.begin_upload(CHECK_REPOSITORY).await.map_err(doing("write to"))?;
    let used = async {
        client.append(&mut upload, mark).await.map_err(doing("write to"))?;
        if client.size_of(&upload).await.map_err(doing("read from"))? != Some(mark.len()) {
            return Err(("read from", Error::Garbled));
        }
        client.complete(&upload, &blob_name(mark)).await.map_err(doing("write to or delete from"))
    }
    .await;
    if used.is_err() {
        // The first fault is the one to tell.
        let _ = client.cancel(&upload).await;
        return used;
    }
    match client.size_of(&upload).await {
        Ok(None) => Ok(()),
        left => Err(("delete from", left.err().unwrap_or(Error::Garbled))),
    }
}
