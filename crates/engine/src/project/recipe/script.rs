//! A recipe's match as a shell command, or as Python for OpenCV.

use std::fmt::Write;
use std::path::Path;

use matchlight_core::{Error, Method, Rect, Result, Threshold};
use matchlight_ops::{Alpha, MatchSettings};

use super::Recipe;
use crate::project::Source;
use crate::steps::{Action, CropStep, MatchStep, Picture};

/// With more, the line would be too long to read or to run.
const MOST_SCENES: usize = 50;

/// A match whose pictures come straight from files.
struct Plain<'a> {
    scene: &'a Path,
    templates: Vec<&'a Path>,
    /// The boxes, with their kinds.
    boxes: Vec<(Option<&'a String>, Rect)>,
    mask: Option<&'a Path>,
}

impl<'a> Plain<'a> {
    fn of(recipe: &'a Recipe, step: &'a MatchStep) -> Option<Self> {
        let file = |name: &String| match recipe.action(name)? {
            Action::Picture(Picture {
                source: Source::Path { path },
                page: 0,
            }) if !recipe.step(name)?.off => Some(path.as_path()),
            _ => None,
        };
        let cut = |template: &String| match recipe.action(template)? {
            Action::Crop(CropStep { input, rect }) => Some((file(input)?, (step.kind_of(template), *rect))),
            _ => None,
        };
        // To the command, boxes without a name are one kind.
        let are_kinds_alike =
            step.templates.len() == 1 || step.settings.has_model() || step.kinds.len() == step.templates.len();
        let (mut templates, boxes): (Vec<_>, Vec<_>) = match step.templates.iter().map(cut).collect::<Option<_>>() {
            Some(cuts) if are_kinds_alike => cuts,
            _ if step.kinds.is_empty() => (step.templates.iter().map(file).collect::<Option<_>>()?, Vec::new()),
            _ => return None,
        };
        if !boxes.is_empty() {
            templates.dedup();
        }
        if (templates.len() > 1 && !boxes.is_empty())
            || (recipe.reading.depth.is_some_and(|depth| depth > 0) && !boxes.is_empty())
            || !step.corrections.is_empty()
            || !step.exclude.is_empty()
            || !step.zones.is_empty()
        {
            return None;
        }
        let mask = step.mask_of(&step.templates[0]);
        if step.templates.iter().any(|template| step.mask_of(template) != mask) {
            return None;
        }
        Some(Self {
            scene: file(&step.input)?,
            templates,
            boxes,
            mask: mask.map_or(Some(None), |mask| file(mask).map(Some))?,
        })
    }
}

/// A path as a word that no shell or option parser takes for anything else.
pub fn quoted(path: &Path) -> String {
    let text = path.to_string_lossy();
    let text = if text.starts_with(['-', '=']) {
        format!("./{text}")
    } else {
        text.into_owned()
    };
    word(&text)
}

/// Quotes `text` for a shell. Both of Windows' shells take double quotes, which its file names cannot hold, and no
/// escapes.
fn word(text: &str) -> String {
    if cfg!(windows) {
        format!("\"{text}\"")
    } else {
        shlex::try_quote(text).map_or_else(|_| "''".into(), Into::into)
    }
}

/// The command that does what the recipe does, or `None` if one command cannot say it all.
pub fn command(recipe: &Recipe, step: &MatchStep) -> Option<String> {
    let (plain, settings, mut usual) = (Plain::of(recipe, step)?, &step.settings, MatchSettings::default());
    if !plain.boxes.is_empty() {
        usual.threshold = Threshold::Auto;
    }
    let pictures: Vec<_> = recipe.pictures.iter().map(Source::as_path).collect::<Option<_>>()?;
    let scenes = if pictures.is_empty() {
        vec![plain.scene]
    } else {
        pictures
    };
    if scenes.len() > MOST_SCENES {
        return None;
    }
    let mut words = vec!["matchlight match".to_owned()];
    words.extend(scenes.iter().map(|scene| quoted(scene)));
    if plain.boxes.is_empty() || plain.templates != scenes {
        words.extend(
            plain
                .templates
                .iter()
                .map(|template| format!("-t {}", quoted(template))),
        );
    }
    for (kind, rect) in &plain.boxes {
        let value = kind.map_or(rect.to_string(), |kind| word(&format!("{kind}={rect}")));
        words.push(format!(
            "--template-box{}{value}",
            if kind.is_some() { '=' } else { ' ' }
        ));
    }
    for limit in &step.limits {
        words.push(format!("--keep {}", word(&limit.to_string())));
    }
    for (class, limit) in step
        .classes
        .iter()
        .flat_map(|class| class.limits.iter().map(move |limit| (class, limit)))
    {
        words.push(format!("--class={}", word(&format!("{}:{limit}", class.name))));
    }
    let when = |is_set: bool, word: String| is_set.then_some(word);
    words.extend(
        [
            plain.mask.map(|mask| format!("--mask {}", quoted(mask))),
            when(settings.method != usual.method, format!("--method {}", settings.method)),
            when(
                settings.threshold != usual.threshold,
                format!("--threshold {}", settings.threshold),
            ),
            settings.max.map(|max| format!("--max {max}")),
            when(
                settings.overlap != usual.overlap,
                format!("--overlap {}", settings.overlap),
            ),
            settings.region.map(|region| format!("--region {region}")),
            when(settings.grey, "--grey".into()),
            when(settings.alpha != usual.alpha, format!("--alpha {}", settings.alpha)),
            when(settings.path != usual.path, format!("--path {}", settings.path)),
            settings.angles.map(|angles| format!("--angles {angles}")),
            settings.scales.map(|scales| format!("--scales {scales}")),
            when(settings.mirror, "--mirror".into()),
            when(
                settings.polarity != usual.polarity,
                format!("--polarity {}", settings.polarity),
            ),
            settings.contrast.map(|contrast| format!("--contrast {contrast}")),
            when(settings.exhaustive, "--exhaustive".into()),
            when(settings.track, "--track".into()),
            when(settings.track_all, "--track-all".into()),
            recipe
                .reading
                .channels
                .as_ref()
                .map(|channels| format!("--channels {channels}")),
            recipe.reading.depth.map(|depth| format!("--depth {depth}")),
            recipe
                .reading
                .pixel_size
                .as_ref()
                .map(|size| format!("--pixel-size {}", word(&size.to_string()))),
            when(settings.learn, "--learn".into()),
            when(settings.means, "--means".into()),
            when(settings.measure, "--measure".into()),
            when(settings.outlines, "--outlines".into()),
        ]
        .into_iter()
        .flatten(),
    );
    Some(words.join(" "))
}

/// `cut` is the score that was required, and `is_grey` says whether luma was compared.
pub fn opencv(recipe: &Recipe, step: &MatchStep, cut: Option<f32>, is_grey: bool) -> Result<String> {
    let settings = &step.settings;
    let plain = Plain::of(recipe, step).filter(|plain| step.templates.len() == 1 && plain.boxes.len() <= 1 && !settings.uses_pose_search() && !settings.mirror && !settings.tracks() && recipe.reading.channels.is_none() && !settings.has_model() && step.limits.is_empty()).ok_or_else(|| {
        Error::input("OpenCV code is given for one upright template, with its pictures straight from files and no shapes, learning, corrections or limits. Use “Copy as command”.")
    })?;
    let template_box = plain.boxes.first().map(|&(_, rect)| rect);
    // A JSON string is a Python one too.
    let text = |path: &Path| serde_json::Value::from(path.to_string_lossy()).to_string();
    let part = |rect: Option<Rect>| {
        rect.map_or(String::new(), |rect| {
            format!("[{}:{}, {}:{}]", rect.y, rect.bottom(), rect.x, rect.right())
        })
    };
    let flags = match settings.alpha {
        Alpha::Channel => "cv2.IMREAD_UNCHANGED",
        _ if is_grey => "cv2.IMREAD_GRAYSCALE",
        _ => "cv2.IMREAD_COLOR",
    };
    let mut code = String::from("import cv2\nimport numpy as np\n\n");
    let _ = writeln!(
        code,
        "scene = cv2.imread({}, {flags}){}",
        text(plain.scene),
        part(settings.region)
    );
    let _ = writeln!(
        code,
        "template = cv2.imread({}, {flags}){}",
        text(plain.templates[0]),
        part(template_box)
    );
    let _ = match plain.mask {
        Some(mask) => writeln!(code, "mask = cv2.imread({}, cv2.IMREAD_GRAYSCALE)", text(mask)),
        None if settings.alpha == Alpha::Mask && !is_grey => writeln!(
            code,
            "alpha = np.atleast_3d(cv2.imread({}, cv2.IMREAD_UNCHANGED)){}[:, :, 3:]\nmask = np.uint8(alpha >= 0.95 * alpha.max()) if alpha.size else None",
            text(plain.templates[0]),
            part(template_box)
        ),
        None => writeln!(code, "mask = None"),
    };
    let (method, sign) = (
        settings.method.to_string().to_uppercase().replace('-', "_"),
        if settings.method.lowest_is_best() { "-" } else { "" },
    );
    let lists_best = settings.threshold == Threshold::Best || (cut.is_none() && settings.max.is_none());
    let limit = if lists_best {
        "1".into()
    } else {
        settings.max.map_or("None".into(), |max| max.to_string())
    };
    let (cut, [left, top]) = (
        cut.map_or("-np.inf".into(), |cut| Method::merit(settings.method, cut).to_string()),
        settings.region.unwrap_or_default().origin(),
    );
    if settings.threshold == Threshold::Auto {
        code += "# The automatic threshold may also have dropped weak side peaks, which its cut alone lets through.\n";
    }
    let _ = write!(
        code,
        "scores = cv2.matchTemplate(scene, template, cv2.TM_{method}, mask=mask)
merit = np.where(np.isfinite({sign}scores), {sign}scores, -np.inf)
peaks = np.argwhere((merit >= {cut}) & (merit == cv2.dilate(merit, np.ones((3, 3)))))
h, w = template.shape[:2]
kept = []
for y, x in sorted(peaks, key=lambda at: -merit[at[0], at[1]]):
    shared = [max(w - abs(x - u), 0) * max(h - abs(y - v), 0) for u, v in kept]
    if all(area / (2 * w * h - area) <= {} for area in shared):
        kept.append((x, y))
        print(x + {left}, y + {top}, scores[y, x])
    if len(kept) == {limit}:
        break
",
        settings.overlap
    );
    Ok(code)
}
