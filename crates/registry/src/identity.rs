//! The registry's own secrets. Each is generated once, and read back ever after.

use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};

use crate::{
    RegistryObservation,
    names::{CREDENTIALS, DEPLOYMENT},
    observation::{Entropy, items, secret_key},
};

/// The registry pays this on every request, and a random password gains nothing from more.
const BCRYPT_COST: u32 = 5;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Identity {
    pub username: String,
    pub password: String,
    /// Signs the state of an upload, so a new pod can finish what an old one began.
    pub http_secret: String,
}

impl Identity {
    /// The published Secret comes first, so that editing it changes the password. `stored` restores it if it is lost.
    pub fn of(observation: &RegistryObservation, stored: Option<&Self>) -> Self {
        let mut identity = stored.cloned().unwrap_or_else(|| {
            let fresh = Self::generate(&observation.entropy);
            Self { http_secret: kymas_http_secret(observation).unwrap_or(fresh.http_secret), ..fresh }
        });
        if let Some((username, password)) = published(observation) {
            (identity.username, identity.password) = (username, password);
        }
        identity
    }

    fn generate(entropy: &Entropy) -> Self {
        // Hexadecimal, so that none can pass for a flag or needs quoting.
        let [username, password, http_secret] = [&entropy[..10], &entropy[10..34], &entropy[34..]].map(hex::encode);
        Self { username, password, http_secret }
    }

    /// The salt follows from the secrets, so that the same identity always makes the same revision.
    pub fn htpasswd(&self) -> String {
        let seed = digest(&SHA256, format!("{}:{}", self.username, self.http_secret).as_bytes());
        let salt = std::array::from_fn(|at| seed.as_ref()[at]);
        let hash = bcrypt::hash_with_salt(&self.password, BCRYPT_COST, salt).expect("the cost is within range");
        format!("{}:{}\n", self.username, hash.format_for_version(bcrypt::Version::TwoY))
    }
}

/// Whether the published Secret was edited to hold a username or password that cannot be used.
pub fn is_spoilt(observation: &RegistryObservation) -> bool {
    observation.find(CREDENTIALS).is_some() && published(observation).is_none()
}

fn published(observation: &RegistryObservation) -> Option<(String, String)> {
    let secret = observation.find(CREDENTIALS)?;
    let fits_htpasswd = |name: &String| !name.starts_with('#') && !name.contains(|c: char| c == ':' || c.is_control());
    Some((secret_key(secret, "username").filter(fits_htpasswd)?, secret_key(secret, "password")?))
}

fn kymas_http_secret(observation: &RegistryObservation) -> Option<String> {
    let containers = items(&observation.find(DEPLOYMENT)?["spec"]["template"]["spec"]["containers"]);
    let mut variables = containers.iter().flat_map(|container| items(&container["env"]));
    Some(variables.find(|variable| variable["name"] == "REGISTRY_HTTP_SECRET")?["value"].as_str()?.into())
}
