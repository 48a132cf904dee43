//! The settings that every driver takes for reaching its application safely.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trueup_api::patterns::DNS_NAME;

use crate::{Namespace, SecretData};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Tls {
    /// A Secret in this namespace. Its ca.crt is the only authority trusted. Its tls.crt and tls.key, if present, are
    /// the client certificate.
    #[schemars(length(max = 253), regex(pattern = DNS_NAME))]
    pub secret_name: String,

    /// The name that the server's certificate must hold. By default POD.SERVICE.NAMESPACE.svc for a pod, and
    /// SERVICE.NAMESPACE.svc for a Service. It never changes where a call goes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253), regex(pattern = DNS_NAME))]
    pub server_name: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Credentials {
    /// A Secret in this namespace, with a bearer token in token, an encoded API key in apiKey, or with username and
    /// password.
    #[schemars(length(max = 253), regex(pattern = DNS_NAME))]
    pub secret_name: String,

    /// The Secret's key with the password or the token, if it has another name. To HTTP it is a token unless there is
    /// a user.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253), regex(pattern = "^[-._a-zA-Z0-9]+$"))]
    pub key: Option<String>,

    /// The user's name, in place of the Secret's username.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 253))]
    pub username: Option<String>,
}

impl Credentials {
    pub fn in_secret(name: impl Into<String>) -> Self {
        Self { secret_name: name.into(), key: None, username: None }
    }

    pub(crate) async fn read(&self, namespace: &impl Namespace) -> Result<Keys<'_>, String> {
        Ok(Keys { credentials: self, secret: namespace.secret(&self.secret_name).await? })
    }
}

/// Credentials, with their Secret.
pub(crate) struct Keys<'a> {
    credentials: &'a Credentials,
    secret: SecretData,
}

pub(crate) enum HttpLogin<'a> {
    Bearer(&'a str),
    ApiKey(&'a str),
    Basic { user: &'a str, password: &'a str },
}

impl Keys<'_> {
    pub fn user(&self) -> Result<&str, String> {
        self.credentials.username.as_deref().map_or_else(|| self.text("username"), Ok)
    }

    pub fn password(&self) -> Result<&str, String> {
        self.text(self.credentials.key.as_deref().unwrap_or("password"))
    }

    /// Tokens come from files that end in a newline, and can't contain one.
    pub fn token(&self) -> Result<&str, String> {
        self.text(self.credentials.key.as_deref().unwrap_or("token")).map(str::trim)
    }

    pub fn for_http(&self) -> Result<HttpLogin<'_>, String> {
        let basic = || Ok(HttpLogin::Basic { user: self.user()?, password: self.password()? });
        match self.credentials {
            Credentials { username: Some(_), .. } => basic(),
            Credentials { key: Some(_), .. } => basic().or_else(|_: String| self.token().map(HttpLogin::Bearer)),
            Credentials { secret_name, .. } => (self.token().map(HttpLogin::Bearer))
                .or_else(|_| self.text("apiKey").map(|key| HttpLogin::ApiKey(key.trim())))
                .or_else(|_| basic())
                .map_err(|_| format!("Secret {secret_name} has neither token, nor apiKey, nor username and password")),
        }
    }

    fn text(&self, key: &str) -> Result<&str, String> {
        let text = self.secret.get(key).and_then(|value| str::from_utf8(value).ok());
        let keys = || self.secret.keys().map(String::as_str).take(8).collect::<Vec<_>>().join(", ");
        text.ok_or_else(|| {
            format!("Secret {} has no usable `{key}` among its keys ({})", self.credentials.secret_name, keys())
        })
    }
}

/// What to do about a login that was refused, or is missing.
pub(crate) fn login_advice(credentials: Option<&Credentials>) -> String {
    match credentials {
        None => "give the driver credentials".into(),
        Some(Credentials { secret_name, .. }) => format!("check the credentials in Secret {secret_name}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sent(key: Option<&str>, username: Option<&str>, stored: &[&str]) -> String {
        let (key, username) = (key.map(Into::into), username.map(Into::into));
        let credentials = Credentials { key, username, ..Credentials::in_secret("db") };
        let secret = stored.iter().map(|key| ((*key).to_owned(), key.to_uppercase().into_bytes())).collect();
        match (Keys { credentials: &credentials, secret }).for_http() {
            Ok(HttpLogin::Bearer(token) | HttpLogin::ApiKey(token)) => token.into(),
            Ok(HttpLogin::Basic { user, password }) => format!("{user}:{password}"),
            Err(why) => why,
        }
    }

    #[test]
    fn a_key_and_a_user_take_the_place_of_the_usual_keys() {
        let all = ["token", "apiKey", "username", "password", "root"];
        assert_eq!([0, 1, 2].map(|from| sent(None, None, &all[from..])), ["TOKEN", "APIKEY", "USERNAME:PASSWORD"]);
        assert_eq!(sent(Some("root"), Some("me"), &all), "me:ROOT");
        assert_eq!(sent(None, Some("me"), &all), "me:PASSWORD");
        assert_eq!(sent(Some("root"), None, &all), "USERNAME:ROOT");
        assert_eq!(sent(Some("root"), None, &["token", "root"]), "ROOT");
        assert_eq!(
            sent(Some("toor"), None, &all),
            "Secret db has no usable `toor` among its keys (apiKey, password, root, token, username)"
        );
    }
}
