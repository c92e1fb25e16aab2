//! The events that hosts run a hook for.

/// One of a host's events that mem's hook is run for.
pub(crate) struct Event {
    pub name: &'static str,
    pub moment: Moment,
    /// The tools that it is for.
    pub matcher: Option<&'static str>,
}

/// What an event means, in any host.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Moment {
    Start,
    SubagentStart,
    Prompt,
    BeforeEdit,
    AfterEdit,
    Answer,
    /// The conversation is about to be summarised, in a host that does not start it again then.
    Compact,
}

impl Event {
    pub(super) const fn new(name: &'static str, moment: Moment) -> Self {
        Self { name, moment, matcher: None }
    }

    pub(super) const fn of_tools(self, matcher: &'static str) -> Self {
        Self { matcher: Some(matcher), ..self }
    }
}
