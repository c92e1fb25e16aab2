//! `mem show`.

use mem::Result;
pub use mem::requests::Show as Args;

use super::reply::Reply;
use super::session::Session;

pub fn run(args: Args, session: &Session) -> Result<Reply> {
    let outcome = args.run(&session.memory()?)?;
    Ok(session.reply(outcome, |outcome| match outcome.value.missing.as_deref() {
        None | Some([]) => outcome.value.text(),
        Some(missing) => format!("{}Missing: {}\n", outcome.value.text(), missing.join(", ")),
    }))
}
