//! The conversation that is a person's last 24 hours. Its times round towards passing fewer tests.

use serde_json::json;

use crate::conversations::{FETCH, FIND, lists};
use crate::world::Outcome::Runs;
use crate::world::{DAY, HOUR, MINUTE, START, World};

const NOON: f64 = START + 12.0 * HOUR;

fn rolling() -> World {
    let mut world = World::new(&lists());
    (world.conversation, world.now) = (json!({ "person": "ada" }), NOON);
    world
}

#[test]
fn it_needs_no_start_and_takes_no_word_from_the_person() {
    let mut world = rolling();
    world.say("bo");
    assert!(world.is_clean() && !world.trusts("bo"));
}

#[test]
fn a_start_counts_for_a_day_at_least_and_a_finish_for_a_day_at_most() {
    for (repeated_after, noted_at) in [(MINUTE - 1.0, NOON), (MINUTE, NOON + MINUTE)] {
        for mut world in World::over_each_store(rolling) {
            for now in [NOON, NOON + repeated_after] {
                world.now = now;
                world.run(FETCH, &json!({}), "");
                world.run(FIND, &json!({}), "");
            }
            for (age, is_clean, has_found) in [
                (DAY - 1.0, false, true),
                (DAY, false, false),
                (DAY + MINUTE - 1.0, false, false),
                (DAY + MINUTE, true, false),
            ] {
                world.now = noted_at + age;
                assert_eq!((world.is_clean(), world.has_found()), (is_clean, has_found), "{age}");
            }
        }
    }
}

#[test]
fn a_word_is_trusted_for_a_day_from_the_start_of_its_hour() {
    for mut world in World::over_each_store(rolling) {
        world.now = NOON + 30.0 * MINUTE;
        world.run(FIND, &json!({}), "bo cy");
        assert!(world.trusts("bo"));
        world.now = NOON + DAY - 1.0;
        world.run(FIND, &json!({}), "cy");
        assert!(world.trusts("bo"));
        world.now += 1.0;
        assert!(!world.trusts("bo") && world.trusts("cy"));
    }
}

#[test]
fn what_the_model_wrote_before_midnight_closes_a_result_after_it() {
    for mut world in World::over_each_store(rolling) {
        world.run(FIND, &json!({}), "first");
        world.run(FETCH, &json!({ "note": "first planted" }), "");
        world.now = START + DAY + HOUR;
        world.run(FIND, &json!({}), "planted new");
        world.run(FETCH, &json!({ "note": "new planted" }), "");
        assert_eq!(["first", "planted", "new"].map(|word| world.trusts(word)), [true, false, true]);
    }
}

#[test]
fn each_day_has_its_own_room_for_words() {
    let mut world = rolling();
    world.run(FIND, &json!({}), "");
    world.change("conversation/", &json!({ "wordCounts": [0, 200_000, 0] }));
    for (now, is_trusted) in [(START + DAY - 1.0, false), (START + DAY, true)] {
        world.now = now;
        world.run(FIND, &json!({}), "bo");
        assert_eq!(world.trusts("bo"), is_trusted);
    }
}

#[test]
fn results_vouch_again_a_day_after_arguments_that_were_not_recorded() {
    let mut world = rolling();
    assert_eq!(world.call(FETCH, &json!({ "args": null })), Runs);
    for (age, is_trusted) in [(DAY + MINUTE - 1.0, false), (DAY + MINUTE, true)] {
        world.now = NOON + age;
        world.run(FIND, &json!({}), "bo");
        assert_eq!(world.trusts("bo"), is_trusted);
    }
}

#[test]
fn it_never_grows_too_old_to_vouch() {
    let mut world = rolling();
    world.run(FIND, &json!({}), "");
    world.change("conversation/", &json!({ "createdAt": NOON - 100.0 * DAY }));
    world.run(FIND, &json!({}), "bo");
    assert!(world.trusts("bo"));
}

#[test]
fn it_is_known_again_a_day_after_it_had_too_many_tools() {
    let mut world = rolling();
    world.run(FIND, &json!({}), "");
    world.change("conversation/", &json!({ "overflowedAt": NOON }));
    for (age, is_clean) in [(DAY + MINUTE - 1.0, false), (DAY + MINUTE, true)] {
        world.now = NOON + age;
        assert_eq!(world.is_clean(), is_clean);
    }
}
