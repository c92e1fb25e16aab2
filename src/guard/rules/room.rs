//! The number of the room where someone stays, as opposed to one where people meet.

use crate::guard::claim::{Candidate, LinkStrength};
use crate::guard::kind::Kind;
use crate::guard::lexer::Form;
use crate::guard::lexicon::Role;
use crate::guard::{Finding, shape};

pub fn judge(candidate: &Candidate) -> Option<Finding> {
    let bond = candidate.bond(Role::ROOM);
    let value = candidate.token.text.trim_start_matches('#');
    let digits = shape::count(value, u8::is_ascii_digit);
    let is_room_byte = |b: u8| b.is_ascii_alphanumeric() || b == b'-';
    let is_room_number = match candidate.token.form {
        Form::Number => {
            (1..=5).contains(&digits) && digits == value.len()
                || digits >= 4
                    && value.len() == digits + 1
                    && value.contains('-')
                    && digits <= 5
                    && value.find('-') < Some(3)
        }
        Form::Mixed => {
            (1..=4).contains(&digits)
                && value.len() <= digits + 2
                && value.bytes().all(is_room_byte)
                && value.len() <= 5
                && (!shape::is_measure(value)
                    || value.len() == digits + 1 && value.ends_with(char::is_uppercase))
        }
        _ => false,
    };
    if !is_room_number
        || (candidate.is_quantity() || candidate.may_be_count())
            && !candidate.follows(Role::ROOM | Role::NUMBER)
    {
        return None;
    }
    let is_lodging = candidate.nearby.contains(Role::LODGING);
    let is_public = candidate.nearby.contains(Role::VENUE) && !is_lodging;
    let is_counted = candidate.following().first().is_some_and(|next| {
        next.is(Role::UNIT) && (next.form == Form::Unspaced || digits < 3 || next.text != "per")
    });
    let is_year = matches!(value.parse(), Ok(1990..=2059)) && !is_lodging;
    // "They put her in 614 at the Hilton."
    let is_stayed_in = is_lodging
        && matches!(value.parse(), Ok(101..=1899))
        && (candidate.following().first().is_some_and(|next| next.text == "호")
            || candidate.follows_word(&["in", "into", "住", "住在", "номер", "camera"])
                && candidate
                    .following()
                    .first()
                    .is_none_or(|next| next.is(Role::GRAMMAR - Role::OF)));
    let is_room = is_stayed_in
        || match bond? {
            LinkStrength::Adjacent => {
                // A suite is more often one of tests, unless someone is in it or has it.
                let is_suite = candidate
                    .before(1)
                    .is_some_and(|cue| cue.text.to_lowercase().replace('í', "i") == "suite");
                let is_place = candidate
                    .before(2)
                    .is_some_and(|word| word.is(Role::PREPOSITION | Role::DETERMINER))
                    && candidate.ends_clause();
                (is_lodging || if is_suite { digits >= 3 && is_place } else { digits >= 2 })
                    && !is_year
            }
            // "The room is 189 a night" gives a price.
            LinkStrength::Stated | LinkStrength::Listed => {
                (digits >= 2 + usize::from(bond == Some(LinkStrength::Listed)) || is_lodging)
                    && (bond == Some(LinkStrength::Stated) || is_lodging || candidate.ends_clause())
                    && candidate.explained.is_empty()
                    && !candidate.precedes(Role::DETERMINER | Role::OF)
                    && !is_year
            }
            LinkStrength::Indirect | LinkStrength::Loose => false,
        };
    (is_room && !is_public && !is_counted).then(|| candidate.as_finding(Kind::Room))
}
