//! Where a driver calls, and with what. A wrong port or Secret can then be found long before a pod has to go.

use std::time::Duration;

use reqwest::{Method, StatusCode};
use serde_json::json;
use trueup_plan::PodRef;

use crate::{
    Credentials, Endpoint, Namespace, Run, Tls, access::login_advice, postgres::Login, tls::client_config,
    transport::HttpRequest,
};

const TIMEOUT: Duration = Duration::from_secs(5);

/// A port of the pods being rolled, or of a Service.
#[derive(Clone, Debug, PartialEq)]
pub struct Contact {
    pub service: Option<String>,
    pub port: u16,
    pub tls: Option<Tls>,
    pub credentials: Option<Credentials>,
    pub probe: ContactProbe,
}

/// A request that changes nothing.
#[derive(Clone, Debug, PartialEq)]
pub enum ContactProbe {
    /// A GET of the root. Any answer will do.
    Connect,
    /// A GET of this path, which must accept the credentials.
    Get(String),
    /// An empty order, which is refused as malformed only if the credentials are accepted.
    PostNothing(&'static str),
    /// A login to this database of PostgreSQL's or PgBouncer's.
    Login(&'static str),
    /// The driver's own question of who leads.
    Rank,
    /// The command `true` in this container, which need not have it. It uses no port.
    Command(Option<String>),
}

impl Contact {
    pub(crate) fn of_store(port: u16, tls: Option<Tls>, credentials: Option<Credentials>) -> Self {
        Self { service: None, port, tls, credentials, probe: ContactProbe::Rank }
    }

    pub fn secrets(&self) -> impl Iterator<Item = &String> {
        let tls = self.tls.iter().map(|tls| &tls.secret_name);
        tls.chain(self.credentials.iter().map(|credentials| &credentials.secret_name))
    }

    /// Whether its Secrets exist and have the keys that it needs. It sends nothing to the application.
    pub async fn check_secrets(&self, namespace: &impl Namespace) -> Result<(), String> {
        client_config(self.tls.as_ref(), namespace).await?;
        match (&self.credentials, &self.probe) {
            (None, _) => Ok(()),
            (Some(credentials), ContactProbe::Login(_)) => self.login(credentials, namespace).await.map(drop),
            (Some(credentials), ContactProbe::Rank) => {
                let keys = credentials.read(namespace).await?;
                keys.token().or_else(|_| keys.password()).map(drop)
            }
            (Some(credentials), _) => credentials.read(namespace).await?.for_http().map(drop),
        }
    }

    /// The name and the endpoint of a ready pod to try, if there is one. `pod` is one of those being rolled.
    pub async fn locate(
        &self,
        pod: Option<&PodRef>,
        namespace: &impl Namespace,
    ) -> Result<Option<(String, Endpoint)>, String> {
        let Some(service) = &self.service else {
            let Some(pod) = pod else { return Ok(None) };
            // The pod may have gone since it was read.
            return Ok(namespace.pod(pod, self.port).await.ok().map(|endpoint| (pod.name.clone(), endpoint)));
        };
        let mut backends = namespace.backends(service, self.port).await?.into_iter();
        Ok(backends.find(|it| it.is_ready && !it.is_terminating).map(|backend| (backend.pod, backend.endpoint)))
    }

    pub(crate) async fn probe(
        &self,
        endpoint: Endpoint,
        pod: &PodRef,
        namespace: &impl Namespace,
    ) -> Result<(), String> {
        let nothing = json!({});
        let (method, path, body) = match (&self.probe, &self.credentials) {
            (ContactProbe::Login(_), None) | (ContactProbe::Rank, _) => return Ok(()),
            (ContactProbe::Login(database), Some(credentials)) => {
                let client = self.login(credentials, namespace).await?.connect(&endpoint, database).await;
                return client.map(drop).map_err(|error| error.to_string());
            }
            (ContactProbe::Command(container), _) => {
                let run =
                    Run { container: container.clone(), command: vec!["true".into()], timeout: TIMEOUT, max_output: 0 };
                return Ok(namespace.exec(pod, run).await.map(drop)?);
            }
            (ContactProbe::Connect, _) => (Method::GET, "/", None),
            (ContactProbe::Get(path), _) => (Method::GET, path.as_str(), None),
            (ContactProbe::PostNothing(path), _) => (Method::POST, *path, Some(&nothing)),
        };
        let request = HttpRequest {
            method,
            endpoint,
            path: path.replace("{pod}", &pod.name).replace("{ordinal}", &pod.ordinal.to_string()),
            headers: vec![("Trueup-Pod", &pod.name), ("Trueup-Pod-Uid", &pod.uid)],
            body,
            max_body: 0,
            timeout: TIMEOUT,
            tls: self.tls.as_ref(),
            credentials: self.credentials.as_ref(),
        };
        self.judge(request.send(namespace).await?.status)
    }

    fn judge(&self, status: StatusCode) -> Result<(), String> {
        let advice = match (&self.probe, status) {
            (ContactProbe::Connect, _) => return Ok(()),
            (_, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => login_advice(self.credentials.as_ref()),
            (_, StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED | StatusCode::NOT_IMPLEMENTED) => {
                "check the driver's port and paths".into()
            }
            _ => return Ok(()),
        };
        Err(format!("it answered {}; {advice}", status.as_u16()))
    }

    async fn login(&self, credentials: &Credentials, namespace: &impl Namespace) -> Result<Login, String> {
        Login::read(credentials, self.tls.as_ref(), TIMEOUT, namespace).await.map_err(|error| error.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_refused_login_or_an_unknown_path_is_a_fault() {
        let judge = |probe: ContactProbe, status: u16| {
            let credentials = Some(Credentials::in_secret("login"));
            Contact { service: None, port: 80, tls: None, credentials, probe }.judge(status.try_into().unwrap()).err()
        };
        let order = || ContactProbe::PostNothing("/switchover");
        assert_eq!(judge(order(), 401).unwrap(), "it answered 401; check the credentials in Secret login");
        assert!(judge(ContactProbe::Get("/verify".into()), 404).unwrap().contains("port"));
        assert_eq!([judge(order(), 400), judge(order(), 503), judge(ContactProbe::Connect, 401)], [None, None, None]);
    }
}
