//! Runs controllers side by side, for one namespace or for all.

use std::{
    collections::{HashMap, HashSet},
    future::ready,
    sync::Arc,
};

use futures::{
    StreamExt,
    future::{BoxFuture, join, join_all},
    stream,
};
use tokio::sync::{
    Notify,
    mpsc::{UnboundedSender, unbounded_channel},
};
use trueup_reconcile::Name;

use super::{
    controller::Controller,
    inbox::Wakeup,
    lease::Leases,
    pass::Context,
    queue,
    watches::{Wakeups, Watches},
    worker::Worker,
};

pub struct Manager {
    context: Arc<Context>,
    watches: Watches,
    first_lists: Vec<BoxFuture<'static, ()>>,
    wakeups: Vec<Wakeups>,
    queues: HashMap<&'static str, UnboundedSender<(Name, Wakeup)>>,
    workers: Vec<BoxFuture<'static, ()>>,
    watched_leases: HashSet<String>,
    rolls: bool,
}

impl Manager {
    pub fn new(context: Context, namespace: Option<String>) -> Self {
        let context = Arc::new(context);
        let watches = Watches::new(context.clone(), namespace);
        let (first_lists, wakeups, queues, workers, watched_leases) = Default::default();
        Self { context, watches, first_lists, wakeups, queues, workers, watched_leases, rolls: false }
    }

    /// The controller's passes run only under these Leases, which several may share.
    pub fn add<C: Controller>(&mut self, controller: C, leases: Arc<Leases>) {
        let (controller, listed) = (Arc::new(controller), Arc::new(Notify::new()));
        let (queue, wakeups) = unbounded_channel();
        self.queues.insert(C::KIND, queue);
        if self.watched_leases.insert(leases.name.clone()) {
            self.wakeups.push(self.watches.leases(leases.clone()));
        }
        let worker = Worker::new(self.context.clone(), leases, controller.clone());
        let all_known = listed.clone().notified_owned();
        self.workers.push(Box::pin(async move {
            all_known.await;
            queue::serve(wakeups, |name, inbox| Box::pin(worker.reconcile_loop(name, inbox))).await;
        }));
        self.first_lists.push(self.watches.list(controller.clone()));
        self.wakeups.extend(controller.watches().into_iter().map(|watch| self.watches.declared(C::KIND, watch)));
        self.wakeups.push(self.watches.resources(controller, listed));
        self.rolls |= C::ROLLS;
    }

    /// It may be dropped at any point.
    pub async fn run(mut self) {
        // Each worker waits for the list of its own kind, but a rival may be of another.
        if self.workers.len() > 1 {
            join_all(self.first_lists).await;
        }
        if self.rolls {
            let watches = &self.watches;
            self.wakeups.extend([watches.sets(), watches.pods(), watches.budgets(), watches.nodes()]);
        }
        let queues = self.queues;
        let route = stream::select_all(self.wakeups).flat_map(stream::iter).for_each(|(key, wakeup)| {
            // A worker outlives the watches, so its queue is open.
            let _ = queues.get(key.kind).map(|queue| queue.send((key.name, wakeup)));
            ready(())
        });
        join(route, join_all(self.workers)).await;
    }
}
