//! Pictures near the size limits, through every command.

use matchlight::{FilterSettings, Rect};

use crate::support::{Folder, column, gpu, hashed};

/// The template straddles row 4096, where chunks of any size meet.
fn goes_through_everything(shape: [u32; 3], template: Rect, flags: &str) {
    let (folder, scene) = (Folder::new(), hashed(shape));
    folder.save("scene.npy", &scene);
    let found = folder
        .run(&format!(
            "match scene.npy --template-box {template} --threshold 0.99 {flags}"
        ))
        .succeeds()
        .stdout;
    assert_eq!(
        (column(&found, "x"), column(&found, "y")),
        (vec![template.x.into()], vec![template.y.into()])
    );
    let (filtered, computed) = (
        gpu().filter(&scene, &FilterSettings::default()).unwrap(),
        gpu().math("u16(a + y)", &[("a", &scene)]).unwrap(),
    );
    for y in 0..shape[1] {
        let (x, channel) = (y * 7 % shape[0], y % shape[2]);
        let mut near: Vec<_> = (0..9)
            .map(|k| {
                scene.value(
                    (x + k % 3).clamp(1, shape[0]) - 1,
                    (y + k / 3).clamp(1, shape[1]) - 1,
                    channel,
                )
            })
            .collect();
        near.sort_by(f64::total_cmp);
        assert_eq!(
            (filtered.value(x, y, channel), computed.value(x, y, channel)),
            (near[4], scene.value(x, y, channel) + f64::from(y)),
            "row {y}"
        );
    }
    #[cfg(feature = "gui")]
    folder.run("screenshot scene.npy -o window.png").succeeds();
}

#[test]
fn a_hundred_megapixels_go_through() {
    goes_through_everything([10_000, 10_000, 1], Rect::new(7001, 4090, 12, 12), "");
}

#[test]
fn twenty_four_colour_megapixels_go_through_with_a_large_template() {
    // The other columns would only be more tiles of the same kind.
    goes_through_everything(
        [4000, 6000, 3],
        Rect::new(1203, 3800, 600, 600),
        "--region 500,0,1500,6000",
    );
}

#[test]
fn a_long_strip_goes_through() {
    goes_through_everything([1, 30_000, 1], Rect::new(0, 4080, 1, 40), "");
}
