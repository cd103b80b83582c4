//! The recipe being edited, with its history.
//!
//! Each state in the history belongs to a document, which has the file. So undo cannot aim a save at another's file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use matchlight_core::formats::short_name;
use matchlight_core::{Error, Result};

use super::edit::{self, Edit, Origin};
use super::recipe::Recipe;

const UNDO_STEPS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DocumentId(usize);

struct Document {
    path: Option<PathBuf>,
    /// What could be had again if the program ended now.
    safe: Option<Arc<Recipe>>,
}

#[derive(Clone, PartialEq)]
struct State {
    recipe: Arc<Recipe>,
    document: DocumentId,
}

pub struct Project {
    now: State,
    /// The state when the last gesture ended.
    settled: State,
    past: Vec<State>,
    future: Vec<State>,
    documents: Vec<Document>,
}

impl Document {
    fn new(recipe: &Arc<Recipe>, origin: Origin) -> Self {
        match origin {
            Origin::BuiltIn => Self {
                path: None,
                safe: Some(Arc::clone(recipe)),
            },
            Origin::File(path) => Self {
                path: Some(path),
                safe: Some(Arc::clone(recipe)),
            },
            Origin::ChangedFrom(path, saved) => Self {
                path: Some(path),
                safe: Some(Arc::new(saved)),
            },
            Origin::Unsaved => Self { path: None, safe: None },
        }
    }
}

impl Project {
    pub fn new(recipe: Recipe, origin: Origin) -> Self {
        let now = State {
            recipe: Arc::new(recipe),
            document: DocumentId(0),
        };
        let documents = vec![Document::new(&now.recipe, origin)];
        Self {
            settled: now.clone(),
            now,
            past: Vec::new(),
            future: Vec::new(),
            documents,
        }
    }

    /// The same `Arc` until an edit changes something.
    pub fn recipe(&self) -> &Arc<Recipe> {
        &self.now.recipe
    }

    pub fn document(&self) -> DocumentId {
        self.now.document
    }

    /// Where this document was opened from or saved to.
    pub fn path(&self) -> Option<&Path> {
        self.documents[self.now.document.0].path.as_deref()
    }

    pub fn title(&self) -> String {
        self.path().map_or("Untitled".into(), short_name)
    }

    /// Whether there is work that is not saved.
    pub fn is_changed(&self) -> bool {
        self.documents[self.now.document.0].safe.as_ref() != Some(&self.now.recipe)
    }

    pub fn can_undo(&self) -> bool {
        !self.past.is_empty() || self.now != self.settled
    }

    pub fn can_redo(&self) -> bool {
        !self.future.is_empty() && self.now == self.settled
    }

    /// Makes the whole edit or none of it. Returns the step that the user will want in hand, if it is another.
    pub fn apply(&mut self, edit: Edit) -> Result<Option<String>> {
        match edit {
            Edit::Start(recipe, origin) => self.start(recipe, origin),
            Edit::Settle => self.settle(),
            Edit::Undo => {
                self.settle();
                if let Some(earlier) = self.past.pop() {
                    let left = self.go_to(earlier);
                    self.future.push(left);
                }
            }
            Edit::Redo => {
                self.settle();
                if let Some(later) = self.future.pop() {
                    let left = self.go_to(later);
                    self.past.push(left);
                }
            }
            Edit::Saved { document, recipe, path } => {
                self.release(&path, &recipe);
                self.documents[document.0] = Document {
                    path: Some(path),
                    safe: Some(recipe),
                };
            }
            edit => return self.change(edit),
        }
        Ok(None)
    }

    fn change(&mut self, edit: Edit) -> Result<Option<String>> {
        let mut recipe = Recipe::clone(&self.now.recipe);
        let in_hand = edit::change(&mut recipe, edit)?;
        if recipe != *self.now.recipe {
            if recipe != recipe.clone() {
                return Err(Error::input("that is not a number. Type one."));
            }
            recipe.forget_models_outdated_since(&self.now.recipe);
            self.now.recipe = Arc::new(recipe);
        }
        Ok(in_hand)
    }

    fn start(&mut self, recipe: Recipe, origin: Origin) {
        self.settle();
        let recipe = Arc::new(recipe);
        if let Origin::File(path) = &origin {
            self.release(path, &recipe);
        }
        self.documents.push(Document::new(&recipe, origin));
        self.now = State {
            recipe,
            document: DocumentId(self.documents.len() - 1),
        };
        self.settle();
    }

    /// The file now holds `content`. A document that knew it with something else must not save over it unasked.
    fn release(&mut self, path: &Path, content: &Arc<Recipe>) {
        for document in &mut self.documents {
            if document.path.as_deref() == Some(path) && document.safe.as_ref() != Some(content) {
                *document = Document { path: None, safe: None };
            }
        }
    }

    fn settle(&mut self) {
        if self.now != self.settled {
            self.past.push(std::mem::replace(&mut self.settled, self.now.clone()));
            self.past.drain(..self.past.len().saturating_sub(UNDO_STEPS));
            self.future.clear();
        }
    }

    /// Returns the state that was left.
    fn go_to(&mut self, state: State) -> State {
        self.now = state.clone();
        std::mem::replace(&mut self.settled, state)
    }
}

#[cfg(test)]
mod tests {
    use matchlight_core::Rect;

    use super::*;
    use crate::project::recipe::SampleRecipe;

    fn apply(project: &mut Project, edits: impl IntoIterator<Item = Edit>) -> (String, bool) {
        for edit in edits {
            project.apply(edit).unwrap();
        }
        (project.title(), project.is_changed())
    }

    fn move_to(x: u32) -> Edit {
        Edit::MoveBox {
            template: "template".into(),
            to: Rect::new(x, 0, 9, 9),
        }
    }

    fn saved_as(project: &Project, path: &str) -> Edit {
        Edit::Saved {
            document: project.document(),
            recipe: Arc::clone(project.recipe()),
            path: path.into(),
        }
    }

    #[test]
    fn undo_takes_the_file_back_with_the_recipe() {
        let mut project = Project::new(SampleRecipe::Count.recipe(), Origin::File("a.toml".into()));
        let open_b = Edit::Start(SampleRecipe::Clean.recipe(), Origin::File("b.toml".into()));
        assert_eq!(apply(&mut project, [move_to(1), open_b]), ("b.toml".into(), false));
        assert_eq!(apply(&mut project, [Edit::Undo]), ("a.toml".into(), true));
        assert_eq!(apply(&mut project, [Edit::Undo]), ("a.toml".into(), false));
        assert_eq!(apply(&mut project, [Edit::Redo, Edit::Redo]), ("b.toml".into(), false));
    }

    #[test]
    fn a_file_that_was_saved_over_is_no_longer_the_earlier_documents() {
        let mut project = Project::new(SampleRecipe::Count.recipe(), Origin::File("a.toml".into()));
        apply(
            &mut project,
            [Edit::Start(SampleRecipe::Clean.recipe(), Origin::BuiltIn)],
        );
        let saved = saved_as(&project, "a.toml");
        assert_eq!(apply(&mut project, [saved]), ("a.toml".into(), false));
        assert_eq!(apply(&mut project, [Edit::Undo]), ("Untitled".into(), true));
    }

    #[test]
    fn a_slow_save_marks_only_what_it_wrote() {
        let mut project = Project::new(SampleRecipe::Count.recipe(), Origin::Unsaved);
        let saved = saved_as(&project, "a.toml");
        assert_eq!(apply(&mut project, [move_to(1), saved]), ("a.toml".into(), true));
        assert_eq!(apply(&mut project, [Edit::Undo]), ("a.toml".into(), false));
    }

    #[test]
    fn moving_a_box_drops_a_saved_model_and_another_edit_does_not() {
        let text = include_str!("../../../../tests/recipes/learned.toml");
        let model = text.parse::<toml::Table>().unwrap()["step"]
            .as_array()
            .unwrap()
            .last()
            .unwrap()["models"][0]
            .clone();
        let mut recipe = SampleRecipe::Count.recipe();
        recipe.matching_mut("match").unwrap().models = vec![Arc::new(model.try_into().unwrap())];
        let mut project = Project::new(recipe.clone(), Origin::BuiltIn);
        let models = |recipe: &Recipe| recipe.matching("match").unwrap().models.len();

        recipe.matching_mut("match").unwrap().settings.max = Some(3);
        recipe.forget_models_outdated_since(project.recipe());
        assert_eq!(models(&recipe), 1);
        apply(&mut project, [move_to(1)]);
        assert_eq!(models(project.recipe()), 0);
    }

    #[test]
    fn a_gesture_is_one_step_and_a_new_edit_ends_redo() {
        let mut project = Project::new(SampleRecipe::Count.recipe(), Origin::BuiltIn);
        assert!(apply(&mut project, [move_to(1), move_to(2), Edit::Settle]).1);
        assert!(!apply(&mut project, [Edit::Undo]).1 && !project.can_undo() && project.can_redo());
        apply(&mut project, [move_to(3)]);
        assert!(!project.can_redo());
    }
}
