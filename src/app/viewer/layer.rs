//! A texture that the kernels draw and egui shows, with no round trip through the host.

use std::cell::RefCell;
use std::rc::Rc;

use eframe::egui::{TextureId, Vec2};
use eframe::egui_wgpu::RenderState;
use glam::DVec2;
use matchlight_gpu::GpuImage;
use matchlight_ops::view::{self, Levels, Patch, Style};

use crate::app::lazy::{Graphics, Lazy};

/// Everything that decides the texture's content.
#[derive(Clone, PartialEq)]
pub struct View {
    pub image: GpuImage,
    pub style: Style,
    pub size: [u32; 2],
    pub patches: Vec<Patch>,
}

impl View {
    /// The whole image, in the middle of this many pixels.
    pub fn fitting(image: &GpuImage, style: Style, pixels: Vec2) -> Self {
        let size = [pixels.x, pixels.y].map(|side| (side.round() as u32).max(1));
        let [whole, room] = [image.layout().size(), size].map(|size| DVec2::from(size.map(f64::from)));
        let step = (whole / room).max_element();
        let target = crate::Rect::new(0, 0, size[0], size[1]);
        let patch = Patch {
            target,
            origin: (whole - room * step) / 2.0,
            across: DVec2::X * step,
        };
        Self {
            image: image.clone(),
            style,
            size,
            patches: vec![patch],
        }
    }
}

struct Registered {
    texture: wgpu::Texture,
    id: TextureId,
    state: RenderState,
}

impl Drop for Registered {
    fn drop(&mut self) {
        self.state.renderer.write().free_texture(&self.id);
    }
}

type Content = (View, Rc<Registered>);

#[derive(Default)]
pub struct Layer {
    drawn: Lazy<View, Levels>,
    /// What the texture holds, or will before egui next draws.
    content: Rc<RefCell<Option<Content>>>,
    /// Outlives the frame that last showed it.
    shown: [Option<Rc<Registered>>; 2],
}

impl Layer {
    /// The texture and the view that it holds, which may be an earlier one.
    pub fn update(&mut self, graphics: &Graphics, wanted: &View) -> Option<(TextureId, View)> {
        let content = Rc::clone(&self.content);
        // Once it is submitted, a view need not be waited for, and another picture should not lag a frame behind it.
        if content
            .borrow()
            .as_ref()
            .is_some_and(|(held, _)| held.image != wanted.image)
        {
            self.drawn
                .drop_running_if(|running| content.borrow().as_ref().is_some_and(|(held, _)| held == running));
        }
        self.drawn.get(graphics, wanted.clone(), |mut job, before| {
            let (view, state) = (wanted.clone(), graphics.render_state.clone());
            let before = before.filter(|levels| levels.is_of(&view.image, view.style.reduction));
            let mut levels = before
                .cloned()
                .unwrap_or_else(|| Levels::new(&view.image, view.style.reduction));
            async move {
                let range = view.style.range.unwrap_or([0.0, 1.0]);
                let same_size = content
                    .borrow()
                    .as_ref()
                    .filter(|(old, _)| old.size == view.size)
                    .map(|(_, target)| Rc::clone(target));
                let target = same_size.unwrap_or_else(|| Rc::new(register(state, view.size)));
                view::render(
                    &mut job,
                    &mut levels,
                    &view.patches,
                    &view.style,
                    range,
                    &target.texture,
                )?;
                job.compiled().await?;
                content.replace(Some((view, target)));
                job.run().await?;
                Ok(levels)
            }
        });
        let (view, target) = self.content.borrow().clone()?;
        self.shown = [Some(Rc::clone(&target)), self.shown[0].take()];
        Some((target.id, view))
    }

    pub fn holds(&self, image: &GpuImage) -> bool {
        self.content
            .borrow()
            .as_ref()
            .is_some_and(|(view, _)| view.image == *image)
    }

    pub fn error(&self) -> Option<&crate::Error> {
        self.drawn.error()
    }
}

fn register(state: RenderState, size: [u32; 2]) -> Registered {
    let texture = view::texture(
        &state.device,
        size,
        wgpu::TextureFormat::Rgba8Unorm,
        wgpu::TextureUsages::COPY_DST | wgpu::TextureUsages::TEXTURE_BINDING,
    );
    let id = state.renderer.write().register_native_texture(
        &state.device,
        &texture.create_view(&wgpu::TextureViewDescriptor::default()),
        wgpu::FilterMode::Nearest,
    );
    Registered { texture, id, state }
}
