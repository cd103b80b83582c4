//! Figures, and a file for each picture in a folder.

use std::path::PathBuf;
use std::sync::Arc;

use matchlight_core::Result;
use matchlight_core::background::in_background;
use matchlight_core::formats::annotate::Figure;
use matchlight_core::formats::{self, Destination, rois, short_name};

use super::Export;
use crate::project::{Frame, in_folder};
use crate::{Scan, Scanned};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Product {
    Figure { is_svg: bool },
    Labels,
    Regions,
    Values,
}

impl Product {
    /// The command line ends its files' names alike.
    fn suffix(self) -> &'static str {
        match self {
            Self::Figure { is_svg: true } => "matches.svg",
            Self::Figure { is_svg: false } => "matches.png",
            Self::Labels => "labels.tif",
            Self::Regions => "rois.geojson",
            Self::Values => "result.tif",
        }
    }
}

/// What is saved of a frame.
#[derive(Clone)]
pub struct Order {
    pub product: Product,
    /// The step that lists the objects, or whose values are wanted.
    pub step: String,
    pub figure: Figure,
    /// Whether a dim picture's figure gets more contrast.
    pub raises_contrast: bool,
}

impl Export {
    /// The step whose image is needed.
    fn pictured(&self, order: &Order) -> String {
        let searched = self.recipe.action(&order.step).and_then(|action| action.main_input());
        searched
            .filter(|_| order.product != Product::Values)
            .unwrap_or(&order.step)
            .clone()
    }

    fn scan(&self, order: &Order, frames: Vec<Frame>) -> Result<Scan> {
        let counted = (order.product != Product::Values).then_some(order.step.as_str());
        let scan = Scan::new(&self.handle, Arc::clone(&self.recipe), counted, frames);
        Ok(scan
            .map_err(|failure| self.not_written(failure.error))?
            .keeping([self.pictured(order)]))
    }

    async fn save_one(
        &self,
        order: &Order,
        scanned: Scanned,
        frame: Option<Frame>,
        destination: Destination,
    ) -> Result<()> {
        let image = self
            .handle
            .download(scanned.graph.image(&self.pictured(order))?)
            .await?;
        let (order, recipe, found) = (order.clone(), Arc::clone(&self.recipe), scanned.found);
        in_background(move || {
            let like = recipe.info_of(frame.as_slice());
            match order.product {
                Product::Figure { .. } => {
                    let raised = || crate::Levels::of(&image).filter(|levels| order.raises_contrast && levels.is_dim);
                    let range = order.figure.range.or_else(|| Some(raised()?.range));
                    Figure { range, ..order.figure }
                        .write(&image, &found, &destination)
                        .map(drop)
                }
                Product::Labels => formats::write_like(&found.labels()?, &like, &destination).map(drop),
                Product::Regions => rois::write(&[Some(found)], &recipe.kind_names(&order.step), &destination),
                Product::Values => formats::write_like(&image, &like, &destination).map(drop),
            }
        })
        .await
    }

    /// The figure of the frame on show.
    pub async fn figure(self, order: Order) -> Result<String> {
        Figure::check(&self.path)?;
        let (destination, found) = (self.claim().await?, self.search_shown(&order.step).await?.1);
        let graph = crate::Graph::new(&self.handle, &self.recipe, self.frame_as_it_is().as_ref());
        let image = self.handle.download(graph.image(&self.pictured(&order))?).await?;
        let saved = format!("Saved {}.", short_name(&self.path));
        in_background(move || {
            order
                .figure
                .write(&image, &found, &destination)
                .map(|note| note.unwrap_or(saved))
        })
        .await
    }

    /// A picture that fails does not cost the others. No dialog has asked about these names, so no file is replaced.
    pub async fn each(self, order: Order) -> Result<String> {
        let (frames, folder, suffix) = (self.list_frames().await?, self.path.clone(), order.product.suffix());
        let (recipe, recipe_file, listed) = (Arc::clone(&self.recipe), self.recipe_file.clone(), frames.clone());
        let claims = in_background(move || {
            let mut guard = recipe.guard().reading(recipe_file);
            let paths: Vec<PathBuf> = in_folder(&folder, &listed, suffix)?;
            if let Some(taken) = paths.iter().find(|path| path.exists()) {
                let message = format!("it has {} already. Choose an empty folder.", short_name(taken));
                return Err(matchlight_core::Error::file(message));
            }
            paths.iter().map(|path| guard.claim(path)).collect::<Result<Vec<_>>>()
        });
        let destinations = claims.await.map_err(|error| self.not_written(error))?;
        let (mut scan, mut errors, all) = (self.scan(&order, frames.clone())?, Vec::new(), destinations.len());
        for (index, destination) in destinations.into_iter().enumerate() {
            let saved = match scan.next().await {
                Some(Ok(scanned)) => {
                    self.save_one(&order, scanned, frames.get(index).cloned(), destination)
                        .await
                }
                Some(Err(failure)) if failure.would_recur => return Err(self.not_written(failure.error)),
                Some(Err(failure)) => Err(failure.error),
                None => Err(matchlight_core::Error::cancelled()),
            };
            errors.extend(saved.err());
        }
        let (failed, saved) = (
            errors.len(),
            format!("Saved {} files to {}.", all - errors.len(), short_name(&self.path)),
        );
        match errors.into_iter().next() {
            None => Ok(saved),
            Some(error) => Err(error
                .without_folder()
                .about(format!("{saved} But {failed} of {all} pictures failed"))),
        }
    }
}
