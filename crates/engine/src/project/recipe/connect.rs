//! Changes to a recipe that keep its steps connected.

use matchlight_core::formats::short_name;
use matchlight_core::pixels::Layout;
use matchlight_core::{Error, Image, Rect, Result, Threshold};
use matchlight_ops::MatchSettings;

use super::{Recipe, Step};
use crate::project::{Collection, Source};
use crate::steps::{Action, CropStep, FilterStep, MatchStep, Picture};

/// A name for one more input of a math step. It stops short of `x` and `y`, which are built in.
pub fn unused_letter(inputs: &[(String, String)]) -> Option<String> {
    ('a'..='w')
        .map(String::from)
        .find(|letter| inputs.iter().all(|(used, _)| used != letter))
}

impl Recipe {
    fn redirect(&mut self, from: &str, to: &str, first_step: usize) {
        let inputs = self.steps[first_step..]
            .iter_mut()
            .flat_map(|step| step.action.step_names_mut());
        inputs
            .filter(|input| *input == from)
            .for_each(|input| *input = to.into());
    }

    pub fn rename(&mut self, old: &str, new: &str) -> Result<()> {
        if new.is_empty() || (new != old && self.step(new).is_some()) {
            return Err(Error::input(format!(
                "a step cannot be called `{new}`. Give it a name of its own."
            )));
        }
        self.set_name(old, new);
        Ok(())
    }

    fn set_name(&mut self, old: &str, new: &str) {
        self.redirect(old, new, 0);
        self.steps
            .iter_mut()
            .map(|step| &mut step.name)
            .chain(&mut self.scene)
            .chain(&mut self.reference)
            .filter(|name| *name == old)
            .for_each(|name| *name = new.into());
    }

    /// Steps that took it take its input instead, and those that cannot do without it go too.
    pub fn remove(&mut self, name: &str) {
        let Some(index) = self.position(name) else { return };
        let removed = self.steps.remove(index);
        let stand_in = if removed.action.is_preprocessing() || matches!(removed.action, Action::Crop(_)) {
            removed.action.main_input()
        } else {
            None
        };
        for step in &mut self.steps {
            match &mut step.action {
                Action::Match(step) if !removed.action.is_preprocessing() => step.remove_part(name),
                Action::Filter(FilterStep { footprint, .. }) => drop(footprint.take_if(|footprint| footprint == name)),
                _ => {}
            }
        }
        if let Some(input) = stand_in {
            self.redirect(name, input, 0);
        }
        let is_orphan = |action: &Action| {
            action.inputs().iter().any(|input| *input == name)
                || matches!(action, Action::Match(step) if step.templates.is_empty())
        };
        while let Some(orphan) = self
            .steps
            .iter()
            .find(|step| is_orphan(&step.action))
            .map(|step| step.name.clone())
        {
            self.remove(&orphan);
        }
        self.reference.take_if(|reference| reference == name);
        if self.scene.take_if(|scene| scene == name).is_some() {
            self.pictures = Collection::default();
        }
    }

    /// Swaps a step with the next. Two preprocessing steps in a chain swap their turns too.
    pub fn swap_with_next(&mut self, index: usize) -> Result<()> {
        let Some([first, second]) = self
            .steps
            .get(index..index + 2)
            .map(|pair| [pair[0].clone(), pair[1].clone()])
        else {
            return Ok(());
        };
        if second.action.inputs().contains(&&first.name) {
            let can_swap = first.action.is_preprocessing() && second.action.is_preprocessing();
            let (true, Some(source)) = (can_swap, first.action.main_input()) else {
                return Err(Error::input(format!(
                    "`{}` takes `{}`, so it must stay after it.",
                    second.name, first.name
                )));
            };
            self.redirect(&second.name, &first.name, index + 2);
            for (step, from, to) in [(index, source, &second.name), (index + 1, &first.name, source)] {
                self.steps[step]
                    .action
                    .step_names_mut()
                    .into_iter()
                    .filter(|input| *input == from)
                    .for_each(|input| input.clone_from(to));
            }
        }
        self.steps.swap(index, index + 1);
        Ok(())
    }

    /// Puts a step right after `input`, and between it and whatever took it.
    pub fn splice(&mut self, input: &str, name: &str, action: Action) -> String {
        let index = self.position(input).map_or(self.steps.len(), |index| index + 1);
        let name = self.insert(index, name, action);
        self.redirect(input, &name, index + 1);
        name
    }

    /// The scene after all its preprocessing.
    pub fn preprocessed_scene(&self) -> Option<String> {
        let first = self.scene.as_ref().or(self.steps.first().map(|step| &step.name))?;
        Some(
            self.steps
                .iter()
                .fold(first, |end, step| {
                    if step.action.is_preprocessing() && step.action.main_input() == Some(end) {
                        &step.name
                    } else {
                        end
                    }
                })
                .clone(),
        )
    }

    /// A new step preprocesses the step in hand or, from a match or its template, the picture that is searched.
    pub fn step_to_preprocess(&self, in_hand: &str) -> Option<String> {
        let step = self.step(in_hand)?;
        if step.action.lists_objects() {
            step.action.main_input().cloned()
        } else if self.is_template(in_hand) {
            self.preprocessed_scene()
        } else {
            Some(step.name.clone())
        }
    }

    /// Gives a match, which is made if need be, one more template or this one alone. Returns the two steps' names.
    pub fn use_template(
        &mut self,
        matching: Option<&str>,
        name: &str,
        template: Action,
        keeps_others: bool,
    ) -> Option<(String, String)> {
        let Some(matching) = matching.filter(|name| self.matching(name).is_some()) else {
            let input = if let Action::Crop(CropStep { input, .. }) = &template {
                input.clone()
            } else {
                self.preprocessed_scene()?
            };
            let clean_template = self.action(&input).is_some_and(|action| action.is_preprocessing());
            let template = self.push(name, template);
            let step = MatchStep::new(
                input,
                template.clone(),
                MatchSettings {
                    threshold: Threshold::Auto,
                    ..MatchSettings::default()
                },
            );
            return Some((
                self.push("match", Action::Match(MatchStep { clean_template, ..step })),
                template,
            ));
        };
        let step = self.matching_mut(matching)?;
        // A mask is made for one template, so the new one must not get it.
        step.set_mask("", None);
        let kind = step
            .templates
            .last()
            .and_then(|last| step.kind_of(last))
            .cloned()
            .unwrap_or_default();
        if !keeps_others {
            let old: Vec<_> = step.parts().cloned().collect();
            for name in &old {
                self.matching_mut(matching)?.remove_part(name);
                self.remove_if_unused(name);
            }
        }
        let template = self.insert(self.position(matching)?, name, template);
        let step = self.matching_mut(matching)?;
        step.templates.push(template.clone());
        step.set_kind(&template, &kind);
        Some((matching.into(), template))
    }

    pub fn remove_if_unused(&mut self, name: &str) {
        let is_used = [&self.scene, &self.reference]
            .iter()
            .any(|role| role.as_deref() == Some(name))
            || self
                .steps
                .iter()
                .any(|step| step.action.inputs().iter().any(|input| *input == name));
        if let Some(index) = self
            .position(name)
            .filter(|&index| !is_used && !self.steps[index].action.is_preprocessing())
        {
            self.steps
                .remove(index)
                .action
                .inputs()
                .into_iter()
                .for_each(|input| self.remove_if_unused(input));
        }
    }

    /// Templates that were cut from the old scene stay cut from it.
    pub fn replace_scene(&mut self, name: &str, action: Action) {
        let Some(old) = self.scene.clone().filter(|scene| self.step(scene).is_some()) else {
            self.scene = Some(self.insert(0, name, action));
            return;
        };
        let is_cut = |step: &&Step| {
            self.is_cut_template(step) && self.source_of(&step.name).is_some_and(|source| source.name == old)
        };
        let cut: Vec<_> = self.steps.iter().filter(is_cut).map(|step| step.name.clone()).collect();
        let new = self.insert(0, name, action);
        self.redirect(&old, &new, 0);
        let old_as_shown = if cut.is_empty() {
            old.clone()
        } else {
            self.preprocessed_as_a_whole(&new, &old)
        };
        let is_preprocessed = self.steps.iter().any(|step| step.action.is_preprocessing());
        for step in &mut self.steps {
            match &mut step.action {
                Action::Crop(CropStep { input, .. }) if cut.contains(&step.name) => input.clone_from(&old_as_shown),
                Action::Match(step) => step.clean_template |= is_preprocessed && !cut.is_empty(),
                _ => {}
            }
        }
        self.scene = Some(new.clone());
        if self.reference.as_ref() == Some(&old) {
            self.reference = Some(new.clone());
        }
        self.remove_if_unused(&old);
        if self.step(name).is_none() {
            self.set_name(&new, name);
        }
    }

    /// An alignment or a second picture cannot be applied to a template once it is cut. The old scene then gets its
    /// own copies of the steps that preprocess `scene`. Returns the step to cut from.
    fn preprocessed_as_a_whole(&mut self, scene: &str, old: &str) -> String {
        let mut chain: Vec<Step> = Vec::new();
        for step in self.steps.iter().filter(|step| step.action.is_preprocessing()) {
            if step.action.main_input().map(String::as_str) == Some(chain.last().map_or(scene, |last| &last.name)) {
                chain.push(step.clone());
            }
        }
        let needs_the_whole = |step: &Step| {
            let is_other_picture = |name: &&String| self.source_of(name).is_some_and(|source| source.name != scene);
            !step.off && !matches!(step.action, Action::Filter(_)) && step.action.inputs().iter().any(is_other_picture)
        };
        if !chain.iter().any(needs_the_whole) {
            return old.into();
        }
        let mut copies = vec![(scene.to_owned(), old.to_owned())];
        for Step { name, off, mut action } in chain {
            for input in action.step_names_mut() {
                if let Some((_, copy)) = copies.iter().find(|(original, _)| original == input) {
                    input.clone_from(copy);
                }
            }
            let index = self.position(&name).unwrap_or(self.steps.len());
            copies.push((name.clone(), self.insert(index, &format!("{name} of {old}"), action)));
            self.steps[index].off = off;
        }
        copies.pop().map_or(old.into(), |(_, last)| last)
    }

    /// Makes `frame` the scene that new templates are cut from. Earlier ones keep theirs, if they are to stay.
    pub fn pin_scene(&mut self, frame: Action, keeps_templates: bool) {
        if self.scene_action() == Some(&frame) {
            return;
        }
        let Some(scene) = self.scene.clone() else { return };
        if keeps_templates {
            self.replace_scene(&frame.path().map_or("frame".into(), short_name), frame);
        } else {
            self.repoint(&scene, frame);
        }
    }

    /// Gives a step another source. One that was named after its file takes the new file's name, which is returned.
    pub fn repoint(&mut self, name: &str, source: Action) -> String {
        let new_file = source.path().map(short_name);
        let old = self.action_mut(name).map(|action| std::mem::replace(action, source));
        let old_file = old.as_ref().and_then(|action| action.path()).map(short_name);
        match (old_file, new_file) {
            (Some(old_file), Some(new_file)) if name.starts_with(&old_file) && old_file != new_file => {
                let new_name = self.unused_name(&new_file);
                self.set_name(name, &new_name);
                new_name
            }
            _ => name.into(),
        }
    }

    /// Moves a template's box. A painted mask stretches with it.
    pub fn move_box(&mut self, template: &str, to: Rect) -> Result<()> {
        if let Some(Action::Crop(CropStep { rect, .. })) = self.action_mut(template) {
            *rect = to;
        }
        let mask_of_template = |step: &Step| match &step.action {
            Action::Match(step) if step.has_part(template) => {
                let mask = step.mask_of(template);
                let is_shared = step
                    .templates
                    .iter()
                    .any(|other| other != template && step.mask_of(other) == mask);
                if is_shared { None } else { mask.cloned() }
            }
            _ => None,
        };
        for mask in self.steps.iter().filter_map(mask_of_template).collect::<Vec<_>>() {
            if let Some(Action::Picture(Picture {
                source: Source::Pasted { pixels, .. },
                ..
            })) = self.action_mut(&mask)
            {
                *pixels = stretched(pixels, to.size())?;
            }
        }
        Ok(())
    }
}

fn stretched(mask: &Image, [width, height]: [u32; 2]) -> Result<Image> {
    if mask.layout().size() == [width, height] {
        return Ok(mask.clone());
    }
    let layout = Layout::new(width.into(), height.into(), mask.channels().into(), mask.sample_type())?;
    let nearest = |at: u32, old_side: u32, side: u32| (2 * at + 1) * old_side / (2 * side);
    Image::from_fn(layout, |x, y, channel| {
        mask.value(
            nearest(x, mask.width(), width),
            nearest(y, mask.height(), height),
            channel,
        )
    })
}
