//! Saves frames to one file as they come, so that only a few are ever in memory.

use futures::SinkExt;
use futures::channel::mpsc;

use super::{Destination, FileInfo, Output, atomic, npy_write, tiff};
use crate::background::{Pending, in_background};
use crate::pixels::Layout;
use crate::{Error, Image, Result};

/// If it is dropped before it is finished, no file is left.
pub struct StackWriter {
    /// The way to the writing thread. Sending `None` ends the stack.
    sender: mpsc::Sender<Option<Image>>,
    saving: Option<Pending<()>>,
    layout: Option<Layout>,
    destination: Destination,
    info: FileInfo,
    pub written: u32,
}

impl StackWriter {
    /// The format can hold a stack. There will be no more frames than the description's pages.
    pub fn new(destination: Destination, info: FileInfo) -> Self {
        Self {
            sender: mpsc::channel(0).0,
            saving: None,
            layout: None,
            destination,
            info,
            written: 0,
        }
    }

    pub fn path(&self) -> &std::path::Path {
        self.destination.path()
    }

    fn start(&mut self, layout: Layout) {
        let (sender, receiver) = mpsc::channel(1);
        let (destination, info) = (self.destination.clone(), self.info.clone());
        self.sender = sender;
        self.saving = Some(in_background(move || {
            let mut receiver = receiver;
            let frames = std::iter::from_fn(|| match pollster::block_on(futures::StreamExt::next(&mut receiver)) {
                Some(frame) => frame.map(Ok),
                None => Some(Err(Error::cancelled())),
            });
            let output = Output::of(destination.path())?;
            atomic::write(&destination, |file| match output {
                Output::Npy => npy_write::write(layout, frames, true, file),
                _ => tiff::write::write(layout, frames, &info, file),
            })
        }));
    }

    pub async fn add(&mut self, frame: Image) -> Result<()> {
        let this_frame = frame.layout();
        match self.layout {
            None => self.start(this_frame),
            Some(first)
                if (first.size(), first.channels, first.sample)
                    != (this_frame.size(), this_frame.channels, this_frame.sample) =>
            {
                let message =
                    format!("a stack's frames must be alike, and these are {first} and {this_frame}. Name a folder.");
                return Err(Error::input(message).writing(self.destination.path()));
            }
            Some(_) => {}
        }
        self.layout.get_or_insert(this_frame);
        if self.sender.send(Some(frame)).await.is_err() {
            return self.outcome().await;
        }
        self.written += 1;
        Ok(())
    }

    pub async fn finish(mut self) -> Result<()> {
        let _ = self.sender.send(None).await;
        self.outcome().await
    }

    async fn outcome(&mut self) -> Result<()> {
        match self.saving.take() {
            Some(saving) => saving.await,
            None => Ok(()),
        }
    }
}

/// The process may be about to end, so this waits until the unfinished file is gone.
impl Drop for StackWriter {
    fn drop(&mut self) {
        self.sender.close_channel();
        let _ = pollster::block_on(self.outcome());
    }
}
