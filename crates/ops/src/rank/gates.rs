//! Networks of minima and maxima, and their WGSL.

use std::fmt::Write;

use rustc_hash::FxHashMap;

/// A value in a network: an input, or the lower or higher of two earlier values.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Wire {
    Input(String),
    Gate(&'static str, usize, usize),
    /// What is left of the first three once the last two, their lowest and highest, are taken out.
    Middle([usize; 5]),
}

/// A wire that is asked for twice is there once.
#[derive(Default)]
pub struct Network {
    wires: Vec<Wire>,
    known: FxHashMap<Wire, usize>,
}

impl Network {
    fn add(&mut self, wire: Wire) -> usize {
        *self.known.entry(wire).or_insert_with_key(|wire| {
            self.wires.push(wire.clone());
            self.wires.len() - 1
        })
    }

    pub fn input(&mut self, expression: String) -> usize {
        self.add(Wire::Input(expression))
    }

    fn ordered(&mut self, a: usize, b: usize) -> [usize; 2] {
        ["min", "max"].map(|gate| self.add(Wire::Gate(gate, a, b)))
    }

    fn fold(&mut self, gate: &'static str, wires: &[usize]) -> usize {
        wires[1..]
            .iter()
            .fold(wires[0], |kept, &next| self.add(Wire::Gate(gate, kept, next)))
    }

    /// Batcher's merge exchange. Gates that nothing needs are dropped when the network is written.
    pub fn sort(&mut self, mut wires: Vec<usize>) -> Vec<usize> {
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
                    [wires[low], wires[low + distance]] = self.ordered(wires[low], wires[low + distance]);
                }
                if span == bit {
                    break;
                }
                (distance, span, wanted) = (span - bit, span / 2, bit);
            }
        }
        wires
    }

    pub fn select(&mut self, wires: Vec<usize>, rank: usize) -> usize {
        match rank {
            0 => self.fold("min", &wires),
            _ if rank == wires.len() - 1 => self.fold("max", &wires),
            _ => self.sort(wires)[rank],
        }
    }

    /// Batcher's odd-even merge of two sorted lists.
    pub fn merge(&mut self, a: &[usize], b: &[usize]) -> Vec<usize> {
        match (a, b) {
            ([], rest) | (rest, []) => return rest.to_vec(),
            (&[a], &[b]) => return self.ordered(a, b).into(),
            _ => {}
        }
        let [evens, odds] = [0, 1].map(|first| {
            let [a, b] = [a, b].map(|list| list[first..].iter().step_by(2).copied().collect::<Vec<_>>());
            self.merge(&a, &b)
        });
        let pairs = odds.len().min(evens.len() - 1);
        let mut merged = vec![evens[0]];
        merged.extend(
            odds.iter()
                .zip(&evens[1..])
                .flat_map(|(&odd, &even)| self.ordered(odd, even)),
        );
        merged.extend(odds[pairs..].iter().chain(&evens[pairs + 1..]));
        merged
    }

    /// The median of two sorted lists, the first of which is longer by one.
    pub fn median_of_both(&mut self, longer: &[usize], shorter: &[usize]) -> usize {
        let pairs = longer.iter().zip(shorter.iter().rev());
        let mut highs: Vec<_> = pairs.map(|(&a, &b)| self.add(Wire::Gate("max", a, b))).collect();
        highs.push(longer[shorter.len()]);
        self.fold("min", &highs)
    }

    /// The statements that `outputs` depend on.
    pub fn body(&self, outputs: &[usize]) -> String {
        let mut is_needed = vec![false; self.wires.len()];
        for &output in outputs {
            is_needed[output] = true;
        }
        for (index, wire) in self.wires.iter().enumerate().rev() {
            match (is_needed[index], wire) {
                (true, &Wire::Gate(_, a, b)) => (is_needed[a], is_needed[b]) = (true, true),
                (true, Wire::Middle(wires)) => wires.iter().for_each(|&wire| is_needed[wire] = true),
                _ => {}
            }
        }
        let mut body = String::new();
        for (index, wire) in self.wires.iter().enumerate().filter(|&(index, _)| is_needed[index]) {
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
