//! One step as a pane shows it, and how it looks unless the user says otherwise.

use eframe::egui::Color32;
use glam::DVec2;
use matchlight_core::pixels::{Layout, PixelSize};
use matchlight_engine::steps::{Action, CropStep, OrbitalStep};
use matchlight_engine::{Live, Output, Shading};
use matchlight_gpu::GpuImage;
use matchlight_ops::orbital::{Show, SliceFacts};
use matchlight_ops::view::{ColourMap, Reduction, Style};

use crate::Error;
use crate::app::{Context, theme};

pub struct Subject<'a> {
    pub name: &'a str,
    pub title: String,
    pub output: Option<&'a Output>,
    pub error: Option<&'a Error>,
    pub is_out_of_date: bool,
    pub has_raised_contrast: bool,
    pub style: Style,
    /// Where its top-left corner lies. A heatmap is shifted, so that a peak lies on its object.
    pub corner: DVec2,
    pub pixel: Option<PixelSize>,
    /// For a heatmap, the step whose rectangle it fills.
    searched: Option<&'a str>,
}

pub fn plain_style(shading: &Shading) -> Style {
    let colours = if shading.is_signed {
        ColourMap::Diverging
    } else {
        ColourMap::Grey
    };
    Style {
        colours,
        range: Some(shading.range),
        opaque: shading.opaque,
        ..Style::GREY
    }
}

fn usual_style(output: &Output, action: Option<&Action>, is_off: bool) -> Style {
    match action {
        Some(Action::Match(step)) if !is_off => {
            let method = output.scores().map_or(step.settings.method, |scores| scores.method);
            let range = method.has_own_scale().then_some([0.0, 1.0]);
            Style {
                colours: ColourMap::Magma,
                range,
                reduction: Reduction::of(Some(method)),
                ..Style::GREY
            }
        }
        Some(Action::Orbital(OrbitalStep { slice, .. })) => {
            let is_signed = matches!(slice.show, Show::Value | Show::Laplacian | Show::Phase);
            let style = Style {
                colours: if is_signed {
                    ColourMap::Diverging
                } else {
                    ColourMap::Viridis
                },
                ..Style::GREY
            };
            Style {
                range: Some(style.fitted(output.shading.values)),
                ..style
            }
        }
        _ => plain_style(&output.shading),
    }
}

impl<'a> Subject<'a> {
    pub fn new(context: &Context<'_>, live: &'a Live, name: &'a str) -> Self {
        let (result, step) = (live.result(name), live.recipe().and_then(|recipe| recipe.step(name)));
        let (action, is_off) = (step.map(|step| &step.action), step.is_some_and(|step| step.off));
        let usual = result
            .output
            .map_or(Style::GREY, |output| usual_style(output, action, is_off));
        let levels = result.output.and_then(|output| output.shading.levels);
        let raised = levels.filter(|levels| context.view.raises_contrast.unwrap_or(levels.is_dim));
        let raised = raised.map(|levels| levels.range);
        let usual = Style {
            range: raised.or(usual.range),
            ..usual
        };
        let lies_on_its_input =
            || context.canvas().is_some_and(|canvas| canvas != name) && !context.recipe.is_template(name);
        let scores = result.output.and_then(Output::scores);
        let corner = match (scores, action) {
            (Some(scores), _) => scores.centre.into(),
            (_, Some(Action::Crop(CropStep { rect, .. }))) if lies_on_its_input() => {
                rect.origin().map(f64::from).into()
            }
            _ => DVec2::ZERO,
        };
        // A result that keeps its input's range follows what the user has made of that, too.
        let styles = &context.view.styles;
        let inherited = if scores.is_none() {
            result.output.and_then(|output| styles.get(&output.shading.origin))
        } else {
            None
        };
        let usual = Style {
            range: inherited.and_then(|style| style.range).or(usual.range),
            ..usual
        };
        let chosen = |set_by_user: &Style| Style {
            range: set_by_user.range.or(usual.range),
            reduction: usual.reduction,
            opaque: usual.opaque,
            ..*set_by_user
        };
        let style = styles.get(name).map_or(usual, chosen);
        Self {
            name,
            has_raised_contrast: raised.is_some() && style.range == raised,
            title: context.title(name),
            output: result.output,
            error: result.error,
            is_out_of_date: live.is_out_of_date(name),
            style,
            corner,
            pixel: context
                .recipe
                .reading
                .pixel_size_of(result.output.and_then(|output| output.about.as_ref()))
                .cloned(),
            searched: scores.and(action).and_then(Action::main_input).map(String::as_str),
        }
    }

    #[must_use]
    pub fn into_difference(self, context: &Context<'_>, [(first, _), (second, _)]: &[(String, Layout); 2]) -> Self {
        let values = self.output.and_then(|output| output.shading.values);
        let is_colour = self.output.is_some_and(|output| output.layout.channels > 1);
        let reach = values
            .map(|[low, high]| high.max(-low))
            .filter(|&reach| reach > 0.0)
            .unwrap_or(1.0);
        let range = Some([if is_colour { 0.0 } else { -reach }, reach]);
        let remark = if values == Some([0.0; 2]) {
            ": no difference"
        } else {
            ""
        };
        let title = format!("{} − {}{remark}", context.title(first), context.title(second));
        Self {
            title,
            style: Style {
                colours: ColourMap::Diverging,
                range,
                ..Style::GREY
            },
            ..self
        }
    }

    pub fn image(&self) -> Option<&'a GpuImage> {
        self.output?.image()
    }

    pub fn opacity(&self) -> f32 {
        if self.is_out_of_date { theme::DIMMED } else { 1.0 }
    }

    /// The far corner of all that it covers.
    pub fn extent(&self, context: &Context<'_>) -> Option<DVec2> {
        match self.searched.and_then(|searched| context.output(searched)) {
            Some(searched) => Some(searched.layout.size().map(f64::from).into()),
            None => Some(self.corner + DVec2::from(self.output?.layout.size().map(f64::from))),
        }
    }

    /// A heatmap has no scores where the template would cross the edge. That margin has the colour of the worst.
    pub fn margin_colour(&self) -> Option<Color32> {
        let [r, g, b] = self.style.colours.colour(0.0);
        self.searched.map(|_| Color32::from_rgb(r, g, b))
    }

    /// The colours for a colour bar. A colour picture's is grey.
    pub fn colours(&self) -> ColourMap {
        let is_colour =
            self.output.is_some_and(|output| output.layout.colour_channels() > 1) && self.style.channel.is_none();
        if is_colour { ColourMap::Grey } else { self.style.colours }
    }

    pub fn slice(&self) -> Option<&'a SliceFacts> {
        self.output?.slice()
    }

    /// A pixel's width and its unit, if they are known.
    pub fn pixel_size(&self) -> Option<(f64, &str)> {
        let of_slice = || Some((self.slice()?.raster.across.length(), "bohr"));
        of_slice().or_else(|| self.pixel.as_ref().map(|size| (size.sides[0], size.unit.as_str())))
    }

    /// The values at the two ends of the colours.
    pub fn range(&self) -> Option<[f32; 2]> {
        self.style
            .range
            .or_else(|| Some(self.style.fitted(Some(self.output?.shading.values?))))
    }
}
