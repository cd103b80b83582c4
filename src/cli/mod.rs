//! The command line. Data goes to stdout; notes and errors go to stderr.

mod align;
mod bench;
mod blobs;
mod console;
mod convert;
mod files;
mod filter;
mod info;
mod interrupt;
mod matching;
mod math;
mod measuring;
mod model;
mod orbital;
mod pictures;
mod project;
mod reading;
mod rois;
mod run;
mod sample;
mod scan;
mod selftest;
#[cfg(feature = "gui")]
mod window;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{CommandFactory, Parser, Subcommand};
use matchlight_core::choice::{self, Choice};
use matchlight_engine::project::recipe::Reading;
use matchlight_gpu::Setup;

use crate::{Error, Result};

/// Looking for adapters warns of every driver that is installed and has no device.
const USUAL_LOG: &str = "error,wgpu=warn,wgpu_core::instance=error,wgpu_hal::vulkan::instance=off";

/// Finds things in images on the GPU, and shows its work.
#[derive(Parser)]
#[command(
    name = "matchlight",
    version,
    override_usage = "matchlight [--adapter NAME] [FILE]...\n       matchlight <COMMAND>",
    after_help = "Exit status: 0 success, 1 no match, 2 error."
)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Open these in the window: the scene and then templates, or a recipe or wavefunction
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Run on the GPU whose name has these words; `matchlight info` lists them
    #[arg(long, global = true, value_name = "NAME", display_order = 900)]
    adapter: Option<String>,
    #[command(flatten)]
    reading: reading::Arguments,
}

#[derive(Subcommand)]
enum Command {
    /// Find a template in a scene, and print the matches as CSV
    Match(Box<matching::Arguments>),
    /// List the groups of connected pixels above or below a grey level, with their areas
    Blobs(blobs::Arguments),
    /// Apply a filter: a median or another rank, a morphological operation, a blur, edges, or a kernel
    Filter(filter::Arguments),
    /// Evaluate an expression over named images
    Math(math::Arguments),
    /// Bring each frame or picture onto a reference, and print how far it had moved
    Align(align::Arguments),
    /// Make one picture of many frames: their mean, median, minimum or maximum
    Project(project::Arguments),
    /// Evaluate an orbital of a wavefunction file, at points or on a plane
    Orbital(orbital::Arguments),
    /// Run a saved recipe, on its own scene or on others
    Run(run::Arguments),
    /// Save a built-in sample picture
    Sample(sample::Arguments),
    /// Save an image in another format
    Convert(convert::Arguments),
    /// Describe the adapter, or what a file holds
    Info(info::Arguments),
    /// Fetch the pretrained network that outlines objects, or say where it is
    #[command(subcommand)]
    Model(model::Command),
    /// Check every path of every op on this machine, and print a report
    Selftest,
    /// Time the kernels, and print CSV
    Bench(bench::Arguments),
    /// Draw the window without a display
    #[cfg(feature = "gui")]
    Screenshot(window::Arguments),
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// How a command ended, as its exit status.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Success = 0,
    NoMatch = 1,
    Failed = 2,
    Interrupted = 130,
}

/// Parses a choice by name, and lists the names in the help.
fn choice<T: Choice + Send + Sync>() -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(T::VARIANTS.iter().map(|choice| choice.name())).try_map(|name| choice::parse(&name))
}

fn size(text: &str) -> Result<[u32; 2]> {
    let sides = text
        .split_once(['x', 'X', '×'])
        .and_then(|(width, height)| Some([width.parse().ok()?, height.parse().ok()?]));
    sides.ok_or_else(|| Error::input("give a width and height, as in 800x600"))
}

#[cfg_attr(
    not(feature = "gui"),
    expect(unused_variables, reason = "only the window starts again")
)]
fn run(program: &[OsString], arguments: Arguments) -> Result<Status> {
    if let Some(name) = arguments.adapter {
        Setup::name_adapter(name);
    }
    let reading = Reading::from(arguments.reading);
    let Some(command) = arguments.command else {
        if let Some(missing) = arguments.files.first().filter(|file| !file.exists()) {
            return Err(Error::input(format!(
                "{} is neither a file nor a command. Check it, or see --help.",
                missing.display()
            )));
        }
        #[cfg(feature = "gui")]
        return crate::app::launch::run(program, &arguments.files, &reading).map(|()| Status::Success);
        #[cfg(not(feature = "gui"))]
        return Err(Error::input("this build has no window. Give a command: see --help."));
    };
    match command {
        #[cfg(feature = "gui")]
        Command::Screenshot(arguments) => window::screenshot(&arguments, reading),
        Command::Match(arguments) => matching::run(*arguments, reading),
        Command::Blobs(arguments) => blobs::run(arguments, reading),
        Command::Filter(arguments) => filter::run(&arguments, reading),
        Command::Math(arguments) => math::run(&arguments, reading),
        Command::Align(arguments) => align::run(arguments, reading),
        Command::Project(arguments) => project::run(&arguments, reading),
        Command::Orbital(arguments) => orbital::run(arguments),
        Command::Run(arguments) => run::run(arguments, reading),
        Command::Sample(arguments) => sample::run(&arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "matchlight", &mut script);
            console::data(&String::from_utf8_lossy(&script)).map(|_| Status::Success)
        }
        Command::Convert(arguments) => convert::run(&arguments, reading),
        Command::Info(arguments) => info::run(&arguments, &reading),
        Command::Model(command) => model::run(&command),
        Command::Selftest => selftest::run(),
        Command::Bench(arguments) => bench::run(&arguments),
    }
}

/// Runs a command as the whole work of this process, and gives its exit status.
///
/// `program` is what goes before the `arguments` to start another such process.
pub fn main(program: &[OsString], arguments: impl Iterator<Item = OsString>) -> u8 {
    let arguments = Arguments::parse_from(std::iter::once("matchlight".into()).chain(arguments));
    // wgpu reports through `log`.
    env_logger::Builder::from_env(env_logger::Env::new().filter_or("MATCHLIGHT_LOG", USUAL_LOG)).init();
    interrupt::install();
    let status = run(program, arguments).unwrap_or_else(|error| {
        console::error(&error);
        Status::Failed
    });
    status as u8
}
