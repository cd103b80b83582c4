//! The view at one to four times the picture's size, with its marks and without its handles.

use eframe::egui::epaint::Primitive;
use eframe::egui::{self, Align2, ClippedPrimitive, Pos2, Vec2, vec2};
use eframe::egui_wgpu::{Renderer, RendererOptions};
use glam::{DVec2, IVec2};
use matchlight_core::background::in_background;
use matchlight_core::pixels::Layout;
use matchlight_gpu::{Gpu, GpuImage, Job};
use matchlight_ops::view::{Style, coloured};

use super::camera::Camera;
use super::marks::{self, Numbers};
use super::pane::{OVERLAY_OPACITY, Stage};
use super::{Subject, legend, stacks};
use crate::app::Context;
use crate::app::offscreen::Target;
use crate::app::theme::{self, GAP};
use crate::app::view_state::Compare;
use crate::{Error, Image, Rect, Result, SampleType};

/// Marks are drawn this many pixels at a time, which any adapter allows.
const TILE: u32 = 2048;
/// Lines and text grow with a picture that is longer than this, so that they last on a printed page.
const PLAIN_LENGTH: f32 = 1000.0;
/// Marks do not grow so far that their numbers cover objects smaller than this, in points.
const SMALLEST_NUMBERED: f32 = 28.0;
const LEGEND_HEIGHT: f32 = 44.0;

/// One subject's pixels.
struct PrintLayer {
    image: GpuImage,
    style: Style,
    corner: IVec2,
    zoom: i32,
    /// The part of the print that it may cover.
    clip: Rect,
    opacity: f32,
    /// The colour of the rest of that part.
    margin: Option<[u8; 4]>,
}

pub struct Print {
    gpu: Gpu,
    layout: Layout,
    layers: Vec<PrintLayer>,
    marks: Vec<ClippedPrimitive>,
    textures: egui::TexturesDelta,
    pixels_per_point: f32,
}

/// A heatmap beside the picture is left out unless it is asked for.
fn printed<'a>(context: &Context<'a>) -> Vec<Vec<Subject<'a>>> {
    let mut stacks = stacks::of(context, false);
    if context.shows_scores_beside() && !context.view.preferences.export.has_heatmap {
        stacks.truncate(1);
    }
    stacks
}

fn cell_size(context: &Context<'_>, stacks: &[Vec<Subject<'_>>]) -> [u32; 2] {
    own_size(context, stacks).map(|side| side * Print::zoom(context))
}

fn own_size(context: &Context<'_>, stacks: &[Vec<Subject<'_>>]) -> [u32; 2] {
    let extent = |subject: &Subject<'_>| subject.extent(context).map(|extent| extent.as_uvec2());
    stacks
        .iter()
        .flatten()
        .filter_map(extent)
        .fold(glam::UVec2::ONE, glam::UVec2::max)
        .into()
}

/// Legends must be read on the whole page, so they grow with it.
fn legend_scale(cell: [u32; 2]) -> f32 {
    (cell[0].max(cell[1]) as f32 / PLAIN_LENGTH).max(1.0)
}

/// The legends lie under the picture, where they hide nothing.
fn legend_rows(context: &Context<'_>, cell: [u32; 2]) -> u32 {
    let wanted = &context.view.preferences.export;
    if wanted.colour_bar || wanted.scale_bar {
        (LEGEND_HEIGHT * legend_scale(cell)).ceil() as u32
    } else {
        0
    }
}

fn wipe_column(context: &Context<'_>, cell: Rect) -> u32 {
    ((0.5 + context.view.wipe) * cell.width as f32) as u32
}

/// Columns and rows of panes.
fn grid(panes: usize) -> [u32; 2] {
    if panes > 2 { [3, 2] } else { [panes.max(1) as u32, 1] }
}

impl Print {
    /// Unless the user has chosen, a small picture is enlarged until its marks can be fine beside it.
    pub fn zoom(context: &Context<'_>) -> u32 {
        let [width, height] = own_size(context, &printed(context));
        let usual = (PLAIN_LENGTH as u32).div_ceil(width.max(height)).min(4);
        context.view.preferences.export.zoom.unwrap_or(usual)
    }

    pub fn size(context: &Context<'_>) -> [u32; 2] {
        let stacks = printed(context);
        let ([width, height], [columns, rows]) = (cell_size(context, &stacks), grid(stacks.len()));
        [width * columns, (height + legend_rows(context, [width, height])) * rows]
    }

    /// The results must have settled.
    pub fn of(context: &Context<'_>) -> Result<Self> {
        if let Some(error) = context.compared_steps().1.and_then(|step| context.error(step)) {
            return Err(error);
        }
        if context.listed().is_some_and(|listed| listed.is_out_of_date) {
            return Err(Error::input(
                "the object has not been followed this far. Resume counting first.",
            ));
        }
        let (stacks, [width, height]) = (printed(context), Self::size(context));
        let layout = Layout::new(width.into(), height.into(), 3, SampleType::U8)?;
        let cell = cell_size(context, &stacks);
        let with_legends = layout.bounds().tiles([cell[0], cell[1] + legend_rows(context, cell)]);
        let cells: Vec<_> = with_legends
            .map(|whole| Rect::new(whole.x, whole.y, cell[0], cell[1]))
            .collect();
        let mut layers = Vec::new();
        for (stack, &cell) in stacks.iter().zip(&cells) {
            for (depth, subject) in stack.iter().enumerate() {
                layers.push(PrintLayer::new(context, subject, cell, depth > 0)?);
            }
        }
        let pixels_per_point = mark_scale(context, cells[0]);
        let egui = egui::Context::default();
        theme::install(&egui);
        let size = vec2(width as f32, height as f32) / pixels_per_point;
        let mut input = egui::RawInput {
            screen_rect: Some(egui::Rect::from_min_size(Pos2::ZERO, size)),
            ..Default::default()
        };
        input
            .viewports
            .entry(input.viewport_id)
            .or_default()
            .native_pixels_per_point = Some(pixels_per_point);
        let output = egui.run_ui(input, |ui| {
            for (stack, &cell) in stacks.iter().zip(&cells) {
                annotate(ui, context, stack, cell, stacks.len() > 1);
            }
        });
        let marks = egui.tessellate(output.shapes, pixels_per_point);
        Ok(Self {
            gpu: context.graphics.gpu().clone(),
            layout,
            layers,
            marks,
            textures: output.textures_delta,
            pixels_per_point,
        })
    }

    pub async fn develop(mut self) -> Result<Image> {
        let (layout, format) = (self.layout, wgpu::TextureFormat::Rgba8Unorm);
        let target = Target::new(
            &self.gpu,
            layout.size().map(|side| side.min(TILE)),
            self.pixels_per_point,
            format,
        );
        let mut renderer = Renderer::new(
            self.gpu.device(),
            format,
            RendererOptions {
                dithering: false,
                ..Default::default()
            },
        );
        target.update_textures(&mut renderer, &mut self.textures);

        let mut print = Image::zeroed(layout)?;
        for layer in self.layers {
            let values = layer.image.download(&mut Job::new(&self.gpu)).await?;
            print = in_background(move || Ok(layer.laid_on(print, &values))).await?;
        }
        for tile in layout.bounds().tiles([TILE; 2]) {
            target.paint(
                &mut renderer,
                &shifted(&self.marks, -vec2(tile.x as f32, tile.y as f32) / self.pixels_per_point),
            );
            let (marks, pitch) = (target.read().await?, target.screen.size_in_pixels[0]);
            print = in_background(move || {
                blend(&mut print, tile, |x, y| {
                    marks[((y - tile.y) * pitch + x - tile.x) as usize]
                });
                Ok(print)
            })
            .await?;
        }
        Ok(print)
    }
}

impl PrintLayer {
    fn new(context: &Context<'_>, subject: &Subject<'_>, cell: Rect, is_upper: bool) -> Result<Self> {
        let missing = || {
            subject
                .error
                .cloned()
                .unwrap_or_else(|| Error::input("there is no picture on show. Open one."))
        };
        let wipe = wipe_column(context, cell);
        let is_wiped = is_upper && context.compare() == Compare::Wipe;
        Ok(Self {
            image: subject.image().ok_or_else(missing)?.clone(),
            style: subject.style,
            corner: IVec2::new(cell.x as i32, cell.y as i32)
                + (subject.corner * f64::from(Print::zoom(context))).round().as_ivec2(),
            zoom: Print::zoom(context) as i32,
            clip: if is_wiped {
                Rect::new(cell.x + wipe, cell.y, cell.width - wipe, cell.height)
            } else {
                cell
            },
            opacity: if is_upper && !is_wiped { OVERLAY_OPACITY } else { 1.0 },
            margin: subject.margin_colour().map(|colour| colour.to_array()),
        })
    }

    fn laid_on(&self, mut print: Image, values: &Image) -> Image {
        let colours = coloured(values, &self.style);
        blend(&mut print, self.clip, |x, y| {
            let at = (IVec2::new(x as i32, y as i32) - self.corner).div_euclid(IVec2::splat(self.zoom));
            let is_inside = at.min_element() >= 0 && values.layout().bounds().contains(at.x as u32, at.y as u32);
            let inside = is_inside.then(|| colours[at.y as usize * values.width() as usize + at.x as usize]);
            inside
                .or(self.margin)
                .unwrap_or_default()
                .map(|part| (f32::from(part) * self.opacity).round() as u8)
        });
        print
    }
}

/// Lays premultiplied RGBA over a part of the print.
fn blend(print: &mut Image, part: Rect, over: impl Fn(u32, u32) -> [u8; 4]) {
    let width = print.width() as usize;
    let pixels: &mut [[u8; 3]] = bytemuck::cast_slice_mut(print.bytes_mut());
    for (x, y) in part.rows().flat_map(|y| (part.x..part.right()).map(move |x| (x, y))) {
        let [r, g, b, alpha] = over(x, y);
        for (under, over) in pixels[y as usize * width + x as usize].iter_mut().zip([r, g, b]) {
            *under = over.saturating_add(((u32::from(*under) * u32::from(255 - alpha) + 127) / 255) as u8);
        }
    }
}

fn shifted(marks: &[ClippedPrimitive], by: Vec2) -> Vec<ClippedPrimitive> {
    let mut marks = marks.to_vec();
    for ClippedPrimitive { clip_rect, primitive } in &mut marks {
        *clip_rect = clip_rect.translate(by);
        if let Primitive::Mesh(mesh) = primitive {
            mesh.translate(by);
        }
    }
    marks
}

fn mark_scale(context: &Context<'_>, cell: Rect) -> f32 {
    let by_picture = cell.width.max(cell.height) as f32 / PLAIN_LENGTH;
    let smallest = context
        .matches()
        .iter()
        .map(|found| found.width.min(found.height) * Print::zoom(context))
        .min();
    smallest
        .map_or(by_picture, |side| by_picture.min(side as f32 / SMALLEST_NUMBERED))
        .max(1.0)
}

fn annotate(ui: &egui::Ui, context: &Context<'_>, stack: &[Subject<'_>], cell: Rect, is_titled: bool) {
    let (wanted, scale) = (&context.view.preferences.export, ui.pixels_per_point());
    let point = |x: u32, y: u32| Pos2::new(x as f32, y as f32) / scale;
    let pane = egui::Rect::from_min_max(point(cell.x, cell.y), point(cell.right(), cell.bottom()));
    let zoom = f64::from(Print::zoom(context));
    let camera = &Camera::showing(DVec2::from(cell.size().map(f64::from)) / zoom, zoom / f64::from(scale));
    let numbers = if wanted.numbers { Numbers::All } else { Numbers::None };
    let (painter, top) = (ui.painter_at(pane), &stack[stack.len() - 1]);
    let is_shared = context.compare() == Compare::Wipe && context.is_against_other_picture();
    let own_part = if is_shared {
        pane.with_max_x(point(cell.x + wipe_column(context, cell), 0).x)
    } else {
        pane
    };
    let stage = Stage {
        context,
        camera,
        pointer: None,
        is_dragging: false,
    };
    marks::results(&ui.painter_at(own_part), &stage, pane, &stack[0], numbers);
    if is_titled {
        marks::tag(
            &painter,
            pane.min + Vec2::splat(GAP),
            Align2::LEFT_TOP,
            top.title.clone(),
            theme::body(),
            theme::MARK,
        );
    }
    let size = legend_scale(cell.size()) / scale;
    let band = egui::Rect::from_min_size(pane.left_bottom(), vec2(pane.width(), LEGEND_HEIGHT * size));
    let painter = ui.painter_at(band);
    if let Some(range) = top.range()
        && wanted.colour_bar
    {
        legend::colour_bar(
            &painter,
            band.right_top() + vec2(-GAP, 1.5 * GAP) * size,
            top.colours(),
            range,
            size,
        );
    }
    if wanted.scale_bar {
        let (length, unit) = stack[0].pixel_size().unwrap_or((1.0, "px"));
        legend::scale_bar(&painter, band, camera.zoom / length, unit, size);
    }
}
