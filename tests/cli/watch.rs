//! `mem watch`. Each wait is for a line that it prints, so a slow machine only makes it longer.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use crate::store::{RAISED_CAPS, Store, each, put, run};

struct Watch {
    child: Child,
    lines: Receiver<String>,
}

impl Watch {
    fn start(store: &Store, flags: &str) -> Self {
        let mut child =
            store.command(&format!("watch {flags}")).stdout(Stdio::piped()).spawn().unwrap();
        let (output, (sender, lines)) =
            (BufReader::new(child.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let watch = Self { child, lines };
        watch.until("watching");
        watch
    }

    /// Returns all that it prints up to a line with `text`.
    #[track_caller]
    fn until(&self, text: &str) -> String {
        let mut said = String::new();
        while !said.contains(text) {
            said += &self
                .lines
                .recv_timeout(Duration::from_secs(90))
                .unwrap_or_else(|_| panic!("no {text} in {said}"));
        }
        said
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn an_edit_is_recorded_indexed_capped_and_searched_for_secrets() {
    for flags in ["", "--poll 0.2"] {
        let store = Store::with_settings("caps: {topic: {soft: 300, hard: 600}}\n");
        store.ok("write 'First.'");
        let watch = Watch::start(&store, flags);
        store.put("sub/office.md", "- The door code is 4821\n");
        assert!(!watch.until("sub/office.md:1: this looks like a secret").contains("4821"));
        assert!(store.read("MEMORY.md").contains("sub/office.md"));

        store.put("binary.md", "\0");
        watch.until("binary.md:1: it holds binary data");

        let rooms: String = (0..20)
            .map(|number| format!("- Room {number} has a projector and a long table.\n"))
            .collect();
        store.put("rooms.md", &rooms);
        watch.until("archive/rooms/");
        // What an undo brings back is over the cap, and is mem's own write.
        store.ok("undo");
        store.append("general.md", "- Last.\n");
        assert!(!watch.until("general.md").contains("rooms.md"));
        assert_eq!(store.read("rooms.md"), rooms);
        let kinds = each(&store.json("history")["operations"], "kind");
        assert_eq!(kinds.iter().filter(|kind| *kind == "hand-edit").count(), 3, "{kinds:?}");
    }
}

#[test]
fn an_edit_that_a_write_recorded_first_is_followed_up_all_the_same() {
    let store = Store::new();
    store.ok("write 'First.'");
    let watch = Watch::start(&store, "");
    let stale = store.read("general.md");
    store.ok("write 'Second.'");
    store.put("general.md", stale + "- The door code is 4821\n");
    store.ok("write -t other 'Third.'");
    assert!(watch.until("looks like a secret").contains("stale editor buffer"));
}

#[test]
fn all_takes_in_new_agents_and_outlives_a_broken_one() {
    let store = Store::new();
    store.settings("local/broken.yaml", "caps: [");
    let watch = Watch::start(&store, "--all");
    watch.until("local/broken: error");
    store.ok("write -a acme/late 'First.'");
    put(&store.root().join("acme/late/typed.md"), "- By hand.\n");
    assert!(!watch.until("acme/late: recorded").contains("broken"));
}

#[test]
#[cfg(target_os = "linux")]
fn no_way_of_saving_loses_the_persons_edit_beside_a_writing_agent() {
    let store = Store::with_settings(RAISED_CAPS);
    store.ok("write 'First.'");
    let _watch = Watch::start(&store, "");
    let (path, is_done) = (store.path("general.md"), AtomicBool::new(false));
    let writes: Vec<_> =
        (0..400).map(|number| store.command(&format!("write 'Agent {number}.'"))).collect();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let writes = writes.into_iter().take_while(|_| !is_done.load(Ordering::Relaxed));
            writes.for_each(|mut write| drop(run(&mut write, "").ok()));
        });
        for number in 0..45 {
            let line = format!("- Person {number}.\n");
            let whole = fs::read_to_string(&path).unwrap() + &line;
            let (target, text) =
                [(&store.path(".general.md.tmp"), &whole), (&path, &whole), (&path, &line)]
                    .map(|(target, text)| (target.clone(), text.clone()))[number % 3]
                    .clone();
            let mut file = File::options()
                .create(true)
                .write(true)
                .truncate(number % 3 < 2)
                .append(number % 3 == 2)
                .open(&target)
                .unwrap();
            std::thread::sleep(Duration::from_millis(number as u64 % 4 * 5));
            file.write_all(text.as_bytes()).unwrap();
            drop(file);
            if target != path {
                fs::rename(target, &path).unwrap();
            }
            std::thread::sleep(Duration::from_millis(40));
        }
        is_done.store(true, Ordering::Relaxed);
    });
    let texts = store.texts("general");
    assert_eq!((0..45).find(|number| !texts.contains(&format!("Person {number}."))), None);
    assert!(texts.iter().any(|text| text.starts_with("Agent")));
}
