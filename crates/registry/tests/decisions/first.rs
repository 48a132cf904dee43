//! A first installation that was never Ready may have images all the same.

use serde_json::{Value, json};

use crate::{
    checks::{lacking, old_and_new, s3, set_keys},
    world::{RunningPod, TRIAL, World},
};

fn failed_on(storage: &Value, pod: RunningPod) -> World {
    let mut world = World::new(json!({"storage": storage}));
    set_keys(&mut world, "first", "account");
    assert_eq!(world.run(pod), ["Processing", "Error"]);
    world.comparison = lacking();
    world
}

#[test]
fn its_images_are_left_only_once_they_are_copied_or_given_up() {
    for (from, is_copied) in [(json!({}), true), (json!({}), false), (s3("b"), true), (s3("b"), false)] {
        let mut world = failed_on(&from, RunningPod::CannotWrite);
        let (before, fates) =
            (world.deployment().clone(), old_and_new(&world, RunningPod::CannotWrite, RunningPod::Serves));
        world.has_images = true;
        world.edit(json!({"storage": s3("c")}));
        assert_eq!(world.run_with(&fates), ["Processing", "Warning"]);
        assert!(world.condition("Ready")["reason"] == "ImagesOutOfReach" && world.deployment() == &before);

        if is_copied {
            world.comparison = trueup_registry::CheckResult::Passed;
            world.resource["metadata"]["annotations"]["trueup.dev/retry"] = "1".into();
        } else {
            world.obey("Ready");
        }
        assert_eq!(world.run_with(&fates), ["Processing", "Ready"]);
    }
}

#[test]
fn going_back_to_it_is_not_ready_without_a_check() {
    let mut world = failed_on(&s3("b"), RunningPod::CannotWrite);
    let fates = old_and_new(&world, RunningPod::CannotWrite, RunningPod::Serves);
    world.has_images = true;
    for (bucket, state) in [("c", "Warning"), ("b", "Error")] {
        world.edit(json!({"storage": s3(bucket)}));
        let states = world.run_with(&fates);
        assert!(states.last().unwrap() == state && !states.contains(&"Ready".into()), "{states:?}");
    }
}

#[test]
fn a_wrong_key_in_between_does_not_make_it_forget_its_images() {
    let mut world = failed_on(&s3("b"), RunningPod::CannotWrite);
    world.has_images = true;
    set_keys(&mut world, "typo", "account");
    world.run_with(old_and_new(&world, RunningPod::CannotWrite, RunningPod::LacksStore));
    world.edit(json!({"storage": s3("c")}));
    assert_eq!(
        world.run_with(old_and_new(&world, RunningPod::CannotWrite, RunningPod::Serves)),
        ["Processing", "Warning"]
    );
}

#[test]
fn a_push_that_it_takes_while_it_is_replaced_is_found() {
    let mut world = failed_on(&s3("b"), RunningPod::LacksStore);
    (world.comparison, world.last_comparison) = (trueup_registry::CheckResult::Passed, lacking());
    world.edit(json!({"storage": s3("c")}));
    assert_eq!(world.run(RunningPod::Serves), ["Processing", "Warning"]);
}

#[test]
fn a_wrong_bucket_or_key_is_mended_by_one_edit() {
    let mends: [fn(&mut World); 2] =
        [|world| world.edit(json!({"storage": s3("c")})), |world| set_keys(world, "second", "account")];
    for mend in mends {
        for pod in [RunningPod::LacksStore, RunningPod::CannotWrite, RunningPod::LacksImage] {
            let mut world = failed_on(&s3("b"), pod);
            mend(&mut world);
            assert_eq!(world.run_with(old_and_new(&world, pod, RunningPod::Serves)), ["Processing", "Ready"]);
            assert!(world.checks.iter().all(|(deployment, ..)| *deployment != TRIAL));
        }
    }
}
