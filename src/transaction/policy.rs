//! The kinds of operation, and how a transaction of each kind is treated.
//!
//! A command names its kind and sets nothing else, so it cannot switch the guard off by accident.

use strum::IntoStaticStr;

use crate::store::history::Entry;

/// What an operation is. Kinds that need different policies can share a name in the history.
#[derive(Debug, Clone, Copy, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum OperationKind {
    Init,
    Write,
    Forget,
    Pin,
    Unpin,
    Move,
    Rename,
    Describe,
    Archive,
    Restore,
    Undo,
    State,
    Fix,
    Import,
    Sync,
    Purge,
    /// A purge that was ordered on another machine.
    #[strum(serialize = "purge")]
    RemotePurge,
    /// A save from a person's editor.
    Edit,
    /// The memory tool's commands.
    #[strum(serialize = "edit")]
    ToolEdit,
    #[strum(serialize = "create")]
    ToolCreate,
    #[strum(serialize = "delete")]
    ToolDelete,
    /// The steps that need no judgement.
    Consolidate,
    #[strum(serialize = "consolidate")]
    ConsolidateWithPlan,
    /// A plan, or a person's decision on a proposal or suggestion.
    #[strum(serialize = "consolidate")]
    Plan,
    /// A person's acceptance of proposals, whose facts are thereby stated.
    #[strum(serialize = "consolidate")]
    Accept,
    /// Records hand edits, and changes no memory file.
    #[strum(serialize = "upkeep")]
    RecordEdits,
    /// Updates the index and applies the caps after an edit outside mem.
    #[strum(serialize = "upkeep")]
    FollowUp,
    /// These three are recorded beside a transaction, and have none of their own.
    HandEdit,
    HostEdit,
    Retention,
}

/// The checks and follow-up steps that a transaction gets.
#[derive(Clone, Copy)]
pub(crate) struct Policy {
    pub caps: CapRule,
    pub index: IndexRule,
    pub secrets: SecretRule,
    pub history: HistoryRule,
    /// Whether its new facts are stated on purpose, which beats an earlier removal elsewhere.
    pub states_facts: bool,
}

/// Where the hard caps apply.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CapRule {
    WhereGrown,
    Everywhere,
    Nowhere,
}

/// How the index and the stubs are brought up to date.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum IndexRule {
    Refresh,
    /// A change that turns out to be none must not become the operation that an undo reverses.
    RefreshIfChanged,
    /// A link to a file that never existed stays, since whoever typed it may write that next.
    KeepDeadLinks,
    /// The stubs of all topics are checked, and not only of those that changed.
    RepairAll,
    Leave,
}

/// What may happen to suspect values. Adding, copying or uncovering one is never allowed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SecretRule {
    Strict,
    /// Lines only move, so one that becomes suspect in its new place is no new secret.
    MayMove,
    /// A person has seen the line and deleted it, so its value may be destroyed.
    MayDestroy,
}

/// What the history keeps of the change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum HistoryRule {
    IfChanged,
    /// With a reason it is recorded even if no file changes, so that an undo that follows it does
    /// not reverse an earlier operation.
    Always,
    /// As `Always`, but the lines that it removes stay out of the history and the caches.
    Erase,
}

impl OperationKind {
    /// Returns the name under which the history has it.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Tells whether an entry of the history has this kind's name.
    pub fn is_kind_of(self, entry: &Entry) -> bool {
        entry.kind == self.name()
    }

    /// Tells whether it can be held for review. Plans have checks of their own.
    pub fn is_reviewed(self) -> bool {
        use OperationKind::{
            Forget, Move, Pin, Rename, ToolCreate, ToolDelete, ToolEdit, Unpin, Write,
        };
        [Write, Forget, Pin, Unpin, Move, Rename, ToolEdit, ToolCreate, ToolDelete].contains(&self)
    }

    pub fn policy(self) -> Policy {
        use CapRule::{Everywhere, Nowhere, WhereGrown};
        use HistoryRule::{Always, Erase, IfChanged};
        use IndexRule::{KeepDeadLinks, Leave, Refresh, RefreshIfChanged, RepairAll};
        use SecretRule::{MayDestroy, MayMove, Strict};

        let (caps, index, secrets, history) = match self {
            Self::Init | Self::Forget | Self::State | Self::ToolDelete => {
                (WhereGrown, Refresh, Strict, IfChanged)
            }
            Self::Write | Self::Pin | Self::Unpin | Self::Move | Self::Describe => {
                (WhereGrown, Refresh, Strict, Always)
            }
            Self::Import | Self::Plan | Self::Accept => {
                (WhereGrown, RefreshIfChanged, Strict, IfChanged)
            }
            Self::Edit => (WhereGrown, KeepDeadLinks, MayDestroy, IfChanged),
            Self::ToolEdit | Self::ToolCreate => (WhereGrown, KeepDeadLinks, Strict, IfChanged),
            Self::FollowUp => (WhereGrown, KeepDeadLinks, MayMove, IfChanged),
            Self::Consolidate => (Everywhere, RepairAll, MayMove, IfChanged),
            Self::ConsolidateWithPlan => (Everywhere, RepairAll, Strict, IfChanged),
            Self::Archive => (Nowhere, Refresh, Strict, IfChanged),
            Self::Rename => (Nowhere, Refresh, Strict, Always),
            Self::Fix => (Nowhere, RepairAll, MayMove, IfChanged),
            // Caps would archive what the user has just asked to have back.
            Self::Restore => (Nowhere, Refresh, MayMove, IfChanged),
            Self::Undo => (Nowhere, Leave, MayMove, Always),
            // A line that the remote has removed was removed there by its owner.
            Self::Sync => (Nowhere, RepairAll, MayDestroy, IfChanged),
            Self::Purge => (Nowhere, Refresh, MayDestroy, Erase),
            Self::RemotePurge => (Nowhere, RefreshIfChanged, MayDestroy, Erase),
            Self::RecordEdits | Self::HandEdit | Self::HostEdit | Self::Retention => {
                (Nowhere, Leave, Strict, IfChanged)
            }
        };
        let states_facts = matches!(
            self,
            Self::Write | Self::Edit | Self::ToolEdit | Self::ToolCreate | Self::Accept
        );
        Policy { caps, index, secrets, history, states_facts }
    }
}

impl Policy {
    pub fn erases(self) -> bool {
        self.history == HistoryRule::Erase
    }
}
