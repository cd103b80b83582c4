//! The chosen match beside its template.

use eframe::egui::{self, ColorImage, RichText, TextureHandle, TextureOptions, Ui, Vec2};
use matchlight_gpu::GpuImage;
use matchlight_ops::view::{self, COMPARED_SIDE};

use crate::app::Context;
use crate::app::lazy::Lazy;
use crate::{Match, Method};

#[derive(Default)]
pub struct Comparison {
    pictures: Lazy<(GpuImage, GpuImage, Match, Method), [TextureHandle; 3]>,
}

impl Comparison {
    pub fn show(&mut self, ui: &mut Ui, context: &Context<'_>, found: Match, side: f32) {
        let Some(step) = context.matching() else { return };
        let example = if step.settings.has_model() {
            context.kinds().templates_of(found.template).next()
        } else {
            Some(found.example as usize)
        };
        let template = example.and_then(|index| context.image(step.templates.get(index)?));
        let Some((scene, template)) = context.image(&step.input).cloned().zip(template.cloned()) else {
            return;
        };
        // A model's box is not that of any one example.
        let found = Match {
            template_size: template.layout().size(),
            ..found
        };
        // It reads pixels back, so it waits for a drag to end.
        if !ui.input(|input| input.pointer.any_down()) {
            let (method, egui) = (step.settings.scoring_method(), ui.ctx().clone());
            let load = move |pixels: Vec<[u8; 4]>| {
                let picture = ColorImage::from_rgba_premultiplied([COMPARED_SIDE as usize; 2], pixels.as_flattened());
                egui.load_texture("comparison", picture, TextureOptions::LINEAR)
            };
            let key = (scene.clone(), template.clone(), found, method);
            self.pictures.get(context.graphics, key, |mut job, _| async move {
                Ok(view::compare(&mut job, &scene, &template, &found, method)
                    .await?
                    .map(load))
            });
        }
        let Some((_, textures)) = self.pictures.latest() else {
            return;
        };
        ui.horizontal_top(|ui| {
            for (title, texture) in ["Example", "Found", "Difference"].into_iter().zip(textures) {
                ui.vertical(|ui| {
                    ui.set_width(side);
                    ui.add(egui::Label::new(RichText::new(title).small().weak()).truncate());
                    ui.add(egui::Image::new((texture.id(), Vec2::splat(side))).alt_text(format!("{title} picture")));
                });
            }
        });
    }
}
