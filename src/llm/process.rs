//! Running a command so that it cannot block this process or outlive the call.

use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use rustix::io::ioctl_fionbio;
use rustix::process::{Pid, Signal, kill_process_group};

use super::call::MOST_BYTES;

const KEPT_ERROR_BYTES: usize = 64 << 10;
const IDLE: Duration = Duration::from_millis(10);

/// What a command printed, and how it ended.
pub struct CommandOutput {
    pub ending: Ending,
    pub output: Vec<u8>,
    /// The end of its standard error.
    pub errors: Vec<u8>,
}

pub enum Ending {
    Exited(ExitStatus),
    TimedOut,
    /// It printed more than any answer could be.
    Overflowed,
}

/// Runs a command on `input`. On return, all that it started in its process group is killed.
pub fn run(
    command: &mut Command,
    mut input: &[u8],
    deadline: Instant,
) -> io::Result<CommandOutput> {
    let mut group = Group::open()?;
    let child =
        group.start(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
    let (Some(stdin), Some(mut stdout), Some(mut stderr)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        return Err(ErrorKind::BrokenPipe.into());
    };
    // Nothing blocks: a grandchild may hold these pipes open long after the command has ended.
    ioctl_fionbio(&stdin, true)?;
    ioctl_fionbio(&stdout, true)?;
    ioctl_fionbio(&stderr, true)?;

    let mut stdin = Some(stdin);
    let (mut output, mut errors) = (Vec::new(), Vec::new());
    let ending = loop {
        // The exit is noted first, so that the reads below get all that came before it.
        let status = child.try_wait()?;
        let sent = stdin.as_mut().map_or(0, |pipe| feed(pipe, &mut input));
        if input.is_empty() {
            stdin = None;
        }
        let received = drain(&mut stdout, &mut output)? + drain(&mut stderr, &mut errors)?;
        errors.drain(..errors.len().saturating_sub(KEPT_ERROR_BYTES));
        if output.len() > MOST_BYTES {
            break Ending::Overflowed;
        } else if let Some(status) = status {
            break Ending::Exited(status);
        } else if Instant::now() >= deadline {
            break Ending::TimedOut;
        } else if sent + received == 0 {
            thread::sleep(IDLE);
        }
    };
    Ok(CommandOutput { ending, output, errors })
}

/// Writes as much as the pipe takes, and returns how much that was.
fn feed(pipe: &mut impl Write, input: &mut &[u8]) -> usize {
    let written = match pipe.write(input) {
        Ok(written) => written,
        Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => 0,
        // A command may answer without reading all of its input.
        Err(_) => input.len(),
    };
    *input = &input[written..];
    written
}

/// Reads what is in the pipe now, and returns how much that was.
fn drain(pipe: &mut impl Read, bytes: &mut Vec<u8>) -> io::Result<usize> {
    let before = bytes.len();
    match pipe.take(MOST_BYTES as u64 + 1).read_to_end(bytes) {
        Err(error) if error.kind() != ErrorKind::WouldBlock => Err(error),
        _ => Ok(bytes.len() - before),
    }
}

/// A process group that is killed when this value is dropped, or when this process dies.
///
/// Its leader is a shell that waits on a pipe from this process and kills the group when that
/// closes. This covers Ctrl-C and `SIGKILL` with no signal handler, which a library must not set.
struct Group {
    leader: Child,
    member: Option<Child>,
}

impl Group {
    fn open() -> io::Result<Self> {
        let leader = Command::new("/bin/sh")
            .args(["-c", "trap '' HUP INT TERM; read -r line; kill -s KILL 0"])
            .env_clear()
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self { leader, member: None })
    }

    fn start(&mut self, command: &mut Command) -> io::Result<&mut Child> {
        let group = Pid::from_child(&self.leader).as_raw_nonzero().get();
        Ok(self.member.insert(command.process_group(group).spawn()?))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // The leader is not reaped yet, so the group's id cannot have passed to a stranger.
        let _ = kill_process_group(Pid::from_child(&self.leader), Signal::KILL);
        if let Some(member) = &mut self.member {
            // Wrappers such as `timeout` move to a group of their own.
            if let Ok(None) = member.try_wait() {
                let _ = kill_process_group(Pid::from_child(member), Signal::KILL);
                let _ = member.kill();
            }
            let _ = member.wait();
        }
        let _ = self.leader.wait();
    }
}
