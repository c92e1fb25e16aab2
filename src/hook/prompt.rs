//! A prompt is logged, and draws the facts that bear on it.

use super::shown::GivenFacts;
use super::{Answer, HookEvent, LONGEST_CONTEXT, as_warning};
use crate::agent::Agent;
use crate::context;
use crate::error::{Result, WarningKind};
use crate::hosts::Host;
use crate::text::prose::without_pasted;

const WRITE_IT_DOWN: &str = "The user has said something that is meant to last. Store it with the \
                             `mem` tool `write`, and replace any fact that it changes.\n";

/// Words that may open a sentence before its point.
const FILLERS: [&str; 12] =
    ["also", "and", "but", "btw", "hey", "just", "no", "oh", "ok", "okay", "please", "so"];
/// Openings of a sentence that ask for something to be kept.
const OPENINGS: [&str; 13] = [
    "always",
    "bear in mind",
    "do not forget that",
    "dont forget that",
    "i want you to always",
    "i want you to never",
    "i want you to remember",
    "keep in mind",
    "make a note",
    "memorise",
    "memorize",
    "never",
    "remember",
];
/// Openings that only look like those.
const LOOKALIKES: [&str; 11] = [
    "always the",
    "never got",
    "never had",
    "never heard",
    "never mind",
    "never seen",
    "remember how",
    "remember me",
    "remember to",
    "remember what",
    "remember when",
];
/// Phrases that make a sentence hold for later, wherever they stand in it.
const LASTING: [&str; 7] = [
    "for future reference",
    "for next time",
    "from here on",
    "from now on",
    "going forward",
    "remember to always",
    "remember to never",
];

pub(super) fn answer(event: &HookEvent, agent: &Agent) -> Result<Answer> {
    let mut answer = Answer::default();
    let Some(prompt) = event.prompt() else { return Ok(answer) };
    // A store that cannot be written still answers.
    let unlogged = event.log(agent, "user", Some(&prompt)).err();
    answer.for_user.extend(unlogged.map(|error| as_warning(WarningKind::Log, &error)));
    if !event.takes_context() {
        return Ok(answer);
    }
    let mut shown = GivenFacts::load(agent, event);
    let reminder = context::reminder(agent, &prompt, &shown.ids, LONGEST_CONTEXT)?.value;
    // Gemini CLI keeps what is added to a prompt for that turn alone.
    if !reminder.ids.is_empty() && event.sender() != Host::Gemini {
        shown.ids.extend(reminder.ids);
        shown.save();
    }
    answer.for_model = reminder.text + if asks_to_remember(&prompt) { WRITE_IT_DOWN } else { "" };
    Ok(answer)
}

fn asks_to_remember(prompt: &str) -> bool {
    let prose = without_pasted(prompt).to_lowercase().replace(['\'', '’'], "");
    let sentences = prose.split_inclusive(['.', '!', '?', ';', '\n']);
    sentences.into_iter().any(|sentence| {
        let words = sentence.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let words: Vec<&str> = words.skip_while(|word| FILLERS.contains(word)).collect();
        let text = format!(" {} ", words.join(" "));
        let opens_with = |phrase: &&str| text.starts_with(&format!(" {phrase} "));
        let is_request = ["can you", "could you", "would you"].iter().any(opens_with);
        let is_lasting = LASTING.iter().any(|phrase| text.contains(&format!(" {phrase} ")))
            || ["in future,", "in the future,"].iter().any(|phrase| sentence.contains(phrase));
        // "Always fails on CI" and "Never worked for me" report, and order nothing.
        let is_report = matches!(words[..], ["always" | "never", verb, ..]
            if verb.ends_with("ed") && !verb.ends_with("eed") || verb.ends_with('s') && !verb.ends_with("ss"));
        match sentence.ends_with('?') {
            true => is_request && (is_lasting || text.contains(" remember that ")),
            false => {
                is_lasting
                    || (words.len() > 2 && !is_report
                        && OPENINGS.iter().any(opens_with)
                        && !LOOKALIKES.iter().any(opens_with))
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lasting_instruction_is_told_from_a_task() {
        for prompt in [
            "From now on, always use pnpm",
            "remember that staging is on port 8443",
            "That broke it. Please never edit the lock file.",
            "Use tabs going forward",
            "Remember: Dana approves releases",
            "Could you remember that I prefer tabs?",
        ] {
            assert!(asks_to_remember(prompt), "{prompt}");
        }
        for prompt in [
            "Do you remember that bug?",
            "never mind, go on",
            "remember to run the tests",
            "The test always fails",
            "Never worked. Always fails on CI. In future versions it may not.",
            "Remember me is unchecked on the login page",
            "Fix this:\n```\n// Always use the cache\n```",
        ] {
            assert!(!asks_to_remember(prompt), "{prompt}");
        }
    }
}
