//! `matchlight model`, and the fetching of the network on its first use.

use std::io::IsTerminal;

use indicatif::{ProgressBar, ProgressStyle};
use matchlight_core::weights;

use super::{Status, console};
use crate::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Download the network from Hugging Face, unless it is there, and print its path
    Fetch,
    /// Print where the network's file is, or would be. The status is 1 if it is not there
    Path,
}

pub fn run(command: &Command) -> Result<Status> {
    let path = match command {
        Command::Fetch => fetch()?,
        Command::Path => weights::path(),
    };
    console::data(&format!("{}\n", path.display()))?;
    Ok(if path.exists() {
        Status::Success
    } else {
        Status::NoMatch
    })
}

pub fn fetch_if_due() -> Result<()> {
    if weights::is_due() {
        console::note(format!(
            "fetching the network {} ({} MB) once.",
            weights::NAME,
            weights::MEGABYTES
        ));
        fetch()?;
    }
    Ok(())
}

fn fetch() -> Result<std::path::PathBuf> {
    let style = ProgressStyle::with_template("{bar:30} {decimal_bytes}/{decimal_total_bytes}, {eta} left");
    let bar = if std::io::stderr().is_terminal() {
        ProgressBar::new(weights::BYTES).with_style(style.expect("the template is constant"))
    } else {
        ProgressBar::hidden()
    };
    let fetched = weights::fetch(|received| {
        bar.set_position(received);
        true
    });
    bar.finish_and_clear();
    fetched
}
