//! Memory on its way in from other tools, out to a file, and between machines.
