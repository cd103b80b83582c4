//! The command line. Data goes to stdout; notes and errors go to stderr.

mod bench;
mod console;
mod convert;
mod info;
mod matching;

use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, Subcommand};

use crate::Result;
use crate::named::{self, Named};

/// Finds things in images on the GPU, and shows its work.
#[derive(Parser)]
#[command(name = "matchlight", version, after_help = "Exit status: 0 success, 1 no match, 2 error.")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Find a template in a scene, and print the matches as CSV
    Match(matching::Arguments),
    /// Save an image in another format
    Convert(convert::Arguments),
    /// Describe the adapter, or what a file holds
    Info(info::Arguments),
    /// Time the kernels, and print CSV
    Bench(bench::Arguments),
}

/// How a command ended, as its exit status.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Success = 0,
    NoMatch = 1,
    Failed = 2,
}

/// Parses a choice by name, and lists the names in the help.
fn choice<T: Named + Send + Sync>() -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(T::ALL.iter().map(|choice| choice.name())).try_map(|name| named::parse(&name))
}

fn run(arguments: Arguments) -> Result<Status> {
    match arguments.command {
        Command::Match(arguments) => matching::run(&arguments),
        Command::Convert(arguments) => convert::run(&arguments),
        Command::Info(arguments) => info::run(&arguments),
        Command::Bench(arguments) => bench::run(&arguments),
    }
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let status = run(Arguments::parse()).unwrap_or_else(|error| {
        console::error(&error);
        Status::Failed
    });
    ExitCode::from(status as u8)
}
