//! An agent's loop around the library: log a turn, remember, build the prompt block, undo.
//!
//! `cargo run --example assistant` works in a temporary store and prints what a model would be given.

use anyhow::Result;
use mem::{Clock, Draft, ErrorKind, Memory, Root, Utterance};

fn main() -> Result<()> {
    print!("{}", converse()?);
    Ok(())
}

fn converse() -> Result<String> {
    let folder = tempfile::tempdir()?;
    let root = Root::open(folder.path(), Clock::default())?;
    // The agent is the boundary, so each customer gets one.
    let memory = Memory::open(&root, &"shop/customer-17".parse()?)?.with_actor("assistant");

    // A key holds one value: the second write replaces the first.
    for text in ["Prefers morning calls.", "Prefers afternoon calls."] {
        memory.log(&[Utterance::new("chat-1", "user", text)])?;
        let mut draft = Draft::new(text);
        draft.key = Some("contact-time".into());
        let outcome = memory.write(&draft)?;
        // Nothing is left out silently, so pass the warnings on.
        outcome.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    }

    // An error's message and hint are written for a model to act on.
    let refusal = match memory.write(&Draft::new("The door code is 4821")) {
        Err(error) if error.kind() == ErrorKind::Secret => format!("{error}; {}\n", error.hint()),
        other => other?.value.text(),
    };

    let mistake = memory.forget(&["general#contact-time"])?;
    memory.undo(mistake.operation.as_deref())?;

    let context = memory.context(Some("chat-2"), "When should I call?", 500)?;
    Ok(refusal + &context.value.text)
}

#[test]
fn the_model_is_given_the_current_fact_and_no_secret() {
    let said = converse().unwrap();
    assert!(said.starts_with("refused") && said.contains("afternoon"), "{said}");
    assert!(!said.contains("morning") && !said.contains("4821"), "{said}");
}
