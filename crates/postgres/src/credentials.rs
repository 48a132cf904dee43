//! Passwords, verifiers and certificates. Passwords and keys are random, so a plan asks for those with a call.

use std::{collections::BTreeMap, num::NonZeroU32};

use base64::{Engine, prelude::BASE64_STANDARD as BASE64};
use jiff::{Timestamp, tz::TimeZone};
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType,
    ExtendedKeyUsagePurpose::{self, ClientAuth, ServerAuth},
    IsCa, KeyPair, KeyUsagePurpose, date_time_ymd,
};
use ring::{
    digest::{SHA256, digest},
    hmac, pbkdf2,
    rand::{SystemRandom, generate},
};

use crate::{
    cluster::Cluster,
    sql::{OPERATOR, POOLER, REPLICATOR},
};

const LIFETIME_IN_YEARS: i32 = 10;
/// PostgreSQL's default.
const ITERATIONS: NonZeroU32 = NonZeroU32::new(4096).unwrap();

/// 160 random bits, in letters and digits that no URL or configuration file needs to escape.
pub fn password() -> Result<String, String> {
    let bytes: [u8; 32] = generate(&SystemRandom::new()).map_err(|_| "the system has no randomness")?.expose();
    Ok(bytes.iter().map(|byte| char::from(b"abcdefghijklmnopqrstuvwxyz234567"[usize::from(byte % 32)])).collect())
}

/// The password as SCRAM-SHA-256 stores it. The caller picks the salt, since a verifier that changed with no new
/// password would lock out the clients that a pooler has let in.
pub fn verifier(password: &[u8], salt: &[u8]) -> String {
    // As in PostgreSQL, a password that cannot be normalised is taken as it is.
    let normalised = str::from_utf8(password).ok().and_then(|text| stringprep::saslprep(text).ok());
    let mut salted = [0; 32];
    let password = normalised.as_deref().map_or(password, str::as_bytes);
    pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, ITERATIONS, salt, password, &mut salted);
    let key = |name: &[u8]| hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &salted), name);
    let (stored, server) = (digest(&SHA256, key(b"Client Key").as_ref()), key(b"Server Key"));
    format!("SCRAM-SHA-256${ITERATIONS}:{}${}:{}", BASE64.encode(salt), BASE64.encode(stored), BASE64.encode(server))
}

/// The content of a new system Secret. It is one Secret so that it is stored whole or not at all, and the authority's
/// key is thrown away, so nobody can ever issue another certificate.
pub fn system(cluster: &Cluster, now: Timestamp) -> Result<BTreeMap<String, String>, String> {
    let mut keys = certificates(cluster, now).map_err(|error| error.to_string())?;
    let ours = password()?;
    let entry = |user: &str, secret: &str| {
        Ok::<_, String>(format!("\"{user}\" \"{}\"\n", verifier(secret.as_bytes(), password()?.as_bytes())))
    };
    // Left out, the pooler's own user would have an empty password. Nobody knows this one.
    keys.insert("users.txt".into(), entry(OPERATOR, &ours)? + &entry(POOLER, &password()?)?);
    keys.extend([("username".into(), OPERATOR.into()), ("password".into(), ours)]);
    Ok(keys)
}

/// The key of a cluster's pgBackRest servers and clients. No user's client sees it, so it has no reason to expire.
pub fn for_pgbackrest(cluster: &Cluster, now: Timestamp) -> Result<BTreeMap<String, String>, String> {
    let hosts = vec![format!("*.{}", cluster.child("pods")), cluster.child("repo")];
    let leaf = ("tls", "pgbackrest", hosts, &[ServerAuth, ClientAuth][..]);
    issue("trueup pgBackRest authority", vec![leaf], now, 100).map_err(|error| error.to_string())
}

/// A file's name, a common name, the hosts and the uses.
type Leaf<'a> = (&'a str, &'a str, Vec<String>, &'a [ExtendedKeyUsagePurpose]);

fn certificates(cluster: &Cluster, now: Timestamp) -> Result<BTreeMap<String, String>, rcgen::Error> {
    let hosts = |service: &str| {
        let (short, full) = (cluster.child(service), cluster.host(service));
        [format!("{short}.{}", cluster.name.namespace), format!("{full}.cluster.local"), short, full]
    };
    let members =
        ["primary", "ha", "replicas"].into_iter().flat_map(hosts).chain([format!("*.{}", cluster.host("pods"))]);
    let leaves: Vec<Leaf<'_>> = vec![
        ("server", "trueup PostgresCluster member", members.collect(), &[ServerAuth]),
        ("replicator", REPLICATOR, Vec::new(), &[ClientAuth]),
        ("pooler", POOLER, hosts("pgbouncer").into(), &[ServerAuth, ClientAuth]),
        // Under the name that drivers look for.
        ("tls", OPERATOR, Vec::new(), &[ClientAuth]),
    ];
    // OpenSSL takes two authorities of one name for the same, and there are two during a renewal.
    let name = format!("trueup PostgresCluster authority {now:.3}");
    let mut files = issue(&name, leaves, now, LIFETIME_IN_YEARS)?;
    let authority = files["ca.crt"].clone();
    files.entry("replicator.crt".into()).or_default().push_str(&authority);
    Ok(files)
}

fn issue(
    authority: &str,
    leaves: Vec<Leaf<'_>>,
    now: Timestamp,
    years: i32,
) -> Result<BTreeMap<String, String>, rcgen::Error> {
    let today = now.to_zoned(TimeZone::UTC).date();
    let (year, month) = (i32::from(today.year()), today.month().unsigned_abs());
    let params = |name: &str, hosts: Vec<String>| {
        let mut params = CertificateParams::new(hosts)?;
        params.distinguished_name.push(DnType::CommonName, name);
        // Generous, as clocks differ.
        params.not_before = date_time_ymd(year - 1, month, 1);
        params.not_after = date_time_ymd(year + years, month, 28);
        Ok::<_, rcgen::Error>(params)
    };
    let mut authority = params(authority, Vec::new())?;
    authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

    let mut files = BTreeMap::from([("ca.crt".into(), authority.pem())]);
    for (file, name, hosts, purposes) in leaves {
        let (mut leaf, key) = (params(name, hosts)?, KeyPair::generate()?);
        leaf.extended_key_usages = purposes.into();
        leaf.use_authority_key_identifier_extension = true;
        files.insert(format!("{file}.crt"), leaf.signed_by(&key, &authority)?.pem());
        files.insert(format!("{file}.key"), key.serialize_pem());
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verifier_is_the_one_of_rfc_7677() {
        let salt = BASE64.decode("W22ZaJ0SNY7soEsUEjb6gQ==").unwrap();
        assert_eq!(
            verifier(b"pencil", &salt),
            "SCRAM-SHA-256$4096:W22ZaJ0SNY7soEsUEjb6gQ==$WG5d8oPm3OtcPnkdi4Uo7BkeZkBFzpcXkuLmtbsT4qY=:\
             wfPLwcE6nTWhTAmQ7tl2KeoiWGPlZqQxSrmfPwDl2dU="
        );
        assert_eq!(verifier("pen\u{ad}cil".as_bytes(), &salt), verifier(b"pencil", &salt));
    }

    #[test]
    fn the_pooler_is_given_no_password_and_no_two_clusters_share_one() {
        let new = || system(&Cluster::example(serde_json::json!({})), Timestamp::now()).unwrap();
        let (one, another) = (new(), new());
        assert!(!one["users.txt"].contains(&one["password"]));
        assert!(one.iter().all(|(key, value)| key == "username" || another[key] != *value));
    }
}
