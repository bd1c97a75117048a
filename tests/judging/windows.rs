//! Amounts, and the sliding window that totals them.

use toolrank::history::{Amount, Usage};
use toolrank::json;

use crate::random::{Random, rounds};

pub fn amount(text: &str) -> Amount {
    Amount::of(&json::parse(text).unwrap()).unwrap()
}

/// How many entries the stored form has.
fn slices(usage: &Usage) -> usize {
    json::write(usage).unwrap().matches("amount").count()
}

#[test]
fn amounts_are_exact_to_six_places_and_round_up() {
    for (written, counted) in [
        ("0.1", "0.1"),
        ("-0", "0"),
        ("5e-7", "0.000001"),
        ("1e-400", "0.000001"),
        ("12.3456781", "12.345679"),
        ("1311223344556677889", "1311223344556677889"),
        ("1e23", "100000000000000000000000"),
        ("1e24", "1000000000000000000000000"),
        ("1e300", "1000000000000000000000000"),
    ] {
        assert_eq!(amount(written).to_string(), counted);
    }
    for no_amount in ["-1", "-1e-400", "\"5\"", "null", "[1]"] {
        assert_eq!(Amount::of(&json::parse(no_amount).unwrap()), None);
    }
    assert_eq!(Amount::limit(0.999_999_9), amount("0.999999"));
}

#[test]
fn a_window_never_counts_too_little_nor_a_sixtieth_too_long() {
    let mut random = Random(1);
    for seconds in [1, 60, 3_600] {
        let window = f64::from(seconds) * 1000.0;
        let (mut usage, mut charges, mut now) = (Usage::default(), Vec::new(), 1.8e12);
        for _ in 0..rounds(2_000) {
            let pause = random.pick(&[0.0, 0.001, 0.01, 0.01, 0.1]) * random.below(4) as f64;
            now += (window * pause).round();
            let within =
                |length: f64| amount(&charges.iter().filter(|&&at| at + length > now).count().to_string());
            let total = usage.total(now, seconds);
            assert!(within(window) <= total && total <= within(window + window / 60.0));

            let max = amount("20");
            let retry_at = usage.retry_at(now, seconds, Amount::ONE, max).unwrap();
            assert!(usage.total(retry_at, seconds) < max);
            assert!(retry_at == now || usage.total(retry_at - 1.0, seconds) >= max);

            usage.charge(now, seconds, Amount::ONE);
            charges.push(now);
            if charges.len() % 20 == 0 {
                assert!(slices(&usage) <= 62);
                usage = json::read(&json::write(&usage).unwrap()).unwrap();
            }
        }
        assert_eq!(usage.total(usage.expires_at(seconds).unwrap(), seconds), Amount::ZERO);
        assert_eq!(usage.retry_at(now, seconds, amount("21"), amount("20")), None);
    }
}

#[test]
fn a_clock_that_goes_back_frees_nothing() {
    let mut usage = Usage::default();
    usage.charge(100_000.0, 10, Amount::ONE);
    usage.charge(5_000.0, 10, Amount::ONE);
    for now in [0.0, 20_000.0, 109_999.0, f64::NAN] {
        assert_eq!(usage.total(now, 10), amount("2"));
    }
}

#[test]
fn usage_stays_whole_and_bounded_while_edits_lengthen_the_window() {
    let (mut usage, mut now) = (Usage::default(), 0.0_f64);
    for _ in 0..400 {
        now = (now * 1.03 + 100.0).round();
        usage.charge(now, (now / 1000.0) as u32 + 1, Amount::ONE);
    }
    assert_eq!(usage.total(now, u32::MAX), amount("400"));
    assert_eq!(slices(&usage), 128);
    assert_eq!(usage.total(now, 1), Amount::ONE);
}

#[test]
fn charges_within_a_sixtieth_of_the_window_are_stored_as_one() {
    let mut usage = Usage::default();
    for now in [5_000.0, 6_000.0, 6_001.0] {
        usage.charge(now, 60, Amount::ONE);
    }
    usage.charge(9_000.0, 60, Amount::ZERO);
    let stored = r#"[{"first":5000,"last":6000,"amount":"2"},{"first":6001,"last":6001,"amount":"1"}]"#;
    assert_eq!(json::write(&usage).unwrap(), stored);

    // An edit shortens the window, and then the clock goes back.
    let mut usage: Usage = json::read(r#"[{"first":0,"last":900,"amount":"2"}]"#).unwrap();
    usage.charge(900.0, 1, Amount::ONE);
    assert_eq!(json::write(&usage).unwrap(), r#"[{"first":0,"last":900,"amount":"3"}]"#);
    usage.charge(1_900.0, 1, Amount::ZERO);
    assert_eq!((slices(&usage), usage.expires_at(1)), (0, None));
}

#[test]
fn past_128_entries_the_two_oldest_become_one() {
    let entry = |at: usize| format!(r#"{{"first":{at},"last":{at},"amount":"1"}}"#);
    let mut usage: Usage =
        json::read(&format!("[{}]", (0..128).map(entry).collect::<Vec<_>>().join(","))).unwrap();
    usage.charge(500.0, 1, Amount::ONE);
    let oldest = format!(r#"[{{"first":0,"last":1,"amount":"2"}},{}"#, entry(2));
    assert!(json::write(&usage).unwrap().starts_with(&oldest));
}

#[test]
fn a_damaged_amount_is_not_read_as_a_smaller_one() {
    for damaged in ["", "-1", "1x", "x", "1.2.3"] {
        assert!(Amount::try_from(damaged.to_owned()).unwrap_err().contains("not an amount"), "{damaged}");
    }
    assert_eq!(amount("1e300").plus(amount("1e300")), amount("1e300"));
}
