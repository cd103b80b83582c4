//! Video, through the `ffmpeg` program. Each frame comes once, and is known by its time.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use image::ImageFormat;
use image::codecs::pnm::PnmDecoder;

use super::ffmpeg::{self, Decoded, LOG_FRAMES, Logged, not_started};
use super::film::{Film, Projector, Reel, Shot};
use super::{Opened, still, unsupported};
use crate::formats::{FileInfo, damaged};
use crate::{Error, Image, Result};

/// A reel starts this many frames early, for those that are asked for a moment later, and for stepping back.
const LEAD: u32 = 12;
/// What ffmpeg says of a file that ends too soon.
const SIGNS_OF_DAMAGE: [&str; 5] = [
    "partial file",
    "ended prematurely",
    "corrupt",
    "moov atom not found",
    "Truncat",
];
const KEY: u32 = 1;
const DISCARDED: u32 = 4;
/// Times that differ by fewer seconds than this are one frame's.
const SAME_TIME: f64 = 1e-5;
/// A frame is logged before it is written, so its line is late only if this ffmpeg logs in another form.
const PATIENCE: Duration = Duration::from_secs(10);
/// A script round ffmpeg may have left a program that keeps the log open.
const LAST_WORDS: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, PartialEq)]
pub enum Container {
    /// An MP4 file has a list of its frames, and can be entered at any time.
    Mp4,
    /// A Matroska file can be entered at any time.
    Matroska,
    /// A transport stream has packets of so many bytes. Where two were joined, ffmpeg calls a sound one corrupt.
    Transport { packet: u8 },
    /// In these and in transport streams, only decoding from the start finds a frame for certain.
    Other,
}

impl Container {
    fn can_seek(self) -> bool {
        matches!(self, Self::Mp4 | Self::Matroska)
    }

    /// With the file's own times, a frame has the same one wherever the reading has started.
    fn reading(self, path: &Path, from: Option<f64>) -> Result<Command> {
        let (from, mut options) = (from.map(|time| format!("{time:.6}")), Vec::new());
        if !matches!(self, Self::Transport { .. }) {
            options.extend(["-fflags", "+discardcorrupt"]);
        }
        options.extend(self.can_seek().then_some("-copyts"));
        options.extend(
            from.iter()
                .flat_map(|from| ["-seek_timestamp", "1", "-noaccurate_seek", "-ss", from]),
        );
        ffmpeg::reading(path, &options)
    }
}

#[derive(Clone, Copy)]
struct Listed {
    time: f64,
    is_key: bool,
}

#[derive(Clone)]
struct Video {
    path: PathBuf,
    container: Container,
    frames: Arc<[Listed]>,
    first: Decoded,
}

/// The frames in ffmpeg's `framecrc` listing.
fn frames_in(listing: &str) -> Vec<Listed> {
    let unit = listing.lines().find_map(|line| {
        let (above, below) = line.strip_prefix("#tb 0: ")?.split_once('/')?;
        Some(above.parse::<f64>().ok()? / below.parse::<f64>().ok()?)
    });
    let packet = |line: &str| {
        let fields: Vec<_> = line.strip_prefix("0,")?.split(',').map(str::trim).collect();
        let flags = fields
            .iter()
            .find_map(|field| u32::from_str_radix(field.strip_prefix("F=0x")?, 16).ok());
        Some((fields.get(1)?.parse::<f64>().ok()? * unit?, flags.unwrap_or(KEY)))
    };
    let packets: Vec<_> = listing.lines().filter_map(packet).collect();
    // What is shown before the first key frame cannot be decoded.
    let is_shown = |&&(time, flags): &&(f64, u32)| flags & DISCARDED == 0 && time >= packets[0].0;
    let listed = |&(time, flags): &(f64, u32)| Listed {
        time,
        is_key: flags & KEY != 0,
    };
    let mut frames: Vec<_> = packets.iter().filter(is_shown).map(listed).collect();
    frames.sort_by(|a, b| a.time.total_cmp(&b.time));
    frames
}

/// What runs of ffmpeg have said.
#[derive(Default)]
struct Log {
    frames: Vec<Decoded>,
    complaints: Vec<String>,
    has_failed: bool,
}

impl Log {
    /// Runs the command to its end, and gives its output.
    fn run(&mut self, command: &mut Command) -> Result<String> {
        let output = command.output().map_err(not_started)?;
        for logged in String::from_utf8_lossy(&output.stderr)
            .lines()
            .filter_map(Logged::parse)
        {
            match logged {
                Logged::Frame(frame) => self.frames.push(frame),
                Logged::Warning(text) | Logged::Error(text) => self.complaints.push(text),
            }
        }
        self.has_failed |= !output.status.success();
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    fn says(&self, signs: &[&str]) -> Option<&String> {
        self.complaints
            .iter()
            .find(|text| signs.iter().any(|sign| text.contains(sign)))
    }

    fn why_there_are_no_frames(&self) -> Error {
        match self.says(&SIGNS_OF_DAMAGE) {
            Some(reason) => damaged("video", reason),
            None if self.says(&["matches no streams"]).is_some() => {
                Error::file("it holds no video. Choose a file that does.")
            }
            None if self.says(&["not on whitelist"]).is_some() => Error::file(
                "it is a list of other files, or an unusual container. Open the videos themselves, or export it as MP4.",
            ),
            None => unsupported(
                format!(
                    "this video (ffmpeg says: {})",
                    self.complaints.last().map_or("nothing", String::as_str)
                ),
                "Export it as MP4 from the program that made it, or get a newer ffmpeg.",
            ),
        }
    }
}

pub fn open(path: &Path, container: Container) -> Result<Opened> {
    let (mut log, mut decoding) = (Log::default(), container.reading(path, None)?);
    decoding.args(["-vf", LOG_FRAMES, "-enc_time_base", "1/1000000", "-f", "null"]);
    let mut frames = if container == Container::Mp4 {
        log.run(decoding.args(["-frames:v", "1", "-"]))?;
        frames_in(
            &log.run(
                container
                    .reading(path, None)?
                    .args(["-c", "copy", "-f", "framecrc", "-"]),
            )?,
        )
    } else {
        log.run(decoding.arg("-"))?;
        log.frames
            .iter()
            .map(|&Decoded { time, is_key, .. }| Listed { time, is_key })
            .collect()
    };
    let is_damaged = match container {
        Container::Transport { packet } => {
            !path.metadata()?.len().is_multiple_of(packet.into()) && frames.pop().is_some()
        }
        _ => log.says(&SIGNS_OF_DAMAGE).is_some(),
    };
    let Some((first, last)) = log.frames.first().zip(frames.last()) else {
        return Err(log.why_there_are_no_frames());
    };
    let (whole, is_cut_off) = (frames.len() as u32, is_damaged || log.has_failed);
    let note = |[across, down]: [u32; 2]| {
        format!(
            "the video's pixels are not square but {across}:{down}. They are read as stored, so give both sides \
             with --pixel-size."
        )
    };
    let info = FileInfo {
        pages: whole + u32::from(is_cut_off),
        is_cut_off,
        interval: (whole > 1).then(|| (last.time - frames[0].time) / f64::from(whole - 1)),
        notes: first.aspect.map(note).into_iter().collect(),
        ..FileInfo::default()
    };
    let film = Film::new(Video {
        path: path.to_owned(),
        container,
        frames: frames.into(),
        first: first.clone(),
    });
    Ok(Opened::new(info, film.cut_off_after(is_cut_off.then_some(whole))))
}

impl Projector for Video {
    fn start(&self, page: u32) -> Result<(u32, Reel)> {
        let is_ordered = self.frames.is_sorted_by(|a, b| a.time + 2.0 * SAME_TIME < b.time);
        let first = if is_ordered {
            page.saturating_sub(LEAD) as usize
        } else {
            0
        };
        let start = first
            .checked_sub(1)
            .map(|before| self.frames[before].time.midpoint(self.frames[first].time));
        // The frames just before a key frame may need the one before that.
        let key = self.frames[1..=first].iter().filter(|frame| frame.is_key).nth_back(1);
        let mut command = self.container.reading(
            &self.path,
            key.filter(|_| self.container.can_seek()).map(|key| key.time),
        )?;
        let (trim, [width, height]) = (
            start.map(|start| format!("trim=start={start:.6},")).unwrap_or_default(),
            self.first.size,
        );
        command.args([
            "-vf",
            &format!("{LOG_FRAMES},{trim}scale={width}:{height},format=gray|gray16be|rgb24|rgb48be"),
        ]);
        command.args(["-enc_time_base", "1/1000000", "-c", "pam", "-f", "image2pipe", "-"]);
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(not_started)?;
        let (pipe, said) = child
            .stdout
            .take()
            .zip(child.stderr.take())
            .expect("its outputs are piped");
        let (sender, log) = channel();
        let running = Running {
            child,
            pipe: BufReader::new(pipe),
            log,
            video: self.clone(),
            start,
            next: first,
            ahead: None,
            complaint: None,
        };
        std::thread::Builder::new().spawn(move || {
            let lines = BufReader::new(said).split(b'\n').map_while(Result::ok);
            lines
                .filter_map(|line| Logged::parse(&String::from_utf8_lossy(&line)))
                .try_for_each(|logged| sender.send(logged))
        })?;
        Ok((first as u32, Box::new(running)))
    }

    fn cost_of_starting(&self) -> u32 {
        if self.container.can_seek() { 60 } else { 400 }
    }
}

struct Running {
    child: Child,
    pipe: BufReader<ChildStdout>,
    log: Receiver<Logged>,
    video: Video,
    /// Frames before this time are logged, but not written.
    start: Option<f64>,
    next: usize,
    /// A frame that has come in place of an earlier one, which could not be decoded.
    ahead: Option<(Image, Decoded)>,
    /// ffmpeg's last error since a key frame.
    complaint: Option<String>,
}

impl Running {
    /// The next frame that ffmpeg has logged and written, or `None` at the end.
    fn logged(&mut self) -> Option<Decoded> {
        loop {
            match self.log.recv_timeout(PATIENCE).ok()? {
                Logged::Frame(frame) => {
                    self.complaint.take_if(|_| frame.is_key);
                    if self.start.is_none_or(|start| frame.time >= start) {
                        return Some(frame);
                    }
                }
                Logged::Error(text) => self.complaint = Some(text),
                Logged::Warning(_) => {}
            }
        }
    }

    fn read(&mut self) -> Option<(Image, Decoded)> {
        self.pipe.fill_buf().ok().filter(|bytes| !bytes.is_empty())?;
        let mut image = still::pixels_of(PnmDecoder::new(&mut self.pipe).ok()?, ImageFormat::Pnm).ok()?;
        let decoded = self.logged()?;
        if decoded.added_bits > 0 {
            let samples: &mut [u16] = bytemuck::try_cast_slice_mut(image.bytes_mut()).ok()?;
            for sample in samples {
                *sample >>= decoded.added_bits;
            }
        }
        Some((image, decoded))
    }

    /// Why no more frames come, unless ffmpeg has ended well.
    fn failure(&mut self) -> Option<Error> {
        let is_writing = self.pipe.fill_buf().is_ok_and(|bytes| !bytes.is_empty());
        if is_writing {
            let _ = self.child.kill();
        }
        let status = self.child.wait().ok().filter(|status| !status.success())?;
        let error = |logged| {
            if let Logged::Error(text) = logged {
                Some(text)
            } else {
                None
            }
        };
        let said = std::iter::from_fn(|| self.log.recv_timeout(LAST_WORDS).ok())
            .filter_map(error)
            .last();
        let unsaid = if is_writing {
            "its output or its log is not as usual".into()
        } else {
            status.to_string()
        };
        let reason = said.unwrap_or(unsaid);
        Some(Error::file(format!(
            "ffmpeg stopped at frame {} ({reason}). Try again, or export the video as MP4.",
            self.next
        )))
    }
}

impl Iterator for Running {
    type Item = Result<Shot>;

    fn next(&mut self) -> Option<Self::Item> {
        let (page, wanted) = (self.next, self.video.frames.get(self.next)?.time);
        let (image, decoded) = loop {
            match self.ahead.take().or_else(|| self.read()) {
                Some((_, decoded)) if decoded.time < wanted - SAME_TIME => {}
                Some(frame) => break frame,
                None => return self.failure().map(Err),
            }
        };
        self.next += 1;
        let time = wanted - self.video.frames[0].time;
        if decoded.time > wanted + SAME_TIME {
            self.ahead = Some((image, decoded));
            let image = Err(Error::file(format!(
                "frame {page} is damaged. Copy or export the video again."
            )));
            return Some(Ok(Shot {
                image,
                time,
                note: None,
            }));
        }
        let ([width, height], [first_width, first_height]) = (decoded.size, self.video.first.size);
        let resized = (decoded.size != self.video.first.size).then(|| {
            format!(
                "the video changes its size, so frames of {width}×{height} are scaled to {first_width}×{first_height}."
            )
        });
        let damaged = self
            .complaint
            .as_ref()
            .map(|text| format!("some frames may show damage (ffmpeg says: {text})."));
        Some(Ok(Shot {
            image: Ok(image),
            time,
            note: damaged.or(resized),
        }))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
