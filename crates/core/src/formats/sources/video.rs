//! Video, through the `ffmpeg` program. Each frame comes once, at its own time.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Arc, OnceLock};

use image::ImageFormat;
use image::codecs::pnm::PnmDecoder;

use super::film::{Film, Projector, Reel};
use super::{Opened, still, unsupported};
use crate::formats::{FileInfo, damaged};
use crate::{Error, Image, Result};

/// A seek lands this many seconds early, since the frames just before a key frame may need the one before.
const RUN_UP: f64 = 2.0;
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
const DISCARDED: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Container {
    /// An MP4 file has a list of its frames, and can be entered at any time.
    Mp4,
    /// A Matroska file can be entered at any time.
    Matroska,
    /// In other files, only counting from the start finds a frame for certain.
    Other,
}

struct Video {
    path: PathBuf,
    container: Container,
    /// The frames' times in seconds, as ffmpeg counts them.
    times: Arc<[f64]>,
}

fn not_started(cause: io::Error) -> Error {
    let way = match std::env::consts::OS {
        "windows" => "`winget install ffmpeg`",
        "macos" => "`brew install ffmpeg`",
        _ => "`sudo apt install ffmpeg`",
    };
    let problem = if cause.kind() == io::ErrorKind::NotFound {
        "is not installed"
    } else {
        "does not start"
    };
    Error::file(format!(
        "video is read by the ffmpeg program, which {problem}. Get it with {way}, or from ffmpeg.org."
    ))
    .caused_by(cause)
}

fn ffmpeg() -> Command {
    let mut command = Command::new(std::env::var_os("MATCHLIGHT_FFMPEG").unwrap_or("ffmpeg".into()));
    // Ctrl-C must not end it before the frame in hand is done. It ends when its pipe closes.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    // No console window.
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(&mut command, 0x0800_0000);
    command.args(["-hide_banner", "-nostdin"]).stdin(Stdio::null());
    command
}

/// The ffmpeg command that reads the first video stream from `start` seconds on. No frame is repeated or dropped to
/// keep a rate.
fn reading(path: &Path, start: Option<f64>) -> Result<Command> {
    static RATE_FLAG: OnceLock<&str> = OnceLock::new();
    let flag = if let Some(flag) = RATE_FLAG.get() {
        flag
    } else {
        let help = ffmpeg().args(["-h", "long"]).output().map_err(not_started)?.stdout;
        RATE_FLAG.get_or_init(|| {
            if String::from_utf8_lossy(&help).contains("-fps_mode") {
                "-fps_mode"
            } else {
                "-vsync"
            }
        })
    };
    // A file must not be taken for an option or an address, or lead to one.
    let mut input = OsString::from("file:");
    input.push(path);
    let mut command = ffmpeg();
    command.args([
        "-v",
        "warning",
        "-protocol_whitelist",
        "file",
        "-fflags",
        "+discardcorrupt",
    ]);
    command.args(start.iter().flat_map(|start| ["-ss".into(), format!("{start:.6}")]));
    command
        .arg("-i")
        .arg(input)
        .args(["-map", "0:V:0", flag, "passthrough"]);
    Ok(command)
}

/// The frames' times from ffmpeg's `framecrc` listing.
fn times_in(listing: &str) -> Vec<f64> {
    let unit = listing.lines().find_map(|line| {
        let (above, below) = line.strip_prefix("#tb 0: ")?.split_once('/')?;
        Some(above.parse::<f64>().ok()? / below.parse::<f64>().ok()?)
    });
    let packet = |line: &str| {
        let fields: Vec<_> = line.strip_prefix("0,")?.split(',').map(str::trim).collect();
        let flags = fields
            .iter()
            .find_map(|field| u32::from_str_radix(field.strip_prefix("F=0x")?, 16).ok());
        Some((fields.get(1)?.parse::<f64>().ok()? * unit?, flags.unwrap_or(0)))
    };
    let packets: Vec<_> = listing.lines().filter_map(packet).collect();
    // What is shown before the first key frame cannot be decoded.
    let is_shown = |&&(time, flags): &&(f64, u32)| flags & DISCARDED == 0 && time >= packets[0].0;
    let mut times: Vec<_> = packets.iter().filter(is_shown).map(|&(time, _)| time).collect();
    times.sort_by(f64::total_cmp);
    times
}

pub fn open(path: &Path, container: Container) -> Result<Opened> {
    let codec: &[&str] = match container {
        Container::Mp4 => &["-c", "copy"],
        _ => &["-enc_time_base", "1/1000000", "-c", "wrapped_avframe"],
    };
    let output = reading(path, None)?
        .args(codec)
        .args(["-f", "framecrc", "-"])
        .output()
        .map_err(not_started)?;
    let said = String::from_utf8_lossy(&output.stderr);
    let damage = said
        .lines()
        .find(|line| SIGNS_OF_DAMAGE.iter().any(|sign| line.contains(sign)));
    let times: Arc<[f64]> = times_in(&String::from_utf8_lossy(&output.stdout)).into();
    if times.is_empty() {
        let reason = |line: &str| line.rsplit_once("] ").map_or(line, |(_, reason)| reason).to_owned();
        return Err(match damage {
            Some(line) => damaged("video", reason(line)),
            None if said.contains("matches no streams") => Error::file("it holds no video. Choose a file that does."),
            None => unsupported(
                format!(
                    "this video (ffmpeg says: {})",
                    reason(said.lines().next_back().unwrap_or("nothing"))
                ),
                "Export it as MP4 from the program that made it, or get a newer ffmpeg.",
            ),
        });
    }
    let (whole, is_cut_off) = (times.len() as u32, damage.is_some() || !output.status.success());
    let interval = (whole > 1).then(|| (times[times.len() - 1] - times[0]) / f64::from(whole - 1));
    let info = FileInfo {
        pages: whole + u32::from(is_cut_off),
        is_cut_off,
        interval,
        ..FileInfo::default()
    };
    let film = Film::new(Video {
        path: path.to_owned(),
        container,
        times,
    });
    Ok(Opened::new(info, film.cut_off_after(is_cut_off.then_some(whole))))
}

impl Projector for Video {
    fn start(&self, page: u32) -> Result<(u32, Reel)> {
        let first = page.saturating_sub(LEAD) as usize;
        let between = first
            .checked_sub(1)
            .map(|before| self.times[before].midpoint(self.times[first]));
        let is_clear = |time: &f64| self.container != Container::Other && *time > RUN_UP && *time < self.times[first];
        let start = between.filter(is_clear).map(|time| time - RUN_UP);
        let trim = if start.is_some() {
            format!("start={RUN_UP}")
        } else {
            format!("start_frame={first}")
        };
        let mut command = reading(&self.path, start)?;
        // The list of frames was made without decoding, so a frame that fails would shift all later ones.
        command.args((self.container == Container::Mp4).then_some("-xerror"));
        command.args(["-vf", &format!("trim={trim},format=gray|gray16be|rgb24|rgb48be")]);
        command.args(["-enc_time_base", "1/1000000", "-c", "pam", "-f", "image2pipe", "-"]);
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .map_err(not_started)?;
        let pipe = BufReader::new(child.stdout.take().expect("its output is piped"));
        Ok((
            first as u32,
            Box::new(Running {
                child,
                pipe,
                times: Arc::clone(&self.times),
                next: first,
            }),
        ))
    }

    fn cost_of_starting(&self) -> u32 {
        if self.container == Container::Other { 400 } else { 60 }
    }
}

struct Running {
    child: Child,
    pipe: BufReader<ChildStdout>,
    times: Arc<[f64]>,
    next: usize,
}

impl Iterator for Running {
    type Item = Result<(Image, f64)>;

    fn next(&mut self) -> Option<Self::Item> {
        let time = self.times.get(self.next)? - self.times[0];
        self.next += 1;
        self.pipe.fill_buf().ok().filter(|bytes| !bytes.is_empty())?;
        let decoder = PnmDecoder::new(&mut self.pipe).ok()?;
        Some(still::pixels_of(decoder, ImageFormat::Pnm).map(|image| (image, time)))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
