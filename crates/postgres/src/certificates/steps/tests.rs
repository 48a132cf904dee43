use jiff::{SignedDuration, Timestamp};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};

use super::*;
use crate::{certificates::validity, cluster::Cluster, credentials};

fn system() -> Files {
    credentials::system(&Cluster::example(json!({})), Timestamp::now()).unwrap()
}

/// As 0.1.0 made it.
fn released() -> Files {
    let mut files = system();
    files.insert("replicator.crt".into(), blocks(&files["replicator.crt"]).remove(0));
    files
}

fn custom(hosts: &[&str]) -> Files {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let (key, leaf) = (
        KeyPair::generate().unwrap(),
        CertificateParams::new(hosts.iter().map(ToString::to_string).collect::<Vec<_>>()),
    );
    let leaf = leaf.unwrap().signed_by(&key, &authority).unwrap();
    [("ca.crt", authority.pem().replace('\n', "\r\n")), ("tls.crt", leaf.pem()), ("tls.key", key.serialize_pem())]
        .map(|(name, text)| (name.into(), text))
        .into()
}

/// Every state on the way, each checked against the one before: during a step, pods have either.
fn walk(mut keys: Keys, goal: Goal<'_>) -> Vec<Keys> {
    let mut states = vec![keys.clone()];
    while let Some(files) = keys.step(goal) {
        let next = Keys::of(files);
        for (client, server) in [(&keys, &next), (&next, &keys)] {
            let seen = [
                ("ca.crt", &client.files["ca.crt"]),
                ("tls.crt", &server.files["server.crt"]),
                ("tls.key", &server.files["server.key"]),
            ];
            let seen = seen.map(|(name, text)| (name.into(), text.clone())).into();
            assert_eq!(validity::check(&seen, &["shop-primary".into()], Timestamp::now()), Ok(()));
        }
        assert_ne!(next.version(), keys.version());
        keys = next;
        states.push(keys.clone());
        assert!(states.len() < 6);
    }
    states
}

#[test]
fn a_secret_that_needs_nothing_is_not_touched() {
    for files in [system(), released()] {
        assert_eq!(Keys::of(files).step(Goal::default()), None);
    }
}

#[test]
fn a_renewal_replaces_the_authority_too_and_waits_for_clients_to_take_it_in() {
    for old in [system(), released()] {
        let new = system();
        let announced = walk(Keys::of(old.clone()).with_next(&new), Goal::default()).pop().unwrap();
        assert_eq!(announced.files["ca.crt"], old["ca.crt"].clone() + &new["ca.crt"]);
        assert_eq!(announced.files["server.crt"], old["server.crt"]);

        let renewed =
            walk(announced, Goal { may_switch: true, request: Some("now"), ..Goal::default() }).pop().unwrap();
        for name in ISSUED.into_iter().filter(|name| *name != "replicator.crt") {
            assert_eq!(renewed.files[name], new[name], "{name}");
        }
        assert_eq!(renewed.files["password"], old["password"]);
        assert!(renewed.next.is_none() && !renewed.is_asked_to_renew(Some("now")) && !renewed.trusts_a_stranger());
    }
}

#[test]
fn a_users_authority_is_trusted_only_once_it_cannot_vouch_for_a_client() {
    let (old, theirs) = (released(), custom(&["shop-primary"]));
    let goal = Goal { custom: Some(&theirs), ..Goal::default() };
    let waiting = walk(Keys::of(old.clone()), goal).pop().unwrap();
    assert_eq!((&waiting.files["ca.crt"], waiting.of_clients()), (&old["ca.crt"], blocks(&old["ca.crt"])));

    let serving = walk(waiting, Goal { checks_clients_apart: true, ..goal }).pop().unwrap();
    assert_eq!([&serving.files["server.crt"], &serving.files["front.crt"]], [&theirs["tls.crt"]; 2]);
    assert!(serving.trusts_a_stranger() && serving.of_clients() == blocks(&old["ca.crt"]));

    let back = walk(serving, Goal::default()).pop().unwrap();
    assert_eq!([&back.files["server.crt"], &back.files["ca.crt"]], [&old["server.crt"], &old["ca.crt"]]);
}

#[test]
fn a_certificate_is_due_by_its_own_dates_and_refused_for_what_clients_would_refuse() {
    let years = |count: i64| Timestamp::now() + SignedDuration::from_hours(count * 365 * 24);
    assert_eq!([9, 11].map(|count| validity::expires_by(&system(), "server.crt", years(count))), [false, true]);

    let refusal = |changes: &[&str], hosts: &[&str]| {
        let (mut files, other) = (custom(hosts), custom(hosts));
        files.extend(changes.iter().map(|name| ((*name).into(), other[*name].clone())));
        validity::check(&files, &["shop-primary".into()], Timestamp::now()).unwrap_err()
    };
    assert!(refusal(&[], &["other"]).contains("does not name shop-primary"));
    assert!(refusal(&["tls.key"], &["shop-primary"]).contains("not that of tls.crt"));
    assert!(refusal(&["ca.crt"], &["shop-primary"]).contains("does not vouch"));
}
