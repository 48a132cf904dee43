//! Ready doesn't outlast a store that stops taking writes, and a blip changes nothing.

use serde_json::{Value, json};

use crate::{
    checks::{lacking, on, s3},
    world::{REGISTRY, RunningPod, World},
};

/// Returns the seconds until the operator woke, and whether it then wrote anything.
fn wake(world: &mut World, pod: RunningPod) -> (i64, bool) {
    (world.sleep(), world.pass(pod))
}

#[test]
fn a_registry_at_rest_is_checked_once_a_minute_with_the_same_bytes_and_no_write() {
    for (storage, writes) in [(json!({}), true), (s3("b"), true), (json!({"readOnly": true}), false)] {
        let mut world = on(&storage);
        for _ in 0..3 {
            assert_eq!(wake(&mut world, RunningPod::Serves), (60, false));
            assert!(!world.pass(RunningPod::Serves));
        }
        assert_eq!(world.checks, [(REGISTRY, writes, None); 3]);
        assert!(world.marks.iter().all(|mark| *mark == world.marks[0]));
    }
}

#[test]
fn a_store_that_stops_taking_writes_ends_ready_until_it_takes_them_again() {
    let mut world = on(&json!({}));
    let objects = |world: &World| json!([world.deployment(), world.get("Service", REGISTRY)]);
    let (before, access) = (objects(&world), world.status()["internalAccess"].clone());
    assert_eq!([(); 3].map(|()| wake(&mut world, RunningPod::CannotWrite)), [(60, false), (10, false), (10, true)]);
    assert!(world.status()["state"] == "Error" && world.message().contains("cannot write"), "{}", world.message());
    assert_eq!(wake(&mut world, RunningPod::CannotWrite), (30, false));
    assert_eq!((&world.status()["rollback"], &world.status()["internalAccess"]), (&Value::Null, &access));

    assert_eq!(wake(&mut world, RunningPod::Serves), (30, true));
    assert!(world.status()["state"] == "Ready" && objects(&world) == before);
    assert_eq!(wake(&mut world, RunningPod::CannotWrite), (60, false));
}

#[test]
fn blips_write_nothing_however_many_passes_they_span() {
    let mut world = on(&s3("b"));
    for pod in [RunningPod::CannotWrite, RunningPod::CannotWrite, RunningPod::Serves].repeat(3) {
        assert!(!wake(&mut world, pod).1);
        assert!((0..5).all(|_| !world.pass(pod)));
    }
    assert_eq!(world.checks.len(), 9);
}

#[test]
fn a_new_operator_or_a_clock_that_is_set_back_checks_at_once() {
    let upsets: [fn(&mut World); 2] = [|world| world.last_check = None, |world| world.wait(-3600)];
    for upset in upsets {
        let mut world = on(&json!({}));
        upset(&mut world);
        assert!(!world.pass(RunningPod::CannotWrite));
        assert_eq!((world.checks.len(), world.sleep()), (1, 10));
    }
}

#[test]
fn ready_does_not_return_on_an_old_check() {
    let mut world = on(&s3("b"));
    world.comparison = lacking();
    world.edit(json!({"storage": s3("c")}));
    assert_eq!(world.run(RunningPod::Serves), ["Processing", "Warning"]);
    world.wait(600);
    world.edit(json!({"storage": s3("b")}));
    assert_eq!(world.run(RunningPod::CannotWrite), ["Processing"]);
    world.wait(10);
    assert_eq!(world.run(RunningPod::Serves), ["Ready"]);
}
