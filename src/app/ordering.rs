//! Which pictures the strip and the summary list, and in what order.

use std::cmp::Reverse;

use matchlight_engine::{Entry, Sequence};

#[derive(Clone, Copy, Default, PartialEq, strum::IntoStaticStr, strum::VariantArray)]
pub enum Order {
    #[default]
    #[strum(serialize = "As added")]
    Added,
    #[strum(serialize = "By name")]
    Name,
    #[strum(serialize = "Most first")]
    Most,
    #[strum(serialize = "Fewest first")]
    Fewest,
}

/// Every word must hold. A word is part of a name, or a count such as `>10`, `<=3` or `=0`.
fn passes(search: &str, name: &str, count: Option<usize>) -> bool {
    let mut words = search.split_whitespace();
    while let Some(word) = words.next() {
        let digits = word.trim_start_matches(['<', '>', '=']);
        let signs = &word[..word.len() - digits.len()];
        let digits = if digits.is_empty() {
            words.next().unwrap_or_default()
        } else {
            digits
        };
        let holds = match digits.parse::<usize>() {
            Ok(wanted) if !signs.is_empty() => count.is_some_and(|count| {
                signs.contains(match count.cmp(&wanted) {
                    std::cmp::Ordering::Less => '<',
                    std::cmp::Ordering::Equal => '=',
                    std::cmp::Ordering::Greater => '>',
                })
            }),
            _ => name.to_lowercase().contains(&digits.to_lowercase()),
        };
        if !holds {
            return false;
        }
    }
    true
}

/// Places among the sequence's entries. Those without a count come last, and a stack goes by its first frame's.
pub fn listed(sequence: &Sequence, order: Order, search: &str) -> Vec<usize> {
    let entries = sequence.entries();
    let count = |entry: &Entry| sequence.batch()?.count(entry.frames.start);
    let mut listed: Vec<_> = (0..entries.len()).collect();
    if !search.is_empty() {
        listed.retain(|&index| passes(search, &entries[index].name, count(&entries[index])));
    }
    match order {
        Order::Added => {}
        Order::Name => listed.sort_by_key(|&index| entries[index].rank),
        Order::Most => listed.sort_by_cached_key(|&index| Reverse(count(&entries[index]))),
        Order::Fewest => listed.sort_by_cached_key(|&index| count(&entries[index]).unwrap_or(usize::MAX)),
    }
    listed
}

#[cfg(test)]
mod tests {
    use super::passes;

    #[test]
    fn a_search_takes_names_in_any_case_and_counts_with_or_without_a_space() {
        for (search, expected) in [
            ("WELL", true),
            ("12", true),
            ("7", false),
            (">6", true),
            ("> 7", false),
            (">=7 b1", true),
            ("=7 c", false),
            (">", true),
        ] {
            assert_eq!(passes(search, "Well-B12.tif", Some(7)), expected, "{search}");
        }
        assert!(!passes("<5", "a", None));
    }
}
