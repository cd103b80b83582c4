//! Boxes, thresholds and steps.

use eframe::egui::{Key, Modifiers, Role, vec2};
use egui_kittest::kittest::{NodeT, Queryable};
use matchlight::SampleType::U8;
use matchlight::testing::Options;

use super::Window;
use crate::support::{Device, Folder, column, device, image, normal};

#[test]
fn a_box_is_drawn_moved_resized_nudged_and_undone() {
    let mut window = Window::new();
    assert_eq!(window.drag([80.0, 37.0], [121.0, 75.0]).best(), (80, 37, 41, 38));
    assert_eq!(window.drag([100.0, 55.0], [155.0, 52.0]).best(), (135, 34, 41, 38));
    assert_eq!(window.drag([176.0, 72.0], [190.0, 80.0]).best(), (135, 34, 55, 46));
    assert_eq!(
        window
            .key(Modifiers::ALT, Key::ArrowLeft)
            .key(Modifiers::SHIFT, Key::ArrowDown)
            .best(),
        (134, 34, 55, 47)
    );
    for _ in 0..3 {
        window.key(Modifiers::COMMAND, Key::Z);
    }
    assert_eq!(window.best(), (135, 34, 41, 38));
    assert_eq!(
        window.key(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z).best(),
        (135, 34, 55, 46)
    );
}

#[test]
fn matches_follow_a_drag_and_a_steady_drag_creates_nothing() {
    let host = Device::open();
    let mut window = Window::with(&host, [1024, 640], Options::default());
    let at = |window: &Window, step: i32| {
        window
            .0
            .state()
            .screen_position(206.0 + 12.0 * f64::from(step % 4), 125.0)
    };
    window.0.hover_at(at(&window, 0));
    window.press(at(&window, 0), true);
    let mut creations = Vec::new();
    for step in 1..=24 {
        window.0.hover_at(at(&window, step));
        assert_eq!(window.settle().best().0, 182 + 12 * (step % 4));
        creations.push(host.creations());
    }
    // The first pass over the four places makes all that the drag needs.
    assert_eq!(creations[4..], [creations[3]; 20]);
}

#[test]
fn an_idle_window_asks_for_no_frames() {
    let mut window = Window::new();
    window.0.run_steps(60);
    assert!(!window.0.ctx.has_requested_repaint());
    window.click("Timing").0.get_by_label("Run every frame").click();
    window.0.run_steps(60);
    assert!(window.0.ctx.has_requested_repaint());
}

#[test]
fn the_cut_is_dragged_and_the_search_is_limited() {
    let mut window = Window::new();
    let plot = window.0.get_by_label("Peak scores").rect();
    window.drag_on_screen(plot.center(), plot.center() - vec2(0.0, 0.25 * plot.height()));
    assert!((3..15).contains(&window.count()), "{}", window.count());
    assert_eq!(window.click("Auto").count(), 24);
    assert_eq!(
        window.click("Search region").drag([2.0, 88.0], [382.0, 158.0]).count(),
        6
    );
    assert_eq!(window.click("Search everywhere").count(), 24);
}

#[test]
fn a_second_template_competes_and_can_be_removed() {
    let mut window = Window::new();
    window.shift_drag([313.0, 152.0], [381.0, 220.0]);
    assert!(
        window
            .settle()
            .0
            .state()
            .matches()
            .iter()
            .any(|found| (found.template, found.x, found.width) == (1, 313, 68))
    );
    window
        .0
        .hover_at(window.0.get_by_label("Template template 2").rect().center());
    assert!(window.settle().click("Remove the example").count() == 24 && !window.shows("Step template 2"));
}

#[test]
fn steps_are_added_reordered_renamed_switched_off_and_deleted() {
    let (folder, mut window) = (Folder::new(), Window::new());
    let corner = |window: &mut Window, step: &str| {
        window.click(step).save("Export the values", folder.path("values.npy"));
        folder.open("values.npy").value(100, 50, 0)
    };
    let near: Vec<_> = (0..9)
        .map(|k| crate::support::coins().value(99 + k % 3, 49 + k / 3, 0))
        .collect();
    let (lowest, highest) = (
        near.iter().copied().fold(255.0, f64::min),
        near.iter().copied().fold(0.0, f64::max),
    );
    window
        .click("Add step")
        .set("Filter size", "3")
        .click("Median")
        .choose("Filter", "min")
        .add_step("Pixel math")
        .type_in("Expression", "u8(255 - a)");
    assert_eq!(corner(&mut window, "Step math"), 255.0 - lowest);
    assert_eq!(corner(window.click("Move the step up"), "Step filter"), 255.0 - highest);
    assert_eq!(
        corner(window.click("Switch the step on or off"), "Step filter"),
        255.0 - near[4]
    );
    window.0.get_by_label("Step math").click_secondary();
    window
        .settle()
        .click("Rename")
        .type_in("Step name", "negative")
        .key(Modifiers::NONE, Key::Enter);
    assert!(window.shows("Step negative") && window.count() == 24);
    assert_eq!(corner(window.click("Delete the step"), "Step filter"), near[4]);
    assert!(
        !window
            .click("Template template")
            .click("Delete the step")
            .shows("Step match")
    );
    assert_eq!(window.click("Undo").count(), 24);
}

#[test]
fn the_table_sorts_and_zooms_to_a_match() {
    let mut window = Window::new();
    let leftmost = window
        .0
        .state()
        .matches()
        .iter()
        .copied()
        .enumerate()
        .min_by(|a, b| a.1.center_x.total_cmp(&b.1.center_x))
        .unwrap();
    window
        .click("Matches")
        .click("Sort by Centre x")
        .click(&format!("Match {}", leftmost.0 + 1));
    let centre = window
        .0
        .state()
        .screen_position(leftmost.1.center_x + 0.5, leftmost.1.center_y + 0.5);
    assert!(centre.distance(window.0.get_by_label("Pane 1").rect().center()) < 0.1);
}

#[test]
fn flat_and_ambiguous_templates_get_a_warning() {
    let (folder, mut window, mut random) = (Folder::new(), Window::new(), fastrand::Rng::with_seed(1));
    window.drop(&[folder.save(
        "edge.png",
        &image(U8, [300, 200, 1], |_, y, _| {
            if y < 100 {
                40.0
            } else {
                200.0 + 3.0 * normal(&mut random)
            }
        }),
    )]);
    assert!(window.drag([20.0, 10.0], [60.0, 50.0]).shows("The template is flat"));
    assert!(
        window
            .drag([120.0, 80.0], [160.0, 120.0])
            .shows("The example is ambiguous")
    );
}

#[test]
fn another_scale_or_a_quarter_turn_is_offered() {
    let (folder, mut window) = (Folder::new(), Window::new().with_trials());
    for name in ["toolbar", "icon"] {
        folder.run(&format!("sample {name} -o {name}.png")).succeeds();
    }
    assert!(
        window
            .drop(&[folder.path("icon.png"), folder.path("toolbar.png")])
            .shows("It matches at 200%.")
    );
    assert_eq!(window.count(), 0);
    assert!(
        window.click("Search that way").count() == 3 && !window.shows("It matches"),
        "{}",
        window.count()
    );
    let cat = crate::support::cat();
    let turned = image(U8, [50, 70, 3], |x, y, channel| cat.value(135 + y, 139 - x, channel));
    assert!(
        Window::new()
            .with_trials()
            .drop(&[folder.save("cat.png", &cat), folder.save("eye.png", &turned)])
            .shows("It matches turned by 90°.")
    );
}

#[test]
fn every_control_has_a_label() {
    let mut window = Window::new();
    for sample in ["Count coins", "Pixel math", "Slice a crystal's orbital"] {
        window.sample(sample);
        for role in [
            Role::Button,
            Role::CheckBox,
            Role::ComboBox,
            Role::Slider,
            Role::MultilineTextInput,
        ] {
            assert!(
                window.0.query_all_by_role(role).all(|node| node
                    .accesskit_node()
                    .label()
                    .is_some_and(|label| label.chars().any(char::is_alphanumeric))),
                "{role:?} in {sample}"
            );
        }
    }
}

#[test]
fn each_of_two_templates_has_its_own_mask() {
    let (folder, mut window) = (Folder::new(), Window::with(device(), [1280, 1000], Options::default()));
    window
        .shift_drag([313.0, 152.0], [381.0, 220.0])
        .choose("Example", "template 2");
    let canvas = window
        .reveal("Template and mask")
        .0
        .get_by_label("Template and mask")
        .rect();
    window.drag_on_screen(canvas.center(), canvas.center() + vec2(20.0, 18.0));
    window.save("Save the recipe as", folder.path("two.toml"));
    let recipe: toml::Table = std::fs::read_to_string(folder.path("two.toml"))
        .unwrap()
        .parse()
        .unwrap();
    let step = recipe["step"].as_array().unwrap().last().unwrap();
    assert_eq!(
        step["masks"].as_table().unwrap().keys().collect::<Vec<_>>(),
        ["template 2"]
    );
    assert!(step.get("mask").is_none());
    let scores: Vec<_> = window.0.state().matches().iter().map(|found| found.score).collect();
    let run = column(&folder.run("run two.toml").succeeds().stdout, "score");
    assert_eq!(run.into_iter().map(|score| score as f32).collect::<Vec<_>>(), scores);
}

#[test]
fn delete_is_for_what_was_clicked_last_and_never_for_the_step_of_a_chosen_match() {
    let mut window = Window::new();
    window
        .click("Step match")
        .click("Matches")
        .click("Match 2")
        .key(Modifiers::NONE, Key::Delete);
    assert!(window.count() == 23 && window.shows("1 rejected"));
    assert!(
        !window
            .click("Step match")
            .key(Modifiers::NONE, Key::Delete)
            .shows("Step match")
    );
}

#[test]
fn a_mark_that_is_clicked_comes_into_the_table() {
    let mut window = Window::new();
    assert!(!window.click("Matches").shows("Match 23"));
    let weak = window.0.state().matches()[22];
    let at = window.0.state().screen_position(weak.center_x, weak.center_y);
    assert!(window.drag_on_screen(at, at).shows("Match 23"));
}

#[test]
fn the_palette_runs_a_command_a_filter_or_a_sample_by_a_few_letters() {
    let mut window = Window::new();
    let run = |window: &mut Window, letters: &str| {
        window
            .key(Modifiers::COMMAND, Key::K)
            .type_in("Command", letters)
            .key(Modifiers::NONE, Key::Enter);
    };
    run(&mut window, "SIDE by");
    assert!(window.shows("Pane 2"));
    run(&mut window, "gauss filter");
    assert!(window.shows("Step filter") && window.count() == 24);
    run(&mut window, "sample math");
    assert!(window.shows("Step math"));
    run(&mut window, "xyzzy");
    assert!(window.shows("Nothing has that name"));
}
