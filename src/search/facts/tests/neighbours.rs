use super::term_table;
use crate::search::facts::Place;
use crate::search::facts::neighbours::Neighbours;

/// Returns the positions of the last fact's neighbours.
fn of_last(texts: &[&str]) -> Vec<usize> {
    let term_table = term_table("general", texts);
    let place = Place { term_table: 0, fact: texts.len() - 1 };
    let [scanned, inverted] =
        [1, 1000].map(|lookups| Neighbours::new(&[&term_table], lookups).of(place));
    assert_eq!(scanned, inverted);
    scanned.iter().map(|place| place.fact).collect()
}

#[test]
fn an_update_names_the_fact_that_it_makes_obsolete() {
    assert_eq!(of_last(&["Ann works at Acme.", "Tax is due in May.", "Ann works at Birch."]), [0]);
    assert_eq!(of_last(&["works at A", "works at B"]), [0]);
    assert_eq!(of_last(&["Uses npm.", "The lift is in use.", "Uses pnpm."]), [0]);
}

#[test]
fn a_new_subject_has_no_neighbours() {
    assert_eq!(of_last(&["Ann needs a new desk.", "The boiler needs a service."]), [0; 0]);
}

#[test]
fn of_many_equals_the_three_newest_are_named() {
    assert_eq!(of_last(&["The nightly build passed."; 500]), [498, 497, 496]);
}

#[test]
fn a_place_that_does_not_exist_has_no_neighbours() {
    assert_eq!(Neighbours::new(&[], 1).of(Place { term_table: 0, fact: 0 }), []);
}
