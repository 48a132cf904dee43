//! Gives each resource a loop of its own, with an inbox that the watches fill. kube's `Controller` has no backoff for each
//! object, and polls every running pass whenever one wakes.

use std::collections::HashMap;

use futures::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};
use tokio::sync::mpsc::UnboundedReceiver;
use trueup_reconcile::Name;

use super::inbox::{Inbox, Wakeup};

/// Delivers each wakeup, and starts a `reconcile_loop` for a name that has none running. Nothing is spawned, so dropping
/// this stops them all at once.
pub async fn serve<'a>(
    mut wakeups: UnboundedReceiver<(Name, Wakeup)>,
    reconcile_loop: impl Fn(Name, Inbox) -> BoxFuture<'a, ()>,
) {
    let mut inboxes: HashMap<Name, Inbox> = HashMap::new();
    let mut loops = FuturesUnordered::new();
    loop {
        tokio::select! {
            Some((name, wakeup)) = wakeups.recv() => {
                if let Some(inbox) = inboxes.get(&name) {
                    inbox.push(wakeup);
                } else {
                    let running = reconcile_loop(name.clone(), inboxes.entry(name.clone()).or_default().clone());
                    loops.push(running.map(|()| name));
                }
            }
            Some(name) = loops.next() => drop(inboxes.remove(&name)),
            else => return,
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio::sync::mpsc::unbounded_channel;

    use super::{
        super::{inbox::Seen, pod_digest::Urgency},
        *,
    };

    #[tokio::test]
    async fn a_name_has_one_loop_at_a_time_and_another_once_that_has_ended() {
        let ((wake, wakeups), (log, mut logged)) = (unbounded_channel(), unbounded_channel());
        tokio::spawn(serve(wakeups, move |name: Name, inbox: Inbox| {
            let log = log.clone();
            Box::pin(async move {
                log.send(format!("{} begins", name.name)).unwrap();
                inbox.until(Urgency::Urgent, &Seen::default()).await;
                log.send(format!("{} ends", name.name)).unwrap();
            })
        }));
        for (name, expected) in [("a", "a begins"), ("b", "b begins"), ("a", "a ends"), ("a", "a begins")] {
            wake.send((Name { namespace: "db".into(), name: name.into() }, Wakeup::Other(Urgency::Urgent))).unwrap();
            assert_eq!(logged.recv().await.unwrap(), expected);
        }
    }
}
