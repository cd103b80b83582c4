//! `frame-drag-4k`: a 64×64 box is dragged over a 4K RGB scene in a 1440p window. Its wall time is the 99th
//! percentile from a pointer event to the end of the GPU's work on the frame that shows the new matches.

use std::time::Instant;

use eframe::egui::{Event, Modifiers, PointerButton, Pos2};
use matchlight_engine::project::recipe::Recipe;
use matchlight_engine::steps::{Action, CropStep};

use super::{Case, Family, Run, layout_of, noise, wrong_answer};
use crate::app::Options;
use crate::app::headless::Offscreen;
use crate::{Rect, Result};

const NAME: &str = "frame-drag-4k";
pub const FAMILY: Family = Family {
    names: || vec![NAME.into()],
    prepare: |_, name| (name == NAME).then(case),
};
const START: Rect = Rect::new(1000, 800, 64, 64);

fn case() -> Result<Case> {
    let mut recipe = Recipe::default();
    let scene = recipe.embed(
        "scene",
        &noise(
            layout_of(&["4k", "rgb"]).ok_or_else(|| wrong_answer(NAME, "no layout"))?,
            1,
        )?,
    );
    recipe.use_template(
        None,
        "template",
        Action::Crop(CropStep {
            input: scene,
            rect: START,
        }),
        false,
    );
    let mut window = Offscreen::new(&crate::device::open_host()?, [2560, 1440], 1.0, Options::default())?;
    window.app.start_on(recipe);
    (0..3).try_for_each(|_| window.settle(Vec::new()))?;
    let grip = window
        .app
        .screen_position(f64::from(START.x + 32), f64::from(START.y + 32));
    let place = move |step: u32| grip + eframe::egui::vec2(20.0 + (step % 300) as f32, (step % 97) as f32);
    let press = |pos: Pos2| Event::PointerButton {
        pos,
        button: PointerButton::Primary,
        pressed: true,
        modifiers: Modifiers::NONE,
    };
    [Event::PointerMoved(grip), press(grip), Event::PointerMoved(place(0))]
        .into_iter()
        .try_for_each(|event| window.settle(vec![event]))?;
    let mut step = 0;
    Ok(Box::new(move |_| {
        step += 1;
        let started = Instant::now();
        window.frame(vec![Event::PointerMoved(place(step))])?;
        while !window.app.is_settled() {
            window.frame(Vec::new())?;
        }
        let wall = started.elapsed();
        let (best, wanted) = (window.app.matches().first().copied(), place(step));
        if best.is_none_or(|best| {
            best.score < 0.9999
                || best.width != 64
                || window
                    .app
                    .screen_position(best.center_x, best.center_y)
                    .distance(wanted)
                    > 2.0
        }) {
            return Err(wrong_answer(NAME, format!("{best:?}")));
        }
        Ok(Run {
            path: "window",
            timing: window.app.total_timing(),
            wall,
        })
    }))
}
