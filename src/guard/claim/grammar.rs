//! Reads the words around a candidate for the cues that claim it.
//!
//! This is a shallow reading of the grammar that the known languages share: a subject, a link
//! ("is", a colon, "with") and a value, in either order. A harmless noun between the cue and the
//! link takes the value for itself, as in "the password *policy* is SEC-114".

use super::{Candidate, Claim, LinkStrength, REACH};
use crate::guard::lexer::phrases::as_modifier;
use crate::guard::lexer::{Form, Token};
use crate::guard::lexicon::Role;
use crate::guard::shape::Digits;

impl Candidate<'_> {
    /// Whether a word of this role comes shortly before it, in a language that marks its words.
    fn follows_foreign(&self, role: Role) -> bool {
        let is_marked = |word: &Token| word.is(role) && word.is(Role::HEAD_FIRST | Role::GERMAN);
        (1..10).filter_map(|distance| self.before(distance)).any(is_marked)
    }

    fn is_link_text(&self) -> bool {
        let rest = self.sentence.text.get(self.token.end()..);
        self.token.form == Form::Number && rest.is_some_and(|rest| rest.starts_with("]("))
    }

    fn claim(&mut self, cue: Role, bond: LinkStrength) {
        self.claims.push(Claim { cue, bond });
    }

    pub(super) fn read_link(&mut self) {
        // "Changed from 1289 to 7734" gives the old value as well.
        let is_old_value = self.follows_word(&["from", "von"])
            && self.precedes(Role::TO)
            && self.nearby.contains(Role::CHANGE);
        // "The password's mango77", but not "the PIN's 90-day limit".
        let is_contracted = self.follows_word(&["s"])
            && self.token.form != Form::Word
            && self.before(2).is_some_and(|cue| cue.is(Role::PASSWORD | Role::PIN))
            && self.following().first().is_none_or(|next| next.is(Role::GRAMMAR));
        if is_old_value || is_contracted {
            (self.link, self.link_start) = (Role::IS, self.at - 1);
            return;
        }
        // In Dutch, French, Italian and Polish, the new value follows "in", "pour" or "na".
        let is_new_value = self.follows_word(&["in", "na", "pour"])
            && self.token.form != Form::Word
            && self.follows_foreign(Role::CHANGE);
        if is_new_value {
            (self.link, self.link_start) = (Role::TO, self.at - 1);
        }
        let passable = Role::IS | Role::TO | Role::WITH | Role::CHANGE | Role::FILLER;
        for token in self.sentence.tokens[..self.link_start].iter().rev().take(8) {
            let is_passed = if self.link.contains(Role::IS) {
                token.is(Role::IS | Role::FILLER | Role::QUOTE | Role::PRONOUN | Role::CLOSE)
            } else {
                // "(4821)" is said of the noun before it, but "<key>" is a placeholder.
                token.is(passable | Role::QUOTE)
                    || matches!(token.text, "(" | "（" | "【")
                    || token.text == "[" && self.is_link_text()
            };
            // Japanese and Chinese may put a comma after the link: "パスワードは、".
            let is_pause = matches!(token.text, "、" | "，") && self.link.is_empty();
            let is_article = matches!(token.text, "el" | "le" | "o" | "la" | "die" | "der")
                && self.token.text.starts_with(|c: char| c.is_ascii_digit())
                && self.link.is_empty();
            // "Her room is number 9."
            let is_counter = token.is(Role::NUMBER)
                && self.link_start == self.at
                && self.before(2).is_some_and(|link| link.is(Role::IS));
            if !is_counter && (!(is_passed || is_pause || is_article) || token.is(Role::CUE)) {
                break;
            }
            if is_passed {
                self.link |= token.role;
            }
            self.link_start -= 1;
        }
        // In Polish, "to" means "is".
        if self.sentence.tokens[self.link_start].text == "to" && self.follows_foreign(Role::CUE) {
            self.link |= Role::IS | Role::HEAD_FIRST;
        }
        // "En" is both "to" and "in".
        let is_when = self.follows(Role::AT)
            && (self.token.form == Form::Word || Digits::new(self.token.text).is_year());
        if self.link.contains(Role::TO) && self.nearby.contains(Role::CHANGE) && !is_when {
            self.link |= Role::IS;
        }
    }

    /// Walks back from the link to the cues. Returns whether a heading may still claim the value.
    pub(super) fn read_subject(&mut self) -> bool {
        let tokens = self.sentence.tokens;
        let is_stated = self.link.contains(Role::IS);
        let is_indirect = self.link.intersects(Role::WITH | Role::TO);
        // "…and it is now 4821" borrows its subject from the clause before.
        let borrows_subject = is_stated
            && (self.link.contains(Role::PRONOUN)
                || (tokens[..self.link_start].last())
                    .is_some_and(|token| token.is(Role::CONJUNCTION | Role::COMMA)));
        let mut ceiling = LinkStrength::Stated;
        // A harmless noun that stands between the value and the cues still to come.
        let mut rival = Role::empty();
        let mut is_adjacent = true;
        let mut stops = usize::from(borrows_subject);

        for at in (self.link_start.saturating_sub(REACH)..self.link_start).rev() {
            let token = &tokens[at];
            let is_strong_cue = token.is(Role::CUE - Role::WEAK_CUE);
            if token.is(Role::HARMLESS) && !is_strong_cue {
                let noun = token.role & Role::HARMLESS;
                let is_means = self.link.contains(Role::WITH) && !is_stated;
                if is_adjacent && !is_means || is_stated && ceiling == LinkStrength::Stated {
                    self.explained |= noun;
                }
                rival |= noun;
            }
            if token.is(Role::CUE) {
                let is_own_id = (token.is(Role::DOCUMENT)
                    || token.is(Role::NATIONAL_ID) && rival == Role::OPAQUE)
                    && !rival.contains(Role::REFERENCE)
                    || is_strong_cue && token.is(Role::HEAD_FIRST) && rival == Role::ATTRIBUTE;
                // Notes often leave out "is", and Russian, Arabic and Hebrew have no word for it.
                let reach = match token {
                    _ if token.is(Role::HEAD_FIRST) => 5,
                    _ if token.is(Role::PASSWORD | Role::SHORT_PIN | Role::KEYPAD) => 3,
                    _ => 0,
                };
                let is_indirect = is_indirect
                    || !is_adjacent
                        && self.at - at <= reach
                        && self.ends_clause()
                        && !self.is_circumstance();
                if (rival.is_empty() || is_own_id) && !is_attribute_of(tokens, at) {
                    let bond = match (is_stated, is_indirect) {
                        (true, _) if is_adjacent || self.is_head(at) => LinkStrength::Stated,
                        (true, _) | (_, true) => LinkStrength::Indirect,
                        _ if is_adjacent => LinkStrength::Adjacent,
                        _ => LinkStrength::Loose,
                    };
                    let bond = if is_owned(tokens, at) && bond == LinkStrength::Stated {
                        LinkStrength::Indirect
                    } else {
                        bond
                    };
                    let is_listed = ceiling == LinkStrength::Listed && self.is_entry(at + 2);
                    self.claim(
                        token.role,
                        if is_listed { LinkStrength::Listed } else { bond.min(ceiling) },
                    );
                }
                is_adjacent &= token.is(Role::NUMBER) || !is_stated && token.is(Role::WIFI);
                continue;
            }
            if is_adjacent && !rival.is_empty() && !is_stated && !is_indirect {
                // "Sheet id X" is still the sheet's.
                if at > 0 && tokens[at - 1].is(Role::DOCUMENT) && token.is(Role::OPAQUE) {
                    self.claim(Role::DOCUMENT, LinkStrength::Adjacent);
                }
                return false;
            }
            // "The code, 4821, …" names the value as well as a link would.
            is_adjacent &=
                token.is(Role::COMMA) && at + 1 == self.at && self.token.form != Form::Word;
            if token.is(Role::STOP) {
                if stops == 0 {
                    break;
                }
                stops -= 1;
            } else if token.is(Role::FOR | Role::OF | Role::OPEN) {
                rival = Role::empty();
            } else if token.is(Role::COLON) {
                ceiling = ceiling.min(LinkStrength::Listed);
            } else if token.form == Form::Mark && !is_stated {
                return false;
            } else if starts_clause(tokens, at) && !borrows_subject {
                if is_stated {
                    break;
                }
                ceiling = LinkStrength::Loose;
            }
        }
        rival.is_empty()
    }

    /// Whether the cue at `at` is the subject itself, rather than a modifier of the next noun.
    fn is_head(&self, at: usize) -> bool {
        let (cue, next) = (&self.sentence.tokens[at], &self.sentence.tokens[at + 1]);
        // German and Dutch write a compound as one word, and Russian words are never the value.
        let is_clear = self.token.form != Form::Word || cue.text.starts_with(|c| c >= '\u{370}');
        if cue.is(Role::HEAD_FIRST) && is_clear
            || cue.is(Role::GERMAN) && self.link.contains(Role::COLON) && !next.is(Role::PREDICATE)
        {
            return true;
        }
        if next.form == Form::Unspaced {
            return next.is(Role::NUMBER | Role::IS | Role::FILLER | Role::CODE);
        }
        self.link.contains(Role::HEAD_FIRST)
            || next.is(Role::GRAMMAR | Role::CUE) && !next.is(Role::CHANGE | Role::POSSESSIVE)
            || next.is(Role::DETERMINER)
            || next.text == "s" && at + 2 == self.link_start
            || next.text.starts_with(char::is_uppercase) && self.token.form != Form::Word
    }

    /// Whether it reads as an entry of a list that starts at `start`: "4821", "front: 4821".
    fn is_entry(&self, start: usize) -> bool {
        let is_last = self.following().first().is_none_or(|next| {
            next.is(Role::PUNCTUATION | Role::PREPOSITION | Role::CONJUNCTION | Role::FILLER)
                && !next.is(Role::COLON)
        });
        let lead = (self.sentence.tokens[start.min(self.at)..self.at].iter().rev())
            .take_while(|token| !token.is(Role::COMMA))
            .take(REACH);
        let is_bare = lead.take(5).enumerate().all(|(distance, token)| {
            distance < 3 && !token.is(Role::GRAMMAR - Role::PUNCTUATION - Role::POSSESSIVE)
        });
        self.link.contains(Role::IS) || is_bare && is_last
    }

    pub(super) fn read_heading(&mut self) {
        let heading = self.sentence.heading;
        let is_entry = self.is_entry(self.sentence.first);
        if heading.intersects(Role::HARMLESS) {
            if is_entry {
                self.explained |= heading & Role::HARMLESS;
            }
        } else if heading.intersects(Role::CUE) {
            self.claim(heading, if is_entry { LinkStrength::Listed } else { LinkStrength::Loose });
        }
    }

    /// Reads on from the value, for "4821 is the door code" and "1203号室".
    pub(super) fn read_complement(&mut self) {
        let tokens = self.sentence.tokens;
        let is_as = |token: &Token| matches!(token.text, "as" | "como" | "als" | "comme");
        // "…708, that's her room", "…1984, as the passcode".
        let is_closed =
            (self.following().first()).is_some_and(|t| t.is(Role::QUOTE) || t.text == "!");
        let is_restated = matches!(&self.following()[usize::from(is_closed)..], [comma, next, ..]
            if comma.is(Role::COMMA) && (is_as(next) || next.role.contains(Role::IS | Role::PRONOUN)));
        let start = self.at + 1 + usize::from(is_restated) + usize::from(is_closed);
        let Some(next) = tokens.get(start) else {
            return;
        };
        let is_subject = is_restated
            || is_as(next) && !self.follows(Role::PREPOSITION - Role::WITH)
            || !self.is_circumstance() && self.explained.is_empty();
        let is_equated = match next {
            _ if next.is(Role::COLON | Role::OPEN) => is_apposition(&tokens[start + 1..]),
            _ => next.is(Role::IS) || is_as(next),
        };
        let mut bond = match next.form {
            Form::Unspaced if next.is(Role::ROOM) => LinkStrength::Adjacent,
            // In "renamed: Form → PasswordForm" the value has a label already.
            _ if next.is(Role::COLON) && self.link.contains(Role::COLON) => LinkStrength::Loose,
            _ if is_equated && is_subject => LinkStrength::Stated,
            _ if next.is(Role::UNLOCK) && is_subject => LinkStrength::Indirect,
            // Chinese, Japanese and Korean put the verb last: "Xでログイン", "用X登录".
            Form::Unspaced if next.is(Role::WITH) || self.link.contains(Role::WITH) => {
                self.link |= Role::WITH;
                LinkStrength::Indirect
            }
            _ => LinkStrength::Loose,
        };
        for (at, token) in tokens.iter().enumerate().skip(start).take(REACH / 2) {
            let is_modifier = (tokens.get(at + 1)).is_some_and(|next| {
                next.is(Role::HARMLESS) && !next.is(Role::CUE - Role::WEAK_CUE) || next.text == ":"
            });
            if token.is(Role::CUE) && !is_modifier {
                let noun = tokens
                    .get(at + 1)
                    .filter(|next| next.form == Form::Word && !token.is(Role::UNLOCK | Role::CALL));
                self.claim(as_modifier(token, noun), bond);
            } else if token.is(Role::HARMLESS)
                && bond == LinkStrength::Stated
                && !qualifies_cue(tokens, at)
            {
                self.explained |= token.role & Role::HARMLESS;
                return;
            }
            if token.is(Role::STOP | Role::COMMA) {
                return;
            }
            let ends_phrase =
                Role::PREPOSITION | Role::CONJUNCTION | Role::COLON | Role::OPEN | Role::CLOSE;
            let is_article = at == start + 1 && token.is(Role::DETERMINER);
            if at > start && token.is(ends_phrase) && !is_article || bond == LinkStrength::Adjacent
            {
                bond = LinkStrength::Loose;
            }
        }
    }
}

/// Whether the noun at `at` only says which secret is meant, as in "the *email* password".
fn qualifies_cue(tokens: &[Token], at: usize) -> bool {
    let head = tokens[at + 1..].iter().take(2).find(|token| !token.is(Role::POSSESSIVE));
    head.is_some_and(|head| head.is(Role::PASSWORD | Role::PIN) && !head.is(Role::HEAD_FIRST))
}

/// Whether what follows a dash or bracket names the value, rather than saying something about it.
fn is_apposition(tokens: &[Token]) -> bool {
    let length = tokens.iter().take(6).take_while(|token| !token.is(Role::PUNCTUATION)).count();
    let words = &tokens[..length];
    words.first().is_some_and(|first| first.is(Role::HEAD_FIRST | Role::DETERMINER | Role::IS))
        || length > 0
            && words.iter().rposition(|word| word.is(Role::CUE)).is_none_or(|cue| cue + 1 == length)
}

/// Returns the noun that governs the cue at `at` through `preposition`: "*length* of the PIN".
fn governor<'a>(tokens: &'a [Token], at: usize, preposition: Role) -> Option<&'a Token<'a>> {
    let mut before = (tokens[..at].iter().rev().take(5)).skip_while(|token| {
        token.is(Role::DETERMINER | Role::WIFI | Role::LOCK | Role::USER) && !token.is(preposition)
    });
    let previous = before.next()?;
    // Some languages mark the owner by its case or place alone.
    let is_bare = tokens[at].is(Role::HEAD_FIRST)
        && previous.is(Role::ATTRIBUTE)
        && !previous.text.is_ascii();
    if previous.is(preposition) { before.next() } else { is_bare.then_some(previous) }
}

fn is_attribute_of(tokens: &[Token], at: usize) -> bool {
    !tokens[at].is(Role::DOCUMENT)
        && governor(tokens, at, Role::OF)
            .is_some_and(|noun| noun.is(Role::HARMLESS) && !noun.is(Role::CUE))
}

/// Whether the subject is some unknown thing that belongs to the cue: "the *keeper* of the PIN".
fn is_owned(tokens: &[Token], at: usize) -> bool {
    governor(tokens, at, Role::OF).is_some_and(|noun| !noun.is(Role::CUE | Role::GRAMMAR))
}

/// Whether another clause, with a subject of its own, begins after the token at `at`.
fn starts_clause(tokens: &[Token], at: usize) -> bool {
    let (token, next) = (&tokens[at], &tokens[at + 1]);
    token.is(Role::IS)
        || matches!(token.text, ";" | "；" | "，" | "|")
        || token.is(Role::CONJUNCTION | Role::COMMA) && next.is(Role::DETERMINER | Role::FUNCTION)
}
