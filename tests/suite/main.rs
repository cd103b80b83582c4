//! All integration tests, in one binary because linking is slow.
#![expect(clippy::unwrap_used, reason = "a failed step fails its test")]
#![expect(
    clippy::field_reassign_with_default,
    reason = "settings are made as the manual tells users to"
)]
#![cfg_attr(
    not(unix),
    allow(unused, reason = "tests that need links, signals or a shell are left out")
)]

mod alignment;
mod alignment_of_movies;
mod command_line;
mod counting;
mod every_shader;
mod faults;
mod field;
mod filters;
mod formats;
mod library;
mod linear;
mod links;
mod machines;
mod matching;
mod math;
mod network;
mod objects;
mod orbitals;
mod outputs;
mod recipes;
mod reference;
mod sequences;
mod stacks;
mod support;
mod tracking;
mod wide;
#[cfg(feature = "gui")]
mod window;
