//! The tabs of an agent's page.

use crate::snapshot::memo::Coverage;

/// One of an agent's pages.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tab {
    Facts,
    Context,
    Consolidation,
    Conversations,
    History,
    Archive,
    Problems,
    Erase,
}

impl Tab {
    pub(crate) const ALL: [Self; 8] = [
        Self::Facts,
        Self::Context,
        Self::Consolidation,
        Self::Conversations,
        Self::History,
        Self::Archive,
        Self::Problems,
        Self::Erase,
    ];

    pub fn named(slug: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|tab| tab.slug() == slug)
    }

    pub fn slug(self) -> &'static str {
        self.names().0
    }

    pub(crate) fn label(self) -> &'static str {
        self.names().1
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Facts => ("facts", "Facts"),
            Self::Context => ("context", "What the agent sees"),
            Self::Consolidation => ("consolidation", "Consolidation"),
            Self::Conversations => ("conversations", "Conversations"),
            Self::History => ("history", "History"),
            Self::Archive => ("archive", "Archive"),
            Self::Problems => ("problems", "Problems"),
            Self::Erase => ("erase", "Erase"),
        }
    }

    /// Returns the files whose changes show on this page.
    pub fn coverage(self) -> Coverage {
        match self {
            Self::Context | Self::Conversations | Self::Problems => Coverage::WithTurns,
            Self::Consolidation => Coverage::WithoutTurns,
            _ => Coverage::WithoutConversations,
        }
    }
}
