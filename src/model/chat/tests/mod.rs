//! The clients against mock servers and small shell commands.
