//! The sub-pixel position of a match.
//!
//! At the best shift, what is left of the window after fitting brightness and contrast has no part along the
//! template's slopes: the Gauss-Newton condition. It is linear in the scene, so its values at the 5×5 whole shifts
//! give it at every shift under cubic interpolation, and Newton's steps need no further pass over the pixels.

const SHIFTS: usize = 25;
const TEMPLATE: usize = 25;
const ONES: usize = 26;
const STEPS: usize = 8;

/// Sums of the basis (1, T, ∂T/∂x, ∂T/∂y) with each shifted window, with the template, and with ones.
#[derive(Clone, Default)]
pub struct ShiftSums([[f64; 4]; 27]);

impl ShiftSums {
    /// Adds a tile whose scene and template pivots lie `gaps` above these sums' own.
    pub fn add(&mut self, tile: &[[f64; 4]], gaps: [f64; 2]) {
        for (index, (total, sums)) in self.0.iter_mut().zip(tile).enumerate() {
            let gap = match index {
                ONES => 0.0,
                TEMPLATE => gaps[1],
                _ => gaps[0],
            };
            let mut moved = [0, 1, 2, 3].map(|k| sums[k] + gap * tile[ONES][k]);
            moved[1] += gaps[1] * moved[0];
            *total = [0, 1, 2, 3].map(|k| total[k] + moved[k]);
        }
    }

    /// The sums with T and its slopes, after taking out the mean.
    fn centred(&self, index: usize) -> [f64; 3] {
        let (sums, ones) = (self.0[index], self.0[ONES]);
        [1, 2, 3].map(|k| {
            if ones[0] > 0.0 {
                sums[k] - ones[k] * sums[0] / ones[0]
            } else {
                0.0
            }
        })
    }
}

/// Catmull-Rom weights of the samples at −2 to 2 for the position `at`, and their derivatives.
fn cubic_weights(at: f64) -> [[f64; 2]; 5] {
    [-2.0, -1.0, 0.0, 1.0, 2.0].map(|sample: f64| {
        let (t, sign) = ((at - sample).abs(), (at - sample).signum());
        match t {
            ..1.0 => [(1.5 * t - 2.5) * t * t + 1.0, sign * (4.5 * t - 5.0) * t],
            ..2.0 => [
                ((2.5 - 0.5 * t) * t - 4.0) * t + 2.0,
                sign * ((5.0 - 1.5 * t) * t - 4.0),
            ],
            _ => [0.0; 2],
        }
    })
}

/// The best shift, or none at all if there is no clear one within a pixel.
pub fn solve<'a>(channels: &(impl Iterator<Item = &'a ShiftSums> + Clone)) -> [f64; 2] {
    let total = |index| {
        channels
            .clone()
            .map(|sums| sums.centred(index))
            .fold([0.0; 3], |sum, part| [0, 1, 2].map(|k| sum[k] + part[k]))
    };
    let template_sums = total(TEMPLATE);
    let residuals: [[f64; 2]; SHIFTS] = std::array::from_fn(|index| {
        let sums = total(index);
        [1, 2].map(|slope| sums[slope] - template_sums[slope] / template_sums[0] * sums[0])
    });
    let mut shift = [0.0; 2];
    for _ in 0..STEPS {
        let [across, down] = shift.map(cubic_weights);
        let weighted = |x_order: usize, y_order: usize| {
            [0, 1].map(|k| {
                (0..SHIFTS)
                    .map(|s| across[s % 5][x_order] * down[s / 5][y_order] * residuals[s][k])
                    .sum::<f64>()
            })
        };
        let (value, by_x, by_y) = (weighted(0, 0), weighted(1, 0), weighted(0, 1));
        let dot = |a: [f64; 2], b: [f64; 2]| a[0] * b[0] + a[1] * b[1];
        // Damping leaves the position alone along an edge, where nothing fixes it.
        let damping = 1e-6 * (dot(by_x, by_x) + dot(by_y, by_y));
        let (xx, xy, yy) = (dot(by_x, by_x) + damping, dot(by_x, by_y), dot(by_y, by_y) + damping);
        let (along_x, along_y, determinant) = (dot(by_x, value), dot(by_y, value), xx * yy - xy * xy);
        let step = [
            (yy * along_x - xy * along_y) / determinant,
            (xx * along_y - xy * along_x) / determinant,
        ];
        shift = [0, 1].map(|axis| (shift[axis] - step[axis]).clamp(-1.0, 1.0));
        if step[0].hypot(step[1]) < 1e-5 {
            break;
        }
    }
    if shift.iter().all(|part| part.abs() < 1.0) {
        shift
    } else {
        [0.0; 2]
    }
}
