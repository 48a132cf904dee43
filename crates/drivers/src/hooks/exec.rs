//! The `exec` driver: hooks that are commands in the pod.
//!
//! The operator's right to run them is opt-in, and the admission policy takes them only from an author who has it too.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use trueup_api::{Duration, Undo};
use trueup_plan::{Answer, Drains, Ending, Membership, PodRef, Purpose};

use super::{MAX_OUTPUT, about, leaders_last, progress, reason};
use crate::{
    Contact, ContactProbe, Exited, Flag, LookupError, Namespace, Run, Traits,
    driver::{Driver, DriverReply},
    flags::Parsed,
};

/// `EX_TEMPFAIL` of sysexits.h.
const ASK_AGAIN: i32 = 75;
/// From here on, the command could not be started or was killed.
const NOT_ITS_OWN: i32 = 126;

/// Commands that run in the pod, with no shell. Each is optional, and must be safe to repeat.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {
        "rule": "has(self.gate) || has(self.drain) || has(self.verify) || has(self.leader)",
        "message": "set at least one of gate, drain, verify and leader",
    },
    {"rule": "!has(self.undo) || has(self.drain)", "message": "undo needs a drain to undo"},
    {
        "rule": "duration(self.timeout) >= duration('100ms') && duration(self.timeout) <= duration('1m')",
        "message": "timeout must be from 100ms to 1m; a slow drain exits with 75",
    },
]))]
pub(crate) struct ExecDriver {
    /// The container to run them in. By default the pod's first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 63))]
    container: Option<String>,

    /// Runs before a pod is drained, and again before it is removed. Exit 0: go ahead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    gate: Option<Command>,

    /// Runs until the pod is drained. Exit 0: drained. 75: ask again. Anything else: not drained.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    drain: Option<Command>,

    /// Runs when a drain is abandoned, until it exits with 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    undo: Option<Command>,

    /// Runs once the replacement is available. Exit 0: back in service.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    verify: Option<Command>,

    /// Runs in each pod that is to go. Exit 0: it leads, and so goes last. 1: it does not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    leader: Option<Command>,

    /// Put the last line that a failing command prints into the status. It must then hold no secret.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    show_reason: bool,

    /// How long to wait for one command. It is not killed after that.
    #[serde(default = "default_timeout")]
    timeout: Duration,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Command {
    /// The program and its arguments. {pod} and {ordinal} stand for the pod, and {purpose} for Replace or Remove in a
    /// gate or a drain.
    #[schemars(length(min = 1, max = 64), inner(length(max = 4096)))]
    command: Vec<String>,
}

fn default_timeout() -> Duration {
    Duration::from_secs(30)
}

impl Driver for ExecDriver {
    const NAME: &str = "exec";
    const FLAGS: &[Flag] = &[
        Flag::new("container", "NAME", |name| Ok(name.into()), "The container that runs the commands"),
        Flag::new("gate-command", "COMMAND", command, "Run before each disruption").setting("gate"),
        Flag::new("drain-command", "COMMAND", command, "Run until the pod is drained").setting("drain"),
        Flag::new("undo-command", "COMMAND", command, "Run when a drain is abandoned").setting("undo"),
        Flag::new("verify-command", "COMMAND", command, "Run in the replacement").setting("verify"),
        Flag::new("leader-command", "COMMAND", command, "Succeeds in the pod that goes last").setting("leader"),
    ];

    /// The settings as they were, less the other hooks.
    type Record = Self;

    fn traits(&self) -> Traits {
        Traits {
            drains: if self.drain.is_some() { Drains::Served } else { Drains::Nothing },
            verifies: self.verify.is_some(),
            relieves: false,
            membership: Membership::Implicit,
            unit: None,
            may_overlap: true,
            services: Vec::new(),
        }
    }

    fn contacts(&self) -> Vec<Contact> {
        let probe = ContactProbe::Command(self.container.clone());
        vec![Contact { service: None, port: 0, tls: None, credentials: None, probe }]
    }

    fn check_flags(&self) -> Result<(), &'static str> {
        match self {
            Self { undo: Some(_), drain: None, .. } => Err("--undo-command needs a --drain-command to undo"),
            Self { gate: None, drain: None, verify: None, leader: None, .. } => {
                Err("--driver exec needs a command, such as --gate-command")
            }
            _ => Ok(()),
        }
    }

    async fn rank(&self, namespace: &impl Namespace) -> DriverReply {
        let Some(hook) = &self.leader else { return Ok(Answer::Yes) };
        let leads = |pod: PodRef| async move {
            match self.run(hook, &pod, None, namespace).await {
                Ok(Exited { code: code @ (0 | 1), .. }) => Ok(code == 0),
                other => Err(self.describe("leader", other)),
            }
        };
        leaders_last(namespace, leads).await
    }

    async fn gate(&self, pod: &PodRef, purpose: Purpose, namespace: &impl Namespace) -> DriverReply {
        let Some(hook) = &self.gate else { return Ok(Answer::Yes) };
        self.judge("gate", self.run(hook, pod, Some(purpose), namespace).await)
    }

    async fn drain(
        &self,
        pod: &PodRef,
        purpose: Purpose,
        recorded: Vec<Self>,
        namespace: &impl Namespace,
    ) -> DriverReply {
        let Some(hook) = &self.drain else { return Ok(Answer::Yes) };
        let record = Self { gate: None, drain: None, verify: None, leader: None, ..self.clone() };
        if !recorded.contains(&record) {
            return Ok(Self::owe(if self.undo.is_some() { Undo::WhilePodLives } else { Undo::Impossible }, &record));
        }
        match self.run(hook, pod, Some(purpose), namespace).await {
            Ok(Exited { code: ASK_AGAIN, stdout, .. }) => Ok(progress(&stdout)),
            other => self.judge("drain", other),
        }
    }

    async fn verify(&self, pod: &PodRef, namespace: &impl Namespace) -> DriverReply {
        let Some(hook) = &self.verify else { return Ok(Answer::Yes) };
        self.judge("verify", self.run(hook, pod, None, namespace).await)
    }

    async fn undo(
        current: Option<&Self>,
        record: Self,
        pod: &PodRef,
        _: Ending,
        namespace: &impl Namespace,
    ) -> DriverReply {
        // The spec may have mended the command since.
        let exec = current.filter(|current| current.undo.is_some()).unwrap_or(&record);
        let Some(hook) = &exec.undo else { return Ok(Answer::Yes) };
        match exec.run(hook, pod, None, namespace).await {
            Err(LookupError::Gone(_)) => Ok(Answer::Yes),
            other => exec.judge("undo", other),
        }
    }
}

impl ExecDriver {
    async fn run(
        &self,
        hook: &Command,
        pod: &PodRef,
        purpose: Option<Purpose>,
        namespace: &impl Namespace,
    ) -> Result<Exited, LookupError> {
        let purpose = purpose.map_or("", Purpose::name);
        let run = Run {
            container: self.container.clone(),
            command: hook.command.iter().map(|word| about(word, pod).replace("{purpose}", purpose)).collect(),
            timeout: self.timeout.0.unsigned_abs(),
            max_output: MAX_OUTPUT,
        };
        match namespace.exec(pod, run).await? {
            Exited { code: Exited::NOT_STARTED, .. } => {
                let program = hook.command.first().map_or("", String::as_str);
                Err(LookupError::Unusable(format!("{program}, or a program that it calls, could not be started")))
            }
            exited => Ok(exited),
        }
    }

    fn judge(&self, name: &str, outcome: Result<Exited, LookupError>) -> DriverReply {
        match outcome {
            Ok(Exited { code: 0, .. }) => Ok(Answer::Yes),
            Ok(Exited { code: ..NOT_ITS_OWN, .. }) => Ok(Answer::No(self.describe(name, outcome))),
            _ => Err(self.describe(name, outcome)),
        }
    }

    /// The command itself is left out, as its arguments may hold a key.
    fn describe(&self, name: &str, outcome: Result<Exited, LookupError>) -> String {
        match outcome {
            Ok(Exited { code, stdout, stderr }) => {
                let output = if stderr.trim_ascii().is_empty() { stdout } else { stderr };
                format!("the {name} command exited with {code}{}", reason(&output, self.show_reason))
            }
            Err(error) => format!("the {name} command failed: {error}"),
        }
    }
}

fn command(text: &str) -> Parsed {
    let words: Vec<&str> = text.split_whitespace().collect();
    let is_plain = !words.is_empty() && !text.contains(['"', '\'', '|', '&', ';', '$', '<', '>']);
    is_plain.then(|| json!({"command": words})).ok_or(
        "must be a program and its arguments, with no quotes or other shell syntax; for those, write a StatefulRollout \
         with command: [sh, -c, ...]",
    )
}
