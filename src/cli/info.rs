//! `matchlight info`

use std::path::{Path, PathBuf};

use super::{Status, console};
use crate::choice::Choice;
use crate::gpu::Host;
use crate::{FilterPath, MatchPath, Result, formats};

#[derive(clap::Args)]
pub struct Arguments {
    /// The file to describe; without one, the adapter
    file: Option<PathBuf>,
}

type Facts = Vec<(&'static str, String)>;

pub fn run(arguments: &Arguments) -> Result<Status> {
    let facts = match &arguments.file {
        Some(path) if formats::waves::is_wavefunction(path) => wavefunction_facts(path)?,
        Some(path) => image_facts(path)?,
        None => adapter_facts(&Host::open(None)?),
    };
    console::data(&facts.iter().map(|(name, fact)| format!("{name}: {fact}\n")).collect::<Vec<_>>().concat())?;
    Ok(Status::Success)
}

fn forceable<T: Choice>() -> String {
    T::VARIANTS.iter().map(|path| path.name()).filter(|&name| name != "auto").collect::<Vec<_>>().join(", ")
}

fn adapter_facts(host: &Host) -> Facts {
    let mut facts = host.gpu.capabilities().facts();
    facts.extend([("match paths", forceable::<MatchPath>()), ("filter paths", forceable::<FilterPath>())]);
    facts.extend(host.labels.iter().map(|label| ("available", label.clone())));
    facts
}

fn image_facts(path: &Path) -> Result<Facts> {
    let image = formats::read(path, 0)?;
    let layout = image.layout();
    let mut sums = vec![(0.0, 0_u64); layout.channels as usize];
    for (channel, value) in (0..sums.len()).cycle().zip(image.values()).filter(|(_, value)| value.is_finite()) {
        sums[channel] = (sums[channel].0 + value, sums[channel].1 + 1);
    }
    let means: Vec<_> = sums.iter().map(|&(sum, count)| ((sum / count as f64) as f32).to_string()).collect();
    let finite: u64 = sums.iter().map(|&(_, count)| count).sum();
    Ok(vec![
        ("size", format!("{}x{}", layout.width, layout.height)),
        ("channels", layout.channels.to_string()),
        ("type", layout.sample.to_string()),
        ("pages", formats::page_count(path)?.to_string()),
        ("range", image.range().map_or("none".into(), |(low, high)| format!("{low} to {high}"))),
        ("mean", means.join(" ")),
        ("not finite", (layout.pixels() * u64::from(layout.channels) - finite).to_string()),
    ])
}

fn wavefunction_facts(path: &Path) -> Result<Facts> {
    let file = formats::waves::read(path)?;
    let triple = |[x, y, z]: [f64; 3]| format!("{x:.6} {y:.6} {z:.6}");
    let mut facts = vec![
        ("format", file.format.into()),
        ("cell (bohr)", file.cell.rows().map(triple).join(", ")),
        ("atoms", file.atoms.len().to_string()),
    ];
    facts.extend(
        file.atoms
            .iter()
            .enumerate()
            .map(|(index, atom)| ("atom", format!("{index} {} at {}", atom.element, triple(atom.position.into())))),
    );
    facts.extend(
        [("twists", file.twists.len()), ("spins", file.spins()), ("bands", file.bands())]
            .map(|(name, count)| (name, count.to_string())),
    );
    for (index, twist) in file.twists.iter().enumerate() {
        facts.push(("twist", format!("{index} at k = {}", triple(twist.k.into()))));
        for (spin, energies) in
            twist.energies.iter().enumerate().filter(|(_, energies)| energies.iter().all(|energy| energy.is_finite()))
        {
            let energies: Vec<_> = energies.iter().map(|energy| format!("{energy:.3}")).collect();
            facts.push(("energies (eV)", format!("spin {spin}: {}", energies.join(" "))));
        }
    }
    Ok(facts)
}
