//! Judging and planning stay free of I/O, because their crates cannot reach any.

use std::process::Command;

fn io_crates_under(package: &str) -> Vec<String> {
    let tree = ["tree", "--offline", "--edges", "normal", "--prefix", "none", "--package", package];
    let output = Command::new(env!("CARGO")).args(tree).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let listed = String::from_utf8(output.stdout).unwrap();
    let is_listed = |name: &&str| listed.lines().any(|line| line.split(' ').next() == Some(name));
    ["hyper", "kube-client", "mio", "reqwest", "tokio"].into_iter().filter(is_listed).map(String::from).collect()
}

#[test]
fn the_pure_crates_reach_no_client_or_runtime() {
    for package in ["api", "audit", "dataset", "health", "plan", "postgres", "reconcile", "registry"] {
        assert_eq!(io_crates_under(&format!("trueup-{package}")), Vec::<String>::new(), "{package}");
    }
}

#[test]
fn drivers_speak_http_but_have_no_kubernetes_client() {
    assert_eq!(io_crates_under("trueup-drivers"), ["hyper", "mio", "reqwest", "tokio"]);
}
