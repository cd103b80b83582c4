//! The nodes of a match: scores, their list, corrections and means. Each is its own, so that a change redoes little.

use std::collections::HashMap;
use std::rc::Rc;

use matchlight_core::matches::Mark;
use matchlight_core::{Error, Result, Threshold};
use matchlight_ops::MatchSettings;
use matchlight_ops::matching::{Aim, Example, Listing};

use super::{Builder, Graph, StepNodes};
use crate::node::{Node, NodeId};
use crate::operation::{Hint, Operation};
use crate::project::recipe::{Action, MatchStep};
use crate::request::Handle;

impl Builder<'_> {
    /// `parts` are the templates, and then the masks. On a frame, `pinned` is the step as the recipe has it.
    pub(super) fn matching(
        &mut self,
        step: &MatchStep,
        scene: &Rc<Node>,
        parts: &[Rc<Node>],
        earlier: &Graph,
        pinned: Option<&StepNodes>,
    ) -> Result<StepNodes> {
        if step.templates.is_empty() {
            return Err(Error::input("there is no template. Give at least one.").of_key("templates"));
        }
        let scores = match (step.settings.learn, pinned) {
            (false, _) => self.scores(step, scene, parts),
            (true, Some(StepNodes { image, .. })) => {
                let models = image.inputs.iter().skip(1);
                self.handle.node(image.operation.clone(), std::iter::once(scene).chain(models).cloned().collect())
            }
            (true, None) => {
                let (models, saved) = self.models(step, scene, &parts[..step.templates.len()], earlier);
                let masked = (parts.len() > step.templates.len()).then(|| "masks have no effect on learning.".into());
                let apply = Operation::Apply {
                    settings: step.settings.for_scoring(),
                    notes: saved.into_iter().chain(masked).collect(),
                };
                self.handle.node(apply, std::iter::once(Rc::clone(scene)).chain(models).collect())
            }
        };
        let list = self.list(step, &scores, pinned);
        let mut matches = self.corrected(step, list, &scores)?;
        if step.has_means() {
            let picture = Rc::clone(before_cleaning(scene));
            matches = self.handle.node(Operation::Means(step.limits.clone()), vec![matches, picture]);
        }
        Ok(StepNodes { image: scores, matches: Some(matches) })
    }

    fn scores(&self, step: &MatchStep, scene: &Rc<Node>, parts: &[Rc<Node>]) -> Rc<Node> {
        let by_name: HashMap<_, _> = step.parts().zip(parts).collect();
        let prepare = |(name, template): (&String, &Rc<Node>)| {
            let mask = step.mask_of(name).map(|mask| Rc::clone(by_name[mask]));
            let was_cut_after_cleaning = template.inputs.first().is_some_and(|from| from.operation.is_cleaning());
            let needs_cleaning = step.clean_template && !was_cut_after_cleaning;
            let template =
                if needs_cleaning { cleaned_like(self.handle, scene, template) } else { Rc::clone(template) };
            self.handle.node(Operation::Prepare, std::iter::once(template).chain(mask).collect())
        };
        let inputs = std::iter::once(Rc::clone(scene)).chain(step.templates.iter().zip(parts).map(prepare)).collect();
        // A tracker takes the scores themselves.
        let aim = (!step.settings.tracks()).then(|| Aim::of(&step.settings, step.templates.len(), self.near_misses));
        self.handle.node(Operation::Score(step.settings.for_scoring(), Hint(aim)), inputs)
    }

    fn list(&self, step: &MatchStep, scores: &Rc<Node>, pinned: Option<&StepNodes>) -> Rc<Node> {
        let settings = &step.settings;
        let kinds = self.recipe.kinds(step);
        let listing = Listing {
            // Across frames it is a scan that tracks.
            settings: MatchSettings {
                track: settings.track && pinned.is_none(),
                track_all: settings.track_all && pinned.is_none(),
                means: false,
                ..settings.clone()
            },
            kinds: if settings.learn { (0..kinds.names.len()).collect() } else { kinds.of_template },
            near_misses: self.near_misses,
        };
        let shares_its_cut = settings.threshold == Threshold::Auto && !settings.learn && !settings.track;
        let first = pinned.filter(|pinned| shares_its_cut && pinned.image.id != scores.id).and_then(StepNodes::list);
        let standard = first.map(|list| self.handle.node(Operation::Standard, vec![Rc::clone(list)]));
        self.handle.node(Operation::List(listing), std::iter::once(Rc::clone(scores)).chain(standard).collect())
    }

    fn corrected(&self, step: &MatchStep, list: Rc<Node>, scores: &Rc<Node>) -> Result<Rc<Node>> {
        let source = source_of(scores).filter(|_| !step.corrections.is_empty() && !step.settings.track);
        let Some(corrections) = source.map(|source| step.corrections_in(&source)).filter(|own| !own.is_empty()) else {
            return Ok(list);
        };
        let kinds = self.recipe.kinds(step);
        let example = |mark: &Mark| {
            let unknown = || Error::input("a correction names a step that is not one of the templates. Name one.");
            let template = step.template_of(mark).ok_or_else(|| unknown().of_key("corrections"))?;
            let kind = kinds.of_template[template];
            Ok(Example { kind, index: if step.settings.learn { kind } else { template } })
        };
        let examples = corrections.marks.iter().map(example).collect::<Result<_>>()?;
        let correct = Operation::Correct { corrections, examples, is_taught: step.settings.learn };
        Ok(self.handle.node(correct, vec![list, Rc::clone(scores)]))
    }
}

/// The step that brings in the picture which the node's main inputs lead back to.
pub(super) fn source_of(node: &Rc<Node>) -> Option<Action> {
    match std::iter::successors(Some(node), |node| node.inputs.first()).last()?.operation.clone() {
        Operation::Read { path, page, .. } => Some(Action::File { path, page }),
        Operation::Sample(image, page) => Some(Action::Sample { image, page }),
        Operation::Upload(pixels) => Some(Action::Embedded { pixels }),
        _ => None,
    }
}

fn before_cleaning(mut node: &Rc<Node>) -> &Rc<Node> {
    while let Some(earlier) = node.inputs.first().filter(|_| node.operation.is_cleaning()) {
        node = earlier;
    }
    node
}

/// The template after the filters and math that lead to `scene`.
pub(super) fn cleaned_like(handle: &Handle, scene: &Rc<Node>, template: &Rc<Node>) -> Rc<Node> {
    let raw = before_cleaning(scene);
    let mut replayed: HashMap<NodeId, Rc<Node>> = HashMap::from([(raw.id, Rc::clone(template))]);
    let mut waiting = vec![scene];
    while let Some(&node) = waiting.last() {
        let is_due = |input: &&Rc<Node>| input.operation.is_cleaning() && !replayed.contains_key(&input.id);
        if let Some(input) = node.inputs.iter().find(is_due).filter(|_| is_due(&node)) {
            waiting.push(input);
            continue;
        }
        if is_due(&node) {
            let inputs = node.inputs.iter().map(|input| Rc::clone(replayed.get(&input.id).unwrap_or(input)));
            replayed.insert(node.id, handle.node(node.operation.clone(), inputs.collect()));
        }
        waiting.pop();
    }
    Rc::clone(&replayed[&scene.id])
}
