//! A search for objects in the visible part of a large picture, which is shown while the rest is encoded.

use matchlight_core::Rect;
use matchlight_ops::matching::objects::Resolution;

use super::features::Encode;
use crate::Graph;
use crate::project::Frame;
use crate::project::recipe::Recipe;
use crate::steps::Action;

/// With fewer pixels than this at the network's scale, which are four tiles, the whole count is soon there.
const FEWEST_PIXELS: f64 = 4e6;
/// The preview is extra work, so it is of at most this share of the picture.
const LARGEST_SHARE: f64 = 0.3;

/// The part of a picture that is in view.
#[derive(Clone, Copy, PartialEq)]
pub struct Visible {
    pub part: Rect,
    pub picture: [u32; 2],
}

fn union(a: Rect, b: Rect) -> Rect {
    let (left, top) = (a.x.min(b.x), a.y.min(b.y));
    Rect::new(
        left,
        top,
        a.right().max(b.right()) - left,
        a.bottom().max(b.bottom()) - top,
    )
}

/// The recipe with a search region, if `graph` has many tiles yet to encode and few of them are in view.
pub fn preview_of(recipe: &Recipe, graph: &Graph, frame: Option<&Frame>, visible: Visible) -> Option<Recipe> {
    let name = recipe.counted_step()?;
    let (step, inputs) = (recipe.matching(name)?, &graph.step(name).ok()?.image.node.inputs);
    inputs
        .iter()
        .find(|input| input.operation::<Encode>().is_some() && input.result().is_none())?;
    let boxes = step
        .templates
        .iter()
        .filter_map(|template| match recipe.action(template)? {
            Action::Crop(crop) => Some(crop),
            _ => None,
        });
    let zoom = boxes
        .map(|crop| Resolution::zoom_for(crop.rect.size()))
        .reduce(f64::max)?;
    let [width, height] = visible.picture;
    let whole = step.settings.region.unwrap_or(Rect::new(0, 0, width, height));
    // An example outside the region would need the whole picture's features.
    let here = recipe.boxes_on(step, frame).into_iter().map(|(_, rect)| rect);
    let part = here.fold(visible.part, union).intersection(whole)?;
    if whole.area() as f64 * zoom * zoom < FEWEST_PIXELS || part.area() as f64 > LARGEST_SHARE * whole.area() as f64 {
        return None;
    }
    let mut preview = recipe.clone();
    preview.matching_mut(name)?.settings.region = Some(part);
    Some(preview)
}
