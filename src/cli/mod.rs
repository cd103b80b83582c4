//! The command line. Data goes to stdout; notes and errors go to stderr.

mod bench;
mod console;
mod convert;
mod filter;
mod info;
mod matching;
mod math;

use std::path::Path;
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, Subcommand};

use crate::recipe::{Engine, Recipe};
use crate::{Gpu, Result};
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
    /// Apply a rank filter: min, max, median, a percentile, or a morphological operation
    Filter(filter::Arguments),
    /// Evaluate an expression over named images
    Math(math::Arguments),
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

/// Evaluates a recipe and saves one step's image.
fn save_step(recipe: &Recipe, step: &str, output: &Path) -> Result<Status> {
    console::check_output(output, recipe.files())?;
    console::save(&Engine::evaluate(&Gpu::new()?, recipe).download(step)?, output)?;
    Ok(Status::Success)
}

fn run(arguments: Arguments) -> Result<Status> {
    match arguments.command {
        Command::Match(arguments) => matching::run(&arguments),
        Command::Filter(arguments) => filter::run(&arguments),
        Command::Math(arguments) => math::run(&arguments),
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
