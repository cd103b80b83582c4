//! SAM 2.1 tiny (Ravi et al., 2024): its image encoder, its prompt encoder and its mask decoder.
//!
//! The layers are written once, over a [`Backend`]. `device` records them as WGSL kernels, and `host` runs them on the
//! processor, in place of a software driver.

mod backend;
mod decoder;
mod deferred;
mod device;
mod encoder;
mod host;
mod layers;
mod path;
mod probe;
mod uploads;

use std::path::Path;
use std::sync::Arc;

pub use backend::{Activation, Backend, Float, Matrix, NO_ROW, Program, Table, Tensor, Windows};
pub use decoder::{Decode, Decoded, Prompt};
pub use encoder::{DEEP, DEPTH, EMBEDDING, Encode, Encoded, FINE, MIDDLE, TOKEN};
pub use layers::{Linear, Norm};
use matchlight_core::formats::FileVersion;
use matchlight_core::{Result, weights};
use parking_lot::Mutex;
pub use path::{NetworkPath, run};
pub use probe::error_of;

pub struct Network {
    encoder: encoder::Encoder,
    decoder: decoder::Decoder,
    /// A note if these are not the published weights.
    pub note: Option<String>,
}

impl Network {
    /// The network in this file. It is read once for all devices, and again when the file has changed.
    pub fn open(path: &Path) -> Result<Arc<Self>> {
        type Opened = (std::path::PathBuf, FileVersion, Arc<Network>);
        static OPENED: Mutex<Option<Opened>> = Mutex::new(None);

        let (mut opened, version) = (OPENED.lock(), FileVersion::of(path));
        if let Some((_, _, network)) = opened.as_ref().filter(|opened| opened.0 == path && opened.1 == version) {
            return Ok(Arc::clone(network));
        }
        let (bytes, note) = weights::read(path)?;
        let network = Arc::new(Self::parse(&bytes, note).ok_or_else(|| weights::damaged(path))?);
        *opened = Some((path.to_owned(), version, Arc::clone(&network)));
        Ok(network)
    }

    fn parse(bytes: &[u8], note: Option<String>) -> Option<Self> {
        let file = safetensors::SafeTensors::deserialize(bytes).ok()?;
        let weights = layers::Weights::of(&file);
        Some(Self {
            encoder: encoder::Encoder::new(&weights)?,
            decoder: decoder::Decoder::new(&weights)?,
            note,
        })
    }
}
