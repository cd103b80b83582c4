//! The FFT path: overlap-save correlation in floats, with exact window sums.

use matchlight_core::{Method, Rect, Result, SampleType};
use matchlight_gpu::{Buffer, Dispatch, GpuImage, Job};

use super::blocks::{self, Block};
use super::fft_plan::Plan;
use super::pieces::{Piece, Pieces};
use super::planes::{Format, Levels, Planes};
use super::window_sums::{self, Running, Sums};
use crate::matching::prepare::{PlanesKey, Problem, SceneWork, Shared};
use crate::matching::select::Maxima;
use crate::sizes::area;
use crate::stats;

/// One piece of the template over one block of scores.
struct Correlator<'a> {
    problem: &'a Problem,
    plan: &'a Plan,
    template: &'a Pieces,
    piece: &'a Piece,
    block: &'a Block,
    planes: &'a Planes,
    levels: &'a Levels,
    work: &'a SceneWork,
    /// Tells these planes from any others.
    key: PlanesKey,
}

/// The most bits that keep a window's sums within 64, beside the count of missing samples.
fn level_bits(problem: &Problem) -> u32 {
    let cell_bits = area(problem.template_size()).next_power_of_two().ilog2();
    if problem.sample() == SampleType::F32 {
        24.min((64 - cell_bits) / 2).min(42 - cell_bits)
    } else {
        0
    }
}

fn planes_key(problem: &Problem, plan: &Plan, part: Rect) -> PlanesKey {
    PlanesKey {
        form: problem.form,
        part,
        is_wide: plan.is_wide,
        level_bits: level_bits(problem),
    }
}

fn spectra_key(plan: &Plan, planes: PlanesKey, block: [u32; 2]) -> Shared {
    Shared::Spectra {
        planes,
        tile: plan.tile,
        step: plan.step(),
        tiles: plan.tiles(block),
    }
}

/// The buffers that [`record`] takes from `work` for a whole, unmasked template, if it has nothing to add there.
pub fn shared_inputs(
    problem: &Problem,
    plan: &Plan,
    piece: &Piece,
    map: &GpuImage,
    work: &SceneWork,
) -> Option<[Buffer; 3]> {
    let is_whole = |block: &Block| block.rect.size() == map.layout().size() && problem.method == Method::CcoeffNormed;
    let block = blocks::blocks(map, plan.block_size(problem)).next().filter(is_whole)?;
    let (planes, window) = (
        planes_key(problem, plan, block.scene_under(piece.rect)),
        piece.rect.size(),
    );
    work.known::<Planes>(Shared::Planes(planes))?;
    Some([
        work.known(Shared::Range(problem.form))?,
        work.known::<Block>(Shared::Factors { planes, window })?.scores,
        work.known(spectra_key(plan, planes, block.rect.size()))?,
    ])
}

/// Returns the scene's range, still on the GPU, and the map's maxima if its last transform has made the scores.
pub fn record(
    job: &mut Job,
    problem: &Problem,
    plan: &Plan,
    template: &Pieces,
    map: &GpuImage,
    work: &SceneWork,
) -> Result<(Buffer, Option<Maxima>)> {
    let (channels, mut maxima) = (problem.channels(), None);
    let range = work.share(Shared::Range(problem.form), || {
        stats::record_range(job, &problem.scene, false)
    })?;
    let levels = Levels {
        range,
        bits: level_bits(problem),
    };
    let format = if plan.is_wide {
        Format::Levels(&levels)
    } else {
        Format::Bytes
    };
    for block in blocks::blocks(map, plan.block_size(problem)) {
        let size = block.rect.size();
        let mut sums = None;
        for piece in &template.all {
            let part = block.scene_under(piece.rect);
            let key = planes_key(problem, plan, part);
            let planes = work.share(Shared::Planes(key), || {
                Planes::stage(job, "stage", &problem.scene, part, format)
            })?;
            let correlator = Correlator {
                problem,
                plan,
                template,
                piece,
                block: &block,
                planes: &planes,
                levels: &levels,
                work,
                key,
            };
            let shape = piece.rect.size();
            let is_whole = problem.mask.is_none() && template.all.len() == 1;
            let running = |job: &mut Job| {
                work.share(
                    Shared::RunningSums {
                        planes: key,
                        window: shape,
                    },
                    || Running::new(job, &planes, shape, channels, plan.is_wide),
                )
            };
            let factors = || {
                work.share(
                    Shared::Factors {
                        planes: key,
                        window: shape,
                    },
                    || running(job)?.factors(job, problem, template, block.rect, &levels),
                )
            };
            let factors = (is_whole && problem.method == Method::CcoeffNormed)
                .then(factors)
                .transpose()?;
            maxima = correlator
                .correlate(job, factors.as_ref())?
                .filter(|_| size == map.layout().size());
            if is_whole && factors.is_none() {
                running(job)?.score(job, problem, template, &block, &levels);
            } else if !is_whole {
                let tables = window_sums::tables(problem, plan.is_wide);
                let table = work.share(Shared::IntegralImage { planes: key, tables }, || {
                    Sums::integral_image(job, &planes, channels, plan.is_wide, tables)
                })?;
                let totals = sums.map_or_else(|| Sums::new(job, size, channels, plan.is_wide), Ok)?;
                totals.add_piece(job, problem, piece, &table, &levels)?;
                sums = Some(totals);
            }
        }
        if let Some(sums) = sums {
            let dispatch = levels.bind(window_sums::scoring(problem, template, &block, &sums));
            job.dispatch(dispatch.define("correlation", "fft"));
        }
    }
    Ok((levels.range, maxima))
}

impl Correlator<'_> {
    fn columns(
        &self,
        job: &Job,
        label: &'static str,
        role: &'static str,
        spectra: &Buffer,
        rows: u32,
    ) -> Result<Dispatch> {
        let dispatch = self
            .plan
            .columns
            .dispatch(job.gpu(), label, "matching/correlate/fft/columns.wgsl")?;
        Ok(dispatch
            .define("role", role)
            .param("tile", self.plan.tile)
            .param("rows", rows)
            .bind("spectra", spectra))
    }

    fn template_spectrum(&self, job: &mut Job) -> Result<Buffer> {
        let (plan, channels, height) = (self.plan, self.problem.channels(), self.piece.rect.height);
        let points = area(plan.tile) * u64::from(channels);
        let spectrum = job.buffer(8 * points)?;
        let rows = plan
            .rows
            .dispatch(job.gpu(), "template", "matching/correlate/fft/template_rows.wgsl")?;
        job.dispatch(
            self.piece
                .bind(self.problem.centring(rows))
                .param("tile", plan.tile)
                .bind("constants", &self.template.constants)
                .bind("spectra", &spectrum)
                .cover([height, 1], [plan.rows.lines, 1])
                .layers(channels)
                .work(area([plan.tile[0], height * channels]) * plan.rows.work_per_point()),
        );
        job.dispatch(
            self.columns(job, "template", "forward", &spectrum, height)?
                .cover([plan.tile[0], channels], [plan.columns.lines, 1])
                .work(points * plan.columns.work_per_point()),
        );
        Ok(spectrum)
    }

    fn rows(&self, job: &Job, label: &'static str, shader: &'static str, spectra: &Buffer) -> Result<Dispatch> {
        Ok(self
            .plan
            .rows
            .dispatch(job.gpu(), label, shader)?
            .param("tile", self.plan.tile)
            .param("tile_step", self.plan.step())
            .param("tiles_across", self.plan.tiles(self.block.rect.size())[0])
            .bind("spectra", spectra))
    }

    /// Transforms the rows of the scene's tiles, and their columns too if other templates will use the result.
    fn scene_spectra(&self, job: &mut Job) -> Result<Buffer> {
        let plan = self.plan;
        let (pairs, count) = (plan.pairs(self.block.rect.size()), self.problem.channels());
        let points = area(plan.tile) * u64::from(pairs * count);
        let spectra = job.buffer(8 * points)?;
        let forward =
            self.levels
                .bind(self.rows(job, "fft rows", "matching/correlate/fft/scene_rows.wgsl", &spectra)?);
        job.dispatch(
            self.planes
                .bind(forward, if plan.is_wide { 4 } else { 1 })
                .define("wide", plan.is_wide)
                .param("size", self.planes.size)
                .param("pairs", pairs)
                .cover([plan.tile[1], pairs], [plan.rows.lines, 1])
                .layers(count)
                .work(points * plan.rows.work_per_point()),
        );
        if self.work.is_shared() {
            job.dispatch(
                self.columns(job, "fft columns", "forward", &spectra, plan.tile[1])?
                    .cover([plan.tile[0], pairs * count], [plan.columns.lines, 1])
                    .work(points * plan.columns.work_per_point()),
            );
        }
        Ok(spectra)
    }

    /// Sums the channels' correlations into the block. With `factors` they go there as correlation coefficients.
    fn correlate(&self, job: &mut Job, factors: Option<&Block>) -> Result<Option<Maxima>> {
        let (plan, block) = (self.plan, self.block.rect.size());
        let (pairs, count, step) = (plan.pairs(block), self.problem.channels(), plan.step());
        let points = area(plan.tile) * u64::from(pairs);
        let taps = self.template_spectrum(job)?;
        let key = spectra_key(plan, self.key, block);
        let scene = self.work.share(key, || self.scene_spectra(job))?;
        let spectra = if self.work.is_shared() {
            job.buffer(8 * points)?
        } else {
            scene.clone()
        };
        let kept_rows = step[1].min(block[1]);
        job.dispatch(
            self.columns(
                job,
                "fft columns",
                if count > 1 { "planes" } else { "plane" },
                &spectra,
                kept_rows,
            )?
            .define("shared", self.work.is_shared())
            .param("planes", count)
            .param("pairs", pairs)
            .bind("scene", &scene)
            .bind("taps", &taps)
            .cover([plan.tile[0], pairs], [plan.columns.lines, 1])
            .work(points * u64::from(count + 1) * plan.columns.work_per_point()),
        );
        let maxima = factors.map(|_| Maxima::new(job, block, [step[0], 1])).transpose()?;
        let back = self.rows(
            job,
            "fft rows back",
            "matching/correlate/fft/result_rows.wgsl",
            &spectra,
        )?;
        job.dispatch(
            maxima
                .iter()
                .fold(back, |dispatch, maxima| maxima.bind(dispatch))
                .define("accumulates", self.piece.accumulates())
                .define("normalises", factors.is_some())
                .param("either_polarity", self.problem.either_polarity)
                .param("factor_pitch", factors.map_or(0, |factors| factors.pitch))
                .bind_optional("factors", factors.map(|factors| &factors.scores))
                .bind("constants", &self.template.constants)
                .param("block", block)
                .param("result_start", self.block.start)
                .param("result_pitch", self.block.pitch)
                .bind("result", &self.block.scores)
                .cover([kept_rows, pairs], [plan.rows.lines, 1])
                .work(area([plan.tile[0], kept_rows]) * u64::from(pairs) * plan.rows.work_per_point()),
        );
        Ok(maxima)
    }
}
