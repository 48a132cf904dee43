//! The name that the binary was started by. Linked as `kubectl-trueup`, it is a kubectl plugin.

use std::ffi::OsString;
use std::path::Path;
use std::sync::LazyLock;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Invocation {
    Direct,
    Plugin,
    /// kubectl asks what could come next on the plugin's command line.
    PluginCompletion,
}

static CURRENT: LazyLock<Invocation> = LazyLock::new(|| {
    let program = std::env::args_os().next().unwrap_or_default();
    match Path::new(&program).file_stem().and_then(|name| name.to_str()) {
        Some("kubectl-trueup") => Invocation::Plugin,
        Some("kubectl_complete-trueup") => Invocation::PluginCompletion,
        _ => Invocation::Direct,
    }
});

impl Invocation {
    pub fn current() -> Self {
        *CURRENT
    }

    /// What the user types to run us.
    pub fn command(self) -> &'static str {
        if self == Self::Direct { "trueup" } else { "kubectl trueup" }
    }

    /// Spells the commands that `message` suggests as this user would type them.
    ///
    /// It is done on the way out because many of them come from the operator, by way of a status.
    pub fn respell(self, message: String) -> String {
        if self == Self::Direct {
            return message;
        }
        // The operator is named as something to look for, and it runs elsewhere.
        message.replace("`trueup ", "`kubectl trueup ").replace("`kubectl trueup operator", "`trueup operator")
    }
}

/// Turns `trueup -n db status` into `trueup status -n db`, since kubectl's users write both.
pub fn subcommand_first(mut arguments: Vec<OsString>) -> Vec<OsString> {
    let mut position = 1;
    while let Some(argument) = arguments.get(position) {
        match argument.to_str() {
            Some("-n" | "--namespace" | "--context" | "--kubeconfig") => position += 2,
            Some(flag) if flag.starts_with('-') => position += 1,
            _ => {
                arguments[1..=position].rotate_right(1);
                break;
            }
        }
    }
    arguments
}
