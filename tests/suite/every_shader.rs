//! Takes every op through enough inputs to reach every branch of every shader, on a device that runs nothing.
//!
//! naga validates each variant, and each launch must supply the parameters and bindings that its variant declares.

use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use glam::DVec2;
use matchlight_core::SampleType::{self, F32, F64, U8, U16};
use matchlight_core::pixels::Layout;
use matchlight_core::waves::Wavefunction;
use matchlight_core::{Image, Method, Rect, Result};
use matchlight_gpu::dry_run::{Seen, shader_branches};
use matchlight_gpu::{Gpu, GpuImage, Job};
use matchlight_ops::matching::{self, Template};
use matchlight_ops::network::{self, NetworkPath};
use matchlight_ops::orbital::surface::{Field, Shot};
use matchlight_ops::orbital::{self, OrbitalSet, Show, Slice};
use matchlight_ops::view::{self, Levels, Patch, Style};
use matchlight_ops::warp::{Outside, Transform, warp};
use matchlight_ops::{
    Alpha, Border, FilterOp, FilterPath, FilterSettings, MatchPath, MatchSettings, OrbitalSettings, Representation,
    Shape, Span, align, copy, filter, math, stats,
};
use strum::VariantArray;

struct Sweep {
    gpu: Gpu,
    seen: Seen,
}

async fn picture(job: &mut Job, [width, height, channels]: [u32; 3], sample: SampleType) -> Result<GpuImage> {
    let layout = Layout::of([width, height], channels, sample);
    GpuImage::upload(job, &Image::from_fn(layout, |x, y, _| f64::from((x * 7 + y * y) % 97))?).await
}

/// No mask, a binary one and a weighted one.
async fn masks(job: &mut Job, [width, height]: [u32; 2]) -> Result<[Option<GpuImage>; 3]> {
    let mask = |sample| Image::from_fn(Layout::of([width, height], 1, sample), |x, _, _| f64::from(x.min(2)));
    Ok([
        None,
        Some(GpuImage::upload(job, &mask(U8)?).await?),
        Some(GpuImage::upload(job, &mask(F32)?).await?),
    ])
}

impl Sweep {
    fn run(&mut self, case: impl AsyncFnOnce(&mut Job) -> Result<()>) {
        let job = &mut Job::new(&self.gpu);
        let outcome = self.gpu.block_on(async {
            case(job).await?;
            job.run().await
        });
        if let Err(error) = outcome {
            panic!("{error}");
        }
        self.gpu.note_variants(&mut self.seen);
    }

    fn correlation(&mut self, sample: SampleType, channels: u32, size: [u32; 2]) {
        self.run(async |job| {
            let scene = picture(job, [size[0] + 70, size[1] + 40, channels], sample).await?;
            let image = picture(job, [size[0], size[1], channels], sample).await?;
            for (index, mask) in masks(job, size).await?.into_iter().enumerate() {
                let template = Template::new(image.clone(), mask);
                let can_pack = sample == U8 && index < 2;
                let paths = [MatchPath::Direct, MatchPath::Fft]
                    .into_iter()
                    .chain(can_pack.then_some(MatchPath::Packed));
                for (path, method) in paths.flat_map(|path| [(path, Method::CcoeffNormed), (path, Method::Sqdiff)]) {
                    let settings = MatchSettings {
                        method,
                        path,
                        alpha: Alpha::Channel,
                        ..MatchSettings::default()
                    };
                    matching::dry_run(job, &scene, &[&template], &settings).await?;
                    matching::dry_run(job, &scene, &[&template, &template], &settings).await?;
                }
            }
            Ok(())
        });
    }

    fn matrix(&mut self, channels: u32) {
        self.run(async |job| {
            let (scene, image) = (
                picture(job, [70, 40, channels], U8).await?,
                picture(job, [9, 3, channels], U8).await?,
            );
            for mask in masks(job, [9, 3]).await?.into_iter().take(2) {
                let template = Template::new(image.clone(), mask);
                for method in [Method::CcoeffNormed, Method::Sqdiff] {
                    let settings = MatchSettings {
                        method,
                        path: MatchPath::Matrix,
                        alpha: Alpha::Channel,
                        ..MatchSettings::default()
                    };
                    matching::dry_run(job, &scene, &[&template], &settings).await?;
                }
            }
            Ok(())
        });
    }

    /// A scene that one tile covers, so that each side gets another length of FFT.
    fn transforms(&mut self, side: u32) {
        self.run(async |job| {
            let (scene, image) = (
                picture(job, [side, side, 1], U8).await?,
                picture(job, [side / 2, side / 2, 1], U8).await?,
            );
            let settings = MatchSettings {
                path: MatchPath::Fft,
                ..MatchSettings::default()
            };
            matching::dry_run(job, &scene, &[&Template::new(image, None)], &settings).await
        });
    }

    /// A map so large that the floor for its peaks is estimated from a sample.
    fn large_map(&mut self) {
        self.run(async |job| {
            let (scene, image) = (
                picture(job, [1200, 1000, 1], U8).await?,
                picture(job, [9, 3, 1], U8).await?,
            );
            matching::dry_run(job, &scene, &[&Template::new(image, None)], &MatchSettings::default()).await
        });
    }

    fn poses(&mut self, sample: SampleType, channels: u32) {
        self.run(async |job| {
            let scene = picture(job, [200, 150, channels], sample).await?;
            let image = picture(job, [48, 40, channels], sample).await?;
            let settings = MatchSettings {
                angles: Some(Span::new(-10.0, 10.0)),
                alpha: Alpha::Channel,
                ..MatchSettings::default()
            };
            for mask in masks(job, [48, 40]).await? {
                for method in [Method::CcoeffNormed, Method::Shape] {
                    let (template, settings) = (
                        Template::new(image.clone(), mask.clone()),
                        MatchSettings {
                            method,
                            ..settings.clone()
                        },
                    );
                    matching::dry_run(job, &scene, &[&template], &settings).await?;
                }
            }
            let settings = MatchSettings {
                angles: Some(Span::new(-180.0, 180.0)),
                ..settings
            };
            for height in [40, 48] {
                let template = Template::new(picture(job, [48, height, channels], sample).await?, None);
                matching::dry_run(job, &scene, &[&template], &settings).await?;
            }
            Ok(())
        });
    }

    fn filters(&mut self, sample: SampleType, shape: [u32; 3], border: Border) {
        self.run(async |job| {
            let image = picture(job, shape, sample).await?;
            for (op, shape, size, path) in [
                (FilterOp::Median, Shape::Box, 3, FilterPath::Network),
                (FilterOp::Median, Shape::Box, 5, FilterPath::Network),
                (FilterOp::Gradient, Shape::Cross, 9, FilterPath::Extrema),
                (FilterOp::Median, Shape::Disk, 7, FilterPath::BitPlanes),
                (FilterOp::Median, Shape::Box, 31, FilterPath::BitPlanes),
                (FilterOp::Median, Shape::Box, 101, FilterPath::BitPlanes),
            ] {
                let settings = FilterSettings {
                    op,
                    size,
                    shape,
                    border,
                    path,
                    ..FilterSettings::default()
                };
                filter::record(job, &image, None, &settings).await?;
            }
            Ok(())
        });
    }

    fn linear_filters(&mut self, sample: SampleType, channels: u32, border: Border) {
        self.run(async |job| {
            let image = picture(job, [50, 40, channels], sample).await?;
            filter::record(
                job,
                &image,
                None,
                &FilterSettings {
                    op: FilterOp::Edges,
                    border,
                    ..Default::default()
                },
            )
            .await?;
            let settings = FilterSettings {
                op: FilterOp::Kernel,
                border,
                ..Default::default()
            };
            filter::record(job, &image, Some(&Image::new(1, 2, 1, &[1_u8, 2])?), &settings)
                .await
                .map(drop)
        });
    }

    fn pixel_work(&mut self, sample: SampleType, channels: u32) {
        const ALL_FUNCTIONS: &str = "sqrt(a) + exp(a) + exp2(a) + exp10(a) + log(a) + log2(a) + log10(a) + sin(a) + cos(a) \
            + tan(a) + asin(a) + acos(a) + atan(a) + sinh(a) + cosh(a) + tanh(a) + asinh(a) + acosh(a) + atanh(a) \
            + hypot(a, x) + atan2(a, y) + pow(a, a) + mix(a, floor(a), clamp(abs(a), 0, 1)) + a / a";
        self.run(async |job| {
            let image = picture(job, [50, 40, channels], sample).await?;
            for expression in ["a", "select(min(a, 1), max(a, 2), a < 3)", ALL_FUNCTIONS] {
                math::evaluate(job, expression, &[("a", &image)])?;
            }
            copy::crop(job, &image, Rect::new(1, 2, 9, 9))?;
            for target in [U8, U16, F32] {
                copy::convert(job, &image, 1, target, 2.0)?;
            }
            stats::histogram(job, &image).await?;
            stats::profile(job, &image, [DVec2::ZERO, DVec2::splat(9.0)]).await?;
            matching::learn::dry_run(job, &image).await?;
            warp(job, &image, Transform::IDENTITY, [9, 9], Outside::Zero)?;
            draw(job, &image)
        });
    }

    /// Two channels, of which neither is alpha.
    fn pairs(&mut self) {
        self.run(async |job| {
            let pair = picture(job, [200, 150, 2], U8)
                .await?
                .download(job)
                .await?
                .with_alpha(false);
            let scene = GpuImage::upload(job, &pair).await?;
            let template = Template::new(GpuImage::upload(job, &pair.crop(Rect::new(0, 0, 48, 40))?).await?, None);
            let settings = MatchSettings {
                angles: Some(Span::new(-10.0, 10.0)),
                ..MatchSettings::default()
            };
            matching::dry_run(job, &scene, &[&template], &settings).await?;
            matching::learn::dry_run(job, &scene).await?;
            align::dry_run(job, &scene).await?;
            copy::convert(job, &scene, 1, F32, 1.0)?;
            draw(job, &scene)
        });
    }

    fn orbitals(&mut self, representation: Representation, twist: u32, mesh_factor: f64) {
        self.run(async |job| {
            let settings = OrbitalSettings {
                representation,
                twist,
                lmax: 2,
                ..OrbitalSettings::default()
            };
            let settings = OrbitalSettings {
                bands: 2,
                mesh_factor,
                ..settings
            };
            let set = Rc::new(OrbitalSet::build(job, &Arc::new(Wavefunction::sample()), &settings).await?);
            for &show in Show::VARIANTS {
                orbital::slice(
                    job,
                    &set,
                    &Slice {
                        show,
                        size: [8; 2],
                        ..Slice::default()
                    },
                )
                .await?;
            }
            for derivatives in [false, true] {
                orbital::at_points(job, &set, 1, &[[0.0; 3]], derivatives, None).await?;
            }
            for shows_density in [false, true] {
                let field = Field::new(job, Rc::clone(&set), shows_density, [1; 3]).await?;
                field.draw(job, &Shot::of([8; 2], orbital::Level::USUAL))?;
            }
            Ok(())
        });
    }
}

fn draw(job: &mut Job, image: &GpuImage) -> Result<()> {
    let (format, usage) = (wgpu::TextureFormat::Rgba8Unorm, wgpu::TextureUsages::COPY_DST);
    let texture = view::texture(job.gpu().device(), [8, 8], format, usage);
    let patches = [0.5, 6.0].map(|step| Patch {
        target: Rect::new(0, 0, 8, 8),
        origin: DVec2::ZERO,
        across: DVec2::X * step,
    });
    let style = Style::GREY;
    view::render(
        job,
        &mut Levels::new(image, style.reduction),
        &patches,
        &style,
        [0.0, 1.0],
        &texture,
    )
}

pub static SEEN: LazyLock<Seen> = LazyLock::new(sweep);

fn with_channels(samples: &[SampleType]) -> impl Iterator<Item = (SampleType, u32)> {
    samples
        .iter()
        .flat_map(|&sample| (1..=4).map(move |channels| (sample, channels)))
}

fn sweep() -> Seen {
    let mut sweep = Sweep {
        gpu: Gpu::for_dry_runs(wgpu::DeviceType::Cpu, 1 << 27, None),
        seen: Seen::default(),
    };
    for kind in [wgpu::DeviceType::Cpu, wgpu::DeviceType::DiscreteGpu] {
        sweep.gpu = Gpu::for_dry_runs(kind, 1 << 27, None);
        for (sample, channels) in with_channels(&[U8, U16, F32]) {
            sweep.correlation(sample, channels, [9, 3]);
            sweep.correlation(sample, channels, [40, 33]);
            sweep.poses(sample, channels);
        }
        sweep.correlation(F32, 1, [300, 270]);
        sweep.correlation(U8, 1, [300, 270]);
        for ((sample, channels), border) in with_channels(SampleType::VARIANTS).zip(Border::KINDS.into_iter().cycle()) {
            sweep.pixel_work(sample, channels);
            sweep.linear_filters(sample, channels, border);
            if sample != F64 {
                sweep.filters(sample, [48, 40, channels], border);
            }
        }
        for side in [30, 90, 200, 400, 900, 1800] {
            sweep.transforms(side);
        }
    }
    for &representation in Representation::VARIANTS {
        sweep.orbitals(representation, 0, 0.5);
        sweep.orbitals(representation, 2, 0.5);
    }
    sweep.pairs();
    sweep.large_map();
    for side in [8, 16] {
        sweep.gpu = Gpu::for_dry_runs(wgpu::DeviceType::DiscreteGpu, 1 << 27, Some(side));
        (1..=4).for_each(|channels| sweep.matrix(channels));
        for path in [NetworkPath::MatrixLayers, NetworkPath::TiledLayers] {
            sweep.run(async |job| network::error_of(job, path).await.map(drop));
        }
    }
    // An image in bands is gathered with its halo.
    sweep.gpu = Gpu::for_dry_runs(wgpu::DeviceType::DiscreteGpu, 1 << 20, None);
    sweep.filters(U8, [50, 40, 1], Border::Wrap);
    sweep.filters(U8, [1600, 900, 1], Border::Wrap);
    // And a large spline is held node by node.
    sweep.orbitals(Representation::Spline, 0, 1.0);
    sweep.orbitals(Representation::Spline, 2, 1.0);
    sweep.seen
}

#[test]
fn every_branch_of_every_shader_is_valid_and_gets_what_it_declares() {
    assert_eq!(
        shader_branches().difference(&SEEN.branches).collect::<Vec<_>>(),
        [""; 0],
        "these were never reached"
    );
}
