//! One step as a pane shows it, and how it looks unless the user says otherwise.

use glam::DVec2;

use crate::app::{Context, theme};
use crate::engine::{Live, Output};
use crate::gpu::GpuImage;
use crate::ops::orbital::Show;
use crate::ops::view::{ColourMap, Reduction, Style};
use crate::project::recipe::Action;
use crate::{Error, Method, SampleType};

pub struct Subject<'a> {
    pub name: &'a str,
    pub output: Option<&'a Output>,
    pub error: Option<&'a Error>,
    pub is_out_of_date: bool,
    pub style: Style,
    /// Where its top-left corner lies. A heatmap is shifted, so that a peak lies on its object.
    pub corner: DVec2,
}

fn usual_style(output: &Output, action: Option<&Action>) -> Style {
    let plain = Style {
        colours: ColourMap::Grey,
        range: (output.layout.sample == SampleType::U8).then_some([0.0, 255.0]),
        channel: None,
        reduction: Reduction::Mean,
    };
    match (output.scores(), action) {
        (Some(scores), _) => Style {
            colours: ColourMap::Magma,
            range: (scores.method == Method::CcoeffNormed).then_some([0.0, 1.0]),
            reduction: if scores.method.lowest_is_best() { Reduction::Lowest } else { Reduction::Highest },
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

impl<'a> Subject<'a> {
    pub fn new(context: &Context<'_>, live: &'a Live, name: &'a str) -> Self {
        let (result, action) = (live.result(name), context.recipe.action(name));
        let fallback = Style { colours: ColourMap::Grey, range: None, channel: None, reduction: Reduction::Mean };
        let usual = result.output.map_or(fallback, |output| usual_style(output, action));
        let lies_on_its_input =
            || context.canvas().is_some_and(|canvas| canvas != name) && !context.recipe.is_template(name);
        let corner = match (result.output.and_then(Output::scores), action) {
            (Some(scores), _) => scores.centre.into(),
            (_, Some(Action::Crop { rect, .. })) if lies_on_its_input() => rect.origin().map(f64::from).into(),
            _ => DVec2::ZERO,
        };
        let style =
            context.view.styles.get(name).map_or(usual, |&chosen| Style { reduction: usual.reduction, ..chosen });
        Self {
            name,
            output: result.output,
            error: result.error,
            is_out_of_date: live.is_out_of_date(name),
            style,
            corner,
        }
    }

    pub fn image(&self) -> Option<&'a GpuImage> {
        self.output?.image()
    }

    pub fn opacity(&self) -> f32 {
        if self.is_out_of_date { theme::DIMMED } else { 1.0 }
    }
}
