//! `matchlight orbital`

mod volume;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use matchlight_core::formats::points;
use matchlight_engine::project::recipe::Recipe;
use matchlight_engine::steps::OrbitalStep;
use matchlight_engine::steps::orbital::{CutSlice, EvaluatePoints};
use matchlight_engine::{Engine, FileVersions, Graph, Input, Priority, Request, Same};
use matchlight_ops::orbital::{Level, OrbitalSet, Plane, Show, Slice, Surface};

use super::{Status, choice, console};
use crate::{Error, GammaHalf, OrbitalSettings, Representation, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// An ES-HDF, WAVECAR, CHGCAR, cube or XSF file; without one, the built-in crystal
    file: Option<PathBuf>,
    /// The twist (k-point), from 0
    #[arg(long, value_name = "T", default_value_t = 0)]
    twist: u32,
    /// The spin, or a spinor's component, from 0
    #[arg(long, value_name = "S", default_value_t = 0)]
    spin: u32,
    /// The band, from 0. A density may be summed over FIRST:LAST
    #[arg(long, value_name = "B", default_value = "0", value_parser = bands)]
    band: (u32, u32),
    /// How the orbital is held
    #[arg(long, value_parser = choice::<Representation>(), default_value_t)]
    repr: Representation,
    /// The fineness of the 3D spline's mesh [default: 1, or more until its error is under 0.1%]
    #[arg(long, value_name = "F")]
    mesh_factor: Option<f64>,
    /// The highest angular momentum inside the spheres
    #[arg(long, value_name = "L", default_value_t = OrbitalSettings::default().lmax)]
    lmax: u32,
    /// The spheres' radius in bohr [default: the largest that fits, up to 1.3]
    #[arg(long, value_name = "R")]
    radius: Option<f64>,
    /// Hold the band as complex, even if it is real up to a phase
    #[arg(long)]
    complex: bool,
    /// Repeat a cube without end, as a crystal's cell
    #[arg(long)]
    periodic: bool,
    /// The half of its waves that a Γ-only WAVECAR holds [default: the one that fits them better]
    #[arg(long, value_name = "AXIS", value_parser = choice::<GammaHalf>())]
    gamma_half: Option<GammaHalf>,
    /// Print value, gradient and Laplacian at these x,y,z, in bohr unless the header says otherwise; `-` is stdin
    #[arg(long, value_name = "CSV", required_unless_present = "output", conflicts_with_all = ["output", "plane", "iso", "grid"])]
    points: Option<PathBuf>,
    /// Draw the surface at a value, or round a share of the density such as 70%; auto is 85%
    #[arg(long, value_name = "LEVEL|auto", conflicts_with = "grid", allow_hyphen_values = true)]
    iso: Option<Level>,
    /// Draw so many cells along each axis, up to 3
    #[arg(long, value_name = "A,B,C", requires = "iso", value_parser = counts)]
    repeat: Option<[u32; 3]>,
    /// Look from so many degrees about z, and above the xy plane [default: -72,20]
    #[arg(long, value_name = "TURN,TILT", requires = "iso", value_parser = angles, allow_hyphen_values = true)]
    view: Option<[f64; 2]>,
    /// Sample the whole cell, at so many points along each axis, into a .cube or .npy
    #[arg(long, value_name = "NX,NY,NZ", conflicts_with = "plane", value_parser = counts)]
    grid: Option<[u32; 3]>,
    /// A corner and two edges in bohr, or miller=H,K,L or atoms=A,B,C [default: miller=1,-1,0]
    #[arg(long, value_name = "OX,OY,OZ:UX,UY,UZ:VX,VY,VZ", allow_hyphen_values = true)]
    plane: Option<Plane>,
    /// Move the plane along its normal, in bohr
    #[arg(long, value_name = "D", default_value_t = 0.0, allow_hyphen_values = true)]
    offset: f64,
    /// The size of the slice or the picture, in pixels
    #[arg(long, value_name = "WxH", default_value = "512x512", value_parser = super::size)]
    size: [u32; 2],
    /// What the slice or the grid holds; a surface shows the value or the density
    #[arg(long, value_parser = choice::<Show>(), default_value_t)]
    show: Show,
    /// The file to write: for a slice, .tif and .npy keep every value
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

/// The first band, and how many there are.
fn bands(text: &str) -> Result<(u32, u32)> {
    let (first, last) = text.split_once(':').unwrap_or((text, text));
    match (first.parse::<u32>(), last.parse::<u32>()) {
        (Ok(first), Ok(last)) if first <= last => Ok((first, (last - first).saturating_add(1))),
        _ => Err(Error::input("give a band such as 3, or a range such as 0:3")),
    }
}

fn numbers<T: std::str::FromStr, const N: usize>(text: &str) -> Option<[T; N]> {
    text.split([',', 'x', '×'])
        .map(|part| part.trim().parse().ok())
        .collect::<Option<Vec<_>>>()?
        .try_into()
        .ok()
}

fn counts(text: &str) -> Result<[u32; 3]> {
    let counts = numbers(text).filter(|counts| counts.iter().all(|count| (1..=4096).contains(count)));
    counts.ok_or_else(|| Error::input("give three counts from 1 to 4096, as in 2,2,1"))
}

fn angles(text: &str) -> Result<[f64; 2]> {
    let angles = numbers(text).filter(|angles: &[f64; 2]| angles.iter().all(|angle| angle.is_finite()));
    angles.ok_or_else(|| Error::input("give two angles in degrees, as in 30,15"))
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let Arguments {
        twist,
        spin,
        band: (band, bands),
        lmax,
        radius,
        offset,
        size,
        show,
        ..
    } = arguments;
    let settings = OrbitalSettings {
        twist,
        spin,
        band,
        bands,
        representation: arguments.repr,
        mesh_factor: arguments.mesh_factor.unwrap_or(1.0),
        lmax,
        radius,
        complex: arguments.complex,
        refines_mesh: arguments.mesh_factor.is_none(),
        periodic: arguments.periodic,
        gamma_half: arguments.gamma_half,
        ..OrbitalSettings::default()
    };
    let slice = Slice {
        plane: arguments.plane.unwrap_or_default(),
        offset,
        size,
        show,
    };
    let surface = Surface {
        level: arguments.iso.unwrap_or(Level::USUAL),
        repeat: arguments.repeat.unwrap_or([1; 3]),
    };
    let step = OrbitalStep {
        path: arguments.file,
        settings,
        slice,
        surface,
    };
    if let Some(path) = &arguments.points {
        if bands > 1 {
            return Err(Error::input("points are printed for one band. Give one."));
        }
        if (offset, size, show) != (0.0, Slice::default().size, Show::default()) {
            console::note("--offset, --size and --show are for slices, so they have no effect on points.");
        }
        let points = points::read(path)?;
        if points.are_converted {
            console::note("the points are converted to bohr, and printed so.");
        }
        return print_points(&step, points.in_bohr);
    }
    let (mut recipe, output) = (Recipe::default(), arguments.output.unwrap_or_default());
    let name = recipe.push("orbital", step.clone().into());
    if let Some(counts) = arguments.grid {
        if (offset, size) != (0.0, Slice::default().size) {
            console::note("--offset and --size are for slices, so they have no effect on a grid.");
        }
        return volume::save_grid(&step, counts, &mut recipe.guard(), &output);
    }
    if arguments.iso.is_some() {
        let has_plane = arguments.plane.is_some() || offset != 0.0;
        let destination = console::claim_image(&mut recipe.guard(), &output)?;
        return volume::save_surface(&step, arguments.view, has_plane, &destination);
    }
    save_slice(&recipe, &name, &output)
}

/// Builds a step's orbitals on a new engine, and says what there is to say about them. The request keeps them.
fn build(step: &OrbitalStep) -> Result<(Engine, Input<OrbitalSet>, Request<OrbitalSet>)> {
    let mut engine = Engine::new(&crate::device::open_gpu()?);
    let handle = engine.handle();
    let orbitals = step.orbitals(&handle, &FileVersions::default());
    let request = handle.request(&orbitals, Priority::Asked);
    let set = engine.get(&orbitals)?;
    set.notes
        .iter()
        .chain(&set.accuracy())
        .chain(&set.note_on(step.slice.show))
        .for_each(console::note);
    Ok((engine, orbitals, request))
}

fn print_points(step: &OrbitalStep, points: Vec<[f64; 3]>) -> Result<Status> {
    let (mut engine, orbitals, _kept) = build(step)?;
    let points = Rc::new(points);
    let values = engine.get(&engine.handle().add(EvaluatePoints {
        orbitals,
        points: Same(Rc::clone(&points)),
    }))?;
    let mut text = String::from("x,y,z,value_re,value_im,gx_re,gx_im,gy_re,gy_im,gz_re,gz_im,lap_re,lap_im\n");
    for (point, at) in points.iter().zip(values.iter()) {
        let parts = [at.value, at.gradient[0], at.gradient[1], at.gradient[2], at.laplacian];
        let numbers = parts.as_flattened().iter().map(|part| (part + 0.0).to_string());
        text += &point
            .iter()
            .map(f64::to_string)
            .chain(numbers)
            .collect::<Vec<_>>()
            .join(",");
        text.push('\n');
    }
    console::data(&text).map(|_| Status::Success)
}

fn save_slice(recipe: &Recipe, step: &str, output: &Path) -> Result<Status> {
    let destination = console::claim_image(&mut recipe.guard(), output)?;
    let mut engine = Engine::new(&crate::device::open_gpu()?);
    let handle = engine.handle();
    let graph = Graph::new(&handle, recipe, None);
    let image = graph.image(step)?;
    let _kept = handle.request(image, Priority::Asked);
    let pixels = engine.download(image)?;
    graph.notes(step).into_iter().for_each(console::note);
    console::save(&pixels, &destination)?;
    if let Some(slice) = image.output_of::<CutSlice>().and_then(|slice| slice.value()) {
        if let Some([largest, rms]) = slice.facts.error {
            let megabytes = slice.facts.coefficient_bytes as f64 / 1e6;
            console::note(format!(
                "the largest error is {largest:.3e} and the RMS {rms:.3e}, with {megabytes:.2} MB of coefficients."
            ));
        }
        slice.facts.accuracy.iter().for_each(console::note);
    }
    Ok(Status::Success)
}
