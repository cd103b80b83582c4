//! Templates of hundreds of thousands of pixels, against the f64 reference.

use matchlight::SampleType::{F32, U8};
use matchlight::{Method, Rect};

use crate::matching::accuracy::{check, disk_mask, ragged_mask, weighted_mask};
use crate::support::{gpu, image, noise, shape, small_gpu};

/// Past 66,051 samples u8 sums need a second word, and past 65,535 steps Mesa's driver ends a loop.
#[test]
fn large_templates_are_summed_in_pieces() {
    let bright = |shape, seed| {
        let dots = noise(U8, shape, seed);
        image(U8, shape, |x, y, channel| {
            255.0 - (dots.value(x, y, channel) / 64.0).floor()
        })
    };
    for (scene, cut) in [
        (bright([411, 405, 1], 1), Rect::new(3, 2, 403, 400)),
        (noise(U8, [540, 524, 3], 2), Rect::new(1, 1, 535, 521)),
    ] {
        let template = scene.crop(cut).unwrap();
        check(
            gpu(),
            &scene,
            &template,
            None,
            &[Method::Sqdiff, Method::CcorrNormed, Method::CcoeffNormed],
        );
        check(
            gpu(),
            &scene,
            &template,
            Some(&ragged_mask([cut.width, cut.height, 1], 3)),
            &[Method::CcoeffNormed],
        );
    }
    let strip = noise(U8, [1, 30_000, 1], 4);
    check(
        gpu(),
        &strip,
        &strip.crop(Rect::new(0, 7, 1, 29_980)).unwrap(),
        None,
        &[Method::CcoeffNormed],
    );
    check(
        gpu(),
        &strip,
        &strip.crop(Rect::new(0, 20_000, 1, 50)).unwrap(),
        None,
        &[Method::CcoeffNormed],
    );
}

#[test]
fn a_template_may_outgrow_a_binding() {
    let clean = noise(F32, [620, 470, 1], 1);
    let scene = image(F32, shape(&clean), |x, y, _| {
        if (x, y) == (618, 300) {
            f64::NAN
        } else {
            clean.value(x, y, 0)
        }
    });
    let template = scene.crop(Rect::new(4, 3, 610, 463)).unwrap();
    for mask in [
        None,
        Some(disk_mask(shape(&template))),
        Some(weighted_mask(shape(&template), 2)),
    ] {
        check(small_gpu(), &scene, &template, mask.as_ref(), &[Method::CcoeffNormed]);
    }
    let scene = noise(U8, [640, 600, 3], 3);
    check(
        small_gpu(),
        &scene,
        &scene.crop(Rect::new(2, 5, 633, 592)).unwrap(),
        None,
        &[Method::CcoeffNormed],
    );
}
