//! Rollouts of real pods, with a fault between the operator and the API server. See docs/dev/testing.md.
//!
//! A case is a [`fault`] that strikes at some moment of a [`story`]. The [`judge`] then reads what the test's own
//! watches and the pods' own log recorded.

mod case;
mod fault;
mod judge;
mod leadership;
mod stage;
mod story;
mod writes;

use std::{
    collections::{BTreeMap, VecDeque},
    env,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Mutex,
    thread,
    time::Instant,
};

use self::{
    case::{Case, Scope},
    fault::Fault,
    stage::{Stage, sandbox},
    story::Story,
    writes::Scripts,
};

/// How many cases share a set of pods, at the least, and how many sets there are at the most.
const CASES_PER_STAGE: usize = 8;
const MAX_STAGES: usize = 8;

#[test]
#[ignore = "needs the test cluster"]
fn no_fault_breaks_a_promise() {
    let (scope, began) = (Scope::parse(&env::var("FAULTS").unwrap_or_default()), Instant::now());
    let scripts = block_on(rehearse());
    let cases = scope.cases(&scripts);
    let (queue, survived) = (Mutex::new(VecDeque::from(cases.clone())), Mutex::new(Vec::new()));
    thread::scope(|threads| {
        for _ in 0..cases.len().div_ceil(CASES_PER_STAGE).min(MAX_STAGES) {
            let work = || work_through(&queue, &scripts, &survived);
            thread::Builder::new().name("faults".into()).spawn_scoped(threads, work).unwrap();
        }
    });

    let survived = survived.into_inner().unwrap();
    println!("\n{}{:.0?} in all", tally(&cases, &survived), began.elapsed());
    let failed = cases.iter().filter(|case| !survived.contains(case));
    let commands: Vec<String> = failed.map(|case| format!("scripts/faults {case}")).collect();
    assert!(commands.is_empty(), "{} runs failed. To repeat one:\n{}", commands.len(), commands.join("\n"));
}

/// Plays the stories with no fault, to learn their writes.
async fn rehearse() -> Scripts {
    let sandbox = sandbox().await;
    let (mut stage, mut scripts) = (Stage::set(&sandbox).await, Scripts::new());
    for story in Story::SWEPT {
        let script = stage.rehearse(story).await;
        println!("{story} takes {} writes:", script.len());
        script.iter().zip(1..).for_each(|(write, number)| println!("{number:>4}  {write}"));
        scripts.insert(story, script);
    }
    scripts
}

/// Plays cases until none is left. A failure leaves its pods in any state, so the next case gets new ones.
fn work_through(queue: &Mutex<VecDeque<Case>>, scripts: &Scripts, survived: &Mutex<Vec<Case>>) {
    let next = || queue.lock().unwrap().pop_front();
    while let Some(mut case) = next() {
        let playing = async {
            let sandbox = sandbox().await;
            let mut stage = Stage::set(&sandbox).await;
            loop {
                let began = Instant::now();
                stage.play(case, scripts).await;
                println!("survived {case} in {:.1?}", began.elapsed());
                survived.lock().unwrap().push(case);
                let Some(following) = next() else { return };
                case = following;
            }
        };
        if catch_unwind(AssertUnwindSafe(|| block_on(playing))).is_err() {
            println!("FAILED: scripts/faults {case}");
        }
    }
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(Box::pin(future))
}

fn tally(cases: &[Case], survived: &[Case]) -> String {
    let mut rows: BTreeMap<Fault, (usize, usize)> = BTreeMap::new();
    for case in cases {
        let (runs, good) = rows.entry(case.fault).or_default();
        (*runs, *good) = (*runs + 1, *good + usize::from(survived.contains(case)));
    }
    let rows = rows.into_iter().map(|(fault, counts)| (fault.to_string(), counts));
    let rows = rows.chain([("all".into(), (cases.len(), survived.len()))]);
    let rows: Vec<_> = rows.map(|(name, (runs, good))| format!("{name:<16}{runs:>5}{good:>10}\n")).collect();
    format!("FAULT            RUNS  SURVIVED\n{}", rows.concat())
}
