//! The crontab line that consolidates every agent each night.

use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Context, bail};
use mem::Result;

use super::session::{Session, own_path};

/// Cron sets neither PATH nor MEM_ROOT as a shell does, so the line has absolute paths.
pub fn crontab_line(session: &Session) -> Result<String> {
    let [program, root] =
        [&own_path()?, session.root.path()].map(|path| path.to_string_lossy().into_owned());
    let command = shlex::try_join([&program, "consolidate", "--all", "--quiet", "--root", &root])
        .unwrap_or_default();
    Ok(format!("17 3 * * * {}\n", command.replace('%', "\\%")))
}

/// The user's crontab as it stands.
pub struct Crontab(Vec<u8>);

impl Crontab {
    pub fn read() -> anyhow::Result<Self> {
        let mut command = Command::new("crontab");
        let listed = command.arg("-l").env("LC_ALL", "C").output().context("cannot run crontab")?;
        let complaint = String::from_utf8_lossy(&listed.stderr);
        // A crontab that only cannot be read must not be taken for an empty one, and replaced.
        if !listed.status.success() && !complaint.is_empty() && !complaint.contains("no crontab") {
            bail!("crontab -l failed: {}", complaint.trim());
        }
        Ok(Self(listed.stdout))
    }

    /// Tells whether it consolidates the same store as `line` does, at whatever time.
    pub fn has(&self, line: &str) -> bool {
        let job = line.rfind(" consolidate --all").map_or(line, |at| &line[at..]).trim_end();
        String::from_utf8_lossy(&self.0).lines().any(|own| {
            let rest = own.split_once(job).map(|(_, rest)| rest);
            !own.trim_start().starts_with('#')
                && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
        })
    }

    pub fn add(mut self, line: &str) -> anyhow::Result<()> {
        self.0.extend(self.0.last().is_some_and(|last| *last != b'\n').then_some(b'\n'));
        self.0.extend(line.as_bytes());
        let mut command = Command::new("crontab");
        command.arg("-").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = command.spawn().context("cannot run crontab")?;
        let sent = child.stdin.take().map(|mut input| input.write_all(&self.0));
        let saved = child.wait_with_output()?;
        if !saved.status.success() {
            bail!("crontab failed: {}", String::from_utf8_lossy(&saved.stderr).trim());
        }
        sent.transpose().map(drop).context("crontab did not take the whole table")
    }
}
