//! Finds the lab, and nothing but the lab.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::{Value, json};

/// The name that the operator has in the audit log.
pub(crate) const OPERATOR_USER: &str = "trueup-operator";

pub(crate) const PORT: u16 = 6443;

/// The running lab's state folder.
///
/// Every kubeconfig is made here from the lab's own certificate authority and a loopback address, never copied from
/// the caller's, so no test can reach another cluster.
#[derive(Clone)]
pub(crate) struct Lab {
    state: PathBuf,
    token: String,
}

impl Lab {
    pub(crate) fn find() -> Self {
        env::var_os("KUBECONFIG").and_then(|kubeconfig| Self::beside(Path::new(&kubeconfig))).expect(
            "cluster tests run only against the lab, and KUBECONFIG is not the lab's; \
             use `scripts/test`, or `lab/lab up` and `lab/lab exec cargo test -- --ignored`",
        )
    }

    fn beside(kubeconfig: &Path) -> Option<Self> {
        let state = kubeconfig.parent().filter(|state| state.join("ready").exists())?;
        let tokens = fs::read_to_string(state.join("tokens.csv")).ok()?;
        let token = tokens.lines().find_map(|line| line.strip_suffix(",admin,admin,system:masters"))?;
        Some(Self { state: state.to_owned(), token: token.to_owned() })
    }

    /// What the script knows as `LAB_DIR`.
    pub(crate) fn folder(&self) -> &Path {
        self.state.parent().unwrap_or(&self.state)
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.state.join(relative)
    }

    /// A kubeconfig whose current context, `lab`, is the administrator's in `namespace`.
    pub(crate) fn kubeconfig(&self, namespace: &str) -> Value {
        let mut kubeconfig = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "lab", "clusters": [], "contexts": [],
            "users": [{"name": "admin", "user": {"token": self.token}}],
        });
        self.add_context(&mut kubeconfig, "lab", PORT, namespace);
        kubeconfig
    }

    pub(crate) fn add_context(&self, kubeconfig: &mut Value, name: &str, port: u16, namespace: &str) {
        let cluster =
            json!({"server": format!("https://127.0.0.1:{port}"), "certificate-authority": self.path("ca.crt")});
        let context = json!({"cluster": name, "user": "admin", "namespace": namespace});
        for (list, entry) in [
            ("clusters", json!({"name": name, "cluster": cluster})),
            ("contexts", json!({"name": name, "context": context})),
        ] {
            kubeconfig[list].as_array_mut().expect("a kubeconfig of ours").push(entry);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_kubeconfig_in_a_started_lab_is_accepted() {
        let folder = tempfile::tempdir().unwrap();
        let kubeconfig = folder.path().join("kubeconfig");
        fs::write(&kubeconfig, "current-context: lab").unwrap();
        assert!(Lab::beside(&kubeconfig).is_none());

        fs::write(folder.path().join("tokens.csv"), "abc,admin,admin,system:masters\n").unwrap();
        assert!(Lab::beside(&kubeconfig).is_none());

        fs::write(folder.path().join("ready"), "").unwrap();
        assert_eq!(Lab::beside(&kubeconfig).unwrap().token, "abc");
    }
}
