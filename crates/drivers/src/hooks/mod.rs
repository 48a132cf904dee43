//! Hooks, for any application: as HTTP calls, or as commands in its pods.

mod exec;
mod http;

pub(crate) use exec::ExecDriver;
use futures::future::join_all;
pub(crate) use http::HttpDriver;
use serde_json::Value;
use trueup_api::Amount;
use trueup_plan::{Answer, PodRef, SuccessorPreference};

use crate::{Namespace, driver::DriverReply};

/// An answer is a verdict, and perhaps a number or a reason.
const MAX_OUTPUT: usize = 4096;
const MAX_REASON: usize = 200;
const ASKED_AT_ONCE: usize = 8;

/// Ranks last the pods that say they lead. Only those that are to go are asked, and only a ready one has to answer.
async fn leaders_last<F: Future<Output = Result<bool, String>>>(
    namespace: &impl Namespace,
    leads: impl Fn(PodRef) -> F,
) -> DriverReply {
    let mut pods = namespace.members();
    pods.retain(|pod| pod.preference > Some(SuccessorPreference::Stays));
    let mut leaders: Vec<(String, i32)> = Vec::new();
    for pods in pods.chunks(ASKED_AT_ONCE) {
        for (pod, answer) in pods.iter().zip(join_all(pods.iter().map(|pod| leads(pod.reference()))).await) {
            match answer {
                Err(why) if pod.ready_for.is_some() => return Err(format!("pod {}: {why}", pod.name)),
                answer => leaders.extend((answer == Ok(true)).then(|| (pod.name.clone(), 1))),
            }
        }
    }
    Ok(Answer::Ranks(leaders.into_iter().collect()))
}

/// A pod's name needs no escaping.
fn about(text: &str, pod: &PodRef) -> String {
    text.replace("{pod}", &pod.name).replace("{ordinal}", &pod.ordinal.to_string())
}

fn progress(output: &[u8]) -> Answer {
    let progress: Value = serde_json::from_slice(output).unwrap_or_default();
    Answer::NotYet { remaining: progress["remaining"].as_f64().and_then(Amount::new) }
}

/// The application's own words, as the end of a message: a field of a JSON object, or else the last line.
fn reason(output: &[u8], is_shown: bool) -> String {
    let (json, text) = (serde_json::from_slice::<Value>(output).unwrap_or_default(), String::from_utf8_lossy(output));
    let field = ["reason", "message", "error"].into_iter().find_map(|name| json[name].as_str());
    let words = field.or_else(|| text.lines().map(str::trim).rfind(|line| !line.is_empty())).filter(|_| is_shown);
    words.map(|words| format!(": {}", words.chars().take(MAX_REASON).collect::<String>())).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reason_is_short_and_shown_only_if_asked_for() {
        assert_eq!(reason(br#"{"status": "failed", "reason": "2 queues"}"#, true), ": 2 queues");
        assert_eq!(reason(b"Checking ...\r\nqueue a is critical\r\n\r\n", true), ": queue a is critical");
        assert_eq!(reason(&[b'x'; 300], true).len(), 2 + MAX_REASON);
        assert_eq!([reason(b"a secret", false), reason(b" \n", true)], ["", ""]);
    }
}
