//! Several templates at once.

use matchlight::SampleType::{U8, U16};
use matchlight::{MatchPath, Method, Rect, Threshold};

use super::{PATHS, settings};
use crate::support::{Folder, coins, gpu, noise, small_gpu, table};

#[test]
fn templates_that_share_work_score_as_they_do_alone() {
    let boxes = [
        Rect::new(5, 7, 21, 18),
        Rect::new(100, 50, 21, 18),
        Rect::new(200, 120, 33, 9),
        Rect::new(60, 150, 21, 18),
    ];
    for (gpu, sample, shape, paths) in [
        (gpu(), U8, [251, 187, 3], &PATHS[..]),
        (small_gpu(), U16, [651, 487, 1], &[MatchPath::Fft]),
    ] {
        let (scene, other) = (noise(sample, shape, 1), noise(sample, shape, 2));
        let mixed = crate::support::image(sample, shape, |x, y, channel| {
            0.7 * scene.value(x, y, channel) + 0.3 * other.value(x, y, channel)
        });
        let templates = boxes.map(|rect| mixed.crop(rect).unwrap());
        for &path in paths {
            let mut settings = settings(Method::CcoeffNormed, path);
            settings.threshold = Threshold::Score(0.8);
            let together = gpu.find_any(&scene, &templates.each_ref(), &settings).unwrap();
            assert_eq!(together.len(), 4, "{path}");
            for mut found in together {
                let (rect, template) = (boxes[found.template], &templates[std::mem::take(&mut found.template)]);
                assert_eq!(
                    (found.x as u32, found.y as u32, vec![found]),
                    (rect.x, rect.y, gpu.find(&scene, template, &settings).unwrap()),
                    "{path}"
                );
            }
        }
    }
}

#[test]
fn a_folder_of_templates_competes_for_each_place() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("kinds")).unwrap();
    folder.save("kinds/large.png", &coins().crop(Rect::new(313, 152, 68, 68)).unwrap());
    folder.save("kinds/small.png", &coins().crop(Rect::new(130, 102, 48, 46)).unwrap());
    let rows = table(
        &folder
            .run("match coins.png -t kinds --threshold 0.55 --map map.npy")
            .succeeds()
            .stdout,
    );
    let kind_at = |x: f64, y: f64| {
        let near: Vec<_> = rows
            .iter()
            .filter(|row| {
                (row["center_x"].parse::<f64>().unwrap() - x).hypot(row["center_y"].parse::<f64>().unwrap() - y) < 20.0
            })
            .collect();
        assert_eq!(near.len(), 1);
        near[0]["template"].clone()
    };
    assert!(kind_at(335.0, 44.0).ends_with("large.png") && kind_at(102.0, 125.0).ends_with("small.png"));
    let map = folder.open("map.npy");
    assert!(map.value(130, 102, 0) > 0.999 && map.value(313 + 10, 152 + 11, 0) > 0.999);
}
