//! Keywords, which come as the text of the command line's flags and are read by the same parsers.

use std::fmt::Display;
use std::path::Path;
use std::str::FromStr;

use matchlight_core::formats::zones;
use matchlight_core::objects::{Class, Limit, Zone};
use matchlight_core::{Error, Result, Threshold};
use matchlight_engine::project::recipe::{Reading, Search};
use matchlight_engine::steps::BlobsStep;
use matchlight_ops::{FilterSettings, OrbitalSettings};

/// The names and values of the keywords that were given. A name may come more than once.
pub type Options = Vec<(String, String)>;

/// One keyword's value.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub name: &'a str,
    text: &'a str,
}

impl Value<'_> {
    /// For our own types, whose errors say what to write.
    pub fn parse<T: FromStr<Err = Error>>(self) -> Result<T> {
        self.text.parse().map_err(|error: Error| error.about(self.name))
    }

    fn plain<T: FromStr>(self, wanted: impl Display) -> Result<T> {
        let refusal = |_| Error::input(format!("{} cannot be `{}`. Give {wanted}.", self.name, self.text));
        self.text.parse().map_err(refusal)
    }

    fn switch(self) -> Result<bool> {
        self.plain("True or False")
    }

    fn real<T: FromStr>(self) -> Result<T> {
        self.plain("a number")
    }

    pub fn whole(self) -> Result<u32> {
        self.plain("a whole number from 0 up")
    }

    pub fn unknown(self) -> Error {
        Error::input(format!("`{}` is not a keyword here.", self.name))
    }
}

pub fn values(options: &Options) -> impl Iterator<Item = Value<'_>> {
    options.iter().map(|(name, text)| Value { name, text })
}

fn set_reading(reading: &mut Reading, value: Value<'_>) -> Result<()> {
    match value.name {
        "channels" => reading.channels = Some(value.parse()?),
        "depth" => reading.depth = Some(value.whole()?),
        "pixel_size" => reading.pixel_size = Some(value.parse()?),
        _ => return Err(value.unknown()),
    }
    Ok(())
}

pub fn reading(options: &Options) -> Result<Reading> {
    let mut reading = Reading::default();
    values(options).try_for_each(|value| set_reading(&mut reading, value))?;
    Ok(reading)
}

/// The keywords that matches and blobs share.
#[derive(Default)]
struct Measuring {
    limits: Vec<Limit>,
    classes: Vec<Class>,
    zones: Vec<Zone>,
    reading: Reading,
}

impl Measuring {
    fn set(&mut self, value: Value<'_>) -> Result<()> {
        match value.name {
            "keep" => self.limits.push(value.parse()?),
            "classes" => self.classes.push(value.parse()?),
            "zones" => self.zones.push(value.parse()?),
            "zones_file" => self.zones.extend(zones::read(Path::new(value.text))?),
            _ => set_reading(&mut self.reading, value)?,
        }
        Ok(())
    }
}

pub fn search(options: &Options) -> Result<(Search, Reading)> {
    let (mut search, mut measuring, mut is_best) = (Search::default(), Measuring::default(), false);
    let settings = &mut search.settings;
    for value in values(options) {
        match value.name {
            "boxes" => search.boxes.push(value.parse()?),
            "method" => settings.method = value.parse()?,
            "threshold" => search.threshold = Some(value.parse()?),
            "best" => is_best = value.switch()?,
            "max" => settings.max = Some(value.whole()?),
            "overlap" => settings.overlap = value.real()?,
            "region" => settings.region = Some(value.parse()?),
            "grey" => settings.grey = value.switch()?,
            "alpha" => settings.alpha = value.parse()?,
            "path" => settings.path = value.parse()?,
            "angles" => settings.angles = Some(value.parse()?),
            "scales" => settings.scales = Some(value.parse()?),
            "mirror" => settings.mirror = value.switch()?,
            "polarity" => settings.polarity = value.parse()?,
            "contrast" => settings.contrast = Some(value.real()?),
            "exhaustive" => settings.exhaustive = value.switch()?,
            "track" => settings.track = value.switch()?,
            "track_all" => settings.track_all = value.switch()?,
            "learn" => settings.learn = value.switch()?,
            "outlines" => settings.outlines = value.switch()?,
            "means" => settings.means = value.switch()?,
            "measure" => settings.measure = value.switch()?,
            "add" => search.add.push(value.parse()?),
            "remove" => search.remove.push(value.parse()?),
            "redraw" => search.redraw.push(value.parse()?),
            "exclude" => search.exclude.push(value.parse()?),
            _ => measuring.set(value)?,
        }
    }
    if is_best && search.threshold.replace(Threshold::Best).is_some() {
        return Err(Error::input(
            "`best` lists one match whatever its score, so it takes no threshold. Give one of them.",
        ));
    }
    (search.limits, search.zones, search.classes) =
        (measuring.limits, measuring.zones, Class::merged(measuring.classes));
    Ok((search, measuring.reading))
}

pub fn blobs(options: &Options) -> Result<(BlobsStep, Reading)> {
    let (mut step, mut measuring) = (BlobsStep::default(), Measuring::default());
    for value in values(options) {
        match value.name {
            "threshold" => step.settings.threshold = value.parse()?,
            "dark" => step.settings.dark = value.switch()?,
            "min_area" => step.settings.min_area = value.whole()?,
            "measure" => step.measure = value.switch()?,
            "track_all" => step.track_all = value.switch()?,
            _ => measuring.set(value)?,
        }
    }
    (step.keep, step.zones, step.classes) = (measuring.limits, measuring.zones, Class::merged(measuring.classes));
    Ok((step, measuring.reading))
}

pub fn filter(options: &Options) -> Result<(FilterSettings, Reading)> {
    let (mut settings, mut reading) = (FilterSettings::default(), Reading::default());
    for value in values(options) {
        match value.name {
            "op" => settings.op = value.parse()?,
            "size" => settings.size = value.whole()?,
            "sigma" => settings.sigma = value.real()?,
            "percentile" => settings.percentile = value.real()?,
            "shape" => settings.shape = value.parse()?,
            "border" => settings.border = value.parse()?,
            "path" => settings.path = value.parse()?,
            _ => set_reading(&mut reading, value)?,
        }
    }
    Ok((settings, reading))
}

pub fn orbitals(options: &Options) -> Result<OrbitalSettings> {
    let mut settings = OrbitalSettings::default();
    for value in values(options) {
        match value.name {
            "twist" => settings.twist = value.whole()?,
            "spin" => settings.spin = value.whole()?,
            "band" => settings.band = value.whole()?,
            "bands" => settings.bands = value.whole()?,
            "repr" => settings.representation = value.parse()?,
            "mesh_factor" => (settings.mesh_factor, settings.refines_mesh) = (value.real()?, false),
            "lmax" => settings.lmax = value.whole()?,
            "radius" => settings.radius = Some(value.real()?),
            "complex" => settings.complex = value.switch()?,
            "periodic" => settings.periodic = value.switch()?,
            "gamma_half" => settings.gamma_half = Some(value.parse()?),
            _ => return Err(value.unknown()),
        }
    }
    Ok(settings)
}
