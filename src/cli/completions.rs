//! `mem completions`.

use clap_complete::Shell;

use super::help;
use super::reply::Reply;

#[derive(clap::Args)]
pub struct Args {
    /// The shell
    shell: Shell,
}

pub fn run(args: &Args) -> Reply {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut help::command(), "mem", &mut script);
    Reply::of_text(String::from_utf8_lossy(&script).into_owned())
}
