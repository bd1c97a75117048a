//! Numbers that a double would change keep their value in text and in digests.

use toolrank::definition::Fingerprint;
use toolrank::json::{Decimal, Json, canonical, parse, read, write};

fn canonical_of(text: &str) -> String {
    canonical(&parse(text).unwrap()).unwrap()
}

#[test]
fn equal_numbers_share_a_canonical_form_and_different_ones_do_not() {
    let spellings = [
        ["1311223344556677889", "1.311223344556677889e18", "1311223344556677889.000"],
        ["1311223344556677890", "131122334455667789E1", "0.131122334455667789e+19"],
        ["1311223344556678000", "1.311223344556678e18", "1311223344556678000.0"],
        ["-1311223344556677889", "-13112233445566778890e-1", "-1311223344556677889e0"],
        ["1e-400", "10e-401", "0.1e-399"],
        ["0", "-0", "0e-400"],
    ];
    for (index, equal) in spellings.iter().enumerate() {
        for (other_index, other) in spellings.iter().enumerate() {
            assert!(
                equal
                    .iter()
                    .all(|text| (canonical_of(text) == canonical_of(other[0])) == (index == other_index))
            );
        }
    }
    assert_eq!(
        canonical_of("[1311223344556678000.0, 1E21, 0.30000000000000004]"),
        "[1311223344556678000,1e+21,0.30000000000000004]"
    );
}

#[test]
fn a_number_is_written_as_it_was_read() {
    let text = r#"{"-1.5\"7\\":[3,"2.5",0.5,-7,1e+21,true,"\\\"8",1311223344556677889,{"id":-0.10000000000000001}]}"#;
    assert_eq!(write(&read::<Json>(text).unwrap()).unwrap(), text);
}

#[test]
fn a_version_1_fingerprint_rounds_as_rfc_8785_does() {
    let of = |maximum: &str| {
        Fingerprint::of(&parse(&format!(r#"{{"inputSchema":{{"maximum":{maximum}}}}}"#)).unwrap())
    };
    assert_eq!(of("9223372036854775807").unwrap().unwrap(), of("9223372036854776000").unwrap().unwrap());
}

#[test]
fn numbers_compare_by_their_exact_value() {
    let rising = ["-20", "-3", "-2.5", "-1e-400", "0", "1e-400", "0.09", "0.1", "2.5", "3", "20", "1E3"];
    let rising = rising.map(|text| Decimal::parse(text).unwrap());
    for (index, one) in rising.iter().enumerate() {
        for (other_index, other) in rising.iter().enumerate() {
            assert_eq!(one.partial_cmp(other), Some(index.cmp(&other_index)), "{one:?} {other:?}");
        }
    }
    assert_eq!(Decimal::parse("-0.0e5"), Some(Decimal { negative: false, digits: String::new(), point: 0 }));
    assert_eq!(canonical_of("[-0.0100000000000000001, 1e-400]"), "[-0.100000000000000001e-1,0.1e-399]");
    for too_long in ["1e9223372036854775807", "1e99999999999999999999"] {
        assert_eq!(Decimal::parse(too_long), None);
    }
}
