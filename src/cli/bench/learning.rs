//! `learn-1080p`: from a click that rejects a match in the window, to the frame that shows the retrained count.
//! `learn-1080p-box` starts from a key that moves an example's box, after which everything is learned anew.
//! `objects-1080p-click` is the first with the objects method.

use std::time::Instant;

use eframe::egui::{Event, Key, Modifiers, PointerButton};
use matchlight_core::pixels::Layout;
use matchlight_engine::project::recipe::Recipe;
use matchlight_engine::steps::{Action, CropStep};

use super::{Case, Family, Run, noise, objects, wrong_answer};
use crate::app::Options;
use crate::app::headless::Offscreen;
use crate::{Image, Rect, Result, SampleType};

const NAMES: [&str; 3] = ["learn-1080p", "learn-1080p-box", "objects-1080p-click"];
pub const FAMILY: Family = Family {
    names: || NAMES.map(String::from).into(),
    prepare: |_, name| NAMES.iter().find(|listed| **listed == name).map(|name| case(name)),
};
const PITCH: u32 = 60;
const SIDE: u32 = 36;
const CELLS: usize = (1920 / PITCH * (1080 / PITCH)) as usize;
/// After this many corrections they are undone, outside the timed part.
const MOST_CLICKS: usize = 10;

/// Ovals of several sizes and angles on noise, one in each square of a lattice.
fn cells() -> Result<Image> {
    let layout = Layout::new(1920, 1080, 3, SampleType::U8)?;
    let grain = noise(layout, 1)?;
    Image::from_fn(layout, |x, y, channel| {
        let variation = f64::from((x / PITCH * 7 + y / PITCH * 13) % 17) / 17.0;
        let (sin, cos) = (variation * std::f64::consts::PI).sin_cos();
        let [across, down] = [x, y].map(|at| f64::from(at % PITCH) - f64::from(PITCH / 2));
        let radius = ((across * cos + down * sin) / 18.0).hypot((down * cos - across * sin) / (12.0 + 4.0 * variation));
        let stain = [110.0, 150.0, 70.0][channel as usize] * (4.0 * (1.0 - radius)).clamp(0.0, 1.0);
        190.0 - stain + grain.value(x, y, channel) / 5.0
    })
}

fn recipe() -> Result<Recipe> {
    let mut recipe = Recipe::default();
    let scene = recipe.embed("scene", &cells()?);
    let mut matching = None;
    for square in [3, 8, 12] {
        let corner = square * PITCH + (PITCH - SIDE) / 2;
        let cut = Action::Crop(CropStep {
            input: scene.clone(),
            rect: Rect::new(corner, corner, SIDE, SIDE),
        });
        matching = recipe
            .use_template(matching.as_deref(), "example", cut, true)
            .map(|(name, _)| name);
    }
    if let Some(step) = matching.and_then(|name| recipe.matching_mut(&name)) {
        step.settings.learn = true;
    }
    Ok(recipe)
}

fn press(key: Key, modifiers: Modifiers) -> Vec<Event> {
    let event = |pressed| Event::Key {
        key,
        physical_key: None,
        pressed,
        repeat: false,
        modifiers,
    };
    vec![Event::ModifiersChanged(modifiers), event(true), event(false)]
}

fn case(name: &'static str) -> Result<Case> {
    let mut window = Offscreen::new(&crate::device::open_host()?, [1280, 800], 1.0, Options::default())?;
    let (recipe, cells) = if name == NAMES[2] {
        (objects::recipe()?, objects::COUNT)
    } else {
        (recipe()?, CELLS)
    };
    window.app.start_on(recipe);
    (0..3).try_for_each(|_| window.settle(Vec::new()))?;
    window.settle(press(Key::C, Modifiers::NONE))?;
    let (mut clicks, mut nudges) = (0, 0);
    Ok(Box::new(move |_| {
        if clicks == MOST_CLICKS {
            (0..std::mem::take(&mut clicks)).try_for_each(|_| window.settle(press(Key::Z, Modifiers::COMMAND)))?;
        }
        window.settle(vec![Event::ModifiersChanged(Modifiers::NONE)])?;
        let events = if name == NAMES[1] {
            nudges += 1;
            press(
                [Key::ArrowLeft, Key::ArrowUp, Key::ArrowRight, Key::ArrowDown][nudges % 4],
                Modifiers::ALT,
            )
        } else {
            let weakest = window
                .app
                .matches()
                .pop()
                .ok_or_else(|| wrong_answer(name, "no matches"))?;
            let pos = window.app.screen_position(weakest.center_x, weakest.center_y);
            let button = |pressed| Event::PointerButton {
                pos,
                button: PointerButton::Secondary,
                pressed,
                modifiers: Modifiers::NONE,
            };
            window.settle(vec![Event::PointerMoved(pos), button(true)])?;
            clicks += 1;
            vec![button(false)]
        };
        let (before, started) = (window.app.matches(), Instant::now());
        window.frame(events)?;
        while !window.app.is_settled() {
            window.frame(Vec::new())?;
        }
        let (wall, after) = (started.elapsed(), window.app.matches());
        // The model learns that things like those rejected are none, so more may go.
        if after == before || !(cells / 2..=cells - clicks).contains(&after.len()) {
            return Err(wrong_answer(name, format!("{} matches", after.len())));
        }
        Ok(Run {
            path: "window",
            timing: window.app.total_timing(),
            wall,
        })
    }))
}
