//! The one way from a configuration to a client, for the commands and the operator alike.

use http::header::{HeaderValue, USER_AGENT};
use kube::{Client, Config};

use crate::ReadError;
use crate::login::PluginLogin;
use crate::timeouts::CONTACT;

/// A client that repeats no request. This runs the credential plugin, if there is one, and sends nothing.
pub(crate) async fn connect(mut config: Config) -> Result<Client, ReadError> {
    // kube would retry a 503 for minutes and hide it. It would also retry a refused eviction, which is a 429, and
    // that could land long after the checks that allowed it.
    config.default_retry = false;
    config.connect_timeout = Some(CONTACT);
    // kube sends no User-Agent, and audit logs and field managers go by it.
    config.headers.push((USER_AGENT, HeaderValue::from_static(concat!("trueup/", env!("CARGO_PKG_VERSION")))));
    let login = PluginLogin::new(&mut config).await?;
    Ok(login.sign(Client::try_from(config)?))
}
