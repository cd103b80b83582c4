//! All integration tests, in one binary because linking is slow.
#![expect(clippy::unwrap_used, reason = "a failed step fails its test")]

mod command_line;
mod formats;
mod matching;
mod reference;
mod support;
