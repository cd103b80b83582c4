//! `matchlight info`

use std::path::{Path, PathBuf};

use matchlight_core::choice::Choice;
use matchlight_core::formats;
use matchlight_core::formats::Page;
use matchlight_core::waves::Content;
use matchlight_engine::project::recipe::Reading;
use matchlight_gpu::Host;

use super::{Status, console};
use crate::{FilterPath, MatchPath, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// The file to describe; without one, the adapter
    file: Option<PathBuf>,
}

type Facts = Vec<(&'static str, String)>;

pub fn run(arguments: &Arguments, reading: &Reading) -> Result<Status> {
    let facts = match &arguments.file {
        Some(path) if formats::waves::is_wavefunction(path) => wavefunction_facts(path)?,
        Some(path) => image_facts(path, reading)?,
        None => adapter_facts(&crate::device::open_host()?),
    };
    console::data(
        &facts
            .iter()
            .map(|(name, fact)| format!("{name}: {fact}\n"))
            .collect::<Vec<_>>()
            .concat(),
    )?;
    let outline = arguments
        .file
        .as_ref()
        .and_then(|path| Some((path, formats::info(path).ok()?)));
    if let Some((path, outline)) = outline.filter(|(_, outline)| outline.is_cut_off) {
        formats::read(path, outline.pages - 1, &reading.wanted())?;
    }
    Ok(Status::Success)
}

fn forceable<T: Choice>() -> String {
    T::VARIANTS
        .iter()
        .map(|path| path.name())
        .filter(|&name| name != "auto")
        .collect::<Vec<_>>()
        .join(", ")
}

fn adapter_facts(host: &Host) -> Facts {
    let mut facts = host.gpu.capabilities().facts();
    facts.extend([
        ("match paths", forceable::<MatchPath>()),
        ("filter paths", forceable::<FilterPath>()),
    ]);
    facts.extend(host.labels.iter().map(|label| ("available", label.clone())));
    facts
}

fn image_facts(path: &Path, reading: &Reading) -> Result<Facts> {
    let Page { image, about } = formats::read(path, reading.depth.unwrap_or(0), &reading.wanted())?;
    about.notes.iter().for_each(console::note);
    let layout = image.layout();
    let mut sums = vec![(0.0, 0_u64); layout.channels as usize];
    for (channel, value) in (0..sums.len())
        .cycle()
        .zip(image.values())
        .filter(|(_, value)| value.is_finite())
    {
        sums[channel] = (sums[channel].0 + value, sums[channel].1 + 1);
    }
    let means: Vec<_> = sums
        .iter()
        .map(|&(sum, count)| ((sum / count as f64) as f32).to_string())
        .collect();
    let finite: u64 = sums.iter().map(|&(_, count)| count).sum();
    let mut facts = vec![
        ("size", format!("{}x{}", layout.width, layout.height)),
        ("channels", layout.channels.to_string()),
        ("type", layout.sample.to_string()),
        (
            "pages",
            (about.file.pages - u32::from(about.file.is_cut_off)).to_string(),
        ),
        (
            "range",
            image
                .range()
                .map_or("none".into(), |(low, high)| format!("{low} to {high}")),
        ),
        ("mean", means.join(" ")),
        (
            "not finite",
            (layout.pixels() * u64::from(layout.channels) - finite).to_string(),
        ),
    ];
    let file = &about.file;
    if layout.channels.is_multiple_of(2) {
        facts.push(("alpha", if layout.has_alpha() { "yes" } else { "no" }.into()));
    }
    if about.channels != layout.channels {
        facts.push(("channels in the file", about.channels.to_string()));
    }
    if file.lanes() > 1 {
        facts.push(("times", file.times().to_string()));
    }
    if file.depths > 1 {
        facts.push(("depths", file.depths.to_string()));
    }
    facts.extend(
        reading
            .pixel_size_of(Some(&about))
            .map(|size| ("pixel size", size.to_string())),
    );
    facts.extend(
        file.interval
            .map(|seconds| ("interval (s)", (seconds as f32).to_string())),
    );
    Ok(facts)
}

fn wavefunction_facts(path: &Path) -> Result<Facts> {
    let file = formats::waves::read(path, formats::waves::Hints::default())?;
    file.notes.iter().for_each(console::note);
    let triple = |[x, y, z]: [f64; 3]| format!("{x:.6} {y:.6} {z:.6}");
    let mut facts = vec![
        ("format", file.format.into()),
        ("cell (bohr)", file.cell.rows().map(triple).join(", ")),
        ("atoms", file.atoms.len().to_string()),
    ];
    facts.extend(file.atoms.iter().enumerate().map(|(index, atom)| {
        (
            "atom",
            format!("{index} {} at {}", atom.element, triple(atom.position.into())),
        )
    }));
    facts.extend(
        [
            ("twists", file.twists.len()),
            ("spins", file.spins()),
            ("bands", file.bands()),
        ]
        .map(|(name, count)| (name, count.to_string())),
    );
    if file.content == Content::Spinors {
        facts.push(("spinors", "yes: the spins are their components".into()));
    }
    for (index, twist) in file.twists.iter().enumerate() {
        facts.push(("twist", format!("{index} at k = {}", triple(twist.k.into()))));
        for (spin, energies) in twist
            .energies
            .iter()
            .enumerate()
            .filter(|(_, energies)| energies.iter().all(|energy| energy.is_finite()))
        {
            let energies: Vec<_> = energies.iter().map(|energy| format!("{energy:.3}")).collect();
            facts.push(("energies (eV)", format!("spin {spin}: {}", energies.join(" "))));
        }
    }
    Ok(facts)
}
