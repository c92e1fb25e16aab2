use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{fs, thread};

use serde_json::json;

use crate::store::{RAISED_CAPS, Store, each, run};

#[test]
fn eight_processes_lose_none_of_their_writes() {
    let store = Store::new();
    let writers = (0..8).map(|writer| {
        (0..25)
            .map(|n| store.command(&format!("write 'Fact {n} from writer {writer}' -t shared")))
            .collect()
    });
    let writers: Vec<Vec<_>> = writers.collect();
    thread::scope(|scope| {
        for commands in writers {
            scope.spawn(|| {
                commands.into_iter().for_each(|mut command| drop(run(&mut command, "").ok()))
            });
        }
    });
    assert_eq!(store.texts("shared").len(), 200);
    let ids: std::collections::HashSet<String> =
        each(&store.json("history")["operations"], "id").into_iter().collect();
    assert_eq!(ids.len(), 200);
}

#[test]
fn a_reader_never_sees_half_a_move() {
    let store = Store::new();
    store.ok("write Traveller -t a -k k");
    let (mut reader, is_done) = (store.command("show --json"), AtomicBool::new(false));
    thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                assert_eq!(each(&run(&mut reader, "").json()["facts"], "text"), ["Traveller"]);
            }
        });
        let codes: Vec<i32> = ["move 'a#k' -t b", "move 'b#k' -t a"]
            .repeat(20)
            .iter()
            .map(|line| store.run(line).code)
            .collect();
        is_done.store(true, Ordering::Relaxed);
        assert_eq!(codes, [0; 40]);
    });
}

#[test]
fn an_editor_that_appends_meanwhile_loses_nothing() {
    let store = Store::with_settings(RAISED_CAPS);
    store.ok("write Start");
    let commands: Vec<_> =
        (0..40).map(|n| store.command(&format!("write 'Written {n}'"))).collect();
    thread::scope(|scope| {
        scope.spawn(|| {
            commands.into_iter().for_each(|mut command| drop(run(&mut command, "").ok()))
        });
        for n in 0..100 {
            store.append("general.md", &format!("- Typed {n}\n"));
            thread::sleep(Duration::from_millis(3));
        }
    });
    assert_eq!(store.texts("").len(), 141);
}

#[test]
fn a_killed_command_is_whole_or_absent() {
    let store = Store::with_settings(RAISED_CAPS);
    store.ok("init");
    let input = store.home().join("batch");
    let mut pause = Duration::from_millis(1);
    for round in 0..60 {
        let batch: String = (0..12)
            .map(|n| {
                format!("{}\n", json!({"topic": format!("t{n}"), "text": format!("Round {round}")}))
            })
            .collect();
        fs::write(&input, batch).unwrap();
        let mut child = store
            .command("write --batch")
            .stdin(fs::File::open(&input).unwrap())
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        thread::sleep(pause);
        child.kill().unwrap();
        let was_acknowledged = child.wait().unwrap().success();
        let count =
            store.texts("").iter().filter(|text| **text == format!("Round {round}")).count();
        assert!(count == 12 || (count == 0 && !was_acknowledged), "round {round}: {count}");
        // This keeps the kills near the moment at which the change happens, on any machine.
        pause = if count == 0 { pause * 3 / 2 } else { pause * 3 / 4 };
    }
    let seen = store.texts("");
    assert!((1..60).contains(&(seen.len() / 12)));
    store.ok("consolidate");
    assert_eq!(store.texts(""), seen);
    assert_eq!(fs::read_dir(store.path(".mem/tmp")).unwrap().count(), 0);
    let kinds = each(&store.json("history")["operations"], "kind");
    assert_eq!(kinds, [vec!["write"; seen.len() / 12], vec!["init"]].concat());
}
