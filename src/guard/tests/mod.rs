mod behaviour;
mod corpora;
mod everyday;
mod fake;
mod properties;

use super::{Guard, GuardSettings};

fn guard() -> Guard {
    Guard::new(&GuardSettings::default()).unwrap()
}
