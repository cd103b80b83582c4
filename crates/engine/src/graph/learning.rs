//! The nodes that learn a model for each kind: a study, a lesson from each corrected picture, and their sum.

use std::rc::Rc;

use matchlight_core::formats::{FileStamp, short_name};
use matchlight_core::matches::{Corrections, Mark};
use matchlight_ops::matching::learn::{Place, Role, Syllabus};

use super::matching::{cleaned_like, source_of};
use super::{Builder, Graph, lineage};
use crate::node::Node;
use crate::operation::Operation;
use crate::project::recipe::{Kinds, MatchStep};

/// A picture, and a place in it.
type Example = (Rc<Node>, Place);

impl Builder<'_> {
    /// Also gives a note, if the recipe's saved models have to stand in. `templates` are the step's own.
    pub(super) fn models(
        &mut self,
        step: &MatchStep,
        scene: &Rc<Node>,
        templates: &[Rc<Node>],
        earlier: &Graph,
    ) -> (Vec<Rc<Node>>, Option<String>) {
        let kinds = self.recipe.kinds(step);
        let examples: Vec<_> = templates.iter().map(|template| self.example(step, scene, template)).collect();
        let corrected = self.corrected_pictures(step, scene, earlier);
        let model = |kind| self.model(step, scene, &kinds, kind, &examples, &corrected);
        let models: Vec<_> = (0..kinds.names.len()).map(model).collect();

        let missing = lineage(&models).into_iter().find_map(|node| match &node.operation {
            Operation::Read { path, stamp, .. } if *stamp == FileStamp::default() => Some(short_name(path)),
            _ => None,
        });
        let Some(name) = missing.filter(|_| step.models.len() == models.len()) else { return (models, None) };
        let saved = step.models.iter().map(|model| self.handle.node(Operation::SavedModel(model.clone()), Vec::new()));
        let note =
            format!("{name} is missing, so the model that was saved with the recipe is used, and learns nothing new.");
        (saved.collect(), Some(note))
    }

    /// A template that is cut from a picture is learned with what lies round it there.
    fn example(&self, step: &MatchStep, scene: &Rc<Node>, template: &Rc<Node>) -> Example {
        let (picture, place) = match template.operation {
            Operation::Crop(rect) => (&template.inputs[0], Place::Box(rect)),
            _ => (template, Place::Whole),
        };
        let needs_cleaning = step.clean_template && !picture.operation.is_cleaning();
        (if needs_cleaning { cleaned_like(self.handle, scene, picture) } else { Rc::clone(picture) }, place)
    }

    /// Each as the match would get it.
    fn corrected_pictures(
        &mut self,
        step: &MatchStep,
        scene: &Rc<Node>,
        earlier: &Graph,
    ) -> Vec<(Rc<Node>, Corrections)> {
        let mut pictures = Vec::new();
        for corrected in &step.corrections {
            let is_corrected = |picture: &Rc<Node>| source_of(picture).is_some_and(|source| corrected.is_of(&source));
            let picture = Some(Rc::clone(scene)).filter(is_corrected).or_else(|| {
                let frame = self.picture(&corrected.action(), Vec::new(), self.recipe.reading.wanted());
                let graph = self.on_frame(earlier, &frame);
                graph.steps.get(&step.input).map(|nodes| Rc::clone(&nodes.image)).filter(is_corrected)
            });
            pictures.extend(picture.map(|picture| (picture, corrected.corrections())));
        }
        pictures
    }

    fn model(
        &self,
        step: &MatchStep,
        scene: &Rc<Node>,
        kinds: &Kinds,
        kind: usize,
        examples: &[Example],
        corrected: &[(Rc<Node>, Corrections)],
    ) -> Rc<Node> {
        let own: Vec<_> = kinds.templates_of(kind).map(|index| &examples[index]).collect();
        let home = own.iter().find(|(_, place)| *place != Place::Whole).map_or(scene, |(picture, _)| picture);
        let study = self.handle.node(
            Operation::Study { places: own.iter().map(|(_, place)| *place).collect(), is_grey: step.settings.grey },
            std::iter::once(home).chain(own.iter().map(|(picture, _)| picture)).cloned().collect(),
        );

        let rivals = examples.iter().zip(&kinds.of_template).filter(|(_, other)| **other != kind);
        let rivals = rivals.map(|((picture, place), _)| {
            (picture, Syllabus { places: vec![(*place, Role::Rival)], ..Syllabus::default() })
        });
        let role = |mark: &Mark| match kinds.of_template[step.template_of(mark).unwrap_or(0)] {
            _ if !mark.verdict.is_for() => Role::Mistake,
            own if own == kind => Role::Object,
            _ => Role::Rival,
        };
        let marked = corrected.iter().map(|(picture, corrections)| {
            let marks = corrections.standing().map(|index| &corrections.marks[index]);
            let places = marks.map(|mark| (Place::Point(mark.at), role(mark))).collect();
            (picture, Syllabus { places, leave_out: corrections.leave_out.clone(), is_home: false })
        });
        let lessons = rivals.chain(marked).map(|(picture, syllabus)| {
            let syllabus = Syllabus { is_home: picture.id == home.id, ..syllabus };
            self.handle.node(Operation::Lesson(syllabus), vec![Rc::clone(&study), Rc::clone(picture)])
        });
        self.handle.node(Operation::Teach, std::iter::once(Rc::clone(&study)).chain(lessons).collect())
    }
}
