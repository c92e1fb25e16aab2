//! A progress bar for long work, on a terminal only.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Returns a bar that counts `things` on standard error, and draws nothing unless that is a
/// terminal. It clears itself when dropped.
pub fn bar(things: &'static str, total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {human_pos}/{human_len} {msg}");
    ProgressBar::new(total)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_message(things)
        .with_finish(ProgressFinish::AndClear)
}
