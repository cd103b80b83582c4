//! Runs each path of each op on small seeded inputs, and compares it with plain sums on the host.

mod alignment;
mod filters;
mod finding;
mod network;
mod orbitals;
mod pixels;

use std::fmt;
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::{LocalBoxFuture, join_all};
use matchlight_core::pixels::Layout;
use matchlight_gpu::{Gpu, Job, Paths};
use matchlight_ops::network::NetworkPath;

use crate::{Image, Result, SampleType};

/// Gives the largest error, or `None` if the adapter lacks what the path needs.
type Run = for<'a> fn(&'a mut Job) -> LocalBoxFuture<'a, Result<Option<f64>>>;

struct Check {
    op: &'static str,
    path: &'static str,
    bound: f64,
    run: Run,
}

macro_rules! checks {
    ($($op:literal $path:literal $bound:literal $job:ident => $run:expr,)+) => {
        vec![$(Check { op: $op, path: $path, bound: $bound, run: |$job| $run.map(|error| error.map(Into::into)).boxed_local() }),+]
    };
}

fn all_checks() -> Vec<Check> {
    use crate::{FilterPath, MatchPath, Method, Representation};
    #[cfg_attr(not(feature = "gui"), expect(unused_mut))]
    let mut checks = checks![
        "match" "matrix" 1e-5 job => finding::matrix(job),
        "match" "packed" 1e-5 job => finding::maps(job, MatchPath::Packed),
        "match" "direct" 1e-5 job => finding::maps(job, MatchPath::Direct),
        "match" "fft" 1e-4 job => finding::maps(job, MatchPath::Fft),
        "match" "cpu" 1e-5 job => finding::maps(job, MatchPath::Cpu),
        "match" "pyramid" 0.25 job => finding::poses(job, Method::CcoeffNormed),
        "match" "edges" 0.25 job => finding::poses(job, Method::Shape),
        "match" "learned" 2.0 job => finding::learning(job),
        "objects" "matrix-layers" 5e-3 job => network::layers(job, NetworkPath::MatrixLayers),
        "objects" "tiled-layers" 1e-4 job => network::layers(job, NetworkPath::TiledLayers),
        "filter" "network" 0.0 job => filters::ranks(job, FilterPath::Network),
        "filter" "extrema" 0.0 job => filters::ranks(job, FilterPath::Extrema),
        "filter" "bitplanes" 0.0 job => filters::ranks(job, FilterPath::BitPlanes),
        "filter" "histogram" 0.0 job => filters::ranks(job, FilterPath::Histogram),
        "filter" "separable" 1e-5 job => filters::gaussian(job),
        "filter" "kernel" 1e-5 job => filters::kernel(job),
        "math" "integer" 0.0 job => pixels::integers(job),
        "math" "f32" 1e-5 job => pixels::floats(job, SampleType::F32),
        "math" "f64" 1e-12 job => pixels::floats(job, SampleType::F64),
        "orbital" "spline" 1e-3 job => orbitals::values(job, Representation::Spline),
        "orbital" "hybrid" 1e-4 job => orbitals::values(job, Representation::Hybrid),
        "orbital" "surface" 2e-3 job => orbitals::surface(job),
        "align" "shift" 0.02 job => alignment::drift(job),
        "copy" "convert" 1e-6 job => pixels::conversion(job),
    ];
    #[cfg(feature = "gui")]
    checks.extend(checks![
        "stats" "bins" 0.0 job => pixels::histogram(job),
        "view" "resample" 1.0 job => pixels::view(job),
    ]);
    checks
}

pub enum Verdict {
    Passed,
    Failed,
    /// The adapter lacks a feature, and does without the path.
    Absent,
}

pub struct Row {
    pub op: &'static str,
    pub path: &'static str,
    pub verdict: Verdict,
    pub detail: String,
}

pub struct Report {
    facts: Vec<(&'static str, String)>,
    pub rows: Vec<Row>,
    time: Duration,
}

/// The checks run side by side, since most of their time goes to compiling. The device then avoids a path that fails.
pub async fn run(gpu: &Gpu) -> Report {
    let started = Instant::now();
    let rows = join_all(all_checks().into_iter().map(async |Check { op, path, bound, run }| {
        let (verdict, detail) = match run(&mut Job::new(gpu)).await {
            Ok(Some(error)) if error <= bound => (Verdict::Passed, against(error, bound)),
            Ok(Some(error)) => {
                gpu.paths().disable(path, Paths::WAS_WRONG);
                (Verdict::Failed, against(error, bound))
            }
            Ok(None) => (Verdict::Absent, "this adapter does without it".into()),
            Err(error) => (
                Verdict::Failed,
                error.to_string().split_whitespace().collect::<Vec<_>>().join(" "),
            ),
        };
        Row {
            op,
            path,
            verdict,
            detail,
        }
    }));
    let rows = rows.await;
    let system = format!(
        "{} on {} {}",
        env!("CARGO_PKG_VERSION"),
        std::env::consts::OS,
        std::env::consts::ARCH
    );
    let facts = [vec![("matchlight", system)], gpu.capabilities().facts()].concat();
    Report {
        facts,
        rows,
        time: started.elapsed(),
    }
}

fn against(error: f64, bound: f64) -> String {
    if error == 0.0 {
        "exact".into()
    } else {
        format!("error {error:.1e}, bound {bound:.1e}")
    }
}

impl Report {
    pub fn failures(&self) -> usize {
        self.rows
            .iter()
            .filter(|row| matches!(row.verdict, Verdict::Failed))
            .count()
    }

    pub fn summary(&self) -> String {
        match self.failures() {
            0 => "Every path passed.".into(),
            failures => format!(
                "{failures} of {} paths failed. Update the driver, or report this.",
                self.rows.len()
            ),
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Passed => "pass",
            Self::Failed => "FAIL",
            Self::Absent => "absent",
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, fact) in &self.facts {
            writeln!(f, "{name}: {fact}")?;
        }
        writeln!(f, "time: {:.1} s\n", self.time.as_secs_f64())?;
        for Row {
            op,
            path,
            verdict,
            detail,
        } in &self.rows
        {
            writeln!(f, "{op:8} {path:10} {verdict:7} {detail}")?;
        }
        writeln!(f, "\n{}", self.summary())
    }
}

fn noise([width, height, channels]: [u32; 3], sample: SampleType, seed: u64) -> Result<Image> {
    matchlight_ops::reference::noise(Layout::of([width, height], channels, sample), seed)
}

/// The largest error, where NaN counts as infinite.
fn largest(errors: impl IntoIterator<Item = f64>) -> f64 {
    errors
        .into_iter()
        .map(|error| if error.is_nan() { f64::INFINITY } else { error.abs() })
        .fold(0.0, f64::max)
}

fn largest_error(found: &Image, expected: impl Fn([u32; 3]) -> f64) -> f64 {
    largest(
        found
            .places()
            .map(|[x, y, channel]| found.value(x, y, channel) - expected([x, y, channel])),
    )
}

#[cfg(test)]
mod tests {
    /// A path is disabled by its name alone.
    #[test]
    fn no_two_paths_share_a_name() {
        let mut seen = std::collections::HashSet::new();
        assert_eq!(
            super::all_checks()
                .into_iter()
                .map(|check| check.path)
                .find(|&path| !seen.insert(path)),
            None
        );
    }
}
