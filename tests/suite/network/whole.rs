//! The encoder and the decoder against transformers' `Sam2Model`. `tests/network/make.py` has written its outputs.

use std::collections::HashMap;

use matchlight_ops::network::{DEPTH, Decode, Decoded, Encode, Encoded, Matrix, NetworkPath, Prompt, TOKEN};

use super::{error, run};
use crate::support::network;

const PROMPTS: [(&str, Prompt); 2] = [
    ("point", Prompt::Point([100.0 / 16.0, 70.0 / 16.0])),
    (
        "box",
        Prompt::Box([[150.0 / 16.0, 20.0 / 16.0], [230.0 / 16.0, 110.0 / 16.0]]),
    ),
];

fn colour(x: i32, y: i32, channel: i32) -> f32 {
    let is_in_disk = (x % 96 - 4 * channel - 40).pow(2) + (y % 112 - 64).pow(2) < 900;
    ((x * 7 + y * y + 31 * channel) % 61 + 150 * i32::from(is_in_disk)) as f32 / 255.0
}

fn check(path: NetworkPath, [width, height]: [i32; 2]) {
    let all: HashMap<String, HashMap<String, Vec<f64>>> =
        serde_json::from_str(include_str!("../../network/expected.json")).unwrap();
    let compare = |name: &str, found: Vec<f32>| {
        let step = (found.len() / 300) | 1;
        let error = error(
            found.into_iter().step_by(step),
            &all[&format!("{width}x{height}")][name],
        );
        assert!(error < path.tolerance(), "{path}, {name}: {error}");
    };
    let pixels: Vec<_> = (0..width * height)
        .map(|at| [0, 1, 2].map(|channel| colour(at % width, at / width, channel)))
        .collect();
    let window = [width, height].map(|side| side as usize / TOKEN);
    let encoded = Encoded::from(run(path, Encode::new(&network(), &pixels, window)));
    compare("deep", encoded.deep.storage.to_vec());
    let parts = [&encoded.deep, &encoded.embedding, &encoded.middle, &encoded.fine];
    let features: Vec<_> = (0..encoded.deep.rows)
        .flat_map(|row| parts.map(|part| part.row(row)))
        .collect();
    for (name, prompt) in PROMPTS {
        // The prompt that is compared comes second, so that it shows whether a batch keeps them apart.
        let other = if name == "point" {
            Prompt::Point([1.0; 2])
        } else {
            Prompt::Box([[1.0; 2], [3.0; 2]])
        };
        let decode = Decode {
            network: network(),
            features: Matrix::new(features.concat(), DEPTH),
            window,
            rows: (0..encoded.deep.rows as u32).collect::<Vec<_>>().repeat(2),
            prompts: vec![other, prompt],
        };
        let masks = Decoded::of(&run(path, decode), 1, prompt, window);
        compare(
            &format!("{name} logits"),
            masks.iter().flat_map(|mask| mask.logits.clone()).collect(),
        );
        compare(
            &format!("{name} qualities"),
            masks.iter().map(|mask| mask.quality).collect(),
        );
        compare(
            &format!("{name} tokens"),
            masks.iter().flat_map(|mask| mask.token.clone()).collect(),
        );
    }
}

#[test]
fn a_small_picture_on_the_host() {
    check(NetworkPath::HostLayers, [256, 160]);
}

mod wide {
    use matchlight_gpu::Job;

    use super::{NetworkPath, check};
    use crate::network::paths;

    /// A software driver is slow at these kernels, so each run takes only the best that its adapter has.
    #[test]
    fn a_small_picture_on_the_device() {
        check(paths()[0], [256, 160]);
    }

    #[test]
    fn a_whole_tile_on_the_path_that_this_machine_takes() {
        let gpu = &crate::support::device().host.gpu;
        check(gpu.block_on(NetworkPath::best(&Job::new(gpu))).unwrap(), [1024, 1024]);
    }
}
