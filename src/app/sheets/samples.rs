//! A picture for each kind of job.

use eframe::egui::{Sense, TextureHandle, Ui};
use matchlight_engine::Thumbnail;
use matchlight_engine::project::recipe::SampleRecipe;
use matchlight_ops::view::{ColourMap, Style};
use strum::VariantArray;

use super::{close_with, heading, tile};
use crate::app::lazy::Lazy;
use crate::app::{Command, Context, thumbnails};

#[derive(Default)]
pub struct Gallery([Lazy<(), TextureHandle>; SampleRecipe::VARIANTS.len()]);

fn remark(sample: SampleRecipe) -> &'static str {
    match sample {
        SampleRecipe::Count => "Photograph, one box",
        SampleRecipe::Learn => "Microscope, with learning",
        SampleRecipe::Collection => "Microscope, one recipe for all",
        SampleRecipe::Angles => "Microscope, with angles",
        SampleRecipe::Sizes => "Photograph, with scales",
        SampleRecipe::Galaxies => "Telescope, after a Gaussian",
        SampleRecipe::Clean => "Added specks, and a median",
        SampleRecipe::Track => "60 frames, made from a photo",
        SampleRecipe::Math => "Photograph, an expression",
        SampleRecipe::Turned => "Drawing, with angles",
        SampleRecipe::Scaled => "Drawing, with scales",
        SampleRecipe::Differences => "Drawing, aligned, with blobs",
        SampleRecipe::Orbital => "A built-in wavefunction",
    }
}

impl Gallery {
    pub fn show(&mut self, ui: &mut Ui, context: &Context<'_>) {
        heading(ui, context, tile::width(self.0.len()), "Samples", |_| {});
        tile::grid(ui, self.0.len(), |ui, index| {
            let (sample, handle, egui) = (SampleRecipe::VARIANTS[index], context.graphics.handle(), ui.ctx());
            let texture = self.0[index].get(context.graphics, (), |_, _| {
                let (recipe, egui) = (sample.recipe(), egui.clone());
                let preview = Thumbnail::of_step(handle, &recipe, &recipe.steps[0].name, 2 * tile::PICTURE.x as u32);
                let colours = if sample.image().is_some() {
                    ColourMap::Grey
                } else {
                    ColourMap::Diverging
                };
                async move {
                    let picture = thumbnails::colour_image(&preview?.image().await?, &Style { colours, ..Style::GREY });
                    Ok(thumbnails::texture(&egui, picture))
                }
            });
            let command = Command::Sample(sample);
            let paint = |ui: &Ui, room| thumbnails::paint_cropped(ui, room, texture.map(|((), texture)| texture));
            if tile::show(ui, Sense::click(), command.label(), remark(sample), paint).clicked() {
                close_with(context, command);
            }
        });
    }
}
