//! `mem ui`, driven with plain HTTP by following its links and sending its forms.

mod access;
mod actions;
mod client;
mod editing;
mod owning;
mod pages;

use serde_json::json;

use crate::store::Store;

/// Returns a store in which each page has something to show, and each action something to act on.
fn furnished() -> Store {
    let store = Store::new();
    store.batch(
        "write",
        [
            json!({"topic": "billing", "text": "Invoices go out on the 5th.", "on": "2026-03-01"}),
            json!({"topic": "billing", "text": "Invoices go out on the 10th."}),
            json!({"topic": "clients", "key": "calls", "text": "Prefers mornings.", "source": "email"}),
            json!({"topic": "staff", "text": "Dana is on leave.", "until": "2026-03-20"}),
            json!({"topic": "old", "text": "The kiln fires on Fridays."}),
        ],
    );
    store.ok("archive old");
    store.ok("log -c ticket-1 --role user 'Where is my parcel?'");
    store.ok("state -c ticket-1 'Waiting for the courier.'");
    // The two facts share no subject, so this waits for a person.
    let [id, by] = ["Prefers", "10th"].map(|text| store.id_of(text));
    let doubtful = json!({"op": "supersede", "id": id, "by": by});
    store.pipe("consolidate --apply -", json!({"operations": [doubtful]}).to_string());
    store
}
