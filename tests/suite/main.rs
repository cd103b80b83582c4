//! All integration tests, in one binary because linking is slow.
#![expect(clippy::unwrap_used, reason = "a failed step fails its test")]

mod command_line;
mod filters;
mod formats;
mod matching;
mod math;
mod reference;
mod support;
