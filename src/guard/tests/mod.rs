mod behaviour;
mod corpora;
mod everyday;
mod fake;
mod properties;

use super::Guard;

fn guard() -> Guard {
    Guard::default()
}
