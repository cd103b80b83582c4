//! Selection networks for small footprints, written out as WGSL.

use std::fmt::Write;

use super::footprint::Footprint;
use crate::gpu::{Dispatch, Job};
use crate::ops::neighbourhood::Block;

pub const MAX_SIDE: u32 = 5;

/// A value in a network: an input, or the lower or higher of two earlier values.
enum Wire {
    Input(String),
    Gate(&'static str, usize, usize),
    /// What is left of the first three once the last two, their lowest and highest, are taken out.
    Middle([usize; 5]),
}

#[derive(Default)]
struct Network(Vec<Wire>);

impl Network {
    fn add(&mut self, wire: Wire) -> usize {
        self.0.push(wire);
        self.0.len() - 1
    }

    fn fold(&mut self, gate: &'static str, wires: &[usize]) -> usize {
        wires[1..].iter().fold(wires[0], |kept, &next| self.add(Wire::Gate(gate, kept, next)))
    }

    /// Batcher's merge exchange. Gates that nothing needs are dropped when the network is written.
    fn sort(&mut self, mut wires: Vec<usize>) -> Vec<usize> {
        // GPUs take the extreme or the exclusive or of three values in one operation.
        if let [a, b, c] = wires[..] {
            let (low, high) = (self.fold("min", &wires), self.fold("max", &wires));
            return vec![low, self.add(Wire::Middle([a, b, c, low, high])), high];
        }
        let top = wires.len().next_power_of_two() / 2;
        for bit in std::iter::successors(Some(top), |bit| Some(bit / 2)).take_while(|&bit| bit > 0) {
            let (mut span, mut distance, mut wanted) = (top, bit, 0);
            loop {
                for low in (0..wires.len().saturating_sub(distance)).filter(|low| low & bit == wanted) {
                    let (a, b) = (wires[low], wires[low + distance]);
                    (wires[low], wires[low + distance]) =
                        (self.add(Wire::Gate("min", a, b)), self.add(Wire::Gate("max", a, b)));
                }
                if span == bit {
                    break;
                }
                (distance, span, wanted) = (span - bit, span / 2, bit);
            }
        }
        wires
    }

    fn select(&mut self, wires: Vec<usize>, rank: usize) -> usize {
        match rank {
            0 => self.fold("min", &wires),
            _ if rank == wires.len() - 1 => self.fold("max", &wires),
            _ => self.sort(wires)[rank],
        }
    }

    /// With rows and columns sorted, the median is the middle one of three values from the middle diagonals.
    fn median_of_sorted_rows(&mut self, rows: &[Vec<usize>]) -> usize {
        let side = rows.len();
        let columns: Vec<_> = (0..side).map(|x| self.sort(rows.iter().map(|row| row[x]).collect())).collect();
        let diagonal =
            |sum: usize| (0..side).filter_map(|x| columns[x].get(sum.checked_sub(x)?).copied()).collect::<Vec<_>>();
        if side == 3 {
            return self.select(diagonal(2), 1);
        }
        let three = vec![self.fold("max", &diagonal(3)), self.select(diagonal(4), 2), self.fold("min", &diagonal(5))];
        self.select(three, 1)
    }

    /// The statements that `outputs` depend on.
    fn body(&self, outputs: &[usize]) -> String {
        let mut is_needed = vec![false; self.0.len()];
        for &output in outputs {
            is_needed[output] = true;
        }
        for (index, wire) in self.0.iter().enumerate().rev() {
            match (is_needed[index], wire) {
                (true, &Wire::Gate(_, a, b)) => (is_needed[a], is_needed[b]) = (true, true),
                (true, Wire::Middle(wires)) => wires.iter().for_each(|&wire| is_needed[wire] = true),
                _ => {}
            }
        }
        let mut body = String::new();
        for (index, wire) in self.0.iter().enumerate().filter(|&(index, _)| is_needed[index]) {
            let _ = match wire {
                Wire::Input(name) => writeln!(body, "    let w{index} = {name};"),
                Wire::Middle([a, b, c, low, high]) => {
                    writeln!(body, "    let w{index} = (w{a} ^ w{b} ^ w{c}) ^ w{low} ^ w{high};")
                }
                Wire::Gate(gate, a, b) => writeln!(body, "    let w{index} = {gate}(w{a}, w{b});"),
            };
        }
        body
    }
}

/// `sort_row` and `choose`, for `network.wgsl`.
fn networks(footprint: &Footprint, rank: usize, is_transposed: bool) -> String {
    let (side, count) = (footprint.side() as usize, footprint.count() as usize);
    let is_box = count == side * side;
    let is_extreme = rank == 0 || rank == count - 1;
    let is_box_median = is_box && !is_extreme && rank == count / 2;

    let mut row = Network::default();
    let mut taps: Vec<_> = (0..side).map(|x| row.add(Wire::Input(format!("taps[{x}]")))).collect();
    if is_box_median {
        taps = row.sort(taps);
    } else if is_box && is_extreme {
        taps = vec![row.select(taps, rank.min(side - 1)); side];
    }

    let mut window = Network::default();
    let rows: Vec<Vec<_>> =
        (0..side).map(|y| (0..side).map(|x| window.add(Wire::Input(format!("row{y}[{x}]")))).collect()).collect();
    let chosen = if is_box_median {
        window.median_of_sorted_rows(&rows)
    } else if is_box && is_extreme {
        window.select(rows.iter().map(|row| row[0]).collect(), rank.min(side - 1))
    } else {
        let offset = |place: usize| place as i32 - side as i32 / 2;
        let covered = (0..side * side).filter(|cell| {
            let (along, across) = (offset(cell % side), offset(cell / side));
            if is_transposed { footprint.covers(across, along) } else { footprint.covers(along, across) }
        });
        window.select(covered.map(|cell| rows[cell / side][cell % side]).collect(), rank)
    };

    let sorted = taps.iter().map(|wire| format!("w{wire}")).collect::<Vec<_>>().join(", ");
    let arguments = (0..side).map(|y| format!("row{y}: Taps")).collect::<Vec<_>>().join(", ");
    format!(
        "fn sort_row(taps: Taps) -> Taps {{\n{}    return Taps({sorted});\n}}\n\
         fn choose({arguments}) -> vec4u {{\n{}    return w{chosen};\n}}",
        row.body(&taps),
        window.body(&[chosen])
    )
}

pub fn record(job: &mut Job, block: &Block, footprint: &Footprint, rank: u32) {
    let layout = block.layout();
    let is_light = footprint.side() == 3 || rank == 0 || rank == footprint.count() - 1;
    let is_wide = is_light && layout.pixel_bytes() == 1;
    // More rows share more sorts, but take more registers and longer to compile.
    let rows = if job.capabilities().is_software() {
        2
    } else if is_wide {
        footprint.side() / 2 + 1
    } else {
        4
    };
    let (shader, per_group) =
        if is_wide { ("rank/network_wide.wgsl", [256, 8 * rows]) } else { ("rank/network.wgsl", [128, 4 * rows]) };
    job.dispatch(
        block
            .bind_result(block.bind_source(Dispatch::new("network", shader)))
            .define("side", footprint.side())
            .define("rows", rows)
            .define("is_ragged", is_wide && !block.source.layout().width.is_multiple_of(16))
            .define("networks", networks(footprint, rank as usize, is_wide))
            .bind("vectors", &block.source.chunks()[0].buffer)
            .cover([layout.width * layout.channels, layout.height], per_group)
            .work(block.samples() * u64::from(20 + footprint.count() * if is_light { 1 } else { 4 })),
    );
}
