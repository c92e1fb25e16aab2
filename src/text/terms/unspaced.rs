//! Scripts in which spaces do not mark the words: Chinese, Japanese, Korean, Thai and its neighbours.
//!
//! Every character and every pair of neighbours is a term, so words of any length are found without
//! a dictionary. Grammar is told from content by script, and by a short list for Chinese.

use super::{Kind, Sink};

/// Chinese particles, pronouns and question words.
const CHINESE_GRAMMAR: &str =
    "的了是在我你您他她它们們吗嗎呢吧啊什么麼怎哪谁誰这這那个個和与與也都就很把被不有何";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// Hiragana, or a Chinese function word.
    Grammar,
    /// A character that may be a word on its own.
    Meaning,
    /// A letter or syllable that says little on its own.
    Sound,
}

pub(super) fn holds(character: char) -> bool {
    script_role(character).is_some()
}

fn script_role(character: char) -> Option<Role> {
    match character {
        '\u{3041}'..='\u{309f}' => Some(Role::Grammar),
        '々'..='〇'
        | '\u{3400}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7a3}'
        | '\u{f900}'..='\u{faff}'
        | '\u{20000}'..='\u{323af}' => Some(Role::Meaning),
        '\u{e01}'..='\u{eff}'
        | '\u{1000}'..='\u{109f}'
        | '\u{1780}'..='\u{17d3}'
        | '\u{30a1}'..='\u{30fa}'
        | '\u{30fc}'..='\u{30ff}' => Some(Role::Sound),
        _ => None,
    }
}

fn role(character: char) -> Role {
    match script_role(character) {
        Some(Role::Meaning) if CHINESE_GRAMMAR.contains(character) => Role::Grammar,
        role => role.unwrap_or(Role::Sound),
    }
}

/// Emits the terms of a run of unspaced script, and returns its length.
pub(super) fn read(run: &str, sink: &mut Sink<'_>) -> usize {
    let mut characters = run
        .char_indices()
        .map(|(start, character)| (start, start + character.len_utf8(), role(character)))
        .peekable();
    let mut previous = None;
    while let Some((start, end, role)) = characters.next() {
        let next = characters.peek().map(|&(_, end, role)| (end, role));
        let stands_alone = previous != Some(role) && next.is_none_or(|(_, next)| next != role);
        let kind = match role {
            Role::Meaning if stands_alone => Kind::Word,
            Role::Meaning => Kind::Common,
            Role::Grammar | Role::Sound => Kind::Stop,
        };
        sink.verbatim(&run[start..end], kind, !stands_alone);
        if let Some((pair_end, next_role)) = next {
            let is_content = role == next_role && role != Role::Grammar;
            let kind = if is_content { Kind::Word } else { Kind::Common };
            // Pairs of sounds overlap many to a word; a pair of ideographs is usually the word.
            sink.verbatim(&run[start..pair_end], kind, !is_content || role == Role::Sound);
        }
        previous = Some(role);
    }
    run.len()
}
