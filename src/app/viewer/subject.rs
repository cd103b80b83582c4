//! Which steps the panes show, and how each looks unless the user says otherwise.

use std::rc::Rc;

use glam::DVec2;

use crate::app::App;
use crate::app::live::Live;
use crate::ops::orbital::Show;
use crate::ops::view::{ColourMap, Reduction, Style};
use crate::recipe::{Action, Output};
use crate::{Error, Method, SampleType};

#[derive(Clone)]
pub struct Subject {
    pub name: String,
    pub output: Option<Rc<Output>>,
    pub error: Option<Error>,
    pub style: Style,
    /// Where its top-left corner lies. A heatmap is shifted, so that a peak lies on its object.
    pub corner: DVec2,
}

fn usual_style(output: &Output, action: Option<&Action>) -> Style {
    let plain = Style {
        colours: ColourMap::Grey,
        range: (output.image.layout().sample == SampleType::U8).then_some([0.0, 255.0]),
        channel: None,
        reduction: Reduction::Mean,
    };
    match (&output.matched, action) {
        (Some(matched), _) => Style {
            colours: ColourMap::Magma,
            range: (matched.map.method == Method::CcoeffNormed).then_some([0.0, 1.0]),
            reduction: if matched.map.method.lowest_is_best() { Reduction::Lowest } else { Reduction::Highest },
            ..plain
        },
        (_, Some(Action::Orbital { slice, .. })) => Style {
            colours: if matches!(slice.show, Show::Value | Show::Laplacian | Show::Phase) {
                ColourMap::Diverging
            } else {
                ColourMap::Viridis
            },
            ..plain
        },
        // A comparison gives 0 and 1, which the full scale would show as black.
        (_, Some(Action::Math { .. })) => Style { range: None, ..plain },
        _ => plain,
    }
}

impl App {
    /// The step whose result is shown, after the input that it is compared with.
    pub(in crate::app) fn compared_steps(&self) -> (Option<String>, Option<String>) {
        let Some(mut step) = self.document.selected() else { return (None, None) };
        let is_part_of_match = self.document.matching().is_some_and(|matching| matching.has_part(&step.name));
        if is_part_of_match && self.live.error(&step.name).is_none() {
            step = self.document.active_match().and_then(|name| self.document.recipe.step(name)).unwrap_or(step);
        }
        (step.action.main_input().cloned(), Some(step.name.clone()))
    }

    /// The step that boxes are drawn on and cut from.
    pub(super) fn ground(&self) -> Option<String> {
        let (input, result) = self.compared_steps();
        let is_own_ground =
            result.as_ref().and_then(|name| self.document.recipe.action(name)).is_some_and(Action::is_cleaning);
        if is_own_ground && result.as_ref().is_some_and(|name| self.live.output(name).is_some()) {
            result
        } else {
            input.or(result)
        }
    }

    pub(in crate::app) fn subject(&self, live: &Live, name: &str) -> Subject {
        let (output, action) = (live.output(name).cloned(), self.document.recipe.action(name));
        let fallback = Style { colours: ColourMap::Grey, range: None, channel: None, reduction: Reduction::Mean };
        let usual = output.as_ref().map_or(fallback, |output| usual_style(output, action));
        let corner = match (output.as_ref().and_then(|output| output.matched.as_ref()), action) {
            (Some(matched), _) => matched.map.centre.into(),
            (_, Some(Action::Crop { rect, .. }))
                if self.ground().is_some_and(|ground| ground != name) && !self.document.recipe.is_template(name) =>
            {
                rect.origin().map(f64::from).into()
            }
            _ => DVec2::ZERO,
        };
        let style =
            self.viewer.styles.get(name).map_or(usual, |&chosen| Style { reduction: usual.reduction, ..chosen });
        Subject { name: name.into(), output, error: live.error(name).cloned(), style, corner }
    }
}
