//! How sentences are read.
