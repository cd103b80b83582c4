//! Pixels kept in a recipe, as base64: a PNG where that holds them, and an NPY otherwise.

use base64::prelude::{BASE64_STANDARD, Engine};
use matchlight_core::{Image, formats};
use serde::{Deserialize, Deserializer, Serializer, de, ser};

pub fn serialize<S: Serializer>(image: &Image, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&BASE64_STANDARD.encode(formats::encode_exactly(image).map_err(ser::Error::custom)?))
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Image, D::Error> {
    let bytes = BASE64_STANDARD
        .decode(String::deserialize(deserializer)?)
        .map_err(de::Error::custom)?;
    formats::decode(&bytes).map_err(de::Error::custom)
}
