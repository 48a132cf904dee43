//! What a TLS Secret means, whichever protocol it is used for.

use rustls::{
    ClientConfig, RootCertStore,
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};

use crate::{Namespace, SecretData, Tls};

/// Without a Secret, it trusts nobody.
pub(crate) async fn client_config(tls: Option<&Tls>, namespace: &impl Namespace) -> Result<ClientConfig, String> {
    let client = CryptoProvider::get_default().cloned().map(ClientConfig::builder_with_provider);
    let client = client.and_then(|client| client.with_safe_default_protocol_versions().ok());
    let client = client.ok_or("TLS is not set up in this program")?;
    let mut authorities = RootCertStore::empty();
    let Some(Tls { secret_name, .. }) = tls else {
        return Ok(client.with_root_certificates(authorities).with_no_client_auth());
    };
    let secret = namespace.secret(secret_name).await?;
    authorities.add_parsable_certificates(chain(&secret, "ca.crt").unwrap_or_default());
    if authorities.is_empty() {
        return Err(format!("Secret {secret_name} has no usable ca.crt"));
    }
    let client = client.with_root_certificates(authorities);
    // A certificate alone is the server's own, which many operators publish beside its authority.
    let Some(key) = secret.get("tls.key") else { return Ok(client.with_no_client_auth()) };
    let pair = chain(&secret, "tls.crt").zip(PrivateKeyDer::from_pem_slice(key).ok());
    pair.and_then(|(chain, key)| client.with_client_auth_cert(chain, key).ok())
        .ok_or_else(|| format!("Secret {secret_name} has no usable key pair in tls.crt and tls.key"))
}

fn chain(secret: &SecretData, key: &str) -> Option<Vec<CertificateDer<'static>>> {
    CertificateDer::pem_slice_iter(secret.get(key)?).collect::<Result<_, _>>().ok()
}
