//! What a client would make of a certificate.

use std::time::Duration;

use jiff::Timestamp;
use rustls::{
    CertificateError, Error, RootCertStore,
    client::{verify_server_cert_signed_by_trust_anchor, verify_server_name},
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime, pem::PemObject},
    server::ParsedCertificate,
    sign::CertifiedKey,
};

use super::steps::Files;

fn provider() -> CryptoProvider {
    #[expect(deprecated, reason = "the binary uses ring too")]
    rustls::crypto::ring::default_provider()
}

fn chain(files: &Files, name: &str) -> Vec<CertificateDer<'static>> {
    CertificateDer::pem_slice_iter(files.get(name).map_or(&[][..], String::as_bytes)).flatten().collect()
}

fn verify(files: &Files, name: &str, at: Timestamp) -> Result<(), Error> {
    let (served, mut authorities) = (chain(files, name), RootCertStore::empty());
    authorities.add_parsable_certificates(chain(files, "ca.crt"));
    let (leaf, intermediates) = served.split_first().ok_or(Error::NoCertificatesPresented)?;
    let at = UnixTime::since_unix_epoch(Duration::from_secs(at.as_second().unsigned_abs()));
    let algorithms = provider().signature_verification_algorithms.all;
    verify_server_cert_signed_by_trust_anchor(
        &ParsedCertificate::try_from(leaf)?,
        &authorities,
        intermediates,
        at,
        algorithms,
    )
}

pub fn expires_by(files: &Files, name: &str, at: Timestamp) -> bool {
    matches!(
        verify(files, name, at),
        Err(Error::InvalidCertificate(CertificateError::Expired | CertificateError::ExpiredContext { .. }))
    )
}

/// Fails with what is wrong with a user's Secret, in words that don't change with the time.
pub fn check(files: &Files, hosts: &[String], now: Timestamp) -> Result<(), String> {
    let (served, key) = (chain(files, "tls.crt"), files.get("tls.key"));
    let key = key.and_then(|key| PrivateKeyDer::from_pem_slice(key.as_bytes()).ok());
    let Some((leaf, key)) = served.first().zip(key).filter(|_| !chain(files, "ca.crt").is_empty()) else {
        return Err("needs tls.crt, tls.key and ca.crt, in PEM and with no passphrase".into());
    };
    CertifiedKey::from_der(served.clone(), key, &provider())
        .map_err(|_| "has a tls.key that is not that of tls.crt")?;
    if expires_by(files, "tls.crt", now) {
        return Err("has a certificate that has expired".into());
    }
    verify(files, "tls.crt", now)
        .map_err(|_| "has a tls.crt that its ca.crt does not vouch for as a server's today")?;
    let is_named = |host: &&String| {
        let pair = ParsedCertificate::try_from(leaf).ok().zip(ServerName::try_from(host.as_str()).ok());
        pair.is_some_and(|(leaf, host)| verify_server_name(&leaf, &host).is_ok())
    };
    hosts
        .iter()
        .find(|host| !is_named(host))
        .map_or(Ok(()), |host| Err(format!("has a tls.crt that does not name {host}")))
}
