//! What a TLS Secret means, whichever protocol it is used for.

use rustls::{
    ClientConfig, ConfigBuilder, RootCertStore, WantsVerifier,
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};

use crate::{Namespace, SecretData, Tls};

/// Without a Secret, it trusts nobody.
pub(crate) async fn client_config(tls: Option<&Tls>, namespace: &impl Namespace) -> Result<ClientConfig, String> {
    let client = CryptoProvider::get_default().cloned().map(ClientConfig::builder_with_provider);
    let client = client.and_then(|client| client.with_safe_default_protocol_versions().ok());
    let client = client.ok_or("TLS is not set up in this program")?;
    let Some(Tls { secret_name, .. }) = tls else {
        return Ok(client.with_root_certificates(RootCertStore::empty()).with_no_client_auth());
    };
    let secret = namespace.secret(secret_name).await?;
    configure(client, &secret).map_err(|part| format!("Secret {secret_name} has no usable {part}"))
}

/// Fails with the part of the Secret that cannot be used.
fn configure(
    client: ConfigBuilder<ClientConfig, WantsVerifier>,
    secret: &SecretData,
) -> Result<ClientConfig, &'static str> {
    let mut authorities = RootCertStore::empty();
    authorities.add_parsable_certificates(chain(secret, "ca.crt").unwrap_or_default());
    if authorities.is_empty() {
        return Err("ca.crt");
    }
    let client = client.with_root_certificates(authorities);
    // A certificate alone is the server's own, which many operators publish beside its authority.
    let Some(key) = secret.get("tls.key") else { return Ok(client.with_no_client_auth()) };
    let pair = chain(secret, "tls.crt").zip(PrivateKeyDer::from_pem_slice(key).ok());
    pair.and_then(|(chain, key)| client.with_client_auth_cert(chain, key).ok()).ok_or("key pair in tls.crt and tls.key")
}

fn chain(secret: &SecretData, key: &str) -> Option<Vec<CertificateDer<'static>>> {
    CertificateDer::pem_slice_iter(secret.get(key)?).collect::<Result<_, _>>().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_needs_its_certificate_and_a_certificate_alone_is_not_sent() {
        let pair = rcgen::generate_simple_self_signed(["db".to_owned()]).unwrap();
        let sends_certificate = |keys: &[&str]| {
            let pem = |key: &str| if key == "tls.key" { pair.signing_key.serialize_pem() } else { pair.cert.pem() };
            let secret = keys.iter().map(|key| ((*key).to_owned(), pem(key).into_bytes())).collect();
            #[expect(deprecated, reason = "the binary uses ring too")]
            let client = ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
            let config = configure(client.with_safe_default_protocol_versions().unwrap(), &secret);
            config.map(|config| config.client_auth_cert_resolver.has_certs())
        };
        assert_eq!(sends_certificate(&["ca.crt", "tls.crt", "tls.key"]), Ok(true));
        assert_eq!(sends_certificate(&["ca.crt", "tls.crt"]), Ok(false));
        assert_eq!(sends_certificate(&["ca.crt", "tls.key"]), Err("key pair in tls.crt and tls.key"));
        assert_eq!(sends_certificate(&["tls.crt", "tls.key"]), Err("ca.crt"));
    }
}
