//! The path on the matrix units. On an adapter without any, these tests check that it is refused.
//!
//! `scripts/other-devices matrix` runs them on a software driver that has such units. There, and on a GPU that has
//! them, `accuracy` takes this path too.

use matchlight::SampleType::U8;
use matchlight::testing::inner_gpu;
use matchlight::{Gpu, Image, MatchPath, Method, Rect, Threshold};

use super::accuracy::{disk_mask, ragged_mask};
use super::settings;
use crate::support::{Device, gpu, image, noise, shape, values};

pub fn takes(gpu: &Gpu, template: &Image) -> bool {
    let [width, height, channels] = shape(template);
    inner_gpu(gpu).capabilities().matrix_side.is_some()
        && width * height * channels <= 66_051
        && width.max(height) <= 512
}

/// Sums of plain products, in f64.
fn products(scene: &Image, template: &Image, mask: Option<&Image>, [left, top]: [u32; 2]) -> f64 {
    let counts = |x, y, channel| mask.is_none_or(|mask| mask.value(x, y, channel % mask.channels()) != 0.0);
    let kept = template.places().filter(|&[x, y, channel]| counts(x, y, channel));
    kept.map(|[x, y, channel]| template.value(x, y, channel) * scene.value(left + x, top + y, channel))
        .sum()
}

fn check(gpu: &Gpu, scene: &Image, size: [u32; 2], mask: Option<&Image>) {
    let template = scene.crop(Rect::new(3, 2, size[0], size[1])).unwrap();
    let search = |method, path| {
        let mut settings = settings(method, path);
        settings.threshold = if method == Method::CcoeffNormed {
            Threshold::Score(0.2)
        } else {
            Threshold::Best
        };
        gpu.search(scene, &template, mask, &settings)
    };
    if !takes(gpu, &template) {
        let refusal = search(Method::Ccorr, MatchPath::Matrix).unwrap_err().to_string();
        return assert!(refusal.contains("needs matrix units"), "{refusal}");
    }
    let (map, mut random) = (
        search(Method::Ccorr, MatchPath::Matrix).unwrap().scores,
        fastrand::Rng::with_seed(1),
    );
    let inner = (0..20).map(|_| [random.u32(..map.width()), random.u32(..map.height())]);
    for [x, y] in inner.chain([[3, 2], [map.width() - 1, map.height() - 1]]) {
        let expected = products(scene, &template, mask, [x, y]) as f32;
        assert_eq!(map.value(x, y, 0), f64::from(expected), "{size:?} at {x},{y}");
    }
    for method in [Method::Sqdiff, Method::CcoeffNormed] {
        let [found, expected] = [MatchPath::Matrix, MatchPath::Packed].map(|path| search(method, path).unwrap());
        let gaps = values(&found.scores)
            .into_iter()
            .zip(values(&expected.scores))
            .map(|(a, b)| (a - b).abs());
        let worst = gaps.fold(0.0, f64::max);
        assert!(
            found.path == MatchPath::Matrix && worst <= 1e-6,
            "{method} of {size:?}: {worst}"
        );
        assert_eq!(found.matches, expected.matches, "{method} of {size:?}");
    }
}

/// Nearly black and white, so that sums pass what f32 holds, with a last bit that rounding would lose.
fn extreme(shape: [u32; 3]) -> Image {
    let mut random = fastrand::Rng::with_seed(1);
    image(U8, shape, |x, y, _| {
        f64::from(if (x / 90 + y / 70) % 2 == 0 { 0 } else { 254 } + random.u8(..2))
    })
}

#[test]
fn sums_are_exact_at_awkward_sizes_and_extreme_values() {
    for size in [
        [1, 1],
        [2, 9],
        [16, 16],
        [17, 7],
        [32, 32],
        [33, 31],
        [64, 65],
        [9, 130],
        [150, 3],
        [131, 99],
    ] {
        check(gpu(), &extreme([size[0] + 75, size[1] + 137, 1]), size, None);
    }
    check(gpu(), &noise(U8, [93, 71, 1], 1), [13, 11], None);
    check(gpu(), &extreme([131, 99, 3]), [41, 38], None);
}

#[test]
fn masks_are_exact_too() {
    check(gpu(), &extreme([131, 170, 1]), [70, 37], Some(&disk_mask([70, 37, 1])));
    check(
        gpu(),
        &noise(U8, [61, 43, 3], 2),
        [14, 9],
        Some(&ragged_mask([14, 9, 3], 3)),
    );
}

#[test]
fn a_picture_larger_than_a_binding_goes_in_blocks() {
    let device = Device::with_small_bindings();
    check(&device.gpu, &noise(U8, [1201, 903, 1], 1), [9, 5], None);
}
