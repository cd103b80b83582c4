//! A texture that the kernels draw and egui shows, with no trip through the host.

use std::cell::RefCell;
use std::rc::Rc;

use eframe::egui::TextureId;
use eframe::egui_wgpu::RenderState;

use crate::app::lazy::{self, Graphics, Lazy};
use crate::gpu::GpuImage;
use crate::ops::stats;
use crate::ops::view::{self, Levels, Patch, Style};

/// Everything that decides the texture's content.
#[derive(Clone, PartialEq)]
pub struct View {
    pub image: GpuImage,
    pub style: Style,
    pub size: [u32; 2],
    pub patches: Vec<Patch>,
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

struct Drawn {
    levels: Levels,
    /// The image's own range, once it has been needed.
    own_range: Option<[f32; 2]>,
    range: [f32; 2],
}

#[derive(Default)]
pub struct Layer {
    drawn: Lazy<View, Drawn>,
    /// What the texture holds, or will before egui next draws.
    content: Rc<RefCell<Option<Content>>>,
    /// Outlives the frame that last showed it.
    shown: [Option<Rc<Registered>>; 2],
}

impl Layer {
    /// The texture and the view that it holds, which may be an earlier one.
    pub fn update(&mut self, graphics: &Graphics, wanted: &View) -> Option<(TextureId, View)> {
        let content = Rc::clone(&self.content);
        self.drawn.get(graphics, wanted.clone(), |mut job, before| {
            let (view, state) = (wanted.clone(), graphics.render_state.clone());
            let before = before.filter(|before| before.levels.is_of(&view.image, view.style.reduction));
            let (mut levels, mut own_range) = before.map_or_else(
                || (Levels::new(&view.image, view.style.reduction), None),
                |before| (before.levels.clone(), before.own_range),
            );
            async move {
                if view.style.range.or(own_range).is_none() {
                    own_range = stats::range(&mut job, &view.image).await?;
                }
                let range = view.style.range.unwrap_or_else(|| view.style.fitted(own_range));
                let same_size = content
                    .borrow()
                    .as_ref()
                    .filter(|(old, _)| old.size == view.size)
                    .map(|(_, target)| Rc::clone(target));
                let target = same_size.unwrap_or_else(|| Rc::new(register(state, view.size)));
                view::render(&mut job, &mut levels, &view.patches, &view.style, range, &target.texture)?;
                job.compiled().await?;
                content.replace(Some((view, target)));
                job.run().await?;
                Ok(Drawn { levels, own_range, range })
            }
        });
        let (view, target) = self.content.borrow().clone()?;
        self.shown = [Some(Rc::clone(&target)), self.shown[0].take()];
        Some((target.id, view))
    }

    /// The values at the two ends of the colours.
    pub fn range(&self) -> Option<[f32; 2]> {
        self.drawn.latest().map(|(_, drawn)| drawn.range)
    }

    pub fn error(&self) -> Option<&crate::Error> {
        self.drawn.error()
    }
}

fn register(state: RenderState, size: [u32; 2]) -> Registered {
    let texture = lazy::texture(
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
