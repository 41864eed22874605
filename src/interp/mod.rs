//! The interpreters.
