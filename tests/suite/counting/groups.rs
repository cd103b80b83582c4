//! Zones, classes and figures.

use std::fs;

use super::{berries, berry_places};
use crate::support::{Folder, column, table};

const BERRY: &str = "berries.png --template-box 77,23,25,25 --grey";

fn with_berries() -> Folder {
    let folder = Folder::new();
    folder.save("berries.png", &berries());
    folder
}

fn words(rows: &str, name: &str) -> Vec<String> {
    table(rows).iter().map(|row| row[name].clone()).collect()
}

#[test]
fn each_zone_has_its_count_and_the_density_of_what_was_searched_of_it() {
    let folder = with_berries();
    let zones = "--zone =top=0,0,999,105 --zone left=0,0,110,263 --zone 'far, away=900,900,5,5' --exclude 0,0,55,55";
    let counted = folder
        .run(&format!("match {BERRY} {zones} --counts --pixel-size 2um"))
        .succeeds();
    let inside =
        |width: f64, height: f64| berry_places().filter(|at| at[0] < width && at[1] < height).count() as f64 - 1.0;
    let counts = [inside(999.0, 105.0), inside(110.0, 263.0), 0.0];
    let areas = [331.0 * 105.0, 110.0 * 263.0].map(|pixels| 4.0 * (pixels - 55.0 * 55.0));
    assert_eq!(column(&counted.stdout, "count"), counts);
    assert_eq!(words(&counted.stdout, "zone"), ["'=top", "left", "far, away"]);
    assert_eq!(column(&counted.stdout, "zone_area"), [areas[0], areas[1], 0.0]);
    let densities = words(&counted.stdout, "density");
    assert!((densities[1].parse::<f64>().unwrap() * areas[1] - counts[1]).abs() < 1e-5 && densities[2].is_empty());
    assert!(words(&counted.stdout, "area_unit")[0] == "µm²" && counted.stderr.contains("`far, away`"));

    let rows = folder
        .run(&format!("match {BERRY} {zones} --save-recipe r.toml"))
        .stdout;
    let named = |name: &str| words(&rows, "zone").iter().filter(|zone| *zone == name).count();
    assert_eq!([named("'=top|left"), named("left"), named("")], [3, 6, 12]);
    assert_eq!(folder.run("run r.toml").stdout, rows);
    folder
        .run(&format!("match {BERRY} --zone a=0,0,9,9 --zone a=9,9,9,9"))
        .fails_with(&["two zones are called `a`"]);
}

#[test]
fn saved_outlines_serve_as_zones_and_each_holds_its_own_blob() {
    let folder = with_berries();
    let blobs = folder.run("blobs berries.png --rois zones.geojson").stdout;
    let counts = folder
        .run("blobs berries.png --zones zones.geojson --counts")
        .succeeds()
        .stdout;
    assert_eq!(column(&counts, "zone_area"), column(&blobs, "area"));
    assert_eq!(column(&counts, "count"), [1.0; 30]);
    folder
        .run("blobs berries.png --zones zones.geojson --rois zones.geojson")
        .fails_with(&["zones.geojson"]);
    folder
        .run("blobs berries.png --zones berries.png")
        .fails_with(&["berries.png"]);
}

#[test]
fn an_object_has_the_first_class_that_it_fits_and_shares_are_of_its_zone() {
    let folder = with_berries();
    let classes = "--class green:mean_1=110: --class high:center_y=:105 --class high:center_x=110:";
    for command in [format!("match {BERRY}"), "blobs berries.png".into()] {
        let counts = folder.run(&format!("{command} {classes} --counts")).succeeds().stdout;
        assert_eq!(words(&counts, "class"), ["green", "high"]);
        assert_eq!(
            [column(&counts, "count"), column(&counts, "total")],
            [[10.0, 6.0], [30.0; 2]]
        );
        assert_eq!(column(&counts, "share"), [0.333_333_3, 0.2]);
        let both = folder
            .run(&format!("{command} {classes} --zone left=0,0,110,263 --counts"))
            .stdout;
        assert_eq!(column(&both, "share"), [0.5, 0.0]);
        let rows = folder.run(&format!("{command} {classes}")).stdout;
        assert_eq!(
            words(&rows, "class").iter().filter(|class| class.is_empty()).count(),
            14
        );
    }
    folder
        .run(&format!("match {BERRY} --class large:area=9:"))
        .fails_with(&["Outline the matches"]);
    folder
        .run(&format!("match {BERRY} --class area=9:"))
        .fails_with(&["dark:mean_0=0:90"]);
}

#[test]
fn a_figure_is_enlarged_or_svg_with_names_as_text_and_without_the_rejected() {
    let folder = with_berries();
    let line = format!("match {BERRY} --remove 30,30 --zone '<a&b>=0,0,110,263'");
    folder.run(&format!("{line} --annotate large.png --zoom 3")).succeeds();
    let (large, plain) = (folder.open("large.png"), berries());
    assert_eq!(large.layout().size(), [993, 789]);
    let is_marked =
        |x: u32, y: u32| (0..3).any(|channel| large.value(x, y, channel) != plain.value(x / 3, y / 3, channel));
    let marked = |left: u32| (left..left + 90).filter(|&x| is_marked(x, 100)).count();
    assert_eq!([marked(45), marked(225)], [0, 4], "two lines of two pixels");

    folder.run(&format!("{line} --annotate figure.svg")).succeeds();
    let text = fs::read_to_string(folder.path("figure.svg")).unwrap();
    let svg = roxmltree::Document::parse(&text).unwrap();
    assert_eq!(
        svg.descendants().filter(|node| node.has_attribute("data-id")).count(),
        29
    );
    assert!(svg.descendants().any(|node| node.text() == Some("<a&b>")));
}
