//! Zones from GeoJSON, as QuPath and GIS programs write it. The corners of pixels lie at whole numbers there.

use std::path::Path;

use serde_json::Value;

use super::text::Kind;
use crate::objects::{Polygon, Shape, Zone};
use crate::{Error, Result};

const ZONES: Kind = Kind {
    name: "a file of zones",
    most_mebibytes: 16,
};

pub fn read(path: &Path) -> Result<Vec<Zone>> {
    let attempt = || parse(&ZONES.open(path)?.exact()?);
    attempt().map_err(|error| error.reading(path))
}

fn parse(text: &str) -> Result<Vec<Zone>> {
    let whole: Value = serde_json::from_str(text)
        .map_err(|cause| Error::file(format!("it is not GeoJSON ({cause}). Export the zones as that.")))?;
    let list = whole.get("features").or(whole.get("geometries")).unwrap_or(&whole);
    let features = list.as_array().map_or(std::slice::from_ref(list), Vec::as_slice);
    let mut zones = Vec::<Zone>::new();
    for (number, feature) in (1..).zip(features) {
        let name = name_of(feature).unwrap_or_else(|| format!("zone {number}"));
        let rings = rings_of(feature.get("geometry").unwrap_or(feature))
            .ok_or_else(|| Error::file(format!("`{name}` is not a polygon, so it has no area. Remove it.")))?;
        // Several annotations often share the name of their class.
        let copies = std::iter::once(name.clone()).chain((2..=number).map(|copy| format!("{name} {copy}")));
        let name = copies
            .into_iter()
            .find(|name| zones.iter().all(|zone| zone.name != *name));
        zones.push(Zone {
            name: name.unwrap_or_default(),
            shape: Shape::Polygon(rings),
        });
    }
    if zones.is_empty() {
        return Err(Error::file("it has no zones. Draw at least one."));
    }
    Ok(zones)
}

fn name_of(feature: &Value) -> Option<String> {
    let properties = feature.get("properties")?.as_object()?;
    let property = |wanted: &str| Some(properties.iter().find(|(key, _)| key.eq_ignore_ascii_case(wanted))?.1);
    let names = [
        property("name"),
        property("classification").and_then(|class| class.get("name")),
    ];
    names.into_iter().flatten().find_map(|name| match name {
        Value::String(text) if !text.trim().is_empty() => Some(text.trim().to_owned()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    })
}

fn rings_of(geometry: &Value) -> Option<Vec<Polygon>> {
    let coordinates = geometry.get("coordinates")?.clone();
    let rings: Vec<Vec<Vec<f64>>> = match geometry.get("type")?.as_str()?.to_lowercase().as_str() {
        "polygon" => serde_json::from_value(coordinates).ok()?,
        "multipolygon" => serde_json::from_value::<Vec<Vec<_>>>(coordinates).ok()?.concat(),
        _ => return None,
    };
    // A corner may have a third number, which is a height.
    let corner = |numbers: &Vec<f64>| Some(numbers.first_chunk::<2>()?.map(|at| at - 0.5));
    let ring = |corners: &Vec<_>| corners.iter().map(corner).collect::<Option<_>>().map(Polygon);
    rings
        .iter()
        .map(ring)
        .collect::<Option<_>>()
        .filter(|_| !rings.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn collections_lists_and_lone_features_give_named_zones() {
        let square = r#"{"type":"Polygon","coordinates":[[[0,0,1],[4,0,1],[4,4,1],[0,4,1],[0,0,1]]]}"#;
        let feature =
            |properties: &str| format!(r#"{{"type":"Feature","geometry":{square},"properties":{properties}}}"#);
        let tumour = feature(r#"{"name":null,"classification":{"name":"Tumor"}}"#);
        for (text, names) in [
            (square.to_owned(), &["zone 1"][..]),
            (feature(r#"{"Name":7}"#), &["7"]),
            (format!("[{tumour},{tumour}]"), &["Tumor", "Tumor 2"]),
            (format!(r#"{{"features":[{}]}}"#, feature("null")), &["zone 1"]),
        ] {
            let zones = parse(&text).unwrap();
            assert_eq!(zones.iter().map(|zone| zone.name.as_str()).collect::<Vec<_>>(), names);
            assert_eq!(zones[0].shape.pixels_in(crate::Rect::new(0, 0, 9, 9), &[]), 16);
        }
        assert!(parse(r#"{"type":"Point","coordinates":[1,2]}"#).is_err() && parse("[]").is_err());
    }
}
