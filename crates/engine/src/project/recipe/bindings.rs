//! Pairs of names, such as a math step's inputs, as a table that keeps its order.

use serde::{Deserialize, Deserializer, Serializer, de};

pub fn serialize<S: Serializer>(inputs: &[(String, String)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(inputs.iter().map(|(name, step)| (name, step)))
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<(String, String)>, D::Error> {
    let entries = toml::Table::deserialize(deserializer)?.into_iter();
    entries
        .map(|(name, step)| Ok((name, step.try_into().map_err(de::Error::custom)?)))
        .collect()
}
