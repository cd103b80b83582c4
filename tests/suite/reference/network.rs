//! The layers of a transformer, on rows of f64.

use matchlight_ops::network::{Activation, Linear, Matrix, Norm, Windows};

pub type Rows = Vec<Vec<f64>>;

pub fn rows_of(matrix: &Matrix) -> Rows {
    (0..matrix.rows)
        .map(|row| matrix.row(row).iter().copied().map(f64::from).collect())
        .collect()
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn activated(x: f64, activation: Activation) -> f64 {
    match activation {
        Activation::None => x,
        Activation::Relu => x.max(0.0),
        Activation::Gelu => x * f64::midpoint(1.0, libm::erf(x / 2.0_f64.sqrt())),
    }
}

pub fn linear(x: &Rows, layer: &Linear, residual: Option<&Rows>, activation: Activation) -> Rows {
    let weights = rows_of(&layer.weights);
    let output = |row: usize, column: usize| {
        let product: f64 = x[row]
            .iter()
            .zip(&weights)
            .map(|(x, weights)| x * weights[column])
            .sum();
        let added = f64::from(layer.bias.storage[column]) + residual.map_or(0.0, |residual| residual[row][column]);
        activated(product + added, activation)
    };
    (0..x.len())
        .map(|row| (0..layer.bias.columns).map(|column| output(row, column)).collect())
        .collect()
}

pub fn norm(x: &Rows, layer: &Norm, activation: Activation) -> Rows {
    let normalised = |row: &Vec<f64>| {
        let mean = row.iter().sum::<f64>() / row.len() as f64;
        let variance = row.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / row.len() as f64;
        let one = |(at, x): (usize, &f64)| {
            let standard = (x - mean) / (variance + f64::from(layer.epsilon)).sqrt();
            activated(
                standard * f64::from(layer.gain.storage[at]) + f64::from(layer.bias.storage[at]),
                activation,
            )
        };
        row.iter().enumerate().map(one).collect()
    };
    x.iter().map(normalised).collect()
}

pub fn pool(x: &Rows, width: usize) -> Rows {
    let mut pooled = vec![vec![f64::MIN; x[0].len()]; x.len() / 4];
    for (index, row) in x.iter().enumerate() {
        for (best, value) in pooled[index / width / 2 * (width / 2) + index % width / 2]
            .iter_mut()
            .zip(row)
        {
            *best = best.max(*value);
        }
    }
    pooled
}

pub fn attend([queries, keys, values]: [&Rows; 3], heads: usize, [of_queries, of_keys]: [Windows; 2]) -> Rows {
    let (width, zeros) = (queries[0].len() / heads, vec![0.0; queries[0].len()]);
    let attended = |(index, query): (usize, &Vec<f64>)| {
        let place = [index % of_queries.grid[0], index / of_queries.grid[0]];
        let [across, down] = [0, 1].map(|axis| {
            let start = place[axis] / of_queries.window[axis] * of_keys.window[axis];
            start..start + of_keys.window[axis]
        });
        let seen = down.flat_map(|y| across.clone().map(move |x| (x, y))).map(|(x, y)| {
            if x < of_keys.grid[0] && y < of_keys.grid[1] {
                (&keys[y * of_keys.grid[0] + x], &values[y * of_keys.grid[0] + x])
            } else {
                (&zeros, &zeros)
            }
        });
        let (seen, mut result): (Vec<_>, _) = (seen.collect(), Vec::new());
        for head in (0..heads).map(|head| head * width..(head + 1) * width) {
            let score = |key: &Vec<f64>| dot(&query[head.clone()], &key[head.clone()]) / (width as f64).sqrt();
            let weights: Vec<_> = seen.iter().map(|(key, _)| score(key).exp()).collect();
            let column = |column: usize| seen.iter().map(|(_, value)| value[column]).collect::<Vec<_>>();
            result.extend(head.map(|at| dot(&weights, &column(at)) / weights.iter().sum::<f64>()));
        }
        result
    };
    queries.iter().enumerate().map(attended).collect()
}
